//! `cargo xtask bench-pack`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files::{self, copy_into, copy_stripped, create_dir, create_dir_apart};
use crate::setup::dawn;
use crate::web::wasm;
use crate::workspace::{Kind, Workspace};

const SCRIPTS: [&str; 4] = ["run.sh", "compare.py", "ranking.py", "cuda.py"];
const DAWN_SCRIPTS: [&str; 2] = ["dawn.sh", "dawn.mjs"];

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
    /// Add the wasm build, Dawn and Node.js, under `dawn/`
    #[arg(long)]
    dawn: bool,
    /// Write only `dawn/`, with no native build
    #[arg(long, requires = "dawn", conflicts_with_all = ["tests", "examples"])]
    no_native: bool,
}

pub fn run(workspace: &Workspace, Options { dir, tests, examples, dawn, no_native }: &Options) -> Result<()> {
    let sources = workspace.root.join("benches");
    create_dir_apart(dir, &sources)?;

    if *dawn {
        add_dawn(workspace, &sources, &dir.join("dawn"))?;
    }
    if *no_native {
        return Ok(());
    }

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
    copy_into(dir, SCRIPTS.map(|script| sources.join(script)))?;
    add_peers(&sources.join("peers"), &dir.join("peers"))?;
    eprintln!("Wrote {}. On a machine with an NVIDIA card, run its `run.sh [CASE...]`.", dir.display());
    Ok(())
}

fn add_peers(sources: &Path, dir: &Path) -> Result<()> {
    create_dir(dir)?;
    copy_into(
        dir,
        files::list(sources)?.into_iter().filter(|file| file.extension().is_some_and(|extension| extension == "py")),
    )
}

fn add_dawn(workspace: &Workspace, sources: &Path, dir: &Path) -> Result<()> {
    create_dir(dir)?;
    copy_into(dir, dawn::packed()?)?;
    copy_into(dir, DAWN_SCRIPTS.map(|script| sources.join(script)))?;
    wasm::build(workspace, &[wasm::DEMO], &dir.join("pkg"), "lanework")?;
    // Without it Node takes wasm-bindgen's `.js` for CommonJS.
    fs::write(dir.join("pkg/package.json"), r#"{"type": "module"}"#)?;
    eprintln!("Wrote {}. On a machine with a Vulkan driver, run its `dawn.sh [CASE...]`.", dir.display());
    Ok(())
}
