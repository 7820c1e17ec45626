//! From a count of invocations to dispatches.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::args::{Args, Bound, UNALIGNED};
use crate::pipeline::Pipeline;
use crate::plan::Work;
use crate::profile::Purpose;
use crate::queue::{Dispatch, Grid};
use crate::{Error, IntoSlice, Result, Storage, transfer};

/// The size of `lanework_Launch` in `shaders/runtime/launch.wgsl`.
pub(super) const LAUNCH_BYTES: u64 = 48;

/// The most invocations in a launch.
const MAX_INVOCATIONS: u128 = 1 << 40;

/// What an invocation is taken to cost, where the user has not said.
const GUESSED_OPERATIONS: u64 = 64;

/// A loop may take any time, so at most this many launches with one share a submission.
const LOOPS_IN_A_BATCH: u64 = 16;

/// A count along one, two or three axes: `n`, `[x, y]` or `[x, y, z]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count([usize; 3]);

impl From<usize> for Count {
    fn from(x: usize) -> Self {
        Self([x, 1, 1])
    }
}

impl<const N: usize> From<[usize; N]> for Count {
    fn from(axes: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "a launch has one to three axes") };
        Self(std::array::from_fn(|axis| axes.get(axis).copied().unwrap_or(1)))
    }
}

impl Args<'_> {
    /// Queues the kernel on `count` invocations, however many workgroups they make.
    ///
    /// A kernel whose only built-in is `global_invocation_id`, and that has no barrier or subgroup call, runs exactly
    /// those. Any other runs whole workgroups, and must guard its own indices.
    pub fn launch(self, count: impl Into<Count>) -> Result<()> {
        self.launch_invocations(count.into().0.map(|count| count as u128))
    }

    /// Queues the kernel on `count` whole workgroups, however many they are.
    pub fn launch_workgroups(self, count: impl Into<Count>) -> Result<()> {
        let (Count(groups), size) = (count.into(), self.kernel.workgroup_size());
        self.launch_invocations([0, 1, 2].map(|axis| groups[axis] as u128 * u128::from(size[axis])))
    }

    fn launch_invocations(mut self, count: [u128; 3]) -> Result<()> {
        self.check()?;
        if count.contains(&0) {
            return Ok(());
        }
        let (size, capabilities) = (self.kernel.workgroup_size(), self.kernel.gpu.capabilities());
        let past_an_axis = (0..3).any(|axis| count[axis] > u128::from(u32::MAX / size[axis] * size[axis]));
        if past_an_axis || count.iter().product::<u128>() > MAX_INVOCATIONS {
            let operation = &self.kernel.compiled.operation;
            return Err(Error::Limit(format!(
                "{operation}: {count:?} invocations; an axis must stay below 2^32, and all within 2^40"
            )));
        }
        let count = count.map(|count| count as u32);
        let groups = [0, 1, 2].map(|axis| count[axis].div_ceil(size[axis]));

        // The workgroups of one dispatch.
        let mut room =
            self.kernel.compiled.operations.map_or(u64::MAX, |_| capabilities.max_cost / self.operations(1).max(1));
        let part = groups.map(|groups| {
            let along = groups
                .min(capabilities.limits.max_compute_workgroups_per_dimension)
                .min(room.clamp(1, u32::MAX.into()) as u32);
            room /= u64::from(along);
            along
        });
        let starts = |axis: usize| (0..groups[axis]).step_by(part[axis] as usize);
        let total = |grid: [u32; 3]| grid.map(u64::from).iter().product::<u64>();
        self.run(|bound| {
            let (bytes, mut done) = (bound.bytes() / (total(groups) / total(part)), 0);
            let whole = self.whole_work(bound, total(count));
            for first in starts(2).flat_map(|z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z]))) {
                let grid = [0, 1, 2].map(|axis| part[axis].min(groups[axis] - first[axis]));
                let launch = [first, groups, count].map(|[x, y, z]| [x, y, z, 0]);
                let cost = Work { bytes, operations: self.operations(total(grid)) }.cost();
                let cost = if self.kernel.compiled.operations.is_some() { cost } else { self.unknown_cost(cost) };
                let work = share(whole, done..done + total(grid), total(groups));
                self.dispatch(bound, Grid::Direct(grid), bytemuck::bytes_of(&launch), cost, work)?;
                done += total(grid);
            }
            Ok(())
        })
    }

    /// Queues the kernel on as many invocations along x as the one element of `count` says when its turn comes. The
    /// host does not wait to learn it, and so cannot cut a costly launch into several submissions.
    ///
    /// A count of more than about 2^31 workgroups runs nothing, and spoils the outputs with an error that names it.
    pub fn launch_indirect<'c>(mut self, count: impl IntoSlice<'c, u32>) -> Result<()> {
        self.check()?;
        let (count, gpu, operation) = (count.into_slice()?, &self.kernel.gpu, self.kernel.compiled.operation.clone());
        gpu.check_same(count.gpu(), &operation, "the count")?;
        if count.len() != 1 {
            return Err(self
                .invalid(format_args!("the count must be one element, and is {}; take a `slice` of it", count.len())));
        }
        let (axis, size) =
            (gpu.capabilities().limits.max_compute_workgroups_per_dimension, self.kernel.workgroup_size()[0]);
        let most = axis.saturating_mul(axis).min(1 << 31).min(u32::MAX / size) * size;
        let (count, indirect) = (count.region(), Storage::allocate(gpu, 16 + LAUNCH_BYTES)?);

        let prepare = Pipeline::of_runtime(gpu, "indirect", shaders::runtime::INDIRECT, &[16])?;
        let prepare = Dispatch::new(
            prepare,
            smallvec![count.words_from_zero(), indirect.words()],
            [1; 3],
            Purpose::kernel("", Work::default()),
        );
        gpu.queue().dispatch(prepare, &[bytemuck::bytes_of(&[count.offset as u32 / 4, most, axis, size])], 0)?;
        let complaint = Box::new(move |count| {
            Error::Limit(format!("{operation}: an indirect count of {count}, past this device's limit of {most}"))
        });
        gpu.queue().verify(&indirect, 12, vec![indirect.memory.clone()], complaint)?;
        self.run(|bound| {
            // It cannot be cut, so one that may be costly has a submission to itself.
            let operations = self.kernel.compiled.operations.map_or(0, |_| gpu.capabilities().max_cost);
            let cost = self.unknown_cost(Work { bytes: bound.bytes(), operations }.cost());
            self.dispatch(bound, Grid::Indirect(indirect.words()), &[], cost, self.whole_work(bound, 0))
        })
    }

    fn operations(&self, groups: u64) -> u64 {
        let invocations = groups * self.kernel.workgroup_size().map(u64::from).iter().product::<u64>();
        invocations.saturating_mul(self.kernel.compiled.operations.unwrap_or(GUESSED_OPERATIONS))
    }

    /// The cost of a dispatch whose operations are not known, and whose `guessed` cost takes no loop into account.
    fn unknown_cost(&self, guessed: u64) -> u64 {
        let least = self.kernel.gpu.capabilities().max_cost / LOOPS_IN_A_BATCH;
        if self.kernel.compiled.interface.has_loop { guessed.max(least) } else { guessed }
    }

    /// What a profile shows for a launch of `invocations`.
    fn whole_work(&self, bound: &Bound, invocations: u64) -> Work {
        let operations = self.kernel.compiled.operations.unwrap_or(0).saturating_mul(invocations);
        self.work.unwrap_or(Work { bytes: bound.bytes(), operations })
    }

    fn run(&self, dispatches: impl FnOnce(&Bound) -> Result<()>) -> Result<()> {
        let bound = self.bind()?;
        dispatches(&bound)?;
        for (stand_in, home) in &bound.stand_ins {
            if let Some(home) = home {
                let _hidden = self.kernel.gpu.hidden_copy(UNALIGNED);
                transfer::copy(&self.kernel.gpu, stand_in.region(0, home.bytes), home.clone())?;
            }
        }
        Ok(())
    }

    fn dispatch(&self, bound: &Bound, grid: Grid, launch: &[u8], cost: u64, work: Work) -> Result<()> {
        let (gpu, compiled) = (&self.kernel.gpu, &self.kernel.compiled);
        let uniforms: SmallVec<[_; 4]> = [launch].into_iter().chain(self.values()).collect();
        let dispatch = Dispatch {
            pipeline: compiled.pipeline.clone(),
            storage: bound.storage.clone(),
            uniforms: SmallVec::new(),
            grid,
            purpose: Purpose::users(work, compiled.interface.has_loop),
        };
        gpu.queue().dispatch(dispatch, &uniforms, cost)
    }
}

/// The share of `whole` that falls to `part` of its `groups`. The shares add up exactly.
fn share(whole: Work, part: Range<u64>, groups: u64) -> Work {
    if part == (0..groups) {
        return whole;
    }
    let before = |amount: u64, group: u64| (u128::from(amount) * u128::from(group) / u128::from(groups)) as u64;
    let [bytes, operations] =
        [whole.bytes, whole.operations].map(|amount| before(amount, part.end) - before(amount, part.start));
    Work { bytes, operations }
}
