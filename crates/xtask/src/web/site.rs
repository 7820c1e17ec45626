//! Static sites: a folder of pages, and a wasm build under `pkg/`.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::wasm;
use crate::files;
use crate::workspace::Workspace;

pub struct Site {
    /// A folder of the workspace, with no folders in it.
    pages: &'static str,
    /// Cargo's arguments for the library.
    library: &'static [&'static str],
    /// The name that the pages import it by.
    module: &'static str,
}

pub const DEMO: Site = Site { pages: "crates/web/site", library: &[wasm::DEMO], module: "lanework" };
pub const MINIMAL: Site =
    Site { pages: "crates/web/minimal/site", library: &["--package=lanework-web-minimal"], module: "app" };
pub const WITH_KERNEL: Site = Site { library: &["--package=lanework-web-minimal", "--features=kernel"], ..MINIMAL };

impl Site {
    pub fn write(&self, workspace: &Workspace, dir: &Path) -> Result<()> {
        let pages = workspace.root.join(self.pages);
        files::create_dir_apart(dir, &pages)?;
        wasm::build(workspace, self.library, &dir.join("pkg"), self.module)?;
        files::copy_into(dir, files::list(&pages)?)
    }

    /// As `write`, after deleting `dir`, which must be one of these commands' own.
    pub fn replace(&self, workspace: &Workspace, dir: &Path) -> Result<()> {
        files::remove_dir(dir)?;
        self.write(workspace, dir)
    }
}

/// The bytes that a visitor downloads from the site in `dir`, with each file gzipped.
pub fn gzipped_size(dir: &Path) -> Result<usize> {
    let mut total = 0;
    for path in files::list(dir)? {
        if path.is_dir() {
            total += gzipped_size(&path)?;
        } else if path.extension().is_none_or(|extension| extension != "ts") {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
            encoder.write_all(&fs::read(path)?)?;
            total += encoder.finish()?.len();
        }
    }
    Ok(total)
}
