//! Browsers and their WebDrivers: the user's own, or else the distribution's.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::cache::Bundle;
use super::conda::Conda;
use super::system::{self, Packages};
use crate::process::{self, Run};
use crate::workspace::Workspace;

const CHROMIUM: Packages = Packages {
    what: "Chromium",
    apt: &["chromium", "chromium-driver"],
    dnf: &["chromium", "chromedriver"],
    pacman: &["chromium"],
};
const FIREFOX: Packages = Packages { what: "Firefox", apt: &["firefox-esr"], dnf: &["firefox"], pacman: &["firefox"] };

const GECKODRIVER: Bundle = Bundle { name: "geckodriver", packages: &["geckodriver=0.37.1"] };

pub fn chromium() -> Result<PathBuf> {
    find_or_install("CHROMIUM", &["chromium", "chromium-browser", "google-chrome"], &CHROMIUM)
}

pub fn chromedriver() -> Result<PathBuf> {
    find_or_install("CHROMEDRIVER", &["chromedriver"], &CHROMIUM)
}

pub fn firefox() -> Result<PathBuf> {
    find_or_install("FIREFOX", &["firefox-esr", "firefox"], &FIREFOX)
}

/// Debian has no package of it.
pub fn geckodriver(workspace: &Workspace) -> Result<PathBuf> {
    if let Some(path) = find("GECKODRIVER", &["geckodriver"])? {
        return Ok(path);
    }
    let prefix = GECKODRIVER.get_or_install(|prefix| match Conda::find() {
        Some(conda) => conda.create(prefix, GECKODRIVER.packages),
        None => {
            let package = GECKODRIVER.packages[0].replace('=', "@");
            workspace.cargo("install").args([&package, "--locked", "--debug", "--root"]).arg(prefix).run()
        }
    })?;
    Ok(prefix.join("bin").join(format!("geckodriver{}", env::consts::EXE_SUFFIX)))
}

/// The program whose path is in `variable`, or else the first of `names` on the `PATH`.
fn find(variable: &str, names: &[&str]) -> Result<Option<PathBuf>> {
    let Some(path) = env::var_os(variable).map(PathBuf::from) else { return Ok(process::find(names)) };
    ensure!(path.is_file(), "{variable} is `{}`, which is no file", path.display());
    Ok(Some(std::path::absolute(path)?))
}

fn find_or_install(variable: &str, names: &[&str], packages: &Packages) -> Result<PathBuf> {
    if let Some(path) = find(variable, names)? {
        return Ok(path);
    }
    let advice = || format!("cannot install `{}`: put it on the PATH, or set {variable} to its path", names[0]);
    system::install(packages).with_context(advice)?;
    process::find(names).with_context(advice)
}
