//! A lowered system, joined to the buffers that it runs on.

use std::sync::Arc;

use compute_core::plan::Program;
use compute_core::{Error, Gpu, Result, Storage};

use super::lower::Lowering;
use super::memory::Strides;
use super::plan::{Job, Target};
use super::system::X;
use super::tuning::Options;
use crate::element::Type;
use crate::expr::node::{self, Input};
use crate::map::evaluate_one;
use crate::order::sort_by;
use crate::view::{Layout, View};

/// The most cells along an axis. Kernels fold positions with signed 32-bit numbers.
const MAX_SIZE: usize = 1 << 30;

/// What a run is asked to do, apart from its system.
pub(crate) struct Order<'a> {
    pub operation: &'static str,
    /// The type, the layout and the buffer's bytes of the state. Its first axis counts the fields.
    pub state: (Type, &'a Layout, u64),
    pub steps: u64,
    pub first_step: u32,
    /// Positions in the state, as if it were dense.
    pub probes: &'a [u32],
    pub target: Target,
    pub options: Options,
}

/// A job with all that it reads but the state.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    gpu: Gpu,
    pub job: Job,
    coefficients: Vec<Arc<Storage>>,
    /// The first is the first step's number.
    pub arguments: Vec<u32>,
}

/// The different buffers of `views`, and the number of each view's.
fn buffers_of(views: &[View]) -> (Vec<&View>, Vec<usize>) {
    let mut buffers = Vec::<&View>::new();
    let mut numbers = Vec::new();
    for view in views {
        let known = buffers.iter().position(|known| Arc::ptr_eq(&known.storage, &view.storage) && known.ty == view.ty);
        numbers.push(known.unwrap_or(buffers.len()));
        buffers.extend(known.is_none().then_some(view));
    }
    (buffers, numbers)
}

/// The same views, with the buffers of each type copied into one.
fn pack(gpu: &Gpu, views: &[View]) -> Result<Vec<View>> {
    let (buffers, numbers) = buffers_of(views);
    let mut packed = views.to_vec();
    for (first, View { ty, .. }) in buffers.iter().enumerate() {
        let alike = || buffers.iter().enumerate().filter(|(_, buffer)| buffer.ty == *ty);
        if alike().next().is_some_and(|(number, _)| number != first) || alike().count() == 1 {
            continue;
        }
        let room = |buffer: &View| buffer.storage.bytes().max(1).next_multiple_of(16);
        let bytes = alike().map(|(_, buffer)| u128::from(room(buffer))).sum::<u128>();
        let bytes = gpu.capabilities().buffer_bytes::<u8>("stencil: its coefficients in one binding", bytes)?;
        let (mut all, mut starts, mut start) = (gpu.empty::<u8>(bytes as usize)?, vec![0; buffers.len()], 0);
        for (number, buffer) in alike() {
            let source = buffer.storage.as_buffer::<u8>();
            all.slice_mut(start..start + source.len())?.copy_from(source)?;
            starts[number] = start as i64 / i64::from(ty.size());
            start += room(buffer) as usize;
        }
        let all = Arc::new(all.into_storage());
        for (view, &number) in packed.iter_mut().zip(&numbers).filter(|(view, _)| view.ty == *ty) {
            view.storage = all.clone();
            view.layout.offset += starts[number];
        }
    }
    Ok(packed)
}

/// Leaves `views` in `excess` fewer buffers, if their types allow it. It copies the buffers of which the least is read,
/// and of those only what is read.
fn shrink(gpu: &Gpu, views: &mut [View], excess: usize) -> Result<()> {
    let _hidden = gpu.hidden_copy("packing a stencil's coefficients");
    let (buffers, numbers) = buffers_of(views);
    let mut read = vec![0; buffers.len()];
    for (view, &number) in views.iter().zip(&numbers) {
        let bytes = view.unrepeated().layout.len() * u64::from(view.ty.size());
        let is_table = view.layout.shape.is_empty();
        read[number] += if is_table { view.storage.bytes() } else { bytes };
    }
    let mut order: Vec<_> = (0..buffers.len()).collect();
    sort_by(&mut order, &|a, b| read[a].cmp(&read[b]));
    let pair = |&number: &usize| {
        let least = *order.iter().find(|&&other| buffers[other].ty == buffers[number].ty)?;
        (least != number).then_some([least, number])
    };
    let joined: Vec<_> = order.iter().filter_map(pair).take(excess).flatten().collect();
    let chosen: Vec<_> = (0..views.len()).filter(|&i| joined.contains(&numbers[i])).collect();
    let trim = |&i: &usize| {
        if read[numbers[i]] >= views[i].storage.bytes() {
            return Ok(views[i].clone());
        }
        let copy = evaluate_one("stencil", &node::input(Input::View(views[i].unrepeated())))?;
        Ok(View { layout: copy.layout.stretched(&views[i].layout.shape), ..copy })
    };
    let packed = pack(gpu, &chosen.iter().map(trim).collect::<Result<Vec<_>>>()?)?;
    chosen.into_iter().zip(packed).for_each(|(i, view)| views[i] = view);
    Ok(())
}

