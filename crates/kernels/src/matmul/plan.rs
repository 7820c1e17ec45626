//! A product and a device, to steps.
//!
//! The inner dimension may be cut twice over: into parts, which run side by side and have a result each, and into
//! rounds, which run in turn and add to those results. A last step then adds up the parts, always in the same order.

use compute_core::plan::{Plan, PlanBuilder, Program, Shader, Slot, Step, Work};
use compute_core::{Capabilities, Error, Gpu, Result};

use super::direct::{Direct, Teams};
use super::job::Job;
use super::tiled::{Tiled, Tiling};
use super::tuning;
use super::variant::{Round, Variant, parameters};
use crate::dispatch::{cores, spread_in_waves};
use crate::view::Layout;

/// The most terms that an invocation adds up in one dispatch. Some software drivers end a loop after 65,535 turns
/// without a word, and adding up in rounds keeps a long sum from stalling.
const MAX_TERMS: u64 = 1 << 14;

/// The inner dimension is cut no finer than this to fit a submission, as each round reads and writes the result again.
const MIN_TERMS: u64 = 1 << 10;

/// Only broadcast operands, which take no memory, can ask for more.
const MAX_DISPATCHES: u64 = 1 << 18;

/// How many operations on the matrix units take as long as one without them, on the slowest cards that have them.
const UNITS_SPEED_UP: u64 = 8;

#[derive(Clone, Copy, Debug)]
pub(super) enum Method {
    Tiles(Tiling),
    Teams(Teams),
}

impl Method {
    /// The workgroups of one part.
    pub fn groups(self, job: &Job) -> u64 {
        match self {
            Self::Tiles(tiling) => u64::from(job.batches()) * u64::from(tiling.tile.count(job.m, job.n)),
            Self::Teams(teams) => job.len().div_ceil(teams.count().into()),
        }
    }

    /// What a part's length is a multiple of, and how much of it gives each invocation one term of each sum.
    fn granules(self) -> [u64; 2] {
        match self {
            Self::Tiles(tiling) => [tiling.tile.depth.into(), 1],
            Self::Teams(teams) => [teams.turn().into(), teams.members.into()],
        }
    }

    /// What one workgroup does over `depth` of the inner dimension.
    fn work(self, job: &Job, depth: u64) -> Work {
        let (size, planes) = (u64::from(job.ty.size()), u64::from(job.planes()));
        match self {
            Self::Tiles(Tiling { tile, units, .. }) => {
                let area = u64::from(tile.rows * tile.columns);
                let loaded = (u64::from(job.m) + u64::from(job.n)) * planes * size * depth;
                let operations = 2 * area * depth * (2 * planes - 1) / units.map_or(1, |_| UNITS_SPEED_UP);
                Work { bytes: loaded.div_ceil(tile.count(job.m, job.n).into()) + area * size, operations }
            }
            Self::Teams(teams) => Work { bytes: size * (depth + 1), operations: 2 * depth }.times(teams.count().into()),
        }
    }
}

/// A method, with the inner dimension cut up.
struct Schedule {
    method: Method,
    parts: u64,
    /// The length of a part.
    part: u64,
}

impl Schedule {
    /// With at most `parts` parts, each short enough for a full card of workgroups to fit a submission.
    fn new(job: &Job, capabilities: &Capabilities, method: Method, parts: u32) -> Result<Self> {
        let (k, groups, [granule, term]) = (u64::from(job.k.max(1)), method.groups(job), method.granules());
        let room = capabilities.max_buffer_bytes() / (job.len() * u64::from(job.sum().size()));
        let parts = u64::from(parts).min(room).max(1);
        let together = (groups * parts).min(wave(capabilities).into());
        let affordable = capabilities.max_cost / method.work(job, MIN_TERMS * term).times(together).cost();
        let longest = (affordable * MIN_TERMS).clamp(MIN_TERMS, MAX_TERMS) * term;
        let rounds = k.div_ceil(parts * longest);
        let part = k.div_ceil(parts * rounds).next_multiple_of(granule);

        let cost = method.work(job, k).times(groups).cost();
        if rounds.max((cost / capabilities.max_cost).min(groups * parts * rounds)) > MAX_DISPATCHES {
            return Err(Error::Limit(format!(
                "{}: {} sums of {k} terms take more than {MAX_DISPATCHES} dispatches",
                job.operation,
                job.len()
            )));
        }
        Ok(Self { method, parts: parts.min(k.div_ceil(part)), part })
    }

    /// Whether one invocation ends up with a whole sum.
    fn is_one_piece(&self, job: &Job) -> bool {
        self.part >= job.k.into()
    }

