//! An expression, the axes to reduce and a device, to passes.

use compute_core::plan::{Plan, PlanBuilder, Shader, Slot, Source, Work};
use compute_core::{Gpu, Result};
use smallvec::SmallVec;

use super::state::{Reduction, State};
use super::tuning::{self, Pass, Sharing};
use crate::access::{self, Access, Buffers, Fused, Leaf, Space};
use crate::dispatch::{spread, workgroup_size};
use crate::element::Type;
use crate::expr::code::Code;
use crate::order::sort_by;
use crate::template::{context, render};
use crate::view::{Shape, len};

/// All that a reduction's plan depends on.
#[derive(Hash)]
pub(super) struct Job {
    pub operation: &'static str,
    pub fused: Fused,
    pub axes: SmallVec<[usize; 4]>,
    pub reduction: Reduction,
    pub output: Type,
    /// That of a mean or a variance.
    pub divisor: u32,
}

#[derive(Hash)]
struct ReduceShader {
    access: Access,
    state: State,
    along_rows: bool,
    from_partials: bool,
    to_partials: bool,
    in_flight: u32,
    workgroup_size: u32,
}

impl Source for ReduceShader {
    const LABEL: &str = "reduce";

    fn wgsl(&self) -> Result<String> {
        let Self { along_rows, from_partials, to_partials, in_flight, workgroup_size, .. } = *self;
        let context = context! {
            along_rows, from_partials, to_partials, in_flight, workgroup_size,
            ..self.state.context(), ..self.access.context(1 + usize::from(from_partials))?
        };
        render("reduce/main.wgsl", context)
    }
}

/// The axes of a job, in the order in which memory has them.
struct Order {
    kept: Vec<usize>,
    reduced: Vec<usize>,
    /// Whether memory runs along a reduced axis.
    along_rows: bool,
}

impl Order {
    fn new(fused: &Fused, axes: &[usize]) -> Self {
        let arrays = fused.leaves.iter().filter(|leaf| leaf.is_elements());
        let layouts: Vec<_> = arrays.map(|leaf| leaf.layout.stretched(&fused.shape)).collect();
        let distance = |axis: usize| layouts.iter().map(|layout| layout.strides[axis].abs()).sum::<i64>();
        let mut all: Vec<_> = (0..fused.shape.len()).filter(|&axis| fused.shape[axis] != 1).collect();
        sort_by(&mut all, &|a, b| distance(b).cmp(&distance(a)));
        let along_rows =
            all.iter().rfind(|&&axis| distance(axis) != 0).or(all.last()).is_none_or(|axis| axes.contains(axis));
        let (reduced, kept): (_, Vec<_>) = all.into_iter().partition(|axis| axes.contains(axis));
        Self { along_rows: along_rows || kept.is_empty(), kept, reduced }
    }

    fn space(&self, shape: &[usize], leaves: &[Leaf], targets: &[Leaf]) -> Space {
        let [outer, inner] = if self.along_rows { [&self.kept, &self.reduced] } else { [&self.reduced, &self.kept] };
        Space::new(shape, outer, inner, leaves, targets)
    }
}

impl Job {
    pub fn plan(&self, gpu: &Gpu) -> Result<Plan> {
        let (Self { operation, fused, axes, .. }, capabilities) = (self, gpu.capabilities());
        fused.code.check(gpu, operation)?;
        let state =
            State { reduction: self.reduction, value: fused.code.type_of(fused.code.outputs[0]), output: self.output };
        let result: Shape =
            (0..fused.shape.len()).map(|axis| if axes.contains(&axis) { 1 } else { fused.shape[axis] }).collect();
        let mut buffers = Buffers::reading(operation, capabilities, fused);
        let output = buffers.add(PlanBuilder::output, self.output.bytes(capabilities, operation, &result)?);
        let (target, kept) = ([Leaf::dense(output, self.output, &result)], len(&result) as u32);
        if kept == 0 {
            return Ok(buffers.plan.build());
        }

        let order = Order::new(fused, axes);
        let mut count = (len(&fused.shape) / u64::from(kept)) as u32;
        // With nothing to reduce, the only pass is one that combines no partial results.
        let mut partials: Option<Slot> = (count == 0).then(|| buffers.plan.scratch(state.bytes().into()));
        loop {
            let (shape, leaves, code) = match partials {
                None => (&fused.shape, &fused.leaves[..], fused.code.clone()),
                Some(_) => (&result, &[][..], Code::default()),
            };
            // Each position of a run across results has a state of its own, in registers and in workgroup memory.
            let most = if order.along_rows { u32::MAX } else { 1 << (48 / state.bytes()).clamp(1, 4).ilog2() };
            let width = if leaves.is_empty() { 1 } else { order.space(shape, leaves, &[]).width(code.cost(), most) };
            let (slots, steps, states) =
                if order.along_rows { (kept, count.div_ceil(width), 1) } else { (kept.div_ceil(width), count, width) };
            let lanes = workgroup_size(capabilities, tuning::lanes(capabilities), states * state.bytes());
            let run_cost = (code.cost() + state.bytes()).saturating_mul(width);
            let (along_rows, most_runs) = (order.along_rows, code.most_calls(capabilities) / width);
            let part_bytes = u64::from(kept) * u64::from(state.bytes());
            let (bulk, is_first) = (state.bytes().div_ceil(self.output.size()), partials.is_none());
            let pass = Pass { along_rows, slots, steps, run_cost, most_runs, part_bytes, bulk, is_first };
            let Sharing { team, in_flight, turns, parts } = Sharing::new(capabilities, lanes, pass);

            let next = (parts > 1).then(|| buffers.plan.scratch(u64::from(parts) * part_bytes));
            let space = order.space(shape, leaves, if next.is_some() { &[] } else { &target });
            let arguments = 0..code.arguments();
            let (access, mut bound) = buffers.bind(&space, code, arguments, width)?;
            let (from_partials, to_partials) = (partials.is_some(), next.is_some());
            let (blocks, pitch) = (slots.div_ceil(lanes / team), if along_rows { 1 } else { lanes / team });
            let own = [team, pitch, kept, count, turns, parts, blocks, self.divisor];
            bound.work = Work { bytes: bound.work.bytes.max(state.bytes().into()), operations: run_cost.into() };
            bound.reads.splice(0..0, partials);
            bound.writes.extend(next);
            let shader = ReduceShader {
                access,
                state,
                along_rows,
                from_partials,
                to_partials,
                in_flight,
                workgroup_size: lanes,
            };
            let one = bound.step(Shader::new(shader), &own, (lanes * in_flight * turns).into());
            buffers.plan.repeat(1, spread(capabilities, &one, blocks * parts));
            (partials, count) = (next, parts);
            if next.is_none() {
                // SAFETY: a lane clamps its slot and its step before it loads, and checks them before it stores. The
                // loops count to parameters, and a lane's workgroup memory is written a barrier before it is read.
                return Ok(unsafe { access::finish(buffers.plan, &fused.code) });
            }
        }
    }
}
