//! A system, a grid, a number of steps and a device, to passes over memory.

use std::sync::Arc;

use compute_core::plan::{Plan, Shader, Slot, Step, Word, Work};
use compute_core::{Capabilities, Result};

use super::direct::Direct;
use super::fused::Fused;
use super::memory::{Access, Strides};
use super::system::{System, X};
use super::tuning::{self, Options};
use crate::access::complaint;
use crate::dispatch::spread;
use crate::element::Type;

/// All that a stencil's plan depends on. The grid has cells, and what is written fits one buffer.
///
/// The plan's arguments are the first step's number, then the probes, then the system's scalars.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Job {
    pub operation: &'static str,
    pub system: Arc<System>,
    pub shape: [u32; 3],
    pub steps: u64,
    /// The type and the bytes of each buffer that the first pass reads. The first holds the state.
    pub buffers: Vec<(Type, u64)>,
    /// The first is the state's.
    pub views: Vec<Strides>,
    pub target: Target,
    pub probes: u32,
    pub options: Options,
}

/// The buffer that takes the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    /// One of the result's size.
    Exact,
    /// One that is large enough for the [quick pitch](Job::quick_pitch). The result is at its start.
    Roomy,
    /// The state's own, which is laid out as the result.
    InPlace,
}

/// What one pass does.
#[derive(Clone, Copy)]
enum Pass<'a> {
    Fused(&'a Fused, u32),
    Stage(usize),
    Copy,
}

/// A pass's kernel, on any two grids.
struct Launch {
    shader: Shader,
    probes: u32,
    /// The parameters that only this kernel has.
    regions: Vec<u32>,
    groups: u32,
    /// Of one workgroup.
    work: Work,
}

/// The views that one pass reads its state from and writes it to.
#[derive(Clone, Copy)]
struct Ends {
    source: Strides,
    destination: Strides,
}

impl Job {
    /// The cells from one row to the next between passes. Rows that start on whole quads are loaded and stored 16 bytes at a time, which in a
    /// long run on a large grid is worth the kernels that change the layout.
    pub fn quick_pitch(&self, capabilities: &Capabilities) -> u32 {
        let (width, padded) = (self.shape[X], self.shape[X].next_multiple_of(8));
        let gains = !width.is_multiple_of(4) && width > 64 && self.steps >= 24 && !self.is_small(capabilities);
        if gains && self.bytes(padded) <= capabilities.max_buffer_bytes() { padded } else { width }
    }

    /// The bytes of the state with rows of `pitch` cells.
    pub fn bytes(&self, pitch: u32) -> u64 {
        let rows = self.system.stored().count() as u64 * u64::from(self.shape[0] * self.shape[1]);
        rows * u64::from(pitch) * u64::from(self.system.element().size())
    }

    /// The bytes of the probes' record, in which each cell is as wide as a register.
    pub fn record_bytes(&self) -> Option<u64> {
        (self.probes > 0).then(|| self.steps * u64::from(self.probes * self.system.element().register_bytes()))
    }

    fn stacked(&self, pitch: u32) -> Strides {
        Strides::stacked(self.system.stored().count(), self.shape, pitch)
    }

    fn views(&self, ends: Ends) -> Vec<Strides> {
        [ends.source].into_iter().chain(self.views[1..].iter().copied()).collect()
    }

    fn access(&self, ends: Ends, columns: u32, probes: u32) -> Access {
        let types: Vec<_> = self.buffers.iter().map(|&(element, _)| element).collect();
        Access::new(&types, &self.views(ends), (self.system.element(), ends.destination), columns, probes)
    }

    /// That of most passes.
    pub(super) fn usual_access(&self, capabilities: &Capabilities, columns: u32) -> Access {
        let destination = self.stacked(self.quick_pitch(capabilities));
        let source = if self.steps > 1 { destination } else { self.views[0] };
        self.access(Ends { source, destination }, columns, self.probes)
    }

    pub fn plan(&self, capabilities: &Capabilities) -> Result<Plan> {
        Ok(self.plan_with(capabilities, tuning::choose(self, capabilities, false)?.as_ref()))
    }

    /// The plan, if the system fits the fused kernel.
    pub fn fused_plan(&self, capabilities: &Capabilities) -> Result<Option<Plan>> {
        Ok(tuning::choose(self, capabilities, true)?.map(|fused| self.plan_with(capabilities, Some(&fused))))
    }

