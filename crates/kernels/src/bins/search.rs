//! Binary search, as an expression.

use compute_core::{Error, Result};

use crate::element::Type;
use crate::expr::node::{self, Input, Operator, scalar};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::sort::sort_key;
use crate::view::Layout;
use crate::{Array, Expr, Operand, Ordered};

/// Where a value goes among those that equal it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Before them.
    Left,
    /// After them.
    Right,
}

impl<T: Ordered> Array<T> {
    /// For each of `values`, the position at which it would keep this array sorted. The array has one axis, and is in
    /// the order that [`sort`](Expr::sort) gives; if it is not, the result is some position from 0 to its length.
    ///
    /// ```
    /// # use kernels::{Array, Side};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let sorted = Array::from_slice(&gpu, [4], &[1, 3, 3, 7])?;
    /// let values = Array::from_slice(&gpu, [3], &[0, 3, 9])?;
    /// assert_eq!(sorted.searchsorted(&values, Side::Left)?.eval()?.read().wait()?, [0, 1, 4]);
    /// assert_eq!(sorted.searchsorted(&values, Side::Right)?.eval()?.read().wait()?, [0, 3, 4]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn searchsorted(&self, values: impl Operand<T>, side: Side) -> Result<Expr<u32>> {
        let &[len] = self.shape() else {
            return Err(Error::Invalid(format!(
                "searchsorted: the sorted array must have one axis, and has the shape {:?}",
                self.shape()
            )));
        };
        let (values, sorted) = (values.into_expr().into_stored(), self.copied("a view as a buffer", Self::contiguous)?);
        let flat = Flat::new("searchsorted", [&values], MAX_OPERATIONS)?;
        flat.shape("searchsorted")?;
        // A view changes the layouts of the leaves, so there must be one.
        let has_layout = flat.inputs.iter().any(|input| input.layout().is_some());
        let zero = (!has_layout).then(|| node::index(self.gpu(), Layout::default()));
        let table = node::input(Input::Table(sorted.view().storage.clone(), T::TYPE));
        let halvings = usize::BITS - len.saturating_sub(1).leading_zeros();
        let search = Operator::Search { halvings, is_right: side == Side::Right };
        let found = node::apply(search, Type::U32, [table, sort_key(values.clone()), scalar(len as u32)]);
        Ok(Expr::new(zero.into_iter().fold(found, |found, zero| node::call("add", [found, zero]))))
    }
}
