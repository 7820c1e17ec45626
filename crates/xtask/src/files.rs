//! Making and filling folders, with errors that name the path.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::Run;

pub fn create_dir(dir: &Path) -> Result<()> {
    fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))
}

/// Creates a folder that the user named for copies of `sources`. Copying a file onto itself would empty it.
pub fn create_dir_apart(dir: &Path, sources: &Path) -> Result<()> {
    create_dir(dir)?;
    ensure!(dir.canonicalize()? != sources.canonicalize()?, "{} holds the sources: name another folder", dir.display());
    Ok(())
}

/// Deletes `dir`, if it is there.
pub fn remove_dir(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs::remove_dir_all(dir).with_context(|| format!("cannot remove {}", dir.display()))?;
    }
    Ok(())
}

/// What is in `dir`.
pub fn list(dir: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(dir).with_context(|| format!("cannot read {}", dir.display()))?;
    entries.map(|entry| Ok(entry?.path())).collect()
}

pub fn copy_into(dir: &Path, files: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    for file in files {
        let to = dir.join(file.file_name().unwrap_or_default());
        fs::copy(&file, to).with_context(|| format!("cannot copy {}", file.display()))?;
    }
    Ok(())
}

/// Copies a program without its symbols. Stripping through Cargo's profile would compile every dependency again.
pub fn copy_stripped(from: &Path, to: &Path) -> Result<()> {
    Command::new("strip").arg("-o").arg(to).arg(from).run()
}
