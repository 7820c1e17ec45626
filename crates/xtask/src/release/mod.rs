//! `cargo xtask release-check`.

mod browser;
mod build_time;
mod native;
mod project;
mod source;

use anyhow::Result;
use clap::ValueEnum;

use self::project::Folder;
use self::source::Source;
use crate::summary::Summary;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Options {
    /// Run only these parts
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    only: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// From `cargo package`: the README's example, its tree, the runtime alone and `cargo install`
    Packages,
    /// From `cargo package`: the README's example in Chromium
    PackagesWasm,
    /// As `packages`, from the last commit
    Git,
    /// As `packages-wasm`, from the last commit
    GitWasm,
    /// Two clean release builds: the README's example, and wgpu alone
    BuildTime,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let wanted = |part| options.only.is_empty() || options.only.contains(&part);
    let (folder, mut summary) = (Folder::create()?, Summary::default());
    let git = Source::git(workspace);
    let mut packages = None;
    if wanted(Part::Packages) || wanted(Part::PackagesWasm) {
        summary.step("cargo package", || Source::package(workspace, &folder).map(|source| packages = Some(source)));
    }
    for (source, native, wasm) in
        [(packages.as_ref(), Part::Packages, Part::PackagesWasm), (Some(&git), Part::Git, Part::GitWasm)]
    {
        let Some(source) = source else { continue };
        if wanted(native) {
            native::check(workspace, &folder, source, &mut summary);
        }
        if wanted(wasm) {
            let step = format!("{source}: the README's example in Chromium");
            summary.step(&step, || browser::check(workspace, &folder, source));
        }
    }
    if wanted(Part::BuildTime) {
        build_time::check(workspace, &folder, &git, &mut summary);
    }
    summary.finish()
}
