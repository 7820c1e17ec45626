//! The Cargo workspace: where it is, and building its programs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::files;
use crate::process::Run;

/// Every build selects the same packages, since another selection can unify features differently and compile wgpu
/// again. This program is left out because Windows cannot replace it while it runs.
pub const PACKAGES: [&str; 3] = ["--workspace", "--exclude", "xtask"];

pub struct Workspace {
    pub root: PathBuf,
    pub target: PathBuf,
}

impl Workspace {
    /// The workspace around the current directory.
    pub fn locate() -> Result<Self> {
        let metadata: Value =
            serde_json::from_str(&cargo().args(["metadata", "--no-deps", "--format-version=1"]).read()?)?;
        let path =
            |key: &str| metadata[key].as_str().map(PathBuf::from).with_context(|| format!("cargo gave no {key}"));
        Ok(Self { root: path("workspace_root")?, target: path("target_directory")? })
    }

    /// A `cargo` command at the workspace's root.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut command = cargo();
        command.current_dir(&self.root).arg(subcommand);
        command
    }

    /// A directory for these commands' own output, which `cargo clean` removes.
    pub fn scratch(&self, name: &str) -> Result<PathBuf> {
        let dir = self.target.join("xtask").join(name);
        files::create_dir(&dir)?;
        Ok(dir)
    }

    /// Runs `cargo build` with `args`, which choose the profile and the targets.
    pub fn build(&self, args: &[&str]) -> Result<Programs> {
        let messages =
            self.cargo("build").args(PACKAGES).args(args).arg("--message-format=json-render-diagnostics").read()?;
        let mut programs: Vec<_> = messages.lines().filter_map(Program::from_message).collect();
        programs.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Programs(programs))
    }
}

fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Binary,
    Example,
    Test,
}

pub struct Program {
    pub name: String,
    pub path: PathBuf,
    kind: Kind,
}

impl Program {
    fn from_message(line: &str) -> Option<Self> {
        let message: Value = serde_json::from_str(line).ok()?;
        let target = &message["target"];
        let kind = match (target["kind"][0].as_str()?, message["profile"]["test"].as_bool()?) {
            ("bin", false) => Kind::Binary,
            ("example", false) => Kind::Example,
            ("test", _) => Kind::Test,
            _ => return None,
        };
        Some(Self { name: target["name"].as_str()?.into(), path: message["executable"].as_str()?.into(), kind })
    }
}

/// What one build made, in order of name.
pub struct Programs(Vec<Program>);

impl Programs {
    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Program> {
        self.0.iter().filter(move |program| program.kind == kind)
    }

    pub fn path(&self, kind: Kind, name: &str) -> Result<&Path> {
        let program = self.all(kind).find(|program| program.name == name);
        Ok(&program.with_context(|| format!("the build made no program `{name}`"))?.path)
    }
}
