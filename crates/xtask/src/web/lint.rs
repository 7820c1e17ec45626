//! Linting the JavaScript.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::site;
use crate::process::Run;
use crate::setup::npm;
use crate::summary::Summary;
use crate::workspace::Workspace;

pub fn lint(workspace: &Workspace, summary: &mut Summary) {
    summary.step("eslint", || {
        tool("eslint/bin/eslint.js")?
            .current_dir(&workspace.root)
            .args([
                "--config=crates/web/eslint.config.cjs",
                "--max-warnings=0",
                "crates/web",
                "crates/compute-core",
                "benches",
            ])
            .run()
    });
    summary.step("tsc", || check_types(workspace));
}

/// On copies, which lie beside the declarations that wasm-bindgen writes.
fn check_types(workspace: &Workspace) -> Result<()> {
    let dir = workspace.scratch("tsc")?;
    site::DEMO.replace(workspace, &dir.join("site"))?;
    site::MINIMAL.replace(workspace, &dir.join("minimal"))?;
    fs::copy(workspace.root.join("benches/dawn.mjs"), dir.join("site/dawn.mjs"))?;
    fs::copy(workspace.root.join("crates/web/tsconfig.json"), dir.join("tsconfig.json"))?;
    let modules = npm::linters()?;
    let roots = format!("{},{}", modules.join("@types").display(), modules.display());
    tool("typescript/bin/tsc")?.current_dir(dir).args(["--typeRoots", &roots]).run()
}

fn tool(script: &str) -> Result<Command> {
    let (modules, mut node) = (npm::linters()?, Command::new(npm::node()?));
    node.arg(modules.join(script)).env("NODE_PATH", modules);
    Ok(node)
}
