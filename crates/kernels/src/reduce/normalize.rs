//! Softmax and layer norm: a reduction along an axis, and then each element scaled by its result.

use compute_core::plan::{Plan, PlanBuilder, Shader, Source, Word};
use compute_core::{Gpu, Result};

use super::Options;
use super::state::{Reduction, State};
use super::tuning::{self, Holding};
use crate::access::{self, Access, Buffers, Fused, Leaf, Space};
use crate::dispatch::{spread, workgroup_size};
use crate::element::Type;
use crate::expr::node::{self, Input, Term, call, cast, convert, scalar};
use crate::map::{evaluate_one, fuse};
use crate::template::{context, render};
use crate::view::{axis_size, len};
use crate::{Array, Expr, Float};

impl<T: Float> Expr<T> {
    /// `exp(x) / sum(exp(x))` along `axis`, with no overflow. An element of -∞ gives 0.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let scores = Array::from_slice(&gpu, [3], &[500.0, f32::NEG_INFINITY, 500.0])?;
    /// assert_eq!(scores.softmax(0)?.read().wait()?, [0.5, 0.0, 0.5]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn softmax(&self, axis: usize) -> Result<Array<T>> {
        let scale = |x, top, sum| call("divide", [call("exp", [call("subtract", [x, top])]), sum]);
        self.normalize("softmax", Reduction::Exponentials, axis, 0.0, &scale)
    }

    /// `(x - mean) / (variance + epsilon).sqrt()` along `axis`.
    pub fn layer_norm(&self, axis: usize, epsilon: f32) -> Result<Array<T>> {
        let scale = |x, mean, variance| {
            let deviation = call("sqrt", [call("add", [variance, cast(scalar(epsilon), T::TYPE.computed())])]);
            call("divide", [call("subtract", [x, mean]), deviation])
        };
        self.normalize("layer_norm", Reduction::Moments, axis, epsilon, &scale)
    }

    /// In one kernel if a workgroup's registers hold a row. Otherwise `scale` takes the two results of the reduction.
    fn normalize(
        &self,
        operation: &'static str,
        reduction: Reduction,
        axis: usize,
        epsilon: f32,
        scale: &dyn Fn(Term, Term, Term) -> Term,
    ) -> Result<Array<T>> {
        let x = node::widened(self.node.clone());
        let (fused, mut bindings) = fuse(operation, std::slice::from_ref(&x), 1)?;
        axis_size(operation, &fused.shape, axis)?;
        T::TYPE.bytes(bindings.gpu.capabilities(), operation, &fused.shape)?;
        let (gpu, state) = (bindings.gpu.clone(), State { reduction, value: x.ty(), output: T::TYPE });
        let job = Job { operation, fused, axis, state };
        if let Some(sharing) = job.sharing(&gpu) {
            let program = gpu.program(&job, |_| job.plan(&gpu, sharing))?;
            bindings.arguments.push(epsilon.to_bits());
            return bindings.make(operation, &program, T::TYPE, &job.fused.shape).map(Array::new);
        }
        let options = Options { axes: Some([axis][..].into()), keep_dims: true, ddof: 0 };
        let pair = if x.ty() == Type::F64 { Type::C64 } else { Type::C32 };
        let pair = node::input(Input::View(options.run(operation, reduction, x.clone(), pair)?));
        let [first, second] = ["re", "im"].map(|part| convert(part, x.ty(), [pair.clone()]));
        evaluate_one(operation, &node::stored(scale(x, first, second), T::TYPE)).map(Array::new)
    }
}

#[derive(Hash)]
struct Job {
    operation: &'static str,
    fused: Fused,
    axis: usize,
    state: State,
}

#[derive(Clone, Copy, Hash)]
struct Sharing {
    width: u32,
    holding: Holding,
    workgroup_size: u32,
}

#[derive(Hash)]
struct NormalizeShader {
    access: Access,
    state: State,
    sharing: Sharing,
}

impl Source for NormalizeShader {
    const LABEL: &str = "normalize";

    fn wgsl(&self) -> Result<String> {
        let (Sharing { holding: Holding { held, whole }, workgroup_size, .. }, access) =
            (self.sharing, self.access.context(1)?);
        render("reduce/normalize.wgsl", context! { held, whole, workgroup_size, ..self.state.context(), ..access })
    }
}

impl Job {
    fn space(&self) -> Space {
        let Fused { shape, leaves, buffers, .. } = &self.fused;
        let others: Vec<_> = (0..shape.len()).filter(|&axis| axis != self.axis).collect();
        let target = Leaf::dense(buffers.len(), self.state.output, shape);
        let mut space = Space::new(shape, &others, &[self.axis], leaves, &[target]);
        space.is_staggered = self.state.output == Type::F16 && shape[self.axis] % 2 == 1 && space.outer > 0;
        space
    }

    /// With the lanes for a row. Only rows that the output has side by side, and that load well, are held.
    fn sharing(&self, gpu: &Gpu) -> Option<(Sharing, u32)> {
        let (Fused { shape, code, .. }, bytes) = (&self.fused, self.state.bytes());
        if len(shape) == 0 || len(&shape[self.axis + 1..]) != 1 || self.fused.is_scattered(self.axis) {
            return None;
        }
        // A row of an odd number of halves touches as many words wherever it starts.
        let width = self.space().width(code.cost(), 4);
        let (runs, cost) = ((shape[self.axis] as u32).div_ceil(width), code.cost() + bytes);
        [tuning::WORKGROUP_SIZE, 512, 1024].into_iter().find_map(|wanted| {
            let workgroup_size = workgroup_size(gpu.capabilities(), wanted, bytes);
            tuning::holding(workgroup_size, runs, width, cost)
                .map(|(team, holding)| (Sharing { width, holding, workgroup_size }, team))
        })
    }

    fn plan(&self, gpu: &Gpu, (sharing, team): (Sharing, u32)) -> Result<Plan> {
        let (Self { operation, fused: Fused { code, shape, .. }, .. }, capabilities) = (self, gpu.capabilities());
        code.check(gpu, operation)?;
        let mut buffers = Buffers::reading(operation, capabilities, &self.fused);
        buffers.add(PlanBuilder::output, self.state.output.bytes(capabilities, operation, shape)?);
        let (access, mut bound) = buffers.bind(&self.space(), code.clone(), 0..code.arguments(), sharing.width)?;
        let count = shape[self.axis] as u32;
        let rows = len(shape) as u32 / count;
        bound.params.splice(0..0, [Word::Argument(code.arguments()); 4]);
        let shader = Shader::new(NormalizeShader { access, state: self.state, sharing });
        let one = bound.step(shader, &[team, 1, rows, count], (sharing.holding.held * sharing.workgroup_size).into());
        buffers.plan.repeat(1, spread(capabilities, &one, rows.div_ceil(sharing.workgroup_size / team)));
        // SAFETY: a lane clamps its row and any run that may not be whole before it loads, and stores only those that it
        // did not clamp. The loop counts to a parameter, and a lane's workgroup memory is written a barrier before it is read.
        Ok(unsafe { access::finish(buffers.plan, code) })
    }
}
