//! Set-up, tests and checks: the same commands for a person and for CI. `docs/testing.md` is the manual.

mod adapters;
mod demo;
mod files;
mod lint;
mod pack;
mod process;
mod release;
mod setup;
mod summary;
mod test;
mod web;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::workspace::Workspace;

/// Lanework's development commands. Each installs what it needs, and says so.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the `offload` example, on a software driver if there is no GPU
    Demo,
    /// Run the tests and the examples
    Test(test::Options),
    /// Check formatting, lints, docs, every target's build, and the Python and JavaScript
    Lint,
    /// Build the browser demo and serve it
    Web(web::Options),
    /// Write a folder that times Lanework against CUDA on a machine with no Rust
    BenchPack(pack::Options),
    /// Use Lanework as a newcomer would, from its packages and by git, outside the checkout
    ReleaseCheck(release::Options),
}

fn run(task: Task) -> Result<()> {
    let workspace = Workspace::locate()?;
    match task {
        Task::Demo => demo::run(&workspace),
        Task::Test(options) => test::run(&workspace, &options),
        Task::Lint => lint::run(&workspace),
        Task::Web(options) => web::run(&workspace, &options),
        Task::BenchPack(options) => pack::run(&workspace, &options),
        Task::ReleaseCheck(options) => release::run(&workspace, &options),
    }
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
