//! Matrix multiplication.
//!
//! A call becomes a [`job`], for which [`tuning`] picks a kernel: [`tiled`] as a rule, and [`direct`] for thin shapes.
//! [`plan`] turns that into steps. Convolution is a job too.

mod compiled;
mod direct;
mod epilogue;
pub(crate) mod job;
mod knobs;
mod loader;
mod plan;
mod run;
mod split;
mod tile;
mod tiled;
mod trial;
mod tuning;
mod variant;
mod widen;

pub use compiled::{Matmul, MatmulBuilder};
use compute_core::{Capabilities, Error, Result, f16};
pub(crate) use epilogue::Epilogue;
use job::{Choices, Job};
pub(crate) use knobs::knobs;
pub(crate) use run::Call;
pub use tile::Tile;

use crate::element::Type;
use crate::view::{Layout, Shape, View, broadcast};
use crate::{Array, Element, Expr, Number};

/// An element that matrices of it can be multiplied: `f32`, `f16`, `f64`, `i32` and `u32`.
///
/// Sums are of the type [`Element::Sum`], which is `f32` for `f16`. Integers wrap.
pub trait Factor: Number {}

impl Factor for f16 {}
impl Factor for f32 {}
impl Factor for f64 {}
impl Factor for i32 {}
impl Factor for u32 {}

/// How a product of `f32` is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// In `f32` throughout.
    #[default]
    Plain,
    /// On the matrix units, with each element split into two `f16`. Large products are more than twice as fast.
    ///
    /// An element of the result is within `(2^-18 + k * 2^-26) * |row| * |column|` of the exact one, where those are
    /// the 2-norms of its row of A and its column of B. A row or column that holds NaN or infinity gives NaN
    /// throughout. Without matrix units this is [`Plain`](Self::Plain), with that one's error and infinities.
    Split,
}

impl<T: Factor> Array<T> {
    /// The matrix product, by NumPy's rules. Any size may be 0.
    ///
    /// `[.., m, k]` by `[.., k, n]` gives `[.., m, n]`, and the leading axes broadcast. A vector counts as a row on the
    /// left and as a column on the right, and leaves no axis in the result. Views are read in place.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let a = Array::from_slice(&gpu, [2, 2], &[3.0f32, 4.0, 5.0, 6.0])?;
    /// let x = Array::from_slice(&gpu, [2], &[1.0, 2.0])?;
    /// assert_eq!(a.matmul(&x)?.read().wait()?, [11.0, 17.0]);
    /// assert_eq!(a.transpose()?.matmul(&a)?.read().wait()?, [34.0, 42.0, 42.0, 52.0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        self.matmul_with(other).eval()
    }

    /// Starts a [`matmul`](Self::matmul) that takes options, or an epilogue.
    pub fn matmul_with<'a>(&'a self, other: &'a Self) -> Product<'a, T> {
        Product { a: self, b: other, alpha: None, beta: None, precision: Precision::Plain, choices: Choices::default() }
    }
}

/// A matrix product with its options. See [`Array::matmul_with`].
///
/// ```
/// # use kernels::Array;
/// # let gpu = compute_core::Gpu::open().wait()?;
/// let x = Array::from_slice(&gpu, [1, 2], &[1.0f32, 2.0])?;
/// let weights = Array::from_slice(&gpu, [2, 2], &[3.0, -4.0, 5.0, -6.0])?;
/// let bias = Array::from_slice(&gpu, [2], &[0.5, 0.5])?;
/// let y = x.matmul_with(&weights).alpha(2.0).eval_with(|y| (y + &bias).maximum(0.0))?;
/// assert_eq!(y.read().wait()?, [26.5, 0.0]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Product<'a, T: Factor> {
    a: &'a Array<T>,
    b: &'a Array<T>,
    alpha: Option<T::Sum>,
    beta: Option<(T::Sum, Expr<T>)>,
    precision: Precision,
    choices: Choices,
}

impl Product<'_, f32> {
    /// Trades the error bound for speed.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }
}

