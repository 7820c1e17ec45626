//! `lanework bench`.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use benches::{Case, Measurement};
use lanework::Gpu;
use serde_json::json;

#[derive(clap::Args)]
pub struct Options {
    #[arg(help = format!("{} [default: all that have no sizes, which suit a real GPU]", Case::choices()))]
    cases: Vec<Case>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Use no optional feature, as on the least capable devices
    #[arg(long)]
    no_features: bool,
    /// Only do one 1024³ product and print a line, for timing start-up from outside
    #[arg(long, conflicts_with = "cases")]
    first_product: bool,
}

pub fn run(options: Options) -> Result<()> {
    let builder = Gpu::builder();
    let gpu = if options.no_features { builder.features(Default::default()) } else { builder }.open().wait()?;
    let (device, mut out) = (&gpu.info().name, io::stdout());
    if options.first_product {
        pollster::block_on(benches::first_product(&gpu))?;
        return Ok(writeln!(out, "the first product is right on {device}")?);
    }
    if !options.json {
        writeln!(out, "{device} ({})", gpu.info().backend)?;
    }

    let cases = if options.cases.is_empty() { Case::named() } else { options.cases };
    let progress = crate::progress(cases.len());
    let mut failures = 0;
    for case in &cases {
        progress.set_message(case.to_string());
        let result = pollster::block_on(case.run(&gpu));
        progress.suspend(|| match result {
            Ok(Measurement { seconds, rate, unit }) if options.json => {
                let case = case.to_string();
                let line = json!({"case": case, "library": "lanework", "device": device, "seconds": seconds, "rate": rate, "unit": unit});
                writeln!(out, "{line}")
            }
            Ok(Measurement { seconds, rate, unit }) => writeln!(out, "{case:24}{:12.4} ms{rate:12.3} {unit}", seconds * 1e3),
            Err(error) => {
                failures += 1;
                writeln!(io::stderr(), "{case}: {error:#}")
            }
        })?;
        progress.inc(1);
    }
    progress.finish_and_clear();
    ensure!(failures == 0, "{failures} of {} cases failed", cases.len());
    Ok(())
}
