//! Stencils: a rule that gives a cell's next value from the cells around it, applied for many steps.

mod plan;
mod rule;
mod strips;
mod tuning;

use std::sync::Arc;

use compute_core::plan::Program;
use compute_core::{Buffer, Error, Gpu, Result};

use crate::array::{check_len, checked_len};
use crate::template::first_wgsl;
use crate::{Array, Expr};
use plan::Job;
use rule::Rule;
pub(crate) use tuning::five_point_path;

/// What happens at the grid's edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Boundary {
    /// A cell whose window would leave the grid keeps its value.
    #[default]
    Fixed,
    /// The grid wraps around on both axes.
    Periodic,
}

/// The cells around the one that a rule computes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Window;

impl Window {
    /// The cell `[rows down, columns right]` of this one, as it was before the step. Each may be from -32 to 32.
    pub fn at(&self, offset: [i32; 2]) -> Expr<f32> {
        Expr::tap(offset)
    }
}

/// An update rule for a two-dimensional `f32` grid.
///
/// Several steps are fused into each pass over memory. The rule's scalars are run-time arguments, so one that differs
/// only in them compiles nothing.
///
/// ```
/// use compute_core::Gpu;
/// use kernels::{Array, Boundary, Stencil};
///
/// let gpu = Gpu::open().wait()?;
/// let drift = Stencil::new(|u| u.at([0, -1]) * 2.0).boundary(Boundary::Periodic);
/// let start = Array::from_slice(&gpu, [1, 3], &[1.0, 0.0, 0.0])?;
/// assert_eq!(drift.run(&start, 2)?.read().wait()?, [0.0, 0.0, 4.0]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Stencil {
    /// A rule that cannot be run is reported when it is.
    rule: Result<(Arc<Rule>, Arc<[u32]>)>,
    boundary: Boundary,
}

impl Stencil {
    /// A stencil with fixed edges, whose rule is the expression that `rule` builds from the window's cells and
    /// scalars. It may read up to 1,024 cells, in up to 10,000 operations.
    pub fn new(rule: impl FnOnce(&Window) -> Expr<f32>) -> Self {
        Self { rule: Rule::new(&rule(&Window)), boundary: Boundary::default() }
    }

    /// Sets what happens at the edges.
    pub fn boundary(self, boundary: Boundary) -> Self {
        Self { boundary, ..self }
    }

    /// The grid after `steps` steps. It needs one scratch grid while it runs.
    pub fn run(&self, grid: &Array<f32>, steps: u64) -> Result<Array<f32>> {
        let &[height, width] = grid.shape() else {
            return Err(Error::Invalid(format!(
                "stencil: the grid must have two axes, and has the shape {:?}",
                grid.shape()
            )));
        };
        let kernel = self.builder([height, width], steps).build(grid.gpu())?;
        Array::filled_by(grid.gpu(), "stencil", grid.shape(), |after| kernel.run(grid.buffer()?, after))
    }

    /// Starts a [`StencilKernel`] that runs `steps` steps on grids of `shape`, with the default options.
    pub fn builder(&self, shape: [usize; 2], steps: u64) -> StencilBuilder {
        StencilBuilder { stencil: self.clone(), shape, steps, steps_per_pass: None, workgroup_size: None }
    }
}

/// The sizes and options of a [`StencilKernel`].
#[derive(Clone, Debug)]
#[must_use]
pub struct StencilBuilder {
    stencil: Stencil,
    shape: [usize; 2],
    steps: u64,
    steps_per_pass: Option<u32>,
    workgroup_size: Option<u32>,
}

impl StencilBuilder {
    /// Fuses this many steps into each pass over memory, and not as many as suit the rule and the device.
    pub fn steps_per_pass(self, steps: u32) -> Self {
        Self { steps_per_pass: Some(steps), ..self }
    }

    /// Sets the invocations in a workgroup.
    pub fn workgroup_size(self, invocations: u32) -> Self {
        Self { workgroup_size: Some(invocations), ..self }
    }

    /// Compiles the kernels for `gpu`.
    pub fn build(self, gpu: &Gpu) -> Result<StencilKernel> {
        let Self { stencil: Stencil { rule, boundary }, shape, steps, steps_per_pass, workgroup_size } = self;
        let (rule, scalars) = rule?;
        checked_len::<f32>(gpu, "stencil", &shape)?;
        let job = Job { rule, boundary, shape, steps, steps_per_pass, workgroup_size };
        let program = gpu.program(&job, |capabilities| job.plan(capabilities))?;
        Ok(StencilKernel { gpu: gpu.clone(), shape, scalars, program })
    }
}

/// A [`Stencil`] compiled for one shape and number of steps.
///
/// ```
/// use compute_core::Gpu;
/// use kernels::Stencil;
///
/// let gpu = Gpu::open().wait()?;
/// let smooth = Stencil::new(|u| (u.at([-1, 0]) + u.at([1, 0])) * 0.5);
/// let kernel = smooth.builder([3, 1], 4).steps_per_pass(2).build(&gpu)?;
/// let mut after = gpu.empty(3)?;
/// kernel.run(&gpu.upload(&[2.0, 0.0, 4.0])?, &mut after)?;
/// assert_eq!(after.read().wait()?, [2.0, 3.0, 4.0]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct StencilKernel {
    gpu: Gpu,
    shape: [usize; 2],
    scalars: Arc<[u32]>,
    program: Program,
}

impl StencilKernel {
    /// The source of the first pass. It is empty if the grid is.
    pub fn wgsl(&self) -> Result<String> {
        first_wgsl(self.program.plan())
    }

    /// Queues the steps, from the row-major grid `before` to `after`.
    pub fn run(&self, before: &Buffer<f32>, after: &mut Buffer<f32>) -> Result<()> {
        check_len::<f32>(&self.gpu, "stencil", "`before`", before.len(), &self.shape)?;
        check_len::<f32>(&self.gpu, "stencil", "`after`", after.len(), &self.shape)?;
        self.gpu.run(&self.program, &[before.storage()], &mut [after.storage_mut()], &self.scalars)
    }
}
