//! Packages of Debian and its derivatives, and the commands that only root may run.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::{self, Run};

pub const APT_INSTALL: [&str; 4] = ["apt-get", "install", "-qy", "--no-install-recommends"];

/// Installs those of `packages` that the system lacks.
pub fn install(packages: &[&str]) -> Result<()> {
    install_from(packages, || None)
}

/// As [`install`], where there is apt. Other systems are taken as they are.
pub fn install_if_debian(packages: &[&str]) -> Result<()> {
    if has_apt() { install(packages) } else { Ok(()) }
}

pub fn has_apt() -> bool {
    process::find(&["apt-get"]).is_some()
}

/// As [`install`]. `release` is asked, once apt's lists are fresh, for a release to prefer.
pub fn install_from(packages: &[&str], release: fn() -> Option<String>) -> Result<()> {
    let missing: Vec<_> = packages.iter().copied().filter(|package| !is_installed(package)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let names = missing.join(", ");
    ensure!(has_apt(), "no apt-get: install your system's equivalent of {names}");
    eprintln!("Installing {names} for the whole system, with apt-get");
    // One unreachable third-party source fails the update, though the distribution's lists arrived.
    if let Err(error) = as_root("apt-get")?.args(["update", "-q"]).run() {
        eprintln!("warning: {error:#}");
    }
    let preferred = release().map(|release| format!("--target-release={release}"));
    as_root("env")?.arg("DEBIAN_FRONTEND=noninteractive").args(APT_INSTALL).args(preferred).args(missing).run()
}

fn is_installed(package: &str) -> bool {
    let status = Command::new("dpkg-query").args(["--show", "--showformat=${db:Status-Status}\n", package]).output();
    status.is_ok_and(|status| String::from_utf8_lossy(&status.stdout).lines().any(|line| line == "installed"))
}

/// A command that runs `program` as root, through `sudo` if need be.
pub fn as_root(program: &str) -> Result<Command> {
    if Command::new("id").arg("-u").read()?.trim() == "0" {
        return Ok(Command::new(program));
    }
    let mut sudo = Command::new("sudo");
    sudo.arg(program);
    Ok(sudo)
}
