//! Dawn, which is Chrome's WebGPU, and a Node.js to load it, packed small for another machine.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use super::cache::Bundle;
use super::npm;
use crate::files;
use crate::process::Run;

/// Dawn's bindings for Node.
pub const PACKAGE: &str = "webgpu@0.6.2";

/// The paths of `node.xz` and `dawn.node.xz`.
pub fn packed() -> Result<[PathBuf; 2]> {
    ensure!(cfg!(target_os = "linux"), "Dawn can be packed on Linux only");
    let ask = |expression| Command::new(npm::node()?).args(["-p", expression]).read();
    let node = PathBuf::from(ask("process.execPath")?.trim_end());
    ensure!(
        !Command::new("ldd").arg(&node).read()?.contains("libnode"),
        "{} needs this system's libnode: put a self-contained Node.js, such as the project's own build, first on the PATH",
        node.display()
    );
    let (version, arch) = (ask("process.version")?, ask("process.arch")?);
    let packages = vec![PACKAGE, format!("node {}", version.trim_end()).leak()].leak();

    let dir = Bundle { name: "dawn", packages }.get_or_install(|dir| {
        npm::install(dir, &[PACKAGE])?;
        let modules = dir.join("node_modules");
        let dawn = modules.join(format!("webgpu/dist/linux-{}/dawn.node", arch.trim_end()));
        for (from, to) in [(node, dir.join("node")), (dawn, dir.join("dawn.node"))] {
            files::copy_stripped(&from, &to)?;
            Command::new("xz").arg("--threads=0").arg(to).run()?;
        }
        files::remove_dir(&modules)
    })?;
    Ok(["node.xz", "dawn.node.xz"].map(|name| dir.join(name)))
}
