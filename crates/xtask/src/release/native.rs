//! What a newcomer builds and runs on their own machine.

use std::collections::BTreeSet;
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::project::{Folder, readme_example};
use super::source::Source;
use crate::process::Run;
use crate::setup::lavapipe::Lavapipe;
use crate::summary::Summary;
use crate::workspace::Workspace;

const MAX_CRATES: usize = 100;
/// Where the limit holds. wgpu's own tree differs from system to system.
const COUNTED_FOR: &str = "--target=x86_64-unknown-linux-gnu";

pub fn check(workspace: &Workspace, folder: &Folder, source: &Source, summary: &mut Summary) {
    let mut count = None;
    summary.step(&format!("{source}: the README's example"), || {
        run_on_adapter(&mut folder.cargo(workspace, &readme_project(workspace, folder, source)?, "run"))
    });
    summary.step(&format!("{source}: OpenGL without its feature"), || {
        let mut run = folder.cargo(workspace, &readme_project(workspace, folder, source)?, "run");
        let complaint = String::from_utf8(run.env("WGPU_BACKEND", "gl").output()?.stderr)?;
        ensure!(complaint.contains("the cargo feature `gl`"), "the error does not name the feature: {complaint}");
        Ok(())
    });
    summary.step(&format!("{source}: the default tree"), || {
        let crates = *count.insert(tree(workspace, &readme_project(workspace, folder, source)?)?.len());
        ensure!(crates <= MAX_CRATES, "the default tree has {crates} crates, past its limit of {MAX_CRATES}");
        Ok(())
    });
    if let Some(count) = count {
        summary.note(&format!("{source}: the default tree has {count} crates on Linux"));
    }
    summary.step(&format!("{source}: the runtime alone"), || runtime_alone(workspace, folder, source));
    summary.step(&format!("{source}: cargo install"), || install(workspace, folder, source));
}

/// A project whose whole program is the README's example.
pub fn readme_project(workspace: &Workspace, folder: &Folder, source: &Source) -> Result<PathBuf> {
    let tables = source.dependencies("lanework", "");
    folder.project(&format!("readme from {source}"), &tables, &[("main.rs", &readme_example(workspace)?)])
}

fn runtime_alone(workspace: &Workspace, folder: &Folder, source: &Source) -> Result<()> {
    let saxpy = fs::read_to_string(workspace.root.join("benches/src/wgsl/saxpy.wgsl"))?;
    let files = [("main.rs", include_str!("programs/runtime.rs")), ("saxpy.wgsl", &saxpy)];
    let tables = source.dependencies("lanework-compute-core", "");
    let dir = folder.project(&format!("runtime from {source}"), &tables, &files)?;
    let has_kernels = tree(workspace, &dir)?.iter().any(|package| package.starts_with("lanework-kernels "));
    ensure!(!has_kernels, "lanework-compute-core depends on lanework-kernels");
    run_on_adapter(&mut folder.cargo(workspace, &dir, "run"))
}

fn install(workspace: &Workspace, folder: &Folder, source: &Source) -> Result<()> {
    let root = folder.0.join(format!("installed from {source}"));
    let mut install = folder.cargo(workspace, &folder.0, "install");
    source.install("lanework-cli", &mut install);
    install.args(["--debug", "--root"]).arg(&root).run()?;
    let lanework = root.join(format!("bin/lanework{EXE_SUFFIX}"));
    // A named case checks its result before it is timed. The sweep calls every operation.
    let sweep = ["bench", "--sweep=1", "--largest=8", "--webgpu-defaults"];
    [&["info"][..], &["bench", "matmul:33x65x17"], &sweep]
        .iter()
        .try_for_each(|args| run_on_adapter(Command::new(&lanework).current_dir(&root).args(*args)))
}

/// What building the project in `dir` compiles beside the project itself, macros and build scripts' crates included.
fn tree(workspace: &Workspace, dir: &Path) -> Result<BTreeSet<String>> {
    let mut tree = workspace.cargo("tree");
    let lines = tree.current_dir(dir).args(["--edges=normal,build", "--prefix=none", COUNTED_FOR]).read()?;
    Ok(lines.lines().skip(1).map(|line| line.trim_end_matches(" (*)").into()).collect())
}

fn run_on_adapter(command: &mut Command) -> Result<()> {
    if cfg!(target_os = "linux") {
        Lavapipe::install()?.select(command);
    }
    command.run()
}
