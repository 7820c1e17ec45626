//! The linters for the Python scripts, in an environment of their own.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::cache::Bundle;
use crate::process::{self, Run};

const LINTERS: Bundle = Bundle { name: "python-linters", packages: &["ruff==0.17.8", "mypy==2.5.0"] };

/// An interpreter that has ruff and mypy as modules.
pub fn with_linters() -> Result<PathBuf> {
    let environment = LINTERS.get_or_install(|dir| {
        let python = process::find(&["python3", "python"]).context("no python3 on the PATH")?;
        let created = Command::new(python).args(["-m", "venv"]).arg(dir).run();
        created.context("cannot create a Python environment; on Debian and Ubuntu, install python3-venv")?;
        Command::new(interpreter(dir))
            .args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"])
            .args(LINTERS.packages)
            .run()
    })?;
    Ok(interpreter(&environment))
}

fn interpreter(environment: &Path) -> PathBuf {
    environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
}
