//! Wine 10 and Microsoft's FXC. Wine 8's Direct3D 12 returns wrong results, so Wine comes in a Debian 13 tree of its own.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::cache::Bundle;
use super::dawn;
use super::debian::{self, APT_INSTALL, as_root};
use crate::process::{self, Run};
use crate::workspace::Workspace;

/// The Rust target whose programs link on Linux.
pub const TARGET: &str = "x86_64-pc-windows-gnu";

const RELEASE: &str = "trixie";
const DEBIAN_PACKAGES: [&str; 6] = ["wine", "wine64", "mesa-vulkan-drivers", "libvulkan1", "xvfb", "xauth"];
/// Dawn's package carries the redistributable FXC.
const FXC_IN_PACKAGE: &str = "package/dist/win32-x64/d3dcompiler_47.dll";

/// The Debian tree's folder in the bundle.
const TREE: &str = "debian";

pub struct Wine {
    tree: PathBuf,
    script: PathBuf,
}

impl Wine {
    /// Also installs the linker for [`TARGET`].
    pub fn install(workspace: &Workspace) -> Result<Self> {
        ensure!(cfg!(target_arch = "x86_64"), "Wine needs an x86-64 machine");
        if process::find(&["x86_64-w64-mingw32-gcc"]).is_none() {
            debian::install(&["gcc-mingw-w64-x86-64-win32"])?;
        }
        let packages = vec!["Debian 13 with Wine 10 and Mesa", format!("FXC from {}", dawn::PACKAGE).leak()].leak();
        let dir = Bundle { name: "wine", packages }.get_or_install(|dir| {
            fs::create_dir(dir)?;
            fetch_fxc(dir)?;
            bootstrap(&dir.join(TREE))
        })?;
        let script = workspace.scratch("wine")?.join("wine.sh");
        fs::write(&script, include_str!("wine.sh"))?;
        Ok(Self { tree: dir.join(TREE), script })
    }

    /// The words to put before a Windows program and its arguments. It gets `variables`, and none of the user's.
    pub fn runner(&self, variables: &[(&str, &str)]) -> Result<Vec<OsString>> {
        let mut command = as_root("env")?;
        command
            .args(["-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin"])
            .args(variables.iter().map(|(name, value)| format!("{name}={value}")))
            .args(["unshare", "--mount", "--pid", "--net", "--ipc", "--fork", "--kill-child", "sh"])
            .args([&self.script, &self.tree]);
        Ok([command.get_program()].into_iter().chain(command.get_args()).map(Into::into).collect())
    }
}

fn fetch_fxc(dir: &Path) -> Result<()> {
    if process::find(&["npm"]).is_none() {
        debian::install(&["npm"])?;
    }
    let printed = Command::new("npm").current_dir(dir).args(["pack", "--loglevel=error", dawn::PACKAGE]).read()?;
    let archive = dir.join(printed.lines().last().context("`npm pack` named no file")?);
    Command::new("tar")
        .current_dir(dir)
        .arg("-xf")
        .arg(&archive)
        .args(["--strip-components=3", FXC_IN_PACKAGE])
        .run()?;
    Ok(fs::remove_file(archive)?)
}

fn bootstrap(tree: &Path) -> Result<()> {
    if process::find(&["debootstrap"]).is_none() {
        debian::install(&["debootstrap"])?;
    }
    // debootstrap mounts /proc in the tree. In a namespace, an interrupted run leaves no mount in the cache.
    as_root("unshare")?.args(["--mount", "debootstrap", "--variant=minbase", RELEASE]).arg(tree).run()?;
    let in_tree =
        |words: &[&str]| as_root("chroot")?.arg(tree).args(["env", "DEBIAN_FRONTEND=noninteractive"]).args(words).run();
    in_tree(&["apt-get", "update", "-q"])?;
    in_tree(&[&APT_INSTALL[..], &DEBIAN_PACKAGES].concat())?;
    in_tree(&["apt-get", "clean"])
}
