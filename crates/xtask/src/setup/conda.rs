//! conda-forge's packages, through a client that the user already has.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::process::{self, Run};

pub struct Conda(PathBuf);

impl Conda {
    pub fn find() -> Option<Self> {
        process::find(&["micromamba", "mamba", "conda"]).map(Self)
    }

    pub fn create(&self, prefix: &Path, packages: &[&str]) -> Result<()> {
        Command::new(&self.0)
            .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"])
            .arg(prefix)
            .args(packages)
            .run()
    }
}
