//! Sets of packages in the user's cache directory, shared by every checkout.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files;

/// Holds the list of packages. It is written last, so a folder without it is an interrupted install.
const RECEIPT: &str = "lanework-receipt";

pub struct Bundle {
    /// The folder's name.
    pub name: &'static str,
    pub packages: &'static [&'static str],
}

impl Bundle {
    /// The folder, if it holds a finished install of exactly these packages.
    pub fn installed(&self) -> Option<PathBuf> {
        let dir = root().ok()?.join(self.name);
        fs::read_to_string(dir.join(RECEIPT)).is_ok_and(|receipt| receipt == self.list()).then_some(dir)
    }

    /// The folder, which `install` creates and fills if need be. It does so in place, because conda prefixes and
    /// Python environments record their own path.
    pub fn get_or_install(&self, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        if let Some(dir) = self.installed() {
            return Ok(dir);
        }
        let root = root()?;
        let _lock = lock(&root).with_context(|| format!("cannot write to {}", root.display()))?;
        // Another checkout may have done the work while this one waited for the lock.
        if let Some(dir) = self.installed() {
            return Ok(dir);
        }
        let dir = root.join(self.name);
        eprintln!("Installing {} into {}", self.list(), dir.display());
        files::remove_dir(&dir)?;
        install(&dir)?;
        fs::write(dir.join(RECEIPT), self.list())?;
        Ok(dir)
    }

    fn list(&self) -> String {
        self.packages.join(", ")
    }
}

fn lock(root: &Path) -> Result<File> {
    fs::create_dir_all(root)?;
    let file = File::create(root.join("lock"))?;
    file.lock()?;
    Ok(file)
}

fn root() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache.context("no home directory: set XDG_CACHE_HOME")?.join("lanework"))
}
