//! A rule, a grid, a number of steps and a device, to passes over memory.

use std::sync::Arc;

use compute_core::plan::{Plan, Shader, Slot, Source, Step, Word, Work};
use compute_core::{Capabilities, Result};
use minijinja::context;

use super::rule::Rule;
use super::strips::{LANE_COLUMNS, Strips};
use super::{Boundary, tuning};
use crate::dispatch::spread;
use crate::template::render;

/// All that a stencil's plan depends on. The grid fits one buffer.
#[derive(Hash)]
pub(super) struct Job {
    pub rule: Arc<Rule>,
    pub boundary: Boundary,
    pub shape: [usize; 2],
    pub steps: u64,
    pub steps_per_pass: Option<u32>,
    pub workgroup_size: Option<u32>,
}

/// The kernel for windows that are too large to fuse.
#[derive(Hash)]
struct Cells {
    rule: Arc<Rule>,
    fixed: bool,
    workgroup_size: u32,
}

impl Source for Cells {
    const LABEL: &str = "stencil";

    fn wgsl(&self) -> Result<String> {
        let Self { fixed, workgroup_size, .. } = *self;
        let taps = self.rule.taps.clone();
        render("stencil/cells.wgsl", context! { fixed, workgroup_size, taps, quads => false, ..self.rule.context()? })
    }
}

/// One pass over memory, between any two grids.
struct Pass {
    shader: Shader,
    params: Vec<Word>,
    groups: u32,
    /// Of one workgroup.
    work: Work,
}

impl Job {
    pub fn plan(&self, capabilities: &Capabilities) -> Result<Plan> {
        let bytes = (self.shape[0] * self.shape[1]) as u64 * 4;
        let mut plan = Plan::builder("stencil");
        let (before, after) = (plan.input(bytes), plan.output(bytes));
        let strips = self.strips(capabilities)?;
        if bytes == 0 {
            return Ok(plan.build());
        }
        if self.steps == 0 {
            return Self { rule: Rule::identity()?, steps: 1, steps_per_pass: None, ..*self }.plan(capabilities);
        }

        let workgroup_size = self.workgroup_size(capabilities)?;
        let pass = |steps: u64| match &strips {
            Some(strips) => self.fused_pass(capabilities, Strips { steps: steps as u32, ..strips.clone() }),
            None => self.single_pass(workgroup_size),
        };
        let per_pass = strips.as_ref().map_or(1, |strips| u64::from(strips.steps)).min(self.steps);
        let passes = self.steps.div_ceil(per_pass);
        let (full, last) = (pass(per_pass), pass(self.steps - (passes - 1) * per_pass));
        let steps = |pass: &Pass, from: Slot, to: Slot| {
            let (shader, params) = (pass.shader.clone(), pass.params.clone());
            spread(
                capabilities,
                &Step { shader, params, reads: vec![from], writes: vec![to], grid: [1; 3], work: pass.work },
                pass.groups,
            )
        };

        // Passes go back and forth between `after` and the scratch grid, starting so that they end in `after`.
        let mut latest = before;
        if passes > 1 {
            let scratch = plan.scratch(bytes);
            let (there, back) = if passes % 2 == 0 { (scratch, after) } else { (after, scratch) };
            plan.repeat(1, steps(&full, before, there));
            plan.repeat((passes - 2) / 2, [steps(&full, there, back), steps(&full, back, there)].concat());
            plan.repeat(passes % 2, steps(&full, there, back));
            latest = scratch;
        }
        plan.repeat(1, steps(&last, latest, after));
        // SAFETY: both kernels wrap every load into the grid and check every store against its edges. Loops are bound
        // by a strip's rows, and a lane reads only cells of workgroup memory that were written in the same turn.
        Ok(unsafe { plan.build_unchecked() })
    }

    fn params(&self, across: u32, rows: u32) -> Vec<Word> {
        let sizes = [self.shape[0] as u32, self.shape[1] as u32, across, rows].map(Word::Fixed);
        sizes.into_iter().chain((0..self.rule.code.arguments()).map(Word::Argument)).collect()
    }

    fn fused_pass(&self, capabilities: &Capabilities, strips: Strips) -> Pass {
        let [height, width] = self.shape.map(|size| size as u32);
        let across = width.div_ceil(strips.written_columns());
        let rows = tuning::strip_rows(capabilities, &strips, height, across);
        let cells = strips.workgroup_size * LANE_COLUMNS * (rows + strips.steps * strips.kept_rows());
        let work = Work { bytes: 8, operations: (strips.steps * self.rule.operations()).into() }.times(cells.into());
        Pass {
            shader: Shader::new(strips),
            params: self.params(across, rows),
            groups: across * height.div_ceil(rows),
            work,
        }
    }

    fn single_pass(&self, workgroup_size: u32) -> Pass {
        let cell = Work { bytes: 4 * (self.rule.taps.len() as u64 + 1), operations: self.rule.operations().into() };
        Pass {
            shader: Shader::new(Cells {
                rule: self.rule.clone(),
                fixed: self.boundary == Boundary::Fixed,
                workgroup_size,
            }),
            params: self.params(0, 0),
            groups: ((self.shape[0] * self.shape[1]) as u32).div_ceil(workgroup_size),
            work: cell.times(workgroup_size.into()),
        }
    }
}
