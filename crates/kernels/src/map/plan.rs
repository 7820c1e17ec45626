//! An expression's code, its views and a device, to steps.

use std::collections::hash_map::Entry;

use compute_core::plan::{Plan, PlanBuilder, Program, Shader, Source, Word};
use compute_core::{Gpu, Result};
use rustc_hash::FxHashMap;

use super::split::Splitter;
use super::tuning::{self, Tile, Tiling};
use crate::access::{self, Access, Buffers, Fused, Leaf, Space, kernel_bindings};
use crate::dispatch::{check_workgroup, spread};
use crate::expr::code::{Code, Value};
use crate::template::{context, render};
use crate::view::len;

/// All that a map's plan depends on.
#[derive(Hash)]
pub(crate) struct Map {
    pub operation: &'static str,
    pub fused: Fused,
    /// A view of one of the buffers, to take the only output. Without it, each output is a new array.
    pub within: Option<Leaf>,
    pub workgroup_size: Option<u32>,
}

#[derive(Hash)]
struct MapShader {
    access: Access,
    tile: Option<Tile>,
    /// Of one lane.
    runs: u32,
    workgroup_size: u32,
}

impl Source for MapShader {
    const LABEL: &str = "map";

    fn wgsl(&self) -> Result<String> {
        let tile = self.tile.map(|Tile { rows, patch }| context! { rows, patch, lanes => self.workgroup_size / rows });
        render(
            "map.wgsl",
            context! { tile, runs => self.runs, workgroup_size => self.workgroup_size, ..self.access.context(1)? },
        )
    }
}

impl Map {
    pub fn new(operation: &'static str, fused: Fused) -> Self {
        Self { operation, fused, within: None, workgroup_size: None }
    }

    pub fn program(&self, gpu: &Gpu) -> Result<Program> {
        gpu.program(self, |_| self.plan(gpu))
    }

    fn plan(&self, gpu: &Gpu) -> Result<Plan> {
        let (Self { operation, fused, .. }, capabilities) = (self, gpu.capabilities());
        fused.code.check(gpu, operation)?;
        let workgroup_size = self.workgroup_size.unwrap_or(tuning::workgroup_size(capabilities));
        check_workgroup(capabilities, operation, workgroup_size, 0)?;

        let mut buffers = Buffers::new(operation, capabilities);
        for (i, &bytes) in fused.buffers.iter().enumerate() {
            let is_written = self.within.as_ref().is_some_and(|target| target.buffer() == Some(i));
            buffers.add(if is_written { PlanBuilder::update } else { PlanBuilder::input }, bytes);
        }
        let splitter = Splitter::new(fused, kernel_bindings(capabilities) as usize);
        let code = &splitter.code;
        let dense = |buffers: &mut Buffers, declare, value| {
            let ty = code.type_of(value);
            Ok(Leaf::dense(buffers.add(declare, ty.bytes(capabilities, operation, &fused.shape)?), ty, &fused.shape))
        };
        let mut views: FxHashMap<_, _> = (0..).map(Value::Input).zip(fused.leaves.iter().cloned()).collect();
        for &output in &code.outputs {
            views.insert(
                output,
                self.within.clone().map_or_else(|| dense(&mut buffers, PlanBuilder::output, output), Ok)?,
            );
        }
        if len(&fused.shape) == 0 {
            return Ok(buffers.plan.build());
        }

        let (words, axes): (Vec<_>, Vec<_>) = (code.scalar_words().collect(), (0..fused.shape.len()).collect());
        let mut free: Vec<Leaf> = Vec::new();
        for part in splitter.ranges().map(|range| splitter.part(range)) {
            for result in part.outputs.iter().map(|&result| Value::Result(result)) {
                if let Entry::Vacant(entry) = views.entry(result) {
                    let spare =
                        free.iter().position(|leaf| leaf.ty == code.type_of(result)).map(|i| free.swap_remove(i));
                    entry.insert(spare.map_or_else(|| dense(&mut buffers, PlanBuilder::scratch, result), Ok)?);
                }
            }
            let leaves: Vec<_> = part.inputs.iter().map(|input| views[input].clone()).collect();
            let targets: Vec<_> = part.outputs.iter().map(|&result| views[&Value::Result(result)].clone()).collect();
            free.extend(part.spent.iter().filter_map(|&result| views.remove(&Value::Result(result))));
            let mut arguments = Vec::new();
            part.scalars.iter().for_each(|&scalar| arguments.extend(words[scalar as usize].clone()));
            let space = Space::new(&fused.shape, &[], &axes, &leaves, &targets);
            add_kernel(&mut buffers, space, part.code, &arguments, workgroup_size)?;
        }
        // SAFETY: a lane leaves unless its first run starts inside the space, and clamps the others. There is no loop and no workgroup memory.
        Ok(unsafe { access::finish(buffers.plan, code) })
    }
}

fn add_kernel(
    buffers: &mut Buffers,
    mut space: Space,
    code: Code,
    arguments: &[usize],
    workgroup_size: u32,
) -> Result<()> {
    let (mut stored, cost) = (0..space.inner_len() as u32, code.cost());
    if let Some(covering) = tuning::covering(buffers, &space, &code, workgroup_size) {
        (stored, space) = (space.targets[0].layout.span(), covering);
    }
    let (count, tiling) = (stored.end, tuning::tile(&space, &code, workgroup_size));
    space.is_staggered = tiling.is_none() && tuning::staggers(buffers, &space, space.width(cost, u32::MAX));
    let width = space.width(cost, u32::MAX);
    let mut runs = tuning::runs(&space, width, cost);
    let (access, mut bound) = buffers.bind(&space, code, 0..0, width)?;
    bound.params.extend(arguments.iter().copied().map(Word::Argument));

    let (row, skipped, band, across, groups) = if space.is_staggered {
        let row = space.sizes[space.sizes.len() - 1] as u32;
        let words = (row + width - 1).div_ceil(width);
        (row, 0, 1, words, (count / row * words).div_ceil(workgroup_size * runs))
    } else if let Some(Tiling { axis, tile, band }) = tiling {
        let row = len(&space.sizes[axis + 1..]) as u32;
        // A run past the end of a short row would be computed for nothing.
        let turns = row.div_ceil(width).div_ceil(workgroup_size / tile.rows);
        runs = runs.min(turns.next_power_of_two());
        let across = turns.div_ceil(runs);
        let skipped = stored.start / width * width / row;
        let down = (count.div_ceil(row) - skipped).div_ceil(tile.rows).next_multiple_of(band);
        (row, skipped, band, across, across * down)
    } else {
        let skipped = stored.start / width;
        (count, skipped, 1, 1, (count.div_ceil(width) - skipped).div_ceil(workgroup_size * runs))
    };
    let own = [count, skipped, band, count.div_ceil(row), row, across, 0, 0];
    let shader = Shader::new(MapShader { access, tile: tiling.map(|tiling| tiling.tile), runs, workgroup_size });
    let one = bound.step(shader, &own, (workgroup_size * runs).into());
    buffers.plan.repeat(1, spread(buffers.capabilities, &one, groups));
    Ok(())
}
