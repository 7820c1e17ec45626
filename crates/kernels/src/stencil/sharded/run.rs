//! The rounds of a run. In each, halos set out, the slabs take their steps meanwhile, and then the seams are mended.

use compute_core::{Buffer, Result, Storage};
use smallvec::smallvec;

use super::OPERATION;
use super::local::Survey;
use super::patches::{Patch, Patches, steps_per_exchange};
use crate::shard::Loan;
use crate::shard::parts::{Parts, Placement};
use crate::shard::ranks::Awaited;
use crate::shard::rows::{Cut, overlap, with_rows};
use crate::shard::transfer::{Held, Transfer, Wanted};
use crate::stencil::StencilKernel;
use crate::stencil::lower::invalid;
use crate::stencil::rules::Rules;
use crate::view::{View, len};
use crate::{Array, Element, Select, Sharded};

/// A patch of this rank, ready to run.
struct Stepper<T> {
    /// For a whole round, and for the last if that is shorter.
    kernels: Vec<StencilKernel<T>>,
    /// The numbers of the probes in its target, and a row of values for each.
    probes: Vec<usize>,
    record: Option<Array<T>>,
}

/// The steps of one round.
#[derive(Clone, Copy)]
struct Round {
    /// Of the run's, those before it.
    taken: u64,
    first_step: u32,
    kernel: usize,
}

impl<T: Element> Stepper<T> {
    fn step(&mut self, round: Round, before: View, after: &mut Buffer<T::Stored>) -> Result<()> {
        let (kernel, before) = (&mut self.kernels[round.kernel], Array::<T>::new(before));
        kernel.start_at(round.first_step);
        let Some(record) = &mut self.record else { return kernel.run(before.buffer()?, after) };
        let (values, start) = (kernel.record(before.buffer()?, after)?.transpose()?, round.taken as usize);
        record.assign([Select::from(..), Select::from(start..start + values.shape()[1])], &values)
    }
}

pub(super) struct Run<T> {
    placement: Placement,
    axis: usize,
    steps: u64,
    per_round: u64,
    first_step: u32,
    /// The row of each probe that is recorded.
    probes: Vec<usize>,
    patches: Patches,
    /// For each slab, and for each seam.
    interiors: Vec<Option<Stepper<T>>>,
    seams: Vec<Option<Stepper<T>>>,
    /// Keeps room for the whole record, so that no steps are taken for nothing.
    reserved: Vec<Storage>,
}

