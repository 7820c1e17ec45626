//! One run of the suite: the device that it gets, and the environment that says so.

use std::fmt;
use std::process::Command;

use anyhow::Result;

use crate::setup::lavapipe::Lavapipe;
use crate::workspace::Workspace;

/// 8 comes first because the tests that run once use the first pass, and it is the native width of most CPUs.
const SUBGROUP_WIDTHS: [u32; 3] = [8, 4, 16];

/// Long tests of the host's side, which no subgroup width or limit changes. They run in the first pass on an adapter.
const ENDURANCE: [&str; 8] = [
    "a_loop_that_never_reads",
    "reads_that_are_dropped",
    "a_hundred_thousand_frames",
    "a_hundred_devices",
    "a_soak",
    "idle_memory",
    "the_pipeline_cache_is_bounded",
    "translation::",
];

/// The test modules whose kernels use no subgroups, so that one width is enough. Any other module gets all.
const NO_SUBGROUPS: &[&str] = &[
    "arrays::",
    "buffers::",
    "expressions::",
    "faults::",
    "fft::",
    "frames::",
    "guest::",
    "model::",
    "native::",
    "ordering::",
    "offload::",
    "plans::",
    "profiler::",
    "shard::",
    "streams::",
    "transfers::",
    "tuning::",
];

/// These compile many kernels, and one width is enough: matmul uses subgroups only on the matrix units, and other tests
/// cover a stencil's shuffles.
const ONE_WIDTH: [&str; 8] = [
    "matmul::shapes::",
    "matmul::epilogues::",
    "::the_split_mode",
    "convolution::",
    "resnet::",
    "stencil::gathers::",
    "stencil::features::",
    "random_rules_as_expressions",
];

#[derive(Default)]
pub struct Pass {
    /// `None` leaves the choice of adapter to the library and the user's environment.
    lavapipe: Option<Lavapipe>,
    subgroup_width: Option<u32>,
    /// Whether the device is held to WebGPU's default limits and no features.
    defaults: bool,
}

impl Pass {
    pub fn on_machine() -> Vec<Self> {
        vec![Self::default(), Self { defaults: true, ..Self::default() }]
    }

    pub fn on_lavapipe(lavapipe: &Lavapipe) -> Vec<Self> {
        let pass = |subgroup_width, defaults| Self { lavapipe: Some(lavapipe.clone()), subgroup_width, defaults };
        if !lavapipe.is_pinned() {
            return vec![pass(None, false)];
        }
        SUBGROUP_WIDTHS.into_iter().map(|width| pass(Some(width), false)).chain([pass(None, true)]).collect()
    }

    /// Sets the environment of `command`, and clears what the user's shell may hold from a pass run by hand.
    pub fn configure<'a>(&self, workspace: &Workspace, command: &'a mut Command) -> Result<&'a mut Command> {
        for variable in
            ["LANEWORK_TEST_DEVICE", "LANEWORK_TEST_SUBGROUP", "LANEWORK_TEST_LAYER", "LP_NATIVE_VECTOR_WIDTH"]
        {
            command.env_remove(variable);
        }
        if self.defaults {
            command.env("LANEWORK_TEST_DEVICE", "defaults");
        }
        if let Some(width) = self.subgroup_width {
            command.env("LANEWORK_TEST_SUBGROUP", width.to_string());
        }
        if let Some(lavapipe) = &self.lavapipe {
            lavapipe.select(command);
            // With WebGPU's defaults most shaders are the first pass's, so that pass shares its width and its cache.
            let width = self.subgroup_width.or(self.defaults.then_some(SUBGROUP_WIDTHS[0]));
            command.envs(width.map(|width| ("LP_NATIVE_VECTOR_WIDTH", (width * u32::BITS).to_string())));
            // Mesa can hand back a shader that it compiled for another width.
            let width = width.map_or("native".into(), |width| width.to_string());
            command.env("MESA_SHADER_CACHE_DIR", workspace.scratch(&format!("shader-cache-{width}"))?);
        }
        if self.has_layer() {
            command.env("WGPU_VALIDATION", "1").env("LANEWORK_TEST_LAYER", "1");
        } else if cfg!(target_os = "linux") {
            // A debug build would load the system's layer, and Debian's reports a false error on every shader.
            command.env("WGPU_VALIDATION", "0");
        }
        Ok(command)
    }

    /// The tests that this pass leaves to the first.
    pub fn skipped(&self) -> Vec<&'static str> {
        match self.subgroup_width {
            _ if self.defaults => ENDURANCE.into(),
            Some(width) if width != SUBGROUP_WIDTHS[0] => [&ENDURANCE[..], NO_SUBGROUPS, &ONE_WIDTH].concat(),
            _ => Vec::new(),
        }
    }

    fn has_layer(&self) -> bool {
        self.lavapipe.as_ref().is_some_and(Lavapipe::is_pinned)
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.lavapipe.is_some() { "lavapipe" } else { "this machine's adapter" })?;
        f.write_str(if self.defaults { ", WebGPU's defaults" } else { ", all features" })?;
        if let Some(width) = self.subgroup_width {
            write!(f, ", subgroups of {width}")?;
        }
        f.write_str(if self.has_layer() { ", validation layer" } else { "" })
    }
}
