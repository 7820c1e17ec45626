//! The rigs that are a software driver of this machine, chosen by the environment.

use std::process::Command;

use anyhow::Result;

use crate::process::Run;
use crate::setup::lavapipe::{Lavapipe, select_driver};
use crate::setup::{debian, swiftshader};
use crate::test::pass::Pass;
use crate::test::selection::Selection;
use crate::workspace::{PACKAGES, Workspace};

pub fn swiftshader(workspace: &Workspace, selection: &Selection) -> Result<()> {
    select_driver(&mut suite(workspace, selection)?, &swiftshader::install()?).run()
}

pub fn system(workspace: &Workspace, selection: &Selection) -> Result<()> {
    let mut suite = suite(workspace, selection)?;
    Lavapipe::system()?.select(&mut suite);
    suite.run()
}

pub fn gl(workspace: &Workspace, selection: &Selection) -> Result<()> {
    debian::install_if_debian(&["libegl1", "libegl-mesa0", "libgl1-mesa-dri"])?;
    suite(workspace, selection)?
        .envs([("WGPU_BACKEND", "gl"), ("WGPU_ADAPTER_NAME", "llvmpipe")])
        .envs([("LIBGL_ALWAYS_SOFTWARE", "1"), ("EGL_PLATFORM", "surfaceless")])
        .run()
}

fn suite(workspace: &Workspace, selection: &Selection) -> Result<Command> {
    let mut command = workspace.cargo("test");
    Pass::default()
        .configure(workspace, &mut command)?
        .args(PACKAGES)
        .args(["--test=suite", "--"])
        .args(&selection.filter)
        .envs(selection.variables())
        .env("MESA_SHADER_CACHE_DIR", workspace.scratch("shader-cache-system")?);
    Ok(command)
}