impl<T: Element> Run<T> {
    /// Checks the rules against `state`, brings each patch its coefficients, and compiles.
    pub async fn new(rules: &Rules, state: &Parts, steps: u64, records: bool) -> Result<Self> {
        let (placement, axis) = (state.check(OPERATION)?.placement.clone(), usize::from(!rules.is_single));
        let Placement { shape, slabs, .. } = &placement;
        let survey = Survey::new(rules, rules.state_grid(&placement)?)?;
        let grid = &shape[axis..];
        let probes = if records { rules.probes(shape).map(|_| &rules.probes[..])? } else { &[] };
        let reach = if slabs.iter().len() == 1 { 0 } else { survey.reach };
        let per_round = match rules.steps_per_exchange {
            Some(0) => return Err(invalid("0 steps between exchanges; it must be at least 1".into())),
            _ if reach == 0 => steps,
            Some(asked) => asked.into(),
            None => {
                steps_per_exchange(slabs, grid.len(), len(shape) / grid[0] as u64, reach, rules.options.steps_per_pass)
            }
        };
        // A rule tells a step's place in its round from its number, which wraps.
        let per_round = if reach > 0 && steps > 1 << 32 { 1 << per_round.ilog2() } else { per_round.min(steps) };
        let depth = (per_round * reach).min(grid[0] as u64) as usize;
        slabs.devices.agree(OPERATION, (&placement, T::TYPE, steps, depth, survey.wraps, probes)).await?;

        let patches = Patches::new(slabs, depth, survey.wraps);
        patches.check_room(&placement, axis, T::TYPE.size().into(), [steps, probes.len() as u64])?;
        let all: Vec<_> = patches.interiors.iter().flatten().chain(&patches.seams).collect();
        let rest = steps.checked_rem(per_round).filter(|&rest| rest > 0);
        let samples = steps.try_into().unwrap_or(usize::MAX);
        let prepare = |(patch, rules): (&&Patch, Option<Rules>)| {
            let (Some(mut rules), Some(gpu)) = (rules, &slabs.devices.members[patch.device].gpu) else {
                return Ok(None);
            };
            let own: Vec<_> = (0..probes.len()).filter(|&probe| patch.target.contains(&probes[probe][axis])).collect();
            rules.probes.extend(own.iter().map(|&i| with_rows(&probes[i], axis, patch.position(probes[i][axis]))));
            let whole = StencilKernel::new(&rules, gpu, &with_rows(shape, axis, patch.len()), per_round)?;
            let last = rest.map(|rest| whole.shortened(rest)).transpose()?;
            let record = (!own.is_empty()).then(|| Array::zeros(gpu, [own.len(), samples])).transpose()?;
            Ok(Some(Stepper { kernels: [whole].into_iter().chain(last).collect(), probes: own, record }))
        };
        let prepared = survey.localize(&all, per_round).await.and_then(|rules| {
            let steppers: Vec<_> = all.iter().zip(rules).map(prepare).collect::<Result<_>>()?;
            // It is gathered with a row for each probe, and then turned.
            let gpus = slabs.devices.gpus().filter(|_| !probes.is_empty()).flat_map(|gpu| [gpu; 2]);
            let reserved = gpus.map(|gpu| T::TYPE.allocate(gpu, OPERATION, &[samples, probes.len()]));
            Ok((steppers, reserved.collect::<Result<_>>()?))
        });
        let (steppers, reserved) = slabs.devices.settle(prepared).await?;
        let mut steppers = steppers.into_iter();
        let interiors = patches.interiors.iter().map(|patch| patch.as_ref().and_then(|_| steppers.next()?)).collect();
        let (probes, first_step) = (probes.iter().map(|probe| probe[axis]).collect(), rules.first_step);
        Ok(Self {
            placement,
            axis,
            steps,
            per_round,
            first_step,
            probes,
            patches,
            interiors,
            seams: steppers.collect(),
            reserved,
        })
    }

    /// Takes all the steps.
    pub async fn advance(&mut self, state: &mut Sharded<T>) -> Result<()> {
        let transport = self.placement.slabs.devices.transport.clone();
        let awaited = Awaited { operation: OPERATION, transport: transport.as_deref() };
        awaited.finish(self.take_rounds(state).await)
    }

    async fn take_rounds(&mut self, state: &mut Sharded<T>) -> Result<()> {
        let (mut state, placement) = (state.lend(), self.placement.clone());
        let slabs = &placement.slabs;
        let want =
            |patch: &Patch| Wanted { member: slabs.devices.members[patch.device].clone(), rows: patch.rows.clone() };
        let wanted: Vec<_> = self.patches.seams.iter().map(want).collect();
        // The devices take turns, as a call waits while its own has too much to do.
        let mut turns = vec![0; slabs.devices.count()];
        let turn = |(slab, _): (usize, _)| {
            turns[slabs.list[slab].device] += 1;
            (turns[slabs.list[slab].device], slab)
        };
        let mut order: Vec<_> = self.placement.local().map(turn).collect();
        order.sort_unstable();

        let (mut taken, mut host) = (0, Vec::new());
        while taken < self.steps {
            let kernel = usize::from(self.steps - taken < self.per_round);
            let round = Round { taken, first_step: self.first_step.wrapping_add(taken as u32), kernel };
            let mut next: Vec<_> = slabs.iter().map(|_| None).collect();
            let halos = placement.transfer(OPERATION, &state.parts, self.axis, &wanted);
            let step_slabs = || {
                order.iter().try_for_each(|&(_, slab)| {
                    self.step_slab(round, slab, &mut state).map(|after| next[slab] = Some(after))
                })
            };
            for (seam, before) in halos.run_beside(&mut host, step_slabs).await?.into_iter().enumerate() {
                before.map_or(Ok(()), |before| self.mend(round, seam, before, &mut next))?;
            }
            for (slab, buffer) in next.into_iter().enumerate() {
                let shape = self.placement.shape_of(slab);
                state.parts.views[slab] = buffer.map(|buffer| View::dense(buffer.into_storage(), T::TYPE, &shape));
            }
            for gpu in slabs.devices.members.iter().flat_map(|member| &member.gpu) {
                gpu.ready().await?;
            }
            taken = taken.saturating_add(self.per_round);
        }
        state.is_whole = true;
        Ok(())
    }

