//! `cargo xtask lint`.

use std::process::Command;

use anyhow::Result;

use crate::process::Run;
use crate::setup::{mpi, python, rust};
use crate::summary::Summary;
use crate::web;
use crate::workspace::Workspace;

const DENY_WARNINGS: [&str; 2] = ["--", "-Dwarnings"];
/// These bring in every other library.
const WASM_PACKAGES: [&str; 4] =
    ["--package=lanework", "--package=lanework-benches", "--package=lanework-web", "--package=lanework-web-minimal"];
/// Checking links nothing, so it needs only each system's standard library. Only Windows has tests of its own.
const SYSTEMS: [(&str, &str, &[&str]); 2] = [
    ("Windows", "x86_64-pc-windows-msvc", &["--all-targets"]),
    ("macOS", "aarch64-apple-darwin", &["--lib", "--bins"]),
];

pub fn run(workspace: &Workspace) -> Result<()> {
    let mut summary = Summary::default();
    summary.step("rustfmt", || {
        rust::add_component(workspace, "rustfmt", "fmt")?;
        workspace.cargo("fmt").args(["--all", "--check"]).run()
    });
    let mut with_mpi = None;
    if cfg!(target_os = "linux") {
        summary.step("set-up for MPI", || mpi::install().map(|()| with_mpi = Some(mpi::FEATURE)));
    } else {
        summary.note("clippy and rustdoc see the MPI package only on Linux.");
    }
    summary.step("clippy", || {
        rust::add_component(workspace, "clippy", "clippy")?;
        workspace.cargo("clippy").args(["--workspace", "--all-targets"]).args(with_mpi).args(DENY_WARNINGS).run()
    });
    summary.step("rustdoc", || {
        // The examples bring in the features that clippy had, so its checks of the dependencies are reused.
        workspace
            .cargo("doc")
            .args(["--workspace", "--no-deps", "--lib", "--examples"])
            .args(with_mpi)
            .env("RUSTDOCFLAGS", "-Dwarnings")
            .run()
    });
    summary.step("clippy for wasm32", || {
        rust::cargo_for(workspace, rust::WASM, "clippy")?
            .args(WASM_PACKAGES)
            .args(["--lib", "--test=suite"])
            .args(DENY_WARNINGS)
            .run()
    });
    for (system, target, parts) in SYSTEMS {
        summary.step(&format!("clippy for {system}"), || {
            let mut clippy = rust::cargo_for(workspace, target, "clippy")?;
            clippy.arg("--workspace").args(parts).args(DENY_WARNINGS).run()
        });
    }
    summary.step("ruff check", || python_tool(workspace, &["ruff", "check"]));
    summary.step("ruff format", || python_tool(workspace, &["ruff", "format", "--check"]));
    summary.step("mypy", || python_tool(workspace, &["mypy", "--strict", "."]));
    web::lint(workspace, &mut summary);
    summary.finish()
}

fn python_tool(workspace: &Workspace, args: &[&str]) -> Result<()> {
    Command::new(python::with_linters()?)
        .current_dir(workspace.root.join("benches"))
        .env("RUFF_CACHE_DIR", workspace.scratch("ruff")?)
        .env("MYPY_CACHE_DIR", workspace.scratch("mypy")?)
        .arg("-m")
        .args(args)
        .run()
}
