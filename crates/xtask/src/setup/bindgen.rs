//! wasm-bindgen's programs, which must be of the version in the lock file.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::cache::Bundle;
use crate::process::Run;
use crate::workspace::Workspace;

/// The folder that holds `wasm-bindgen` and `wasm-bindgen-test-runner`.
pub fn install(workspace: &Workspace) -> Result<PathBuf> {
    let lock = fs::read_to_string(workspace.root.join("Cargo.lock"))?;
    let line = lock.lines().skip_while(|line| *line != r#"name = "wasm-bindgen""#).nth(1);
    let version = line.and_then(|line| line.split('"').nth(1)).context("Cargo.lock has no wasm-bindgen")?;
    let package: &'static str = format!("wasm-bindgen-cli@{version}").leak();
    let bundle = Bundle { name: "wasm-bindgen", packages: vec![package].leak() };
    let root = bundle.get_or_install(|root| {
        // The default feature is TLS, which is half of the build and which a local driver does not need.
        workspace
            .cargo("install")
            .args([package, "--locked", "--debug", "--no-default-features", "--root"])
            .arg(root)
            .run()
    })?;
    Ok(root.join("bin"))
}