impl Run {
    /// The grid has cells.
    pub fn new(gpu: &Gpu, lowered: Lowering, order: Order) -> Result<Self> {
        let Lowering { grid, system, scalars, mut coefficients, .. } = lowered;
        let Order { operation, state: (ty, layout, bytes), steps, first_step, probes, target, options } = order;
        if grid.iter().any(|&size| size > MAX_SIZE) {
            return Err(Error::Limit(format!("{operation}: {grid:?} is past the limit of {MAX_SIZE} along an axis")));
        }
        system.stages.iter().try_for_each(|stage| stage.code.check(gpu, operation))?;
        let mut shape = [1; 3];
        shape.iter_mut().rev().zip(grid.iter().rev()).for_each(|(slot, &size)| *slot = size as u32);

        let limit = gpu.capabilities().limits.max_storage_buffers_per_shader_stage;
        let own = 2 + usize::from(!probes.is_empty()) + usize::from(system.reporting().is_some());
        if let excess @ 1.. = (own + buffers_of(&coefficients).0.len()).saturating_sub(limit as usize) {
            shrink(gpu, &mut coefficients, excess)?;
        }
        let (buffers, numbers) = buffers_of(&coefficients);
        if own + buffers.len() > limit as usize {
            return Err(Error::Limit(format!(
                "{operation}: it needs {own} bindings and one for each of its coefficients' {} types, past this device's limit of {limit}",
                buffers.len()
            )));
        }
        let views =
            coefficients.iter().zip(numbers).map(|(view, number)| Strides::of(1 + number, &view.layout, grid.len()));
        let job = Job {
            operation,
            system: Arc::new(system),
            shape,
            steps,
            buffers: [(ty, bytes)]
                .into_iter()
                .chain(buffers.iter().map(|view| (view.ty, view.storage.bytes())))
                .collect(),
            views: [Strides::of(0, layout, grid.len())].into_iter().chain(views).collect(),
            target,
            probes: probes.len() as u32,
            options,
        };
        let written = [job.system.stored().count(), shape[0] as usize, shape[1] as usize, shape[2] as usize];
        job.system.element().bytes(gpu.capabilities(), operation, &written)?;
        let samples = u128::from(steps) * probes.len() as u128 * u128::from(ty.words());
        gpu.capabilities().buffer_bytes::<u32>("stencil: the record of its probes", samples)?;
        Ok(Self {
            gpu: gpu.clone(),
            job,
            coefficients: buffers.iter().map(|view| view.storage.clone()).collect(),
            arguments: [&[first_step], probes, &scalars].concat(),
        })
    }

    pub fn program(&self) -> Result<Program> {
        self.gpu.program(&self.job, |capabilities| self.job.plan(capabilities))
    }

    /// Queues `program` from `before`, unless it is in place, to `after`. It gives the probes' record.
    pub fn queue(&self, program: &Program, before: Option<&Storage>, after: &mut Storage) -> Result<Option<Storage>> {
        let mut record = self.job.record_bytes().map(|bytes| self.gpu.empty::<u8>(bytes as usize)).transpose()?;
        let inputs: Vec<_> = before.into_iter().chain(self.coefficients.iter().map(|storage| &**storage)).collect();
        let mut outputs: Vec<_> =
            [after].into_iter().chain(record.as_mut().map(|record| record.storage_mut())).collect();
        self.gpu.run(program, &inputs, &mut outputs, &self.arguments)?;
        Ok(record.map(|record| record.into_storage()))
    }

    /// Queues `program`, whose target is [`Target::Roomy`], into a new buffer. It gives the result as a view of `shape`,
    /// and the record.
    pub fn queue_new(&self, program: &Program, before: &Storage, shape: &[usize]) -> Result<(View, Option<Storage>)> {
        let job = &self.job;
        let mut after = self.gpu.empty::<u8>(job.bytes(job.quick_pitch(self.gpu.capabilities())) as usize)?;
        let record = self.queue(program, Some(before), after.storage_mut())?;
        after.truncate(job.bytes(job.shape[X]) as usize);
        Ok((View::dense(after.into_storage(), job.system.element(), shape), record))
    }
}
