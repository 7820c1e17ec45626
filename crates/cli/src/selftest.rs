//! `lanework selftest`.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use benches::selftest::{TESTS, Test};
use lanework::Gpu;
use serde_json::{Value, json};

use crate::info;

#[derive(clap::Args)]
pub struct Options {
    /// Run only the tests whose names contain one of these, such as `matmul` or `fft/prime` [default: all]
    #[arg(value_name = "NAME", value_parser = known)]
    names: Vec<String>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    /// Hold the device to WebGPU's default limits and no optional feature, which takes other kernels
    #[arg(long)]
    webgpu_defaults: bool,
    /// Leave the matrix units alone, for a driver that crashes on them
    #[arg(long)]
    no_matrix_units: bool,
}

fn known(part: &str) -> Result<String> {
    let names: Vec<_> = TESTS.iter().map(|test| test.name).collect();
    ensure!(names.iter().any(|name| name.contains(part)), "the tests are {}", names.join(", "));
    Ok(part.into())
}

impl Options {
    fn open(&self) -> lanework::Result<Gpu> {
        let builder = if self.webgpu_defaults { Gpu::builder().webgpu_defaults() } else { Gpu::builder() };
        if self.no_matrix_units { builder.no_matrix_units() } else { builder }.open().wait()
    }
}

pub fn run(options: &Options) -> Result<()> {
    report(options, Instant::now(), options.open()?, io::stdout())
}

fn report(options: &Options, start: Instant, mut gpu: Gpu, mut out: impl Write) -> Result<()> {
    let (version, system) = (env!("CARGO_PKG_VERSION"), format!("{} {}", std::env::consts::OS, std::env::consts::ARCH));
    let mut adapter = info::describe(gpu.info(), gpu.capabilities(), gpu.capabilities().features);
    let tuning = &gpu.capabilities().tuning;
    adapter["tuning"] = tuning.iter().next().map(|_| tuning.iter().collect::<Value>()).into();
    if !options.json {
        writeln!(out, "Lanework {version} on {system}\n")?;
        info::print(&mut out, &adapter)?;
        writeln!(out)?;
    }

    let is_wanted =
        |test: &&Test| options.names.is_empty() || options.names.iter().any(|part| test.name.contains(part));
    let tests: Vec<_> = TESTS.iter().filter(is_wanted).collect();
    let (progress, mut results) = (crate::progress(tests.len()), Vec::new());
    for test in tests {
        progress.set_message(test.name);
        let result = outcome(test, &gpu);
        // Line by line, so that the report of a driver that crashes shows how far it got.
        if !options.json {
            progress.suspend(|| print(&mut out, &result))?;
        }
        // One test that loses the device should not fail the rest.
        if gpu.finish().wait().is_err() {
            gpu = options.open().unwrap_or(gpu);
        }
        results.push(result);
        progress.inc(1);
    }
    progress.finish_and_clear();

    let [passed, failed, skipped] = ["passed", "failed", "skipped"]
        .map(|verdict| results.iter().filter(|result| result["verdict"] == verdict).count());
    let seconds = start.elapsed().as_secs_f64();
    if options.json {
        let report = json!({
            "version": version, "system": system, "adapter": adapter, "tests": results,
            "passed": passed, "failed": failed, "skipped": skipped, "seconds": seconds,
        });
        writeln!(out, "{report}")?;
    } else {
        writeln!(out, "\n{passed} passed, {failed} failed and {skipped} skipped in {seconds:.1} s")?;
    }
    ensure!(failed == 0, "{failed} of {} tests failed", passed + failed);
    Ok(())
}

fn outcome(test: &Test, gpu: &Gpu) -> Value {
    let start = Instant::now();
    let run = || {
        catch_unwind(AssertUnwindSafe(|| pollster::block_on(test.run(gpu)))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(anyhow!("it panicked: {}", text.unwrap_or_default()))
        })
    };
    let (verdict, why) = match test.lacks(gpu).iter_names().next() {
        Some((feature, _)) => ("skipped", Some(format!("the device lacks {feature}"))),
        None => run().map_or_else(|error| ("failed", Some(format!("{error:#}"))), |()| ("passed", None)),
    };
    let seconds = start.elapsed().as_secs_f64();
    json!({"name": test.name, "verdict": verdict, "why": why, "case": test.case(gpu), "seconds": seconds})
}

fn print(out: &mut impl Write, result: &Value) -> io::Result<()> {
    let [name, verdict, why, case] =
        ["name", "verdict", "why", "case"].map(|key| result[key].as_str().unwrap_or_default());
    let verdict = if verdict == "failed" { "FAILED" } else { verdict };
    let line = format!("{verdict:9}{name:30}{:6.2} s  {case}", result["seconds"].as_f64().unwrap_or_default());
    writeln!(out, "{}", line.trim_end())?;
    why.lines().try_for_each(|line| writeln!(out, "{:9}{line}", ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_reported_with_its_cause_and_the_rest_still_run() -> Result<()> {
        // It has no room for the large transfer.
        let gpu = Gpu::builder().memory_budget(1 << 20).open().wait()?;
        let [text, json] = [false, true].map(|json| {
            let names = ["transfer/large", "transfer/ranges"].map(String::from).into();
            let (options, mut out) =
                (Options { names, json, webgpu_defaults: false, no_matrix_units: false }, Vec::new());
            let error = report(&options, Instant::now(), gpu.clone(), &mut out).unwrap_err();
            assert_eq!(error.to_string(), "1 of 2 tests failed");
            String::from_utf8(out).unwrap()
        });
        for part in
            ["FAILED   transfer/large", "the memory budget is", "passed   transfer/ranges", "1 passed, 1 failed"]
        {
            assert!(text.contains(part), "{text}");
        }
        let failure = &serde_json::from_str::<Value>(&json)?["tests"][0];
        assert!(failure["verdict"] == "failed" && failure["why"].to_string().contains("memory budget"), "{json}");
        Ok(())
    }
}
