//! Reductions, with the expression fused in.

mod normalize;
mod plan;
pub(crate) mod state;
mod tuning;

use compute_core::{Error, Result};
use plan::Job;
use smallvec::SmallVec;
use state::Reduction;
pub(crate) use tuning::knobs;

use crate::element::Type;
use crate::expr::node::{self, Term, call, cast, convert};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::map::fuse;
use crate::order::sort_by;
use crate::view::{Layout, Shape, View, check_axes, len};
use crate::{Array, Element, Expr, Number, Operand, Ordered};

/// The most elements that go into one result. A kernel counts them in 32 bits.
const MAX_COUNT: u64 = 4_000_000_000;

/// An expression and the axes to reduce it along; see [`Expr::along`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Along<T: Element> {
    pub(crate) expr: Expr<T>,
    pub(crate) options: Options,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// All of them, if none are named.
    pub axes: Option<SmallVec<[usize; 4]>>,
    pub keep_dims: bool,
    pub ddof: usize,
}

impl Options {
    /// Reduces `value` into an array of `output`.
    fn run(&self, operation: &'static str, reduction: Reduction, value: Term, output: Type) -> Result<View> {
        let (gpu, shape) = Flat::new(operation, [&value], MAX_OPERATIONS)?.place(operation)?;
        let mut axes = self.axes.clone().unwrap_or_else(|| (0..shape.len()).collect());
        check_axes(operation, &shape, &axes)?;
        sort_by(&mut axes, &|a, b| a.cmp(&b));
        let reduced: Shape = (0..shape.len()).map(|axis| if axes.contains(&axis) { shape[axis] } else { 1 }).collect();
        let count = len(&reduced);
        if count > MAX_COUNT {
            return Err(Error::Limit(format!(
                "{operation}: {count} elements for one result, past the limit of {MAX_COUNT}"
            )));
        }
        if count == 0 && reduction.picks() {
            return Err(Error::Invalid(format!(
                "{operation}: the shape {shape:?} has no elements along the axes {axes:?}"
            )));
        }

        // Floats are compared as whole numbers, which takes one instruction.
        let keys = if value.ty() == Type::F64 { Type::I64 } else { Type::I32 };
        let value = match (reduction, value.ty()) {
            (Reduction::Minimum, Type::F32 | Type::F64) => convert("least_key", keys, [value.clone()]),
            (Reduction::Maximum, Type::F32 | Type::F64) => convert("most_key", keys, [value.clone()]),
            _ => value.clone(),
        };
        let positions = reduction.finds_position().then(|| node::index(gpu, Layout::dense(&reduced)));
        let (fused, bindings) = fuse(operation, &[value.clone()].into_iter().chain(positions).collect::<Vec<_>>(), 1)?;
        let kept = |axis| if axes.contains(&axis) { self.keep_dims.then_some(1) } else { Some(shape[axis]) };
        let result: Shape = (0..shape.len()).filter_map(kept).collect();
        let divisor = count.saturating_sub(if reduction == Reduction::Mean { 0 } else { self.ddof as u64 }) as u32;
        let job = Job { operation, fused, axes, reduction, output, divisor };
        let program = gpu.program(&job, |_| job.plan(gpu))?;
        bindings.make(operation, &program, output, &result)
    }
}

impl<T: Element> Expr<T> {
    /// Chooses `axes` for a reduction. The result has the other axes.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let a = Array::from_slice(&gpu, [2, 2], &[1.0f32, 3.0, 2.0, 6.0])?;
    /// assert_eq!(a.along([0]).sum()?.read().wait()?, [3.0, 9.0]);
    /// let centred = &a - a.along([1]).keep_dims().mean()?;
    /// assert_eq!(centred.abs().max()?.item().wait()?, 2.0);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn along(&self, axes: impl AsRef<[usize]>) -> Along<T> {
        Along { expr: self.clone(), options: Options { axes: Some(axes.as_ref().into()), ..Options::default() } }
    }

    fn whole(&self) -> Along<T> {
        Along { expr: self.clone(), options: Options::default() }
    }
}

impl<T: Element> Along<T> {
    /// Leaves the reduced axes in the result, with size 1, so that it broadcasts against the input.
    pub fn keep_dims(mut self) -> Self {
        self.options.keep_dims = true;
        self
    }

    /// Makes a variance divide by `ddof` less than the count: 1 for that of a sample.
    pub fn ddof(mut self, ddof: usize) -> Self {
        self.options.ddof = ddof;
        self
    }

