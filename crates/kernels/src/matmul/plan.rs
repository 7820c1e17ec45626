//! A product and a device, to steps.
//!
//! The inner dimension may be cut twice over: into parts, which run side by side and have a result each, and into
//! rounds, which run in turn and add to those results. A last step then adds up the parts, always in the same order.

use compute_core::plan::{Plan, Program, Shader, Slot, Step, Work};
use compute_core::{Capabilities, Error, Gpu, Result};

use super::direct::{Direct, Teams};
use super::epilogue::Sink;
use super::job::Job;
use super::tiled::{Tiled, Tiling};
use super::tuning;
use super::variant::{Round, Variant, parameters};
use crate::access::{self, Buffers};
use crate::dispatch::spread_in_waves;
use crate::view::Layout;

/// The most terms that an invocation adds up in one dispatch. Some software drivers end a loop after 65,535 turns
/// without a word, and adding up in rounds keeps a long sum from stalling.
const MAX_TERMS: u64 = 1 << 14;

/// The inner dimension is cut no finer than this to fit a submission, as each round reads and writes the result again.
const MIN_TERMS: u64 = 1 << 10;

/// Only broadcast operands, which take no memory, can ask for more.
const MAX_DISPATCHES: u64 = 1 << 18;

/// How many operations on the matrix units take as long as one without them, on the slowest cards that have them.
pub(super) const UNITS_SPEED_UP: u64 = 8;

/// The kernel on the matrix units holds a copy of the epilogue for each fragment, so a long one gets a step of its own.
const MAX_COST_ON_UNITS: u32 = 256;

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

    /// The sums that an invocation stores together.
    fn store_width(self, job: &Job) -> u32 {
        match self {
            Self::Tiles(tiling) => tiling.store_width,
            Self::Teams(_) if job.packs() => 4,
            Self::Teams(_) => 1,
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

    /// Adds the steps of `job`. Its `operands` are A and B, or A alone to add up A's lines.
    fn add_to(&self, buffers: &mut Buffers, job: &Job, operands: &[Slot], Sink { access, bound }: Sink) {
        let variant = Variant::new(job, self.method.store_width(job), access);
        let (shader, readers, team, sums) = match self.method {
            Method::Tiles(tiling @ Tiling { tile, loaders, .. }) => (
                Shader::new(Tiled { tiling, variant }),
                loaders.map(|loader| loader.reader),
                [0; 2],
                tile.rows * tile.columns,
            ),
            Method::Teams(teams @ Teams { invocations, members, readers: [a, b], .. }) => {
                let direct = Direct { invocations, a, b: operands.get(1).map(|_| b), variant };
                (Shader::new(direct), [a, b], [members, teams.stride()], teams.count())
            }
        };
        let (k, ending, capabilities) = (u64::from(job.k), bound.work.times(sums.into()), buffers.capabilities);
        for start in (0..k.max(1)).step_by((self.parts * self.part).min(u32::MAX.into()) as usize) {
            let end = k.min(start + self.parts * self.part);
            let round = Round { part: self.part as u32, k: [start as u32, end as u32], team };
            let Work { bytes, operations } = self.method.work(job, self.part.min(end - start));
            let one = Step {
                shader: shader.clone(),
                params: [&parameters(job, readers, round), &bound.params[..]].concat(),
                reads: [operands, &bound.reads].concat(),
                writes: bound.writes.clone(),
                grid: [1; 3],
                work: Work { bytes: bytes + ending.bytes, operations: operations + ending.operations },
            };
            let groups = self.method.groups(job) * (end - start).div_ceil(self.part).max(1);
            buffers.plan.repeat(1, spread_in_waves(capabilities, &one, groups as u32, wave(capabilities)));
        }
    }

    /// Whether its kernel can write the result of `job`, with no step after it.
    fn finishes(&self, job: &Job) -> bool {
        let Some(epilogue) = &job.epilogue else { return self.parts == 1 };
        let has_whole_sums = self.part >= job.k.into();
        let has_whole_words = !job.packs() || self.method.store_width(job) == 4;
        has_whole_sums && has_whole_words && (job.units.is_none() || epilogue.code.cost() <= MAX_COST_ON_UNITS)
    }
}

/// The workgroups that keep a card busy.
fn wave(capabilities: &Capabilities) -> u32 {
    2 * capabilities.cores()
}

impl Job {
    /// Its inputs are A, B and the epilogue's buffers.
    pub(super) fn program(&self, gpu: &Gpu) -> Result<Program> {
        gpu.program(self, |capabilities| self.plan(capabilities))
    }

    /// Declares the result, as `method` writes it.
    fn sink(&self, buffers: &mut Buffers, method: Method) -> Result<Sink> {
        match &self.epilogue {
            Some(fused) => Sink::through(fused, buffers, method.store_width(self)),
            None => Ok(Sink::straight(buffers.plan.output(self.len() * u64::from(self.sum().size())))),
        }
    }

    /// Adds the step that makes the result of so many `parts`, which lie one after the other in `partial`.
    fn add_up(&self, buffers: &mut Buffers, partial: Slot, parts: u64) -> Result<()> {
        let (len, count) = (self.len() as usize, parts as usize);
        let (by_element, ones) = (Layout::of([(len, 1), (count, len as i64)], 0), Layout::of([(count, 0), (1, 0)], 0));
        let job = Self {
            epilogue: self.epilogue.clone(),
            ..Self::new(self.operation, self.sum(), (&by_element, 0), (&ones, 0))?
        };
        let method = Method::Teams(tuning::teams(&job, buffers.capabilities));
        let sink = job.sink(buffers, method)?;
        Schedule { method, parts: 1, part: parts }.add_to(buffers, &job, &[partial], sink);
        Ok(())
    }

    fn plan(&self, capabilities: &Capabilities) -> Result<Plan> {
        let mut buffers = Buffers::new(self.operation, capabilities);
        let operands = [buffers.plan.input(self.a.bytes), buffers.plan.input(self.b.bytes)];
        self.choices.check(self, capabilities)?;
        if self.len() == 0 {
            buffers.plan.output(0);
            return Ok(buffers.plan.build());
        }

        let (method, parts) = tuning::choose(self, capabilities)?;
        let schedule = Schedule::new(self, capabilities, method, parts)?;
        if schedule.finishes(self) {
            let sink = self.sink(&mut buffers, method)?;
            schedule.add_to(&mut buffers, self, &operands, sink);
        } else {
            let shape = [schedule.parts as usize, self.len() as usize];
            let partial = buffers.plan.scratch(self.sum().bytes(capabilities, self.operation, &shape)?);
            schedule.add_to(&mut buffers, &Self { epilogue: None, ..self.clone() }, &operands, Sink::straight(partial));
            self.add_up(&mut buffers, partial, schedule.parts)?;
        }
        let code = self.epilogue.as_ref().map(|epilogue| epilogue.code.clone()).unwrap_or_default();
        // SAFETY: each operand is a view inside its buffer, and a run of loads is aligned, so it stays in the padding.
        // Lines are clamped to `m` and `n`, the one slab that can pass the inner dimension's end is checked, and so is
        // each tap of a patch. Stores check both edges, so the epilogue sees only the result's positions. Every loop
        // counts up to a bound far below 2^32, and workgroup memory is written whole before it is read.
        Ok(unsafe { access::finish(buffers.plan, &code) })
    }
}
