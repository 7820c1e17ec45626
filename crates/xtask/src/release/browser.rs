//! The README's example as wasm.

use std::fs;

use anyhow::{Context, Result, ensure};

use super::project::{Folder, quoted, readme_example};
use super::source::Source;
use crate::web::{self, wasm};
use crate::workspace::Workspace;

/// What `docs/web.md` tells a newcomer to change.
const CHANGES: [(&str, &str); 2] = [
    (".wait()", ".await"),
    (
        "fn main() -> Result<(), lanework::Error>",
        "use wasm_bindgen::prelude::*;\n#[wasm_bindgen]\npub async fn run() -> Result<(), JsError>",
    ),
];
const BINDINGS: &str = "wasm-bindgen = \"0.2\"\nwasm-bindgen-futures = \"0.4\"\n";
const PAGE: &str = "<!doctype html><link rel=\"icon\" href=\"data:,\" />";
/// No other build has these, and optimising them would take most of the time.
const UNOPTIMISED: [&str; 3] = ["app", "lanework-compute-core", "lanework-kernels"];

/// With the workspace's versions, `web` profile and target folder, so that the dependencies are those that
/// `web --check` compiles, and wasm-bindgen is the one that is installed.
pub fn check(workspace: &Workspace, folder: &Folder, source: &Source) -> Result<()> {
    let mut example = readme_example(workspace)?;
    for (native, browser) in CHANGES {
        ensure!(example.contains(native), "the README's example has no `{native}`, which docs/web.md replaces");
        example = example.replace(native, browser);
    }
    let tables = format!("{}\n{}", source.dependencies("lanework", BINDINGS), profile(workspace)?);
    let dir = folder.project(&format!("wasm from {source}"), &tables, &[("lib.rs", &example)])?;
    fs::copy(workspace.root.join("Cargo.lock"), dir.join("Cargo.lock"))?;
    fs::write(dir.join("index.html"), PAGE)?;

    let manifest = format!("--manifest-path={}", dir.join("Cargo.toml").display());
    let target = format!("--config=build.target-dir={}", quoted(&workspace.target));
    wasm::build(workspace, &[&manifest, &target], &dir.join("pkg"), "app")?;
    web::drive(workspace, &dir, "newcomer.cjs")
}

fn profile(workspace: &Workspace) -> Result<String> {
    let manifest = fs::read_to_string(workspace.root.join("Cargo.toml"))?;
    let start = manifest.find("[profile.web]").context("Cargo.toml has no profile `web`")?;
    let table = manifest[start..].split("\n\n").next().unwrap_or_default();
    let exceptions = UNOPTIMISED.map(|package| format!("package.{package}.opt-level = 0\n"));
    Ok(format!("{table}\n{}", exceptions.concat()))
}
