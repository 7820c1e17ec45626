//! A stencil that is compiled ahead of use.

use std::marker::PhantomData;

use compute_core::plan::Program;
use compute_core::{Buffer, Gpu, Result, Storage};

use super::plan::Target;
use super::rules::Rules;
use super::run::Run;
use crate::array::check_len;
use crate::template::first_wgsl;
use crate::view::{Layout, Shape, View};
use crate::{Array, Element};

/// A [`Stencil`](super::Stencil) compiled for one shape and number of steps.
///
/// ```
/// use compute_core::Gpu;
/// use kernels::Stencil;
///
/// let gpu = Gpu::open().wait()?;
/// let smooth = Stencil::<f32>::new(|u| (u.at([-1]) + u.at([1])) * 0.5);
/// let kernel = smooth.steps_per_pass(2).build(&gpu, [3], 4)?;
/// let mut after = gpu.empty(3)?;
/// kernel.run(&gpu.upload(&[2.0, 0.0, 4.0])?, &mut after)?;
/// assert_eq!(after.read().wait()?, [2.0, 3.0, 4.0]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct StencilKernel<T = f32> {
    gpu: Gpu,
    shape: Shape,
    steps: u64,
    probes: usize,
    /// An empty grid has none.
    compiled: Option<(Run, Program)>,
    element: PhantomData<T>,
}

/// A run's `record` as an array.
pub(super) fn record_array<T: Element>(
    gpu: &Gpu,
    record: Option<Storage>,
    steps: u64,
    probes: usize,
) -> Result<Array<T>> {
    let shape = [usize::try_from(steps).unwrap_or(usize::MAX), probes];
    let Some(record) = record else { return Array::zeros(gpu, shape) };
    // A packed cell is the first of those that its word could hold.
    let spaced = Layout::dense(&[shape[0], shape[1], T::TYPE.per_word() as usize]);
    Array::new(View { storage: record.into(), ty: T::TYPE, layout: spaced.splice(2..3, []) }).contiguous()
}

impl<T: Element> StencilKernel<T> {
    pub(super) fn new(rules: &Rules, gpu: &Gpu, shape: &[usize], steps: u64) -> Result<Self> {
        let bytes = T::TYPE.bytes(gpu.capabilities(), "stencil", shape)?;
        let run = rules.prepare(gpu, (T::TYPE, &Layout::dense(shape), bytes), steps, Target::Exact, true)?;
        let compiled = run.map(|run| run.program().map(|program| (run, program))).transpose()?;
        Ok(Self {
            gpu: gpu.clone(),
            shape: shape.into(),
            steps,
            probes: rules.probes.len(),
            compiled,
            element: PhantomData,
        })
    }

    /// The same for fewer `steps`, but some. The two share any copies of their coefficients.
    pub(super) fn shortened(&self, steps: u64) -> Result<Self> {
        let mut shorter = Self { steps, ..self.clone() };
        if let Some((run, program)) = &mut shorter.compiled {
            run.job.steps = steps;
            *program = run.program()?;
        }
        Ok(shorter)
    }

    /// The source of the first pass. It is empty if the grid is.
    pub fn wgsl(&self) -> Result<String> {
        self.compiled.as_ref().map_or(Ok(String::new()), |(_, program)| first_wgsl(program.plan()))
    }

    /// Gives the first step of the runs from now on the number `step`.
    pub fn start_at(&mut self, step: u32) {
        self.compiled.iter_mut().for_each(|(run, _)| run.arguments[0] = step);
    }

    /// Queues the steps, from the state `before` to `after`.
    pub fn run(&self, before: &Buffer<T::Stored>, after: &mut Buffer<T::Stored>) -> Result<()> {
        self.queue(before, after).map(drop)
    }

    /// As [`run`](Self::run), and gives the probes' values as [`Stencil::record`](super::Stencil::record) does.
    pub fn record(&self, before: &Buffer<T::Stored>, after: &mut Buffer<T::Stored>) -> Result<Array<T>> {
        record_array(&self.gpu, self.queue(before, after)?, self.steps, self.probes)
    }

    fn queue(&self, before: &Buffer<T::Stored>, after: &mut Buffer<T::Stored>) -> Result<Option<Storage>> {
        check_len::<T>(&self.gpu, "stencil", "`before`", before.len(), &self.shape)?;
        check_len::<T>(&self.gpu, "stencil", "`after`", after.len(), &self.shape)?;
        let Some((run, program)) = &self.compiled else { return Ok(None) };
        run.queue(program, Some(before.storage()), after.storage_mut())
    }
}