    /// Adds the steps of `job`. Its operands come first in `reads`: both, or A alone to add up A's lines.
    fn add_to(&self, plan: &mut PlanBuilder, capabilities: &Capabilities, job: &Job, reads: &[Slot], c: Slot, has_b: bool) {
        let (shader, readers, team) = match self.method {
            Method::Tiles(tiling) => {
                let variant = Variant::new(job, tiling.store_width);
                (Shader::new(Tiled { tiling, variant }), tiling.loaders.map(|loader| loader.reader), [0; 2])
            }
            Method::Teams(teams @ Teams { invocations, members, readers: [a, b], .. }) => {
                let variant = Variant::new(job, if job.packs() { 4 } else { 1 });
                (Shader::new(Direct { invocations, a, b: has_b.then_some(b), variant }), [a, b], [members, teams.stride()])
            }
        };
        let k = u64::from(job.k);
        for start in (0..k.max(1)).step_by((self.parts * self.part).min(u32::MAX.into()) as usize) {
            let end = k.min(start + self.parts * self.part);
            let round = Round { part: self.part as u32, k: [start as u32, end as u32], team };
            let one = Step {
                shader: shader.clone(),
                params: parameters(job, readers, round),
                reads: reads.into(),
                writes: vec![c],
                grid: [1; 3],
                work: self.method.work(job, self.part.min(end - start)),
            };
            let groups = self.method.groups(job) * (end - start).div_ceil(self.part).max(1);
            plan.repeat(1, spread_in_waves(capabilities, &one, groups as u32, wave(capabilities)));
        }
    }
}

/// The workgroups that keep a card busy.
fn wave(capabilities: &Capabilities) -> u32 {
    2 * cores(capabilities)
}

impl Job {
    /// Its inputs are A, B and the epilogue's buffers.
    pub(super) fn program(&self, gpu: &Gpu) -> Result<Program> {
        gpu.program(self, |capabilities| self.plan(capabilities))
    }

    fn plan(&self, capabilities: &Capabilities) -> Result<Plan> {
        let mut plan = Plan::builder(self.operation);
        let operands = [plan.input(self.a.bytes), plan.input(self.b.bytes)];
        let extras: Vec<_> = self.epilogue.iter().flat_map(|epilogue| &epilogue.buffers).map(|&bytes| plan.input(bytes)).collect();
        let c = plan.output(self.len() * u64::from(self.output().size()));
        self.choices.check(self, capabilities)?;
        if self.len() == 0 {
            return Ok(plan.build());
        }

        let (method, parts) = tuning::choose(self, capabilities)?;
        let schedule = Schedule::new(self, capabilities, method, parts)?;
        let splits_words = self.packs() && matches!(method, Method::Tiles(Tiling { store_width: 1, .. }));
        if (schedule.is_one_piece(self) && !splits_words) || (schedule.parts == 1 && self.epilogue.is_none()) {
            schedule.add_to(&mut plan, capabilities, self, &[&operands, &extras[..]].concat(), c, true);
        } else {
            let shape = [schedule.parts as usize, self.len() as usize];
            let bytes = self.sum().bytes(capabilities, self.operation, &shape)?;
            let partial = plan.scratch(bytes);
            schedule.add_to(&mut plan, capabilities, &Self { epilogue: None, ..self.clone() }, &operands, partial, true);

            let (by_element, ones) = (Layout::of(Layout::dense(&shape).axes().rev(), 0), Layout::of([(shape[0], 0), (1, 0)], 0));
            let total = Self { epilogue: self.epilogue.clone(), ..Self::new(self.operation, self.sum(), (&by_element, bytes), (&ones, 0))? };
            let method = Method::Teams(tuning::teams(&total, capabilities));
            let whole = Schedule { method, parts: 1, part: schedule.parts };
            whole.add_to(&mut plan, capabilities, &total, &[&[partial], &extras[..]].concat(), c, false);
        }
        if self.epilogue.as_ref().is_some_and(|epilogue| epilogue.needs_checks()) {
            return Ok(plan.build());
        }
        // SAFETY: each operand is a view inside its buffer, and a run of loads is aligned, so it stays in the padding.
        // Lines are clamped to `m` and `n`, the one slab that can pass the inner dimension's end is checked, and so is
        // each tap of a patch. Stores check both edges, and the epilogue's views have the result's shape. Every loop
        // counts up to a bound far below 2^32, and workgroup memory is written whole before it is read.
        Ok(unsafe { plan.build_unchecked() })
    }
}