    /// The slab after `round`, but for its rows near a cut. Its old memory is free for the next slab.
    fn step_slab(&mut self, round: Round, slab: usize, state: &mut Loan<T>) -> Result<Buffer<u8>> {
        let before = state.parts.view(slab).clone();
        let mut after = T::TYPE.allocate(before.storage.gpu(), OPERATION, &before.layout.shape)?;
        self.interiors[slab].as_mut().map_or(Ok(()), |stepper| stepper.step(round, before, after.as_buffer_mut()))?;
        (state.parts.views[slab], state.is_whole) = (None, false);
        Ok(after.into_buffer())
    }

    /// Steps a seam, and copies its target into the slabs.
    fn mend(&mut self, round: Round, seam: usize, before: View, next: &mut [Option<Buffer<u8>>]) -> Result<()> {
        let (patch, slabs) = (&self.patches.seams[seam], &self.placement.slabs.list);
        let mut after = T::TYPE.allocate(before.storage.gpu(), OPERATION, &before.layout.shape)?;
        self.seams[seam].as_mut().expect("it is on this rank").step(round, before, after.as_buffer_mut())?;
        let cut = Cut { ty: T::TYPE, shape: &self.placement.shape, axis: self.axis };
        for (slab, buffer) in
            slabs.iter().zip(next).skip(slabs.partition_point(|slab| slab.rows.end <= patch.target.start))
        {
            let (Some(rows), Some(buffer)) = (overlap(&slab.rows, &patch.target), buffer) else { break };
            let places = cut.runs(slab.rows.len(), rows.start - slab.rows.start, rows.len());
            for (from, to) in cut.runs(patch.len(), patch.position(rows.start), rows.len()).zip(places) {
                buffer.slice_mut(to)?.copy_from(after.as_buffer::<u8>().slice(from)?)?;
            }
        }
        Ok(())
    }

    /// The probes' values on every device, with the shape `[steps, probes]`.
    pub async fn record(self) -> Result<Sharded<T>> {
        drop(self.reserved);
        let (slabs, count) = (&self.placement.slabs, self.probes.len());
        let hold = |(probe, row): (usize, &usize)| {
            let rank = slabs.member(slabs.list.partition_point(|slab| slab.rows.end <= *row)).rank;
            Held { rows: probe..probe + 1, rank, view: None }
        };
        let mut held: Vec<_> = self.probes.iter().enumerate().map(hold).collect();
        for Stepper { probes, record, .. } in self.interiors.iter().chain(&self.seams).flatten() {
            for ((row, &probe), record) in probes.iter().enumerate().zip(record.iter().cycle()) {
                held[probe].view = Some(record.slice([Select::from(row..row + 1)])?.view().clone());
            }
        }
        let (devices, steps) = (&slabs.devices, self.steps.try_into().unwrap_or(usize::MAX));
        let wanted: Vec<_> =
            devices.members.iter().map(|member| Wanted { member: member.clone(), rows: smallvec![0..count] }).collect();
        let cut = Cut { ty: T::TYPE, shape: &[count, steps], axis: 0 };
        let transport = devices.transport.as_deref();
        let mut views = Transfer { operation: OPERATION, transport, cut, held, wanted: &wanted }.run().await?;
        let turned = |device: usize, _: &_, _: &_| {
            Ok(Array::<T>::new(views[device].take().expect("it is on this rank")).transpose()?.view().clone())
        };
        let placement = Placement { shape: smallvec![steps, count], axis: None, slabs: devices.copies() };
        placement.fill(OPERATION, T::TYPE, turned).map(Sharded::new)
    }
}
