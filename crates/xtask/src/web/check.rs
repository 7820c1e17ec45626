//! `cargo xtask web --check`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::server::Server;
use super::site::{self, Site};
use crate::process::Run;
use crate::setup::npm;
use crate::summary::Summary;
use crate::workspace::Workspace;

/// Each with its folder, and the most kilobytes that it may take gzipped.
const SITES: [(&str, Site, Option<usize>); 3] =
    [("demo", site::DEMO, None), ("minimal", site::MINIMAL, Some(600)), ("with-kernel", site::WITH_KERNEL, None)];

/// The files of the minimal program that `docs/web.md` shows whole.
const SHOWN: [&str; 4] = ["src/square.rs", "site/index.html", "site/main.js", "site/worker.js"];

const BROWSER_LIMIT: Duration = Duration::from_secs(600);

pub fn run(workspace: &Workspace) -> Result<()> {
    let (root, mut summary, mut sizes) = (workspace.scratch("web-check")?, Summary::default(), Vec::new());
    for (name, site, limit) in SITES {
        summary.step(&format!("build {name}"), || {
            site.replace(workspace, &root.join(name))?;
            let size = site::gzipped_size(&root.join(name))?.div_ceil(1000);
            sizes.push(format!("{name} {size} KB"));
            let limit = limit.unwrap_or(usize::MAX);
            ensure!(size <= limit, "{name} is {size} KB gzipped, past its limit of {limit} KB");
            Ok(())
        });
    }
    summary.note(&format!("gzipped: {}", sizes.join(", ")));
    summary.step("docs/web.md shows the minimal program", || docs_match(workspace));
    summary.step("pages in Chromium", || drive(workspace, &root, "main.cjs"));
    summary.finish()
}

fn docs_match(workspace: &Workspace) -> Result<()> {
    let docs = fs::read_to_string(workspace.root.join("docs/web.md"))?;
    for file in SHOWN {
        let source = fs::read_to_string(workspace.root.join("crates/web/minimal").join(file))?;
        ensure!(docs.contains(&source), "docs/web.md differs from crates/web/minimal/{file}");
    }
    Ok(())
}

/// Serves `root`, and runs the tests in `script`, a file of `crates/web/check`.
pub fn drive(workspace: &Workspace, root: &Path, script: &str) -> Result<()> {
    let chromium = crate::setup::browser::chromium()?;
    let modules = npm::browser_driver()?;
    let server = Server::bind(root.into(), 0)?;
    let url = server.url();
    thread::spawn(|| server.serve());
    Command::new(npm::node()?)
        .current_dir(&workspace.root)
        .args(["--test-reporter=spec", &format!("crates/web/check/{script}")])
        .env("NODE_PATH", modules)
        .env("LANEWORK_CHROMIUM", chromium)
        .env("LANEWORK_SITES", url)
        .env("LANEWORK_SCREENSHOTS", workspace.scratch("screenshots")?)
        .run_within(BROWSER_LIMIT)
}
