//! The kernel that reduces the rows of each segment.

use compute_core::plan::{Plan, PlanBuilder, Shader, Source};
use compute_core::{Gpu, Result};

use super::tuning::{self, LANES_ACROSS};
use crate::access::{self, Access, Bindings, Buffers, Fused, Leaf, Space};
use crate::dispatch::{Unrolling, spread, workgroup_size};
use crate::element::Type;
use crate::reduce::state::{Reduction, State};
use crate::template::{context, render};
use crate::view::len;
use crate::{Array, Element};

/// A lane's runs follow each other, so with more of them a load touches more lines of the cache.
const HELD: u32 = 2;
const LANES: u32 = 512;

/// Few parts leave few ends to walk, but longer ones leave cores idle while the last of them run.
const MAX_TURNS: u32 = 16;

/// Sets each row of `target` that an id numbers to the reduction of the rows with that id. The code gives the values and
/// then the ids, which are in range. If it has a status word, ids that fall are reported there. It binds two buffers more.
pub(crate) fn reduce_segments<T: Element>(
    operation: &'static str,
    (fused, bindings): (Fused, Bindings),
    reduction: Reduction,
    target: &mut Array<T>,
) -> Result<()> {
    let state = State { reduction, value: fused.code.type_of(fused.code.outputs[0]), output: T::TYPE };
    let (gpu, job) = (&bindings.gpu, Job { operation, fused, state, segments: target.shape()[0] as u32 });
    bindings.update(operation, &gpu.program(&job, |_| job.plan(gpu))?, target)
}

#[derive(Hash)]
struct Job {
    operation: &'static str,
    fused: Fused,
    state: State,
    segments: u32,
}

#[derive(Hash)]
struct SegmentsShader {
    access: Access,
    state: State,
    held: u32,
    workgroup_size: u32,
}

impl Source for SegmentsShader {
    const LABEL: &str = "segments";

    fn wgsl(&self) -> Result<String> {
        let Self { state, held, workgroup_size, .. } = *self;
        render("scan/segments.wgsl", context! { held, workgroup_size, ..state.context(), ..self.access.context(1)? })
    }
}

impl Job {
    fn plan(&self, gpu: &Gpu) -> Result<Plan> {
        let (&Self { operation, ref fused, state, segments }, capabilities) = (self, gpu.capabilities());
        let Fused { code, shape, leaves, .. } = fused;
        code.check(gpu, operation)?;
        // A kernel counts the elements in 32 bits.
        Type::U8.bytes(capabilities, operation, shape)?;
        let mut buffers = Buffers::reading(operation, capabilities, fused);
        let (mut rows, columns) = (shape[0] as u32, len(&shape[1..]) as u32);
        let bytes = u64::from(segments) * u64::from(columns) * u64::from(state.output.size());
        let target = [Leaf::scattered(buffers.add(PlanBuilder::update, bytes), state.output)];
        if len(shape) == 0 {
            return Ok(buffers.plan.build());
        }
        let space = Space::new(shape, &(1..shape.len()).collect::<Vec<_>>(), &[0], leaves, &target);
        let (width, tail) = (space.width(code.cost(), 4), 2 * state.bytes());
        // Each element is a branch around a store.
        let most = if Unrolling::of(capabilities) == Unrolling::Full { HELD } else { 1 };
        let held = tuning::held(capabilities, code.cost().saturating_mul(width), most);
        let (lanes, mut ends) = (workgroup_size(capabilities, LANES, 2 * tail), None);
        let (access, bound) = buffers.bind(&space, code.clone(), 0..code.arguments(), width)?;
        let shader = Shader::new(SegmentsShader { access, state, held, workgroup_size: lanes });

        for walks_ends in [false, true] {
            let across = if walks_ends { 1 } else { columns.min(LANES_ACROSS).next_power_of_two() };
            let team = rows.div_ceil(held * width).min((lanes / across).max(1)).next_power_of_two();
            let (blocks, tiles) = (columns.div_ceil(lanes / team), rows.div_ceil(team * held * width));
            let turns = if walks_ends { tiles } else { tuning::turns(capabilities, tiles, 2 * blocks).min(MAX_TURNS) };
            let parts = tiles.div_ceil(turns);
            let tails = if parts > 1 { 2 * u64::from(parts) * u64::from(columns) } else { 1 };
            let ends = *ends.get_or_insert_with(|| buffers.plan.scratch(tails * u64::from(tail)));
            let own = [rows, columns, team, lanes / team, turns, parts, blocks, segments, walks_ends.into(), 0, 0, 0];
            let mut one = bound.step(shader.clone(), &own, (lanes * held * turns).into());
            one.writes.push(ends);
            buffers.plan.repeat(1, spread(capabilities, &one, blocks * parts));
            if parts == 1 {
                break;
            }
            rows = 2 * parts;
        }
        // SAFETY: a lane clamps its column and its rows before it loads, and checks an id before it stores there. Only
        // several parts touch the ends. The loops count to parameters, and workgroup memory is written before it is used.
        Ok(unsafe { access::finish(buffers.plan, code) })
    }
}
