//! lavapipe from the Linux distribution's own packages.

use std::fs;
use std::process::Command;

use anyhow::{Result, bail};

use crate::process::{self, Run};

pub fn install_lavapipe() -> Result<()> {
    let has = |program| process::find(&[program]).is_some();
    if has("apt-get") {
        // One unreachable third-party source fails the update, though the distribution's lists arrived.
        if let Err(error) = as_root(&["apt-get", "update", "-q"]) {
            eprintln!("warning: {error:#}");
        }
        let backports = backports();
        let mut install = vec!["apt-get", "install", "-qy", "--no-install-recommends"];
        install.extend(backports.iter().flat_map(|release| ["-t", release]));
        install.extend(["mesa-vulkan-drivers", "libvulkan1"]);
        as_root(&install)
    } else if has("dnf") {
        as_root(&["dnf", "install", "-y", "mesa-vulkan-drivers", "vulkan-loader"])
    } else if has("pacman") {
        as_root(&["pacman", "-S", "--needed", "--noconfirm", "vulkan-swrast", "vulkan-icd-loader"])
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

fn as_root(words: &[&str]) -> Result<()> {
    let is_root = Command::new("id").arg("-u").read()?.trim() == "0";
    let words = [if is_root { &[][..] } else { &["sudo"] }, words].concat();
    eprintln!("Installing lavapipe for the whole system: {}", words.join(" "));
    Command::new(words[0]).args(&words[1..]).run()
}
