//! The Linux distribution's own packages.

use std::fs;
use std::process::Command;

use anyhow::{Result, bail};

use super::debian;
use crate::process::{self, Run};

/// One thing, by its packages' names under each package manager.
pub struct Packages {
    pub what: &'static str,
    pub apt: &'static [&'static str],
    pub dnf: &'static [&'static str],
    pub pacman: &'static [&'static str],
}

const LAVAPIPE: Packages = Packages {
    what: "lavapipe",
    apt: &["mesa-vulkan-drivers", "libvulkan1"],
    dnf: &["mesa-vulkan-drivers", "vulkan-loader"],
    pacman: &["vulkan-swrast", "vulkan-icd-loader"],
};

pub fn install(packages: &Packages) -> Result<()> {
    install_from(packages, || None)
}

pub fn install_lavapipe() -> Result<()> {
    install_from(&LAVAPIPE, backports)
}

fn install_from(packages: &Packages, release: fn() -> Option<String>) -> Result<()> {
    let has = |program| process::find(&[program]).is_some();
    let run = |words: &[&[&str]]| as_root(packages.what, &words.concat());
    if debian::has_apt() {
        debian::install_from(packages.apt, release)
    } else if has("dnf") {
        run(&[&["dnf", "install", "-y"], packages.dnf])
    } else if has("pacman") {
        run(&[&["pacman", "-S", "--needed", "--noconfirm"], packages.pacman])
    } else {
        bail!("found none of apt-get, dnf and pacman")
    }
}

/// The name of this release's backports, which have a newer Mesa, if apt already knows them.
fn backports() -> Option<String> {
    let os = fs::read_to_string("/etc/os-release").ok()?;
    let codename = os.lines().find_map(|line| line.strip_prefix("VERSION_CODENAME="))?.trim_matches('"');
    let release = format!("{codename}-backports");
    Command::new("apt-cache").arg("policy").read().ok()?.contains(&release).then_some(release)
}

fn as_root(what: &str, words: &[&str]) -> Result<()> {
    eprintln!("Installing {what} for the whole system: {}", words.join(" "));
    debian::as_root(words[0])?.args(&words[1..]).run()
}
