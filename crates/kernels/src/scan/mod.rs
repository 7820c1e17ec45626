//! Scans: running sums and the like along an axis, and the compactions and segments that are built on them.

mod compact;
mod keep;
mod plan;
mod segments;
mod tuning;

pub use compact::Compacted;
use compute_core::Result;
pub(crate) use plan::{Form, scan};
pub(crate) use segments::reduce_segments;

use crate::element::Type;
use crate::expr::node::cast;
use crate::reduce::state::Reduction;
use crate::{Array, Element, Expr, Number, Operand, Ordered};

/// An expression and the axis to scan it along; see [`Expr::scan`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Scan<T: Element> {
    expr: Expr<T>,
    axis: usize,
    form: Form,
}

impl<T: Element> Scan<T> {
    /// Leaves each element out of its own result. The first is then 0 for a sum, 1 for a product, and the far end of
    /// the type's range for a minimum or a maximum.
    pub fn exclusive(self) -> Self {
        Self { form: Form::Exclusive, ..self }
    }

    fn run<R: Element>(&self, operation: &'static str, reduction: Reduction) -> Result<Array<R>> {
        scan(operation, &[cast(self.expr.node.clone(), R::TYPE.folded())], self.axis, reduction, self.form, R::TYPE)
            .map(Array::new)
    }

    /// The running sum.
    pub fn sum(&self) -> Result<Array<T::Sum>> {
        self.run("cumsum", Reduction::Sum)
    }

    /// The running product.
    pub fn product(&self) -> Result<Array<T::Sum>> {
        self.run("cumprod", Reduction::Product)
    }
}

impl<T: Ordered> Scan<T> {
    /// The running minimum, which is NaN from the first NaN on.
    pub fn min(&self) -> Result<Array<T>> {
        self.run("cummin", if T::TYPE == Type::Bool { Reduction::All } else { Reduction::Minimum })
    }

    /// The running maximum, which is NaN from the first NaN on.
    pub fn max(&self) -> Result<Array<T>> {
        self.run("cummax", Reduction::Maximum)
    }
}

impl<T: Element> Expr<T> {
    /// Chooses `axis` for a scan, which takes this expression into its own kernels.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let lengths = Array::from_slice(&gpu, [4], &[3u32, 1, 4, 1])?;
    /// assert_eq!(lengths.scan(0).exclusive().sum()?.read().wait()?, [0, 3, 4, 8]);
    /// assert_eq!(lengths.scan(0).max()?.read().wait()?, [3, 3, 4, 4]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn scan(&self, axis: usize) -> Scan<T> {
        Scan { expr: self.clone(), axis, form: Form::Inclusive }
    }

    /// The running sum along `axis`, widened as a [`sum`](Self::sum) is.
    pub fn cumsum(&self, axis: usize) -> Result<Array<T::Sum>> {
        self.scan(axis).sum()
    }

    /// The running product along `axis`, widened as a [`product`](Self::product) is.
    pub fn cumprod(&self, axis: usize) -> Result<Array<T::Sum>> {
        self.scan(axis).product()
    }
}

impl<T: Number> Scan<T> {
    /// `y[i] = factors[i] * y[i - 1] + x[i]`, where `x` is the expression and `y` starts from 0.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let deposits = Array::from_slice(&gpu, [3], &[100.0f32, 0.0, 50.0])?;
    /// assert_eq!(deposits.scan(0).recurrence(1.5)?.read().wait()?, [100.0, 150.0, 275.0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn recurrence(&self, factors: impl Operand<T>) -> Result<Array<T>> {
        let roots = [factors.into_expr().node, self.expr.node.clone()].map(|root| cast(root, T::TYPE.computed()));
        scan("recurrence", &roots, self.axis, Reduction::Affine, self.form, T::TYPE).map(Array::new)
    }
}
