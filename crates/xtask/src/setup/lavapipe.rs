//! lavapipe, Mesa's software Vulkan driver, and the Vulkan validation layer.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::cache::Bundle;
use super::conda::Conda;
use super::system;
use crate::process;

const PINNED: Bundle = Bundle {
    name: "lavapipe",
    packages: &["mesa-lavapipe=26.2.3", "vulkan-validation-layers=1.4.341.0", "libvulkan-loader"],
};

/// A folder in the prefix with only the loader and the layer's manifest. The prefix's whole `lib` on the library path
/// would replace the C++ runtime, zlib and others under rustc and the linker, which doc tests run.
const EXPOSED: &str = "exposed";

#[derive(Clone)]
pub struct Lavapipe {
    /// The driver's manifest.
    driver: PathBuf,
    /// The variables that reach the pinned loader and layer; none for the system's driver.
    search_paths: Vec<(&'static str, OsString)>,
    /// The C++ runtime that the pinned driver and layer were built for.
    pub runtime: Option<PathBuf>,
}

impl Lavapipe {
    /// The pinned driver and layer where conda-forge can be reached, or else the system's driver alone.
    pub fn install() -> Result<Self> {
        if let Some(prefix) = PINNED.installed() {
            return Self::pinned(&prefix);
        }
        let Some(conda) = Conda::find() else {
            eprintln!("No micromamba, mamba or conda on the PATH: using the system's lavapipe.");
            return Self::system();
        };
        match PINNED.get_or_install(|prefix| conda.create(prefix, PINNED.packages).and_then(|()| expose(prefix))) {
            Ok(prefix) => Self::pinned(&prefix),
            // Nobody reads the log of a green run, so a failed download must not shrink the tests there.
            Err(error) if env::var_os("CI").is_some() => Err(error),
            Err(error) => {
                eprintln!("warning: {error:#}\nUsing the system's lavapipe instead.");
                Self::system()
            }
        }
    }

    /// Whether this is the pinned driver, which comes with the validation layer.
    pub fn is_pinned(&self) -> bool {
        !self.search_paths.is_empty()
    }

    /// Makes this driver the only adapter that `command` sees.
    pub fn select(&self, command: &mut Command) {
        select_driver(command, &self.driver).envs(self.search_paths.iter().cloned());
    }

    fn pinned(prefix: &Path) -> Result<Self> {
        let exposed = prefix.join(EXPOSED);
        let driver =
            find_driver(prefix).with_context(|| format!("no driver in {}: delete that folder", prefix.display()))?;
        let libraries = process::prepend(&exposed, "LD_LIBRARY_PATH")?;
        let search_paths = vec![("LD_LIBRARY_PATH", libraries), ("VK_LAYER_PATH", exposed.into())];
        Ok(Self { driver, search_paths, runtime: Some(prefix.join("lib/libstdc++.so.6")) })
    }

    /// The distribution's own driver.
    pub fn system() -> Result<Self> {
        let prefix = Path::new("/usr");
        if find_driver(prefix).is_none() {
            system::install_lavapipe()
                .context("cannot install lavapipe; with micromamba on the PATH it needs no root")?;
        }
        let driver =
            find_driver(prefix).context("the system's packages left no lavapipe in /usr/share/vulkan/icd.d")?;
        Ok(Self { driver, search_paths: Vec::new(), runtime: None })
    }
}

/// Makes the Vulkan driver with this `manifest` the only adapter that `command` sees.
pub fn select_driver<'a>(command: &'a mut Command, manifest: &Path) -> &'a mut Command {
    for variable in ["WGPU_ADAPTER_NAME", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"] {
        command.env_remove(variable);
    }
    command
        .env("WGPU_BACKEND", "vulkan")
        .env("VK_DRIVER_FILES", manifest)
        // The name that loaders before 1.3.207 know.
        .env("VK_ICD_FILENAMES", manifest)
        // An overlay could load the system's C++ runtime first, which may be too old for the pinned driver.
        .env("VK_LOADER_LAYERS_DISABLE", "~implicit~")
}

fn find_driver(prefix: &Path) -> Option<PathBuf> {
    let names = [format!("lvp_icd.{}.json", env::consts::ARCH), "lvp_icd.json".into()];
    names.iter().map(|name| prefix.join("share/vulkan/icd.d").join(name)).find(|manifest| manifest.is_file())
}

/// Fills the `EXPOSED` folder. The layer is named by its full path, as it finds its libraries relative to itself.
fn expose(prefix: &Path) -> Result<()> {
    const LOADER: &str = "libvulkan.so.1";
    const MANIFEST: &str = "VkLayer_khronos_validation.json";
    let (lib, exposed) = (prefix.join("lib"), prefix.join(EXPOSED));
    fs::create_dir(&exposed)?;
    fs::copy(lib.join(LOADER), exposed.join(LOADER)).context("cannot copy the Vulkan loader")?;

    let manifest = fs::read(prefix.join("share/vulkan/explicit_layer.d").join(MANIFEST));
    let mut manifest: Value = serde_json::from_slice(&manifest.context("cannot read the layer's manifest")?)?;
    manifest["layer"]["library_path"] = serde_json::to_value(lib.join("libVkLayer_khronos_validation.so"))?;
    Ok(fs::write(exposed.join(MANIFEST), manifest.to_string())?)
}