impl<T: Factor> Product<'_, T> {
    /// Multiplies the product by `alpha`.
    pub fn alpha(self, alpha: T::Sum) -> Self {
        Self { alpha: Some(alpha), ..self }
    }

    /// Adds `beta * c`, which must broadcast to the product's shape. As in BLAS, `c` is not read if `beta` is 0.
    pub fn beta(self, beta: T::Sum, c: impl Into<Expr<T>>) -> Self {
        Self { beta: Some((beta, c.into())), ..self }
    }

    /// Uses `tile`, and neither the one that suits the sizes nor the matrix units.
    pub fn tile(mut self, tile: Tile) -> Self {
        self.choices.tile = Some(tile);
        self
    }

    /// Cuts the inner dimension into at most so many `parts`, from 1 to 4,096, which run side by side.
    pub fn parts(mut self, parts: u32) -> Self {
        self.choices.parts = Some(parts);
        self
    }

    /// Computes `alpha * a * b + beta * c`.
    pub fn eval(&self) -> Result<Array<T>> {
        self.eval_with(|sums| sums.cast())
    }

    /// Computes what `epilogue` makes of each element of that, before it is rounded or stored.
    ///
    /// The epilogue is any expression whose arrays broadcast to the product's shape. It runs inside the product's
    /// kernel unless it is too large for one, or has more arrays than the device can bind beside the operands. It may
    /// also run apart if it makes many packed elements in rows that end inside words.
    pub fn eval_with<U: Element>(&self, epilogue: impl FnOnce(Expr<T::Sum>) -> Expr<U>) -> Result<Array<U>> {
        self.call(epilogue)?.run().map(Array::new)
    }

    /// The sources of the kernels that [`eval_with`](Self::eval_with) runs for the product, compiled and in order.
    pub fn wgsl<U: Element>(&self, epilogue: impl FnOnce(Expr<T::Sum>) -> Expr<U>) -> Result<Vec<String>> {
        self.call(epilogue)?.wgsl()
    }

    fn call<U: Element>(&self, epilogue: impl FnOnce(Expr<T::Sum>) -> Expr<U>) -> Result<Call> {
        let (a, b) = (self.a.view(), self.b.view());
        let mut call = call(a, b, self.choices)?;
        if let Some((_, c)) = &self.beta {
            call.check_fits("`c`", &c.node)?;
        }
        call.precision = self.precision;
        call.epilogue = Epilogue::new(|mut sums: Expr<T::Sum>| {
            if let Some(alpha) = self.alpha {
                sums *= Expr::from(alpha);
            }
            if let Some((beta, c)) = self.beta.as_ref().filter(|(beta, _)| *beta != T::Sum::default()) {
                sums += c.cast::<T::Sum>() * Expr::from(*beta);
            }
            epilogue(sums)
        });
        call.widened(a, b)
    }
}

fn call(a: &View, b: &View, choices: Choices) -> Result<Call> {
    let ([in_a, in_b], shape) = matrices(&a.layout, &b.layout)?;
    Call::new("matmul", shape, [(a, &in_a), (b, &in_b)], choices)
}

/// Both operands as matrices with equal leading axes, and the shape of their product.
fn matrices(a: &Layout, b: &Layout) -> Result<([Layout; 2], Shape)> {
    let refuse = |why: String| Error::Invalid(format!("matmul: cannot multiply {:?} by {:?}: {why}", a.shape, b.shape));
    if a.shape.is_empty() || b.shape.is_empty() {
        return Err(refuse("each needs at least one axis; `*` multiplies by a scalar".into()));
    }
    let [is_row, is_column] = [a, b].map(|layout| layout.shape.len() == 1);
    let a = if is_row { &a.splice(0..0, [(1, 0)]) } else { a };
    let b = if is_column { &b.splice(1..1, [(1, 0)]) } else { b };
    let [(of_a, [m, k]), (of_b, [inner, n])] = [a, b]
        .map(|layout| layout.shape.split_last_chunk().map(|(batch, sides)| (batch, *sides)).expect("it has two axes"));
    if k != inner {
        return Err(refuse(format!("the inner sizes {k} and {inner} differ")));
    }
    let mut shape = Shape::from_slice(of_a);
    broadcast("matmul", &mut shape, of_b)
        .map_err(|_| refuse(format!("the batches {of_a:?} and {of_b:?} do not broadcast")))?;
    let stretched =
        |layout: &Layout, sides: [usize; 2]| layout.stretched(&shape.iter().copied().chain(sides).collect::<Shape>());
    let layouts = [stretched(a, [m, k]), stretched(b, [k, n])];
    shape.extend((!is_row).then_some(m).into_iter().chain((!is_column).then_some(n)));
    Ok((layouts, shape))
}

/// The tile of a large product of `f32`, if any fits the device.
pub(crate) fn large_tile(capabilities: &Capabilities) -> Option<Tile> {
    let square = (&Layout::dense(&[4096; 2]), 0);
    tuning::tiles(&Job::new("matmul", Type::F32, square, square).ok()?, capabilities)
        .ok()
        .map(|(tiling, _)| tiling.tile)
}
