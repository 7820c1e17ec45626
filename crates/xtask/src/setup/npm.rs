//! npm's packages, through the user's own Node.js.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{self, Run};

const NO_NODE: &str = "this needs Node.js 20.19 or later, and npm, on the PATH";

pub fn node() -> Result<PathBuf> {
    process::find(&["node"]).context(NO_NODE)
}

/// Installs `packages` under `dir/node_modules`.
pub fn install(dir: &Path, packages: &[&str]) -> Result<()> {
    fs::create_dir_all(dir)?;
    Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"])
        .arg(dir)
        .args(packages)
        .run()
        .context(NO_NODE)
}