    fn plan_with(&self, capabilities: &Capabilities, fused: Option<&Fused>) -> Plan {
        let mut plan = Plan::builder(self.operation);
        let in_place = self.target == Target::InPlace;
        let quick = self.quick_pitch(capabilities);
        let pitch = if self.target == Target::Roomy { quick } else { self.shape[X] };
        let inputs: Vec<_> =
            self.buffers[usize::from(in_place)..].iter().map(|&(_, bytes)| plan.input(bytes)).collect();
        let after = if in_place { plan.update(self.bytes(pitch)) } else { plan.output(self.bytes(pitch)) };
        let (before, others) = if in_place { (after, &inputs[..]) } else { (inputs[0], &inputs[1..]) };
        let record = self.record_bytes().map(|bytes| plan.output(bytes));
        let status = self.system.reporting().map(|code| plan.status(complaint::of(code)));

        // A cycle of passes takes `stride` steps.
        let (cycle, stride) = fused.map_or((self.system.stages.len() as u128, 1), |fused| (1, fused.steps.into()));
        let stepping = u128::from(self.steps).div_ceil(stride) * cycle;
        let passes = if in_place { stepping.next_multiple_of(2) } else { stepping.max(1) };
        let scratch = if passes > 1 { plan.scratch(self.bytes(quick)) } else { after };
        // Passes go back and forth between the result and the scratch grid, starting so that they end in the result.
        let target = |i: u128| match passes - i {
            1 => (after, self.stacked(self.shape[X])),
            left if left % 2 == 1 => (after, self.stacked(pitch)),
            _ => (scratch, self.stacked(quick)),
        };

        let dispatches = |i: u128| {
            let taken = i / cycle * stride;
            let pass = match fused {
                _ if i >= stepping => Pass::Copy,
                Some(fused) => Pass::Fused(fused, stride.min(u128::from(self.steps) - taken) as u32),
                None => Pass::Stage((i % cycle) as usize),
            };
            let ((from, source), (to, destination)) =
                (if i == 0 { (before, self.views[0]) } else { target(i - 1) }, target(i));
            let ends = Ends { source, destination };
            let Launch { shader, probes, regions, groups, work } = self.launch(capabilities, pass, ends);
            let clock = [Word::Argument(0), Word::Fixed(taken as u32), Word::Repeat, Word::Fixed(2 * stride as u32)];
            let reads: Vec<Slot> = [from].iter().chain(others).copied().collect();
            let writes = [to].into_iter().chain(record.filter(|_| probes > 0)).chain(status).collect();
            let params = self.params(ends, clock, &regions, probes);
            spread(capabilities, &Step { shader, params, reads, writes, grid: [1; 3], work }, groups)
        };
        // The first pass may read another layout, and the last two may be shorter or a copy.
        let (first, period) = (passes.min(1), 2 * cycle);
        let repeats = passes.saturating_sub(3) / period;
        for (range, times) in [(0..first, 1), (first..first + period, repeats), (first + repeats * period..passes, 1)] {
            if times > 0 {
                plan.repeat(times as u64, range.flat_map(dispatches));
            }
        }
        if self.system.user_functions().next().is_some() {
            return plan.build();
        }
        // SAFETY: both kernels fold every load into the grid, whose views lie in their buffers, and check every store
        // against its edges. A table's index is clamped, and probes were checked to be cells. Loops are bound by a band's
        // rows, and a lane reads only cells of workgroup memory that were written before the last barrier.
        unsafe { plan.build_unchecked() }
    }

    /// The shader's `Params`, after its span.
    fn params(&self, ends: Ends, clock: [Word; 4], regions: &[u32], probes: u32) -> Vec<Word> {
        let room = self.access(ends, 1, probes).probes;
        let arguments = |first: u32, count: u32| (first..first + count).map(|index| Word::Argument(index as usize));
        let mut params = self.shape.map(Word::Fixed).to_vec();
        params.push(Word::Fixed(probes));
        params.extend_from_slice(&clock);
        for view in self.views(ends).into_iter().chain([ends.destination]) {
            params.extend_from_slice(&view.words().map(Word::Fixed));
        }
        params.extend(regions.iter().copied().map(Word::Fixed));
        params.extend(arguments(1, probes));
        params.resize(params.len() + (room - probes) as usize, Word::Fixed(0));
        params.extend(arguments(1 + self.probes, self.system.scalars));
        params
    }

    fn launch(&self, capabilities: &Capabilities, pass: Pass, ends: Ends) -> Launch {
        match pass {
            Pass::Fused(fused, steps) => {
                let access = self.access(ends, fused.team.cells[1], self.probes);
                self.fused_launch(capabilities, Fused { steps, access, ..fused.clone() })
            }
            Pass::Stage(stage) => self.direct_launch(capabilities, Some(stage), ends),
            Pass::Copy => self.direct_launch(capabilities, None, ends),
        }
    }

    fn fused_launch(&self, capabilities: &Capabilities, fused: Fused) -> Launch {
        let layout = fused.layout();
        let (regions, band) = tuning::share_out(capabilities, &fused, &layout, self);
        let cells = layout.held().iter().product::<u32>() * (band + layout.warm_up());
        let operations = fused.steps * (self.system.operations() + layout.border_operations());
        Launch {
            probes: self.probes,
            regions: regions.words(self.probes).collect(),
            groups: self.probes + regions.groups() as u32,
            work: Work { bytes: self.system.moved_bytes().into(), operations: operations.into() }.times(cells.into()),
            shader: Shader::new(fused),
        }
    }

    fn direct_launch(&self, capabilities: &Capabilities, stage: Option<usize>, ends: Ends) -> Launch {
        let system = self.system.clone();
        let probes = if stage == Some(system.stages.len() - 1) { self.probes } else { 0 };
        let (per_word, workgroup_size) = (system.element().per_word(), tuning::direct_workgroup_size(capabilities));
        let words = self.shape[0] * self.shape[1] * self.shape[X].div_ceil(per_word);
        let (taps, operations) =
            stage.map_or((0, 0), |stage| (system.stages[stage].taps.len(), system.stages[stage].code.cost()));
        let cell = Work { bytes: 4 * taps as u64 + u64::from(system.moved_bytes()), operations: operations.into() };
        Launch {
            probes,
            regions: Vec::new(),
            groups: (words + probes).div_ceil(workgroup_size),
            work: cell.times((workgroup_size * per_word).into()),
            shader: Shader::new(Direct { system, stage, access: self.access(ends, 1, probes), workgroup_size }),
        }
    }
}
