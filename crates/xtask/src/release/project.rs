//! A newcomer's folder, and the projects in it.

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::workspace::Workspace;

/// An empty folder with a space in its path, deleted when dropped. Outside the checkout, nothing of the workspace's
/// applies: not its lock file, its profiles or its features.
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn create() -> Result<Self> {
        let dir = env::temp_dir().join(format!("lanework newcomer {}", process::id()));
        fs::create_dir(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
        Ok(Self(dir))
    }

    /// Writes the package `app`, with `tables` in its manifest and `files` in its `src`.
    pub fn project(&self, name: &str, tables: &str, files: &[(&str, &str)]) -> Result<PathBuf> {
        let dir = self.0.join(name);
        fs::create_dir_all(dir.join("src"))?;
        fs::write(dir.join("Cargo.toml"), format!("[package]\nname = \"app\"\nedition = \"2024\"\n\n{tables}"))?;
        for (file, text) in files {
            fs::write(dir.join("src").join(file), text)?;
        }
        Ok(dir)
    }

    /// A `cargo` command in `dir`. All of them share one target folder, and build as cheaply as they can.
    pub fn cargo(&self, workspace: &Workspace, dir: &Path, subcommand: &str) -> Command {
        let mut cargo = workspace.cargo(subcommand);
        cargo.current_dir(dir).env("CARGO_TARGET_DIR", self.0.join("target")).env("CARGO_INCREMENTAL", "0");
        // Installing from git would take these from the workspace's profile, and so compile everything again.
        cargo.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0").env("CARGO_PROFILE_DEV_LTO", "off");
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
        cargo
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if let Err(error) = fs::remove_dir_all(&self.0) {
            eprintln!("warning: cannot remove {}: {error}", self.0.display());
        }
    }
}

/// The first Rust block of the README.
pub fn readme_example(workspace: &Workspace) -> Result<String> {
    let readme = fs::read_to_string(workspace.root.join("README.md"))?;
    let block = readme.split_once("```rust\n").and_then(|(_, rest)| rest.split_once("```"));
    Ok(block.context("README.md has no Rust example")?.0.into())
}

/// `path` as a TOML string, whose escapes include JSON's.
pub fn quoted(path: &Path) -> String {
    Value::from(path.to_string_lossy()).to_string()
}
