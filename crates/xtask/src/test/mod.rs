//! `cargo xtask test`.

mod browser;
mod mpi;
mod pass;
mod rigs;
mod selection;

use std::process::Command;

use anyhow::{Result, ensure};

use self::browser::Browser;
use self::pass::Pass;
use self::selection::Selection;
use crate::adapters;
use crate::process::Run;
use crate::setup::lavapipe::Lavapipe;
use crate::summary::Summary;
use crate::workspace::{Kind, PACKAGES, Programs, Workspace};

const REDUCED: &str = "only the system's lavapipe was to be had, so it got one pass, without the validation layer. \
    For every subgroup width, WebGPU's defaults and the layer, put micromamba, mamba or conda on the PATH.";

#[derive(clap::Args)]
pub struct Options {
    /// Run only the suite's passes on the real GPU, and install nothing
    #[arg(long, conflicts_with_all = ["browsers", "rigs"])]
    gpu: bool,
    /// Run only the sharded arrays' tests and `heat_mpi` under Open MPI, on this machine; needs root or sudo to install it
    #[arg(long, conflicts_with_all = ["gpu", "filter"])]
    mpi: bool,
    #[command(flatten)]
    browsers: Browsers,
    #[command(flatten)]
    rigs: rigs::Options,
    #[command(flatten)]
    selection: Selection,
}

// With any of these or of the native rigs, only the suite runs, and only on the rigs that are named.
#[derive(clap::Args, Default, PartialEq)]
#[group(id = "browsers")]
struct Browsers {
    /// Run the suite as wasm in headless Chromium
    #[arg(long)]
    chromium: bool,
    /// Run the suite as wasm in headless Firefox
    #[arg(long)]
    firefox: bool,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let mut summary = Summary::default();
    if options.browsers == Browsers::default() && !options.rigs.any() && !options.mpi {
        run_native(workspace, options, &mut summary)?;
    }
    if options.mpi {
        mpi::run(workspace, &options.selection, &mut summary)?;
    }
    if options.browsers.chromium {
        Browser::Chromium.test(workspace, &options.selection, &mut summary)?;
    }
    if options.browsers.firefox {
        Browser::Firefox.test(workspace, &options.selection, &mut summary)?;
    }
    rigs::run(workspace, &options.rigs, &options.selection, &mut summary);
    summary.finish()
}

fn run_native(workspace: &Workspace, options: &Options, summary: &mut Summary) -> Result<()> {
    let targets: &[_] = if options.gpu { &["--bin=lanework", "--test=suite"] } else { &["--all-targets"] };
    let programs = workspace.build(targets)?;
    let passes = choose_passes(options, &programs, summary)?;

    let cargo_test = |pass: &Pass, targets: &[&str]| {
        let mut command = workspace.cargo("test");
        command.args(PACKAGES).args(targets).arg("--no-fail-fast").arg("--");
        command.args(options.selection.arguments(&pass.skipped())).envs(options.selection.variables());
        pass.configure(workspace, &mut command)?.run()
    };
    for pass in &passes {
        summary.step(&format!("suite: {pass}"), || cargo_test(pass, &["--test=suite"]));
    }
    if options.gpu {
        return Ok(());
    }

    let first = &passes[0];
    summary.step("unit tests", || cargo_test(first, &["--lib", "--bins"]));
    summary.step("the command's tests", || cargo_test(first, &["--test=command"]));
    summary.step("xtask's own tests", || {
        workspace.cargo("test").args(["--package=xtask", "--bins", "--"]).args(&options.selection.filter).run()
    });
    summary.step("doc tests", || cargo_test(first, &["--doc"]));
    if options.selection.filter.is_empty() {
        // `resnet` needs a photo and a download. The suite tests its parts.
        for example in programs.all(Kind::Example).filter(|example| example.name != "resnet") {
            summary.step(&format!("example {}", example.name), || {
                let mut command = Command::new(&example.path);
                // A window would wait for someone to close it.
                command.env("LANEWORK_HEADLESS", "1");
                first.configure(workspace, command.current_dir(workspace.scratch("examples")?))?.run()
            });
        }
    } else {
        summary.note("the examples do not run with a filter.");
    }
    Ok(())
}

/// Sets up what the passes need. There is at least one, and the first has all its device's features.
fn choose_passes(options: &Options, programs: &Programs, summary: &mut Summary) -> Result<Vec<Pass>> {
    let adapters = adapters::list(programs)?;
    let has_gpu = adapters.iter().any(|adapter| adapter.is_gpu);
    if options.gpu {
        ensure!(has_gpu, "no GPU found: `lanework info` lists the adapters; without `--gpu` the tests run in software");
        return Ok(Pass::on_machine());
    }
    if !cfg!(target_os = "linux") {
        ensure!(!adapters.is_empty(), "no adapter found: install the graphics driver");
        return Ok(Pass::on_machine());
    }

    let lavapipe = Lavapipe::install()?;
    if !lavapipe.is_pinned() {
        summary.note(REDUCED);
    }
    let mut passes = Pass::on_lavapipe(&lavapipe);
    if has_gpu {
        passes.extend(Pass::on_machine());
    }
    Ok(passes)
}
