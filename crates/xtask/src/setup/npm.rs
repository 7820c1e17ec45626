//! npm's packages, through the user's own Node.js.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::cache::Bundle;
use crate::process::{self, Run};

const NO_NODE: &str = "this needs Node.js 20.19 or later, and npm, on the PATH";

const BROWSER_DRIVER: Bundle = Bundle { name: "playwright", packages: &["playwright-core@1.66.1"] };
const LINTERS: Bundle = Bundle {
    name: "javascript-linters",
    packages: &[
        "eslint@10.17.0",
        "@eslint/js@10.0.1",
        "globals@17.15.1",
        "typescript@5.9.3",
        "@types/node@20.19.0",
        "@webgpu/types@0.1.74",
    ],
};

/// The `node_modules` that holds playwright-core.
pub fn browser_driver() -> Result<PathBuf> {
    modules(&BROWSER_DRIVER)
}

/// The `node_modules` that holds eslint, TypeScript, and the declarations of Node and WebGPU.
pub fn linters() -> Result<PathBuf> {
    modules(&LINTERS)
}

fn modules(bundle: &Bundle) -> Result<PathBuf> {
    Ok(bundle.get_or_install(|dir| install(dir, bundle.packages))?.join("node_modules"))
}

pub fn node() -> Result<PathBuf> {
    process::find(&["node"]).context(NO_NODE)
}

/// Installs `packages` under `dir/node_modules`.
pub fn install(dir: &Path, packages: &[&str]) -> Result<()> {
    let npm = process::find(&["npm"]).or(cfg!(windows).then(|| "npm.cmd".into())).context(NO_NODE)?;
    fs::create_dir_all(dir)?;
    Command::new(npm)
        .args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"])
        .arg(dir)
        .args(packages)
        .run()
}
