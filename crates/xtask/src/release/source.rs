//! The two ways to get Lanework while it is not published.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::project::{Folder, quoted};
use crate::process::Run;
use crate::workspace::Workspace;

const IN_EVERY_PACKAGE: [&str; 3] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];
/// Several times the largest package, so it takes a stray file to pass it.
const MAX_PACKAGE_BYTES: u64 = 1_000_000;

pub enum Source {
    /// The checkout's URL.
    Git(String),
    /// The folder of each unpacked package, by name.
    Packages(BTreeMap<String, PathBuf>),
}

impl Source {
    pub fn git(workspace: &Workspace) -> Self {
        Self::Git(file_url(&workspace.root))
    }

    /// Packages all that may be published, and unpacks it in `folder`.
    pub fn package(workspace: &Workspace, folder: &Folder) -> Result<Self> {
        let metadata: Value =
            serde_json::from_str(&workspace.cargo("metadata").args(["--no-deps", "--format-version=1"]).read()?)?;
        let members = metadata["packages"].as_array().context("cargo gave no packages")?;
        let published = members.iter().filter(|member| member["publish"].is_null());
        let published: Vec<_> =
            published.filter_map(|member| member["name"].as_str().zip(member["version"].as_str())).collect();

        // The later steps are the verification.
        let mut package = folder.cargo(workspace, &workspace.root, "package");
        package.args(["--no-verify", "--allow-dirty"]);
        package.args(published.iter().map(|(name, _)| format!("--package={name}"))).run()?;

        let unpacked = published.iter().map(|&(name, version)| Ok((name.into(), unpack(folder, name, version)?)));
        unpacked.collect::<Result<_>>().map(Self::Packages)
    }

    /// A manifest's tables that depend on `package`, and on the lines of `others`.
    pub fn dependencies(&self, package: &str, others: &str) -> String {
        let from = match self {
            Self::Git(url) => format!("git = \"{url}\""),
            Self::Packages(_) => format!("version = \"{}\"", env!("CARGO_PKG_VERSION")),
        };
        let patches: String = self.patches().map(|(name, dir)| format!("{name}.path = {}\n", quoted(dir))).collect();
        format!("[dependencies]\n{package} = {{ {from} }}\n{others}\n[patch.crates-io]\n{patches}")
    }

    /// Makes `install`, a `cargo install`, take `package` from here.
    pub fn install(&self, package: &str, install: &mut Command) {
        match self {
            Self::Git(url) => install.args(["--git", url, package]),
            Self::Packages(dirs) => install.arg("--path").args(dirs.get(package)),
        };
        for (name, dir) in self.patches().filter(|(name, _)| *name != package) {
            install.arg(format!("--config=patch.crates-io.{name}.path={}", quoted(dir)));
        }
    }

    /// Packages look for each other in the registry, so each is put in its place there.
    fn patches(&self) -> impl Iterator<Item = (&String, &PathBuf)> {
        match self {
            Self::Git(_) => None,
            Self::Packages(dirs) => Some(dirs),
        }
        .into_iter()
        .flatten()
    }
}

impl Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if matches!(self, Self::Git(_)) { "git" } else { "packages" })
    }
}

fn unpack(folder: &Folder, name: &str, version: &str) -> Result<PathBuf> {
    let archive = format!("target/package/{name}-{version}.crate");
    let bytes = fs::metadata(folder.0.join(&archive))?.len();
    ensure!(bytes <= MAX_PACKAGE_BYTES, "{name} packs to {bytes} bytes, past the limit of {MAX_PACKAGE_BYTES}");
    Command::new("tar").current_dir(&folder.0).args(["-xzf", &archive]).run()?;
    let dir = folder.0.join(format!("{name}-{version}"));
    for file in IN_EVERY_PACKAGE {
        ensure!(dir.join(file).is_file(), "the package {name} has no {file}");
    }
    Ok(dir)
}

fn file_url(path: &Path) -> String {
    let escape = |byte: u8| match byte {
        b'\\' if cfg!(windows) => "/".into(),
        _ if byte.is_ascii_alphanumeric() || b"/:._-".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("file:///{}", path.to_string_lossy().trim_start_matches('/').bytes().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_escapes_its_path() {
        assert_eq!(file_url(Path::new("/my work/é#\"1")), "file:///my%20work/%C3%A9%23%221");
    }
}
