//! The suite on other native drivers and back ends, each on request. `docs/rigs.md` is the manual.

mod dx12;
mod software;

use anyhow::{Result, ensure};

use super::selection::Selection;
use crate::summary::Summary;
use crate::workspace::Workspace;

#[derive(clap::Args)]
#[group(id = "rigs")]
pub struct Options {
    /// Run the suite on SwiftShader, Chromium's software Vulkan driver
    #[arg(long)]
    swiftshader: bool,
    /// Run the suite on OpenGL, with the system's llvmpipe
    #[arg(long)]
    gl: bool,
    /// Run the suite on the system's own lavapipe
    #[arg(long)]
    system: bool,
    /// Run the suite on DirectX 12 with FXC, under Wine, and time FXC; needs root or sudo
    #[arg(long)]
    dx12: bool,
}

impl Options {
    pub fn any(&self) -> bool {
        self.swiftshader || self.gl || self.system || self.dx12
    }
}

/// Adds a step for each rig that was asked for. A failed set-up fails that step alone.
pub fn run(workspace: &Workspace, options: &Options, selection: &Selection, summary: &mut Summary) {
    type Step = fn(&Workspace, &Selection) -> Result<()>;
    let steps: [(bool, &str, Step); 5] = [
        (options.swiftshader, "suite: SwiftShader", software::swiftshader),
        (options.gl, "suite: OpenGL on llvmpipe", software::gl),
        (options.system, "suite: the system's lavapipe", software::system),
        (options.dx12, "suite: DirectX 12 with FXC, under Wine", dx12::suite),
        (options.dx12 && selection.filter.is_empty(), "FXC's time for each pipeline", |workspace, _| {
            dx12::time_fxc(workspace)
        }),
    ];
    for (_, name, step) in steps.into_iter().filter(|(wanted, ..)| *wanted) {
        summary.step(name, || {
            ensure!(cfg!(target_os = "linux"), "this rig runs on Linux only");
            step(workspace, selection)
        });
    }
    if options.dx12 && !selection.filter.is_empty() {
        summary.note("FXC is not timed with a filter.");
    }
}