    /// The mean, as a variance finds it.
    pub(crate) fn centre(&self) -> Result<Array<T::Mean>> {
        self.run("variance", Reduction::Centre, Type::of::<T::Mean>())
    }

    /// Reduces the elements as `ty`.
    fn run<R: Element>(&self, operation: &'static str, reduction: Reduction, ty: Type) -> Result<Array<R>> {
        self.options.run(operation, reduction, cast(self.expr.node.clone(), ty.folded()), R::TYPE).map(Array::new)
    }
}

/// Each reduction as a method of [`Along`], and as one of [`Expr`] that reduces all axes to an array of rank 0.
macro_rules! reductions {
    ($($bound:ident)?, $element:ty: $($(#[$doc:meta])* $name:ident -> $result:ty = $reduction:ident of $as:ty;)*) => {
        impl$(<T: $bound>)? Along<$element> {$(
            $(#[$doc])*
            pub fn $name(&self) -> Result<Array<$result>> {
                self.run(stringify!($name), Reduction::$reduction, Type::of::<$as>())
            }
        )*}

        impl$(<T: $bound>)? Expr<$element> {$(
            $(#[$doc])*
            ///
            /// This is over all elements; [`along`](Self::along) chooses axes.
            pub fn $name(&self) -> Result<Array<$result>> {
                self.whole().$name()
            }
        )*}
    };
}

pub(crate) type RealMean<T> = <<T as Element>::Mean as Element>::Real;

/// The squared magnitude.
pub(crate) fn squared(x: Term) -> Term {
    if x.ty().is_complex() { convert("norm_sqr", x.ty().real(), [x]) } else { call("multiply", [x.clone(), x]) }
}

reductions! {
    Element, T:
    /// The sum, which is 0 for no elements.
    sum -> T::Sum = Sum of T::Sum;
    /// The product, which is 1 for no elements.
    product -> T::Sum = Product of T::Sum;
    /// The mean, which is NaN for no elements.
    mean -> T::Mean = Mean of T::Mean;
    /// The mean squared distance from the mean, in one pass that does not cancel.
    variance -> RealMean<T> = Variance of T::Mean;
    /// The square root of the variance.
    std -> RealMean<T> = Deviation of T::Mean;
}

reductions! {
    Ordered, T:
    /// The least element, or NaN if there is one. No elements are an error.
    min -> T = Minimum of T;
    /// The greatest element, or NaN if there is one. No elements are an error.
    max -> T = Maximum of T;
    /// The row-major position, among those reduced, of the first NaN, or else of the first least element.
    argmin -> u32 = ArgMinimum of T;
    /// The row-major position, among those reduced, of the first NaN, or else of the first greatest element.
    argmax -> u32 = ArgMaximum of T;
}

reductions! {
    , bool:
    /// Whether any is true.
    any -> bool = Any of bool;
    /// Whether none is false.
    all -> bool = All of bool;
}

impl<T: Element> Along<T> {
    /// The Euclidean length: the square root of the sum of squared magnitudes.
    pub fn norm(&self) -> Result<Array<RealMean<T>>> {
        let square = squared(self.expr.cast::<T::Mean>().node);
        self.options.run("norm", Reduction::Root, square, Type::of::<RealMean<T>>()).map(Array::new)
    }
}

impl<T: Number> Along<T> {
    /// The sum of the products with `other`, which are widened as a sum is. The axes are those of the products, after
    /// broadcasting. Nothing is conjugated.
    pub fn dot(&self, other: impl Operand<T>) -> Result<Array<T::Sum>> {
        let products = self.expr.cast::<T::Sum>() * other.into_expr().cast::<T::Sum>();
        self.options.run("dot", Reduction::Sum, products.node, Type::of::<T::Sum>()).map(Array::new)
    }
}

impl<T: Element> Expr<T> {
    /// The Euclidean length of all elements; [`along`](Self::along) chooses axes.
    pub fn norm(&self) -> Result<Array<RealMean<T>>> {
        self.whole().norm()
    }
}

impl<T: Number> Expr<T> {
    /// The sum of the products with `other`, which has the same shape, over all elements. For a matrix product, see
    /// [`Array::matmul`].
    pub fn dot(&self, other: impl Operand<T>) -> Result<Array<T::Sum>> {
        let other = other.into_expr();
        match [self.place("dot")?.1, other.place("dot")?.1] {
            [a, b] if a != b => Err(Error::Invalid(format!("dot: the shapes {a:?} and {b:?} differ"))),
            _ => self.whole().dot(other),
        }
    }
}
