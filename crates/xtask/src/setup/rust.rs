//! The parts of a Rust toolchain that a minimal install lacks.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use super::cache::Bundle;
use super::conda::Conda;
use crate::process::{self, Run};
use crate::workspace::Workspace;

const WASM: &str = "wasm32-unknown-unknown";

/// A standard library works only with the compiler that built it, so the two come together.
const WASM_TOOLCHAIN: Bundle =
    Bundle { name: "rust-wasm", packages: &["rust=1.94.0", "rust-std-wasm32-unknown-unknown=1.94.0"] };

/// Behind some firewalls rustup hangs instead of failing.
const RUSTUP_LIMIT: Duration = Duration::from_secs(90);

/// Adds `component` unless Cargo already has its `subcommand`.
pub fn add_component(workspace: &Workspace, component: &str, subcommand: &str) -> Result<()> {
    let present = workspace.cargo(subcommand).arg("--version").output().is_ok_and(|output| output.status.success());
    if present { Ok(()) } else { rustup_add("component", component) }
}

/// `cargo clippy` for wasm32: the user's own if it has or can get the target, or else conda-forge's.
pub fn clippy_for_wasm(workspace: &Workspace) -> Result<Command> {
    let mut clippy = if has_wasm_target()? {
        workspace.cargo("clippy")
    } else if let Some(prefix) = WASM_TOOLCHAIN.installed() {
        clippy_in(&prefix, workspace)?
    } else if let Err(error) = rustup_add("target", WASM) {
        eprintln!("warning: {error:#}");
        let conda =
            Conda::find().with_context(|| format!("getting {WASM} needs rustup, micromamba, mamba or conda"))?;
        clippy_in(&WASM_TOOLCHAIN.get_or_install(|prefix| conda.create(prefix, WASM_TOOLCHAIN.packages))?, workspace)?
    } else {
        workspace.cargo("clippy")
    };
    clippy.args(["--target", WASM]);
    Ok(clippy)
}

fn has_wasm_target() -> Result<bool> {
    let libraries = Command::new("rustc").args(["--print", "target-libdir", "--target", WASM]).read()?;
    Ok(Path::new(libraries.trim_end()).is_dir())
}

fn rustup_add(kind: &str, name: &str) -> Result<()> {
    eprintln!("Installing the {kind} {name} with rustup");
    Command::new("rustup").args([kind, "add", name]).run_within(RUSTUP_LIMIT)
}

fn clippy_in(prefix: &Path, workspace: &Workspace) -> Result<Command> {
    let bin = prefix.join("bin");
    // Called directly, because `cargo clippy` can find rustup's `cargo-clippy` ahead of the PATH's.
    let mut clippy = Command::new(bin.join("cargo-clippy"));
    clippy
        .arg("clippy")
        .current_dir(&workspace.root)
        .env("CARGO", bin.join("cargo"))
        .env("RUSTC", bin.join("rustc"))
        .env("PATH", process::prepend(&bin, "PATH")?)
        .env("CARGO_TARGET_DIR", workspace.scratch("wasm")?);
    Ok(clippy)
}
