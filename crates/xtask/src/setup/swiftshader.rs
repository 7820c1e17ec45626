//! SwiftShader, the software Vulkan driver that comes with Chromium and Chrome.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::debian;

const BROWSERS: [&str; 4] =
    ["/usr/lib/chromium", "/usr/lib/chromium-browser", "/usr/lib64/chromium-browser", "/opt/google/chrome"];

/// The driver's manifest.
pub fn install() -> Result<PathBuf> {
    let find = || BROWSERS.iter().map(|dir| Path::new(dir).join("vk_swiftshader_icd.json")).find(|file| file.is_file());
    if find().is_none() {
        debian::install(&["chromium"])?;
    }
    debian::install_if_debian(&["libvulkan1"])?;
    find().with_context(|| format!("no SwiftShader in {}: install Chromium or Chrome", BROWSERS.join(", ")))
}
