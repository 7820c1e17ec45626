//! The expression tree. Operators build it of [`node`]s, [`flat`] turns that into [`code`], and [`emit`] into WGSL.

pub(crate) mod code;
mod emit;
mod flat;
mod function;
mod methods;
pub(crate) mod node;
mod operators;

use std::fmt;
use std::marker::PhantomData;

use compute_core::{Gpu, Result, f16};
pub(crate) use flat::Flat;
pub use function::Function;
use node::Term;
use num_complex::Complex;

use crate::view::{Layout, Shape, axis_size, checked_len};
use crate::{Array, Element, Part, Sharded};

/// The most operations in an expression.
pub(crate) const MAX_OPERATIONS: usize = 100_000;

/// A computation on arrays and scalars that has not run yet.
///
/// Rust's operators build one, and so do the methods here, which an [`Array`] has too. Shapes broadcast as in NumPy.
/// [`eval`](Self::eval) runs it as one kernel, and a reduction such as [`sum`](Self::sum) takes it into its own. It means
/// what its arrays held when it was built, and a part that is used twice is computed once.
#[derive(Clone)]
#[must_use = "an expression does nothing until it is evaluated"]
pub struct Expr<T> {
    /// Of type `T`, except that what has been computed from `f16` is `f32` until it is stored.
    pub(crate) node: Term,
    element: PhantomData<T>,
}

/// What can stand beside an `Expr<T>` in an operation: an array, an expression or a scalar of `T`.
///
/// Beside `f16` an `f32` scalar will do, and keeps its precision. Beside a complex type anything real will.
pub trait Operand<T> {
    /// As an expression of `T`.
    fn into_expr(self) -> Expr<T>;
}

impl<T: Element> Expr<T> {
    pub(crate) fn new(node: Term) -> Self {
        debug_assert_eq!(node.ty().computed(), T::TYPE.computed());
        Self { node, element: PhantomData }
    }

    /// The term whose value an array of `T` would hold.
    pub(crate) fn stored(&self) -> Term {
        node::stored(self.node.clone(), T::TYPE)
    }

    /// As [`stored`](Self::stored), leaving no other handle to its arrays.
    pub(crate) fn into_stored(self) -> Term {
        node::stored(self.node, T::TYPE)
    }

    /// Its device and its shape.
    pub(crate) fn place(&self, operation: &str) -> Result<(&Gpu, Shape)> {
        Flat::new(operation, [&self.node], MAX_OPERATIONS)?.place(operation)
    }

    /// The shape to which its arrays broadcast, or the error that says why they do not.
    pub fn shape(&self) -> Result<Vec<usize>> {
        Ok(self.place("shape")?.1.into_vec())
    }

    /// Each element's own coordinate along `axis`.
    pub fn coordinate(&self, axis: usize) -> Result<Expr<u32>> {
        let (gpu, shape) = self.place("coordinate")?;
        Expr::coordinate_in(gpu, &shape, axis)
    }
}

impl Expr<u32> {
    pub(crate) fn coordinate_in(gpu: &Gpu, shape: &[usize], axis: usize) -> Result<Self> {
        checked_len("coordinate", &[axis_size("coordinate", shape, axis)?])?;
        Ok(Self::new(node::index(gpu, Layout::coordinate(shape, axis))))
    }

    /// For each axis of `shape`, every position's coordinate along it. They take no memory.
    ///
    /// ```
    /// # use kernels::Expr;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let [row, column] = Expr::coordinates(&gpu, [2, 3])?;
    /// assert_eq!((row * 10 + column).eval()?.read().wait()?, [0, 1, 2, 10, 11, 12]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn coordinates<const RANK: usize>(gpu: &Gpu, shape: [usize; RANK]) -> Result<[Self; RANK]> {
        checked_len("coordinates", &shape)?;
        Ok(std::array::from_fn(|axis| Self::new(node::index(gpu, Layout::coordinate(&shape, axis)))))
    }
}

impl<T: Element> From<T> for Expr<T> {
    fn from(scalar: T) -> Self {
        Self::new(node::scalar(scalar))
    }
}

impl<T: Element> From<&Expr<T>> for Expr<T> {
    fn from(expr: &Expr<T>) -> Self {
        expr.clone()
    }
}

macro_rules! operands {
    ($($type:ty),*) => {$(
        impl<T: Element> Operand<T> for $type {
            fn into_expr(self) -> Expr<T> {
                self.into()
            }
        }

        impl<T: Part> Operand<Complex<T>> for $type
        where
            Complex<T>: Element,
        {
            fn into_expr(self) -> Expr<Complex<T>> {
                Expr::<T>::from(self).cast()
            }
        }
    )*};
}

operands!(T, Expr<T>, &Expr<T>, Array<T>, &Array<T>, Sharded<T>, &Sharded<T>);

impl Operand<f16> for f32 {
    fn into_expr(self) -> Expr<f16> {
        Expr::new(node::scalar(self))
    }
}

impl<T: Element> fmt::Debug for Expr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expr<{}>", T::TYPE)?;
        self.shape().iter().try_for_each(|shape| write!(f, "{shape:?}"))
    }
}
