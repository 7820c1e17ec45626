//! Element-by-element kernels: evaluating expressions, writing to arrays, and vector add.

mod add;
mod assign;
mod eval;
mod plan;
mod split;
mod tuning;

pub use add::{VectorAdd, VectorAddBuilder};
use compute_core::{Gpu, Result, Storage};
pub use eval::Eval;
use plan::Map;
use smallvec::SmallVec;
use split::Splitter;

use crate::access::{Bindings, Fused, kernel_bindings};
use crate::expr::node::{self, Input, Node, Term};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::view::View;
use crate::{Array, Element, Expr};

type Views = SmallVec<[View; 1]>;

/// A new array for each output of `fused`.
fn evaluate(operation: &'static str, fused: Fused, bindings: &Bindings) -> Result<Views> {
    let (map, gpu) = (Map::new(operation, fused), &bindings.gpu);
    let program = map.program(gpu)?;
    let Fused { code, shape, .. } = &map.fused;
    let types = || code.outputs.iter().map(|&output| code.type_of(output));
    let mut outputs: SmallVec<[Storage; 1]> =
        types().map(|ty| ty.allocate(gpu, operation, shape)).collect::<Result<_>>()?;
    bindings.run(&program, &mut outputs.iter_mut().collect::<SmallVec<[_; 2]>>())?;
    Ok(outputs.into_iter().zip(types()).map(|(storage, ty)| View::dense(storage, ty, shape)).collect())
}

/// A new array that holds `root`.
pub(crate) fn evaluate_one(operation: &'static str, root: &Term) -> Result<View> {
    let (fused, bindings) = Fused::new(operation, [root])?;
    Ok(evaluate(operation, fused, &bindings)?.swap_remove(0))
}

/// A new array of `shape` that holds `root`, which must broadcast to that, and need not hold any array.
pub(crate) fn evaluate_over(operation: &'static str, gpu: &Gpu, shape: &[usize], root: &Term) -> Result<View> {
    root.ty().bytes(gpu.capabilities(), operation, shape)?;
    let (fused, bindings) = Fused::filling(operation, root, gpu, shape)?;
    Ok(evaluate(operation, fused, &bindings)?.swap_remove(0))
}

/// `roots` fused for a kernel that binds `others` buffers of its own. If that is too much, each is evaluated first.
pub(crate) fn fuse(operation: &'static str, roots: &[Term], others: usize) -> Result<(Fused, Bindings)> {
    fuse_if(operation, roots, &|fused, gpu| is_one_kernel(fused, gpu, others))
}

/// As [`fuse`], for a kernel that computes them twice, or many times in one invocation, if they cost at most `cost`.
pub(crate) fn fuse_cheap(
    operation: &'static str,
    roots: &[Term],
    others: usize,
    cost: u32,
) -> Result<(Fused, Bindings)> {
    fuse_if(operation, roots, &|fused, gpu| is_cheap(fused, gpu, others, cost))
}

/// Whether [`fuse_cheap`] would leave `fused` as it is.
pub(crate) fn is_cheap(fused: &Fused, gpu: &Gpu, others: usize, cost: u32) -> bool {
    is_one_kernel(fused, gpu, others)
        && fused.code.cost() <= cost
        && fused.code.most_calls(gpu.capabilities()) == u32::MAX
}

/// `root`, evaluated if it has arithmetic that two kernels might round differently.
pub(crate) fn settled(operation: &'static str, root: &Term) -> Result<Term> {
    let flat = Flat::new(operation, [root], MAX_OPERATIONS)?;
    if !flat.code.rounds() || flat.gpu(operation)?.is_none() {
        return Ok(root.clone());
    }
    evaluate_one(operation, root).map(|view| node::input(Input::View(view)))
}

/// `roots` fused, if that `fits`. Else each is evaluated first.
fn fuse_if(operation: &'static str, roots: &[Term], fits: &dyn Fn(&Fused, &Gpu) -> bool) -> Result<(Fused, Bindings)> {
    let (fused, bindings) = Fused::new(operation, roots)?;
    if fits(&fused, &bindings.gpu) {
        return Ok((fused, bindings));
    }
    let leaf = |root: &Term| match **root {
        Node::Apply { .. } => {
            let shape = Flat::new(operation, [root], MAX_OPERATIONS)?.shape(operation)?;
            evaluate_over(operation, &bindings.gpu, &shape, root).map(|view| node::input(Input::View(view)))
        }
        _ => Ok(root.clone()),
    };
    Fused::new(operation, &roots.iter().map(leaf).collect::<Result<Vec<_>>>()?)
}

/// Whether `fused` is one kernel, when `others` buffers are bound in place of its outputs.
pub(crate) fn is_one_kernel(fused: &Fused, gpu: &Gpu, others: usize) -> bool {
    let bindings = (kernel_bindings(gpu.capabilities()) as usize + fused.code.outputs.len()).saturating_sub(others);
    let is_short = fused.code.instructions.len() <= 8 && fused.buffers.len() + 1 + fused.code.outputs.len() <= bindings;
    is_short || Splitter::new(fused, bindings).ranges().nth(1).is_none()
}

impl<T: Element> Expr<T> {
    /// Computes the expression into a new array, in row-major order.
    ///
    /// That is one kernel up to 256 operations, 64 views and as many buffers as the device can bind, and several beyond.
    /// More than 100,000 operations are an error.
    pub fn eval(&self) -> Result<Array<T>> {
        evaluate_one("eval", &self.stored()).map(Array::new)
    }
}
