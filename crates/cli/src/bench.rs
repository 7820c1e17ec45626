//! `lanework bench`.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Result, ensure};
use benches::sweep::{self, Drawn, Swept};
use benches::{Case, Measurement};
use lanework::Gpu;
use lanework::wgpu::{Features, Limits};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Options {
    #[arg(help = format!("{} [default: all that have no sizes, which suit a real GPU]", Case::choices()))]
    cases: Vec<Case>,
    /// Time some hundreds of cases drawn from this seed, over all operations, types, sizes and views. The benchmark pack
    /// compares their results with the peers'
    #[arg(long, value_name = "SEED", conflicts_with = "cases")]
    sweep: Option<u64>,
    /// Give a sweep's arrays at most 2 to this power elements
    #[arg(long, value_name = "POWER", default_value_t = 28, requires = "sweep", value_parser = clap::value_parser!(u32).range(8..=28))]
    largest: u32,
    /// Run these cases of a sweep again, each as it was printed
    #[arg(long, value_name = "CASE", num_args = 1.., conflicts_with_all = ["cases", "sweep"])]
    drawn: Vec<Drawn>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Use no optional feature, as on the least capable devices
    #[arg(long)]
    no_features: bool,
    /// Also keep to WebGPU's default limits, but for the size of a buffer
    #[arg(long)]
    webgpu_defaults: bool,
    /// Only do one 1024³ product and print a line, for timing start-up from outside
    #[arg(long, conflicts_with = "cases")]
    first_product: bool,
}

pub fn run(options: Options) -> Result<()> {
    let mut builder = Gpu::builder();
    if options.no_features || options.webgpu_defaults {
        builder = builder.features(Default::default());
    }
    if options.webgpu_defaults {
        let Limits { max_buffer_size, max_storage_buffer_binding_size, .. } = Gpu::open().wait()?.capabilities().limits;
        builder = builder.limits(Limits { max_buffer_size, max_storage_buffer_binding_size, ..Limits::defaults() });
    }
    let gpu = builder.open().wait()?;
    let (device, mut out) = (&gpu.info().name, io::stdout());
    if options.first_product {
        pollster::block_on(benches::first_product(&gpu))?;
        return Ok(writeln!(out, "the first product is right on {device}")?);
    }
    if !options.json {
        writeln!(out, "{device} ({})", gpu.info().backend)?;
    }

    if options.sweep.is_some() || !options.drawn.is_empty() {
        let cases =
            options.sweep.map_or(Ok(options.drawn), |seed| possible(&gpu, Drawn::all(seed, options.largest)))?;
        sweep::warm_up(&gpu)?;
        return run_all(&cases, device, options.json, |case| {
            let Swept { seconds, bytes, sample } = pollster::block_on(case.run(&gpu))?;
            Ok((seconds, format!("{bytes:14} bytes"), json!({"bytes": bytes, "sample": sample})))
        });
    }
    let cases = if options.cases.is_empty() { Case::named() } else { options.cases };
    run_all(&cases, device, options.json, |case| {
        let Measurement { seconds, rate, unit } = pollster::block_on(case.run(&gpu))?;
        Ok((seconds, format!("{rate:12.3} {unit}"), json!({"rate": rate, "unit": unit})))
    })
}

/// The `cases` whose element types `gpu` has. It says how many others there are.
fn possible(gpu: &Gpu, cases: Vec<Drawn>) -> io::Result<Vec<Drawn>> {
    let (kept, skipped): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.lacks(gpu).is_empty());
    if !skipped.is_empty() {
        let lacked = skipped.iter().fold(Features::empty(), |lacked, case| lacked | case.lacks(gpu));
        let names = Vec::from_iter(lacked.iter_names().map(|(name, _)| name)).join(" and ");
        writeln!(io::stderr(), "{} cases are skipped, as the device lacks {names}", skipped.len())?;
    }
    Ok(kept)
}

/// Prints a line for each case. `time` gives its seconds, and what else there is to say as text and as JSON.
fn run_all<C: Display>(
    cases: &[C],
    device: &str,
    as_json: bool,
    time: impl Fn(&C) -> Result<(f64, String, Value)>,
) -> Result<()> {
    let progress = crate::progress(cases.len());
    let (mut failures, width) = (0, cases.iter().map(|case| case.to_string().len()).max().unwrap_or(0));
    for case in cases {
        progress.set_message(case.to_string());
        let result = time(case);
        progress.suspend(|| match result {
            Ok((seconds, _, Value::Object(more))) if as_json => {
                let mut line =
                    json!({"case": case.to_string(), "library": "lanework", "device": device, "seconds": seconds});
                more.into_iter().for_each(|(key, value)| line[key] = value);
                writeln!(io::stdout(), "{line}")
            }
            Ok((seconds, more, _)) => writeln!(io::stdout(), "{case:width$}{:12.4} ms{more}", seconds * 1e3),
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
