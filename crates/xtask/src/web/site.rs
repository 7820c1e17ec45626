//! Static sites: a folder of pages, and a wasm build under `pkg/`.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::wasm;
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
        fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        // Copying a file onto itself empties it.
        ensure!(
            dir.canonicalize()? != pages.canonicalize()?,
            "{} holds the pages' sources: name another folder",
            dir.display()
        );
        wasm::build(workspace, self.library, &dir.join("pkg"), self.module)?;
        for page in fs::read_dir(pages)? {
            let page = page?;
            fs::copy(page.path(), dir.join(page.file_name()))
                .with_context(|| format!("cannot copy {}", page.path().display()))?;
        }
        Ok(())
    }

    /// As `write`, after deleting `dir`, which must be one of these commands' own.
    pub fn replace(&self, workspace: &Workspace, dir: &Path) -> Result<()> {
        if dir.exists() {
            fs::remove_dir_all(dir).with_context(|| format!("cannot remove {}", dir.display()))?;
        }
        self.write(workspace, dir)
    }
}

/// The bytes that a visitor downloads from the site in `dir`, with each file gzipped.
pub fn gzipped_size(dir: &Path) -> Result<usize> {
    let mut total = 0;
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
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
