//! An expression, an axis and a device, to steps.

use compute_core::plan::{Plan, PlanBuilder, Shader, Source};
use compute_core::{Gpu, Result};

use super::tuning::{self, Lines, Sharing};
use crate::access::{self, Access, Buffers, Fused, Leaf, Space};
use crate::dispatch::spread;
use crate::element::Type;
use crate::expr::node::Term;
use crate::map::fuse_cheap;
use crate::reduce::state::{Reduction, State};
use crate::template::{context, render};
use crate::view::{View, axis_size, len};

/// What is made of the running states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Inclusive,
    Exclusive,
}

/// Scans `roots` along `axis` into an array of `output`.
pub(crate) fn scan(
    operation: &'static str,
    roots: &[Term],
    axis: usize,
    reduction: Reduction,
    form: Form,
    output: Type,
) -> Result<View> {
    let (fused, bindings) = fuse_cheap(operation, roots, 2, access::RUN_COST)?;
    axis_size(operation, &fused.shape, axis)?;
    let (gpu, state) = (&bindings.gpu, State { reduction, value: roots[0].ty(), output });
    let job = Job { operation, fused, axis, state, form };
    bindings.make(operation, &gpu.program(&job, |_| job.plan(gpu))?, output, &job.fused.shape)
}

#[derive(Hash)]
struct Job {
    operation: &'static str,
    fused: Fused,
    axis: usize,
    state: State,
    form: Form,
}

#[derive(Hash)]
struct ScanShader {
    access: Access,
    state: State,
    form: Form,
    along_rows: bool,
    has_parts: bool,
    only_totals: bool,
    /// Whether a relay returns from inside its loop. That is quicker, but FXC, which has no subgroups, cannot compile it.
    returns_early: bool,
    held: u32,
    workgroup_size: u32,
}

impl Source for ScanShader {
    const LABEL: &str = "scan";

    fn wgsl(&self) -> Result<String> {
        let Self { form, along_rows, has_parts, only_totals, returns_early, held, workgroup_size, .. } = *self;
        let exclusive = form == Form::Exclusive;
        let access = self.access.context(1 + usize::from(has_parts && !along_rows && !only_totals))?;
        let path = if has_parts && along_rows { "scan/relay.wgsl" } else { "scan/walk.wgsl" };
        let context = context! {
            exclusive, along_rows, has_parts, only_totals, returns_early, held, workgroup_size,
            ..self.state.context(), ..access
        };
        render(path, context)
    }
}

impl Job {
    fn plan(&self, gpu: &Gpu) -> Result<Plan> {
        let (&Self { operation, state, form, .. }, capabilities) = (self, gpu.capabilities());
        let Fused { code, shape, leaves, .. } = &self.fused;
        code.check(gpu, operation)?;
        let mut buffers = Buffers::reading(operation, capabilities, &self.fused);
        let bytes = state.output.bytes(capabilities, operation, shape)?;
        let output = buffers.add(PlanBuilder::output, bytes);
        if len(shape) == 0 {
            return Ok(buffers.plan.build());
        }

        let (along, across): (Vec<_>, Vec<_>) = (0..shape.len()).partition(|&axis| axis == self.axis);
        let along_rows = len(&shape[self.axis + 1..]) == 1;
        let [outer, inner] = if along_rows { [&across, &along] } else { [&along, &across] };
        let target = [Leaf::dense(output, state.output, shape)];
        let space = |targets| Space::new(shape, outer, inner, leaves, targets);

        let bytes = state.bytes();
        let width = space(&target).width(code.cost(), if along_rows { 4 } else { tuning::chains(bytes) });
        let count = along.iter().map(|&axis| shape[axis] as u32).product::<u32>();
        let lines = len(shape) as u32 / count;
        let (slots, steps) = if along_rows { (lines, count.div_ceil(width)) } else { (lines.div_ceil(width), count) };
        let Sharing { lanes, team, held, turns, parts, blocks } =
            Lines { along_rows, slots, steps, width, bytes, cost: code.cost() + bytes }.share(capabilities);
        let pitch = if along_rows { 1 } else { lanes / team };
        // Along rows the parts leave each other notes. Across them a first pass finds each part's total.
        let states = u64::from(parts) * u64::from(if along_rows { lines } else { blocks * pitch * width });
        let note_bytes = (parts > 1 && along_rows).then(|| 4 + states * u64::from(2 * bytes));
        let notes = note_bytes.map(|bytes| buffers.plan.scratch(bytes));
        notes.into_iter().for_each(|notes| buffers.plan.zero(notes));
        let lag = note_bytes.map(|_| tuning::lag(capabilities, lines * parts, lanes * held * width * bytes));
        let totals = (parts > 1 && !along_rows).then(|| buffers.plan.scratch(states * u64::from(bytes)));

        let (patience, turns_or_lag) = (tuning::patience(capabilities), lag.unwrap_or(turns));
        let own = [team, pitch, lines, count, turns_or_lag, parts, blocks, patience];
        for only_totals in totals.map(|_| true).into_iter().chain([false]) {
            let space = space(if only_totals { &[] } else { &target });
            let (access, bound) = buffers.bind(&space, code.clone(), 0..code.arguments(), width)?;
            let shader = ScanShader {
                access,
                state,
                form,
                along_rows,
                has_parts: parts > 1,
                only_totals,
                returns_early: notes.is_some() && capabilities.subgroups.is_some(),
                held,
                workgroup_size: lanes,
            };
            let mut one = bound.step(Shader::new(shader), &own, (lanes * held * turns).into());
            one.reads.splice(0..0, totals.filter(|_| !only_totals));
            one.writes.extend(totals.filter(|_| only_totals).into_iter().chain(notes));
            buffers.plan.repeat(1, spread(capabilities, &one, blocks * parts + lag.unwrap_or(0)));
        }
        // SAFETY: a lane clamps its slot and its steps before it loads, and stores only those that it did not clamp, or
        // at a clamped number. The loops count to parameters, or publish a note or move to an earlier one each
        // time round. Workgroup memory is written a barrier before it is used.
        Ok(unsafe { access::finish(buffers.plan, code) })
    }
}
