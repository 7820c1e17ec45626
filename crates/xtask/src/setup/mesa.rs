//! The distribution's own build of Mesa's software drivers.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::debian;
use crate::process;

const MANIFESTS: &str = "/usr/share/vulkan/icd.d";

/// The manifest of the system's lavapipe.
pub fn lavapipe() -> Result<PathBuf> {
    let find = || {
        let names = [format!("lvp_icd.{}.json", env::consts::ARCH), "lvp_icd.json".into()];
        names.iter().map(|name| Path::new(MANIFESTS).join(name)).find(|manifest| manifest.is_file())
    };
    if find().is_none() {
        debian::install(&["mesa-vulkan-drivers", "libvulkan1"])?;
    }
    find().with_context(|| format!("the system's packages left no lavapipe in {MANIFESTS}"))
}

/// Installs OpenGL on llvmpipe where there is apt. Other systems are taken as they are.
pub fn llvmpipe() -> Result<()> {
    match process::find(&["apt-get"]) {
        Some(_) => debian::install(&["libegl1", "libegl-mesa0", "libgl1-mesa-dri"]),
        None => Ok(()),
    }
}
