//! The rigs that are a software driver of this machine, chosen by the environment.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::process::Run;
use crate::setup::{mesa, swiftshader};
use crate::test::selection::Selection;
use crate::workspace::{PACKAGES, Workspace};

/// What the user's shell may hold from a pass run by hand.
const STALE: [&str; 6] = [
    "LANEWORK_TEST_DEVICE",
    "LANEWORK_TEST_SUBGROUP",
    "LANEWORK_TEST_LAYER",
    "LP_NATIVE_VECTOR_WIDTH",
    "VK_LOADER_DRIVERS_SELECT",
    "VK_LOADER_DRIVERS_DISABLE",
];

pub fn swiftshader(workspace: &Workspace, selection: &Selection) -> Result<()> {
    let driver = swiftshader::install()?;
    on_vulkan(suite(workspace, "SwiftShader", selection)?, &driver)
}

pub fn system(workspace: &Workspace, selection: &Selection) -> Result<()> {
    let driver = mesa::lavapipe()?;
    on_vulkan(suite(workspace, "llvmpipe", selection)?, &driver)
}

pub fn gl(workspace: &Workspace, selection: &Selection) -> Result<()> {
    mesa::llvmpipe()?;
    let variables = [("WGPU_BACKEND", "gl"), ("LIBGL_ALWAYS_SOFTWARE", "1"), ("EGL_PLATFORM", "surfaceless")];
    suite(workspace, "llvmpipe", selection)?.envs(variables).run()
}

fn on_vulkan(mut suite: Command, driver: &Path) -> Result<()> {
    // Loaders before 1.3.207 know only the second name.
    suite.env("WGPU_BACKEND", "vulkan").env("VK_DRIVER_FILES", driver).env("VK_ICD_FILENAMES", driver).run()
}

/// The suite, which fails unless it finds an adapter with `adapter` in its name.
fn suite(workspace: &Workspace, adapter: &str, selection: &Selection) -> Result<Command> {
    let mut command = workspace.cargo("test");
    for variable in STALE {
        command.env_remove(variable);
    }
    command
        .args(PACKAGES)
        .args(["--test=suite", "--"])
        .args(&selection.filter)
        .envs(selection.variables())
        .env("WGPU_ADAPTER_NAME", adapter)
        // A debug build would load the system's layer, and Debian's reports a false error on every shader.
        .env("WGPU_VALIDATION", "0")
        .env("MESA_SHADER_CACHE_DIR", workspace.scratch("shader-cache-system")?);
    Ok(command)
}
