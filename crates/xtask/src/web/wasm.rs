//! Building a package into a wasm module and the JavaScript that loads it.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::process::Run;
use crate::setup::{bindgen, rust};
use crate::workspace::Workspace;

pub const DEMO: &str = "--package=lanework-web";

/// Builds the library that `args` select, and writes `NAME.js`, `NAME.d.ts` and `NAME_bg.wasm` to `dir`.
pub fn build(workspace: &Workspace, args: &[&str], dir: &Path, name: &str) -> Result<()> {
    let tools = bindgen::install(workspace)?;
    let messages = rust::cargo_for(workspace, rust::WASM, "rustc")?
        .args(["--lib", "--crate-type=cdylib", "--profile=web", "--message-format=json-render-diagnostics"])
        .args(args)
        .read()?;
    let module = messages.lines().rev().find_map(module_of).context("the build made no wasm module")?;
    Command::new(tools.join("wasm-bindgen"))
        .args(["--target=web", "--remove-name-section", "--out-name", name, "--out-dir"])
        .arg(dir)
        .arg(module)
        .run()
}

fn module_of(line: &str) -> Option<String> {
    let message: Value = serde_json::from_str(line).ok()?;
    message["filenames"]
        .as_array()?
        .iter()
        .filter_map(Value::as_str)
        .find(|file| file.ends_with(".wasm"))
        .map(Into::into)
}
