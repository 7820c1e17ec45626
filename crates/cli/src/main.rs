//! The `lanework` command.

mod bench;
mod check;
mod info;
mod selftest;
mod tune;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};

const EXIT_CODES: &str = "Exit codes:
    0  all is well
    1  a file, a test or a case has failed
    2  the command line is wrong
    3  there is no adapter to run on
  141  the output was closed before the end";

/// Describes, tests, benchmarks and tunes this machine's GPUs, and checks WGSL.
///
/// WGPU_ADAPTER_NAME, WGPU_BACKEND and WGPU_POWER_PREF choose the adapter. LANEWORK_PROFILE=FOLDER profiles what runs.
#[derive(Parser)]
#[command(name = "lanework", version, after_help = EXIT_CODES)]
enum Command {
    /// List every adapter, best first, with its limits, features and fast paths
    #[command(after_help = EXIT_CODES)]
    Info(info::Options),
    /// Validate WGSL files, and list their arguments and what they need beyond WebGPU's defaults. Needs no GPU
    #[command(after_help = EXIT_CODES)]
    Check(check::Options),
    /// Check every algorithm on the best adapter against the host, and print a report for a bug tracker
    #[command(after_help = EXIT_CODES)]
    Selftest(selftest::Options),
    /// Check and time benchmark cases on the best adapter
    #[command(after_help = EXIT_CODES)]
    Bench(bench::Options),
    /// Find the kernels that are quickest on the best adapter, and save them for programs to load
    #[command(after_help = EXIT_CODES)]
    Tune(tune::Options),
}

/// A bar of `len` steps on the standard error, if that is a terminal.
fn progress(len: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}").expect("the template is valid");
    ProgressBar::new(len as u64).with_style(style)
}

fn main() -> ExitCode {
    env_logger::init();
    let result = match Command::parse() {
        Command::Info(options) => info::run(&options),
        Command::Check(options) => check::run(&options),
        Command::Selftest(options) => selftest::run(&options),
        Command::Bench(options) => bench::run(options),
        Command::Tune(options) => tune::run(&options),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    if error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe) {
        // As a shell reports a program that SIGPIPE has ended.
        return ExitCode::from(141);
    }
    _ = writeln!(io::stderr(), "error: {error:#}");
    ExitCode::from(if let Some(lanework::Error::NoAdapter(_)) = error.downcast_ref() { 3 } else { 1 })
}
