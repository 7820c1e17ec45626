//! The `lanework` command.

mod bench;
mod info;
mod tune;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Describes and benchmarks this machine's GPUs.
///
/// WGPU_ADAPTER_NAME, WGPU_BACKEND and WGPU_POWER_PREF choose the adapter.
#[derive(Parser)]
#[command(name = "lanework", version)]
enum Command {
    /// List every adapter, best first, with its limits, features and fast paths
    Info(info::Options),
    /// Check and time benchmark cases on the best adapter
    Bench(bench::Options),
    /// Find the kernels that are quickest on the best adapter, and save them for programs to load
    Tune(tune::Options),
}

fn main() -> ExitCode {
    env_logger::init();
    let result = match Command::parse() {
        Command::Info(options) => info::run(&options),
        Command::Bench(options) => bench::run(options),
        Command::Tune(options) => tune::run(&options),
    };
    match result {
        Err(error)
            if error.downcast_ref().is_none_or(|error: &io::Error| error.kind() != io::ErrorKind::BrokenPipe) =>
        {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
