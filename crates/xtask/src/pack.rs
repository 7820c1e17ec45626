//! `cargo xtask bench-pack`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::Run;
use crate::workspace::{Kind, Workspace};

const SCRIPTS: [&str; 3] = ["run.sh", "compare.py", "cuda.py"];

#[derive(clap::Args)]
pub struct Options {
    /// The folder to write; files of the same names in it are replaced
    dir: PathBuf,
    /// Add the test suite, as `suite`
    #[arg(long)]
    tests: bool,
    /// Add the examples, under `examples/`
    #[arg(long)]
    examples: bool,
}

pub fn run(workspace: &Workspace, Options { dir, tests, examples }: &Options) -> Result<()> {
    let sources = workspace.root.join("benches");
    create_dir(dir)?;
    // Copying a file onto itself empties it.
    ensure!(
        dir.canonicalize()? != sources.canonicalize()?,
        "{} holds the scripts' sources: name another folder",
        dir.display()
    );

    let mut args = vec!["--release", "--bin=lanework"];
    args.extend(tests.then_some("--test=suite"));
    args.extend(examples.then_some("--examples"));
    let programs = workspace.build(&args)?;

    copy_stripped(programs.path(Kind::Binary, "lanework")?, &dir.join("lanework"))?;
    if *tests {
        copy_stripped(programs.path(Kind::Test, "suite")?, &dir.join("suite"))?;
    }
    if *examples {
        let dir = dir.join("examples");
        create_dir(&dir)?;
        for example in programs.all(Kind::Example) {
            copy_stripped(&example.path, &dir.join(&example.name))?;
        }
    }
    for script in SCRIPTS {
        fs::copy(sources.join(script), dir.join(script)).with_context(|| format!("cannot copy {script}"))?;
    }
    eprintln!("Wrote {}. On a machine with an NVIDIA card, run its `run.sh [CASE...]`.", dir.display());
    Ok(())
}

fn create_dir(dir: &Path) -> Result<()> {
    fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))
}

/// Stripping through Cargo's profile would compile every dependency again.
fn copy_stripped(from: &Path, to: &Path) -> Result<()> {
    Command::new("strip").arg("-o").arg(to).arg(from).run()
}
