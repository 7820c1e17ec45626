//! The parts of a Rust toolchain that a minimal install lacks.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use super::cache::Bundle;
use super::conda::Conda;
use crate::process::{self, Run};
use crate::workspace::Workspace;

pub const WASM: &str = "wasm32-unknown-unknown";

/// Behind some firewalls rustup hangs instead of failing.
const RUSTUP_LIMIT: Duration = Duration::from_secs(90);

/// Adds `component` unless Cargo already has its `subcommand`.
pub fn add_component(workspace: &Workspace, component: &str, subcommand: &str) -> Result<()> {
    let present = workspace.cargo(subcommand).arg("--version").output().is_ok_and(|output| output.status.success());
    if present { Ok(()) } else { rustup_add("component", component) }
}

/// A `cargo` command for `target`: the user's own if it has or can get the target, or else conda-forge's.
pub fn cargo_for(workspace: &Workspace, target: &str, subcommand: &str) -> Result<Command> {
    // A standard library works only with the compiler that built it, so the two come together.
    let library: &'static str = format!("rust-std-{target}=1.94.0").leak();
    let toolchain = Bundle { name: format!("rust-{target}").leak(), packages: vec!["rust=1.94.0", library].leak() };
    let mut cargo = if has_target(target)? {
        workspace.cargo(subcommand)
    } else if let Some(prefix) = toolchain.installed() {
        cargo_in(&prefix, workspace, subcommand)?
    } else if let Err(error) = rustup_add("target", target) {
        eprintln!("warning: {error:#}");
        let conda =
            Conda::find().with_context(|| format!("getting {target} needs rustup, micromamba, mamba or conda"))?;
        cargo_in(&toolchain.get_or_install(|prefix| conda.create(prefix, toolchain.packages))?, workspace, subcommand)?
    } else {
        workspace.cargo(subcommand)
    };
    cargo.args(["--target", target]);
    Ok(cargo)
}

fn has_target(target: &str) -> Result<bool> {
    let libraries = Command::new("rustc").args(["--print", "target-libdir", "--target", target]).read()?;
    Ok(Path::new(libraries.trim_end()).is_dir())
}

fn rustup_add(kind: &str, name: &str) -> Result<()> {
    eprintln!("Installing the {kind} {name} with rustup");
    Command::new("rustup").args([kind, "add", name]).run_within(RUSTUP_LIMIT)
}

fn cargo_in(prefix: &Path, workspace: &Workspace, subcommand: &str) -> Result<Command> {
    let bin = prefix.join("bin");
    // Called directly, because `cargo clippy` can find rustup's `cargo-clippy` ahead of the PATH's.
    let mut cargo = Command::new(bin.join(if subcommand == "clippy" { "cargo-clippy" } else { "cargo" }));
    cargo
        .arg(subcommand)
        .current_dir(&workspace.root)
        .env("CARGO", bin.join("cargo"))
        .env("RUSTC", bin.join("rustc"))
        .env("PATH", process::prepend(&bin, "PATH")?)
        .env("CARGO_TARGET_DIR", workspace.scratch("conda-rust")?);
    Ok(cargo)
}
