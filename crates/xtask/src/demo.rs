//! `cargo xtask demo`.

use std::process::Command;

use anyhow::Result;

use crate::adapters;
use crate::process::Run;
use crate::setup::lavapipe::Lavapipe;
use crate::workspace::{Kind, Workspace};

pub fn run(workspace: &Workspace) -> Result<()> {
    let programs = workspace.build(&["--release", "--bin=lanework", "--example=offload"])?;
    let mut offload = Command::new(programs.path(Kind::Example, "offload")?);
    // Software OpenGL does not count: many machines have it, and it lacks subgroups and f16.
    let usable = adapters::list(&programs)?.iter().any(|adapter| adapter.is_gpu || adapter.is_vulkan);
    if !usable && cfg!(target_os = "linux") {
        eprintln!("No GPU found: the demo runs on lavapipe, a software Vulkan driver, so its times are a CPU's.");
        Lavapipe::install()?.select(&mut offload);
    }
    offload.run()
}
