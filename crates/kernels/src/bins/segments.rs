//! Reductions of the rows that have one id.

use compute_core::Result;

use super::{check_rows, upright};
use crate::access::{Fused, RUN_COST};
use crate::element::Type;
use crate::expr::node::{Checked, cast};
use crate::map::{evaluate_over, fuse_cheap, is_cheap, settled};
use crate::reduce::state::Reduction;
use crate::scan::reduce_segments;
use crate::view::{Shape, checked_coordinate};
use crate::{Array, Element, Expr, Integer, Ordered};

/// Values and the segments that their rows belong to; see [`Expr::segments`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Segments<T: Element> {
    values: Expr<T>,
    /// Checked to be in range, but not yet to rise.
    ids: Expr<u32>,
    /// Of a result.
    shape: Shape,
}

impl<T: Element> Expr<T> {
    /// Groups the rows along axis 0 into `count` segments, for a reduction that gives a row for each. `ids` has each
    /// row's segment, in rising order. If it does not, or an id is out of range, reading the result is an error.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let prices = Array::from_slice(&gpu, [4], &[3.0f32, 1.0, 4.0, 2.0])?;
    /// let orders = Array::from_slice(&gpu, [4], &[0u32, 0, 2, 2])?;
    /// assert_eq!(prices.segments(&orders, 3)?.sum()?.read().wait()?, [4.0, 0.0, 6.0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn segments<I: Integer>(&self, ids: impl Into<Expr<I>>, count: usize) -> Result<Segments<T>> {
        let ((gpu, mut shape), ids) = (self.place("segments")?, ids.into());
        check_rows("segments", &ids, &shape, count)?;
        Type::U32.bytes(gpu.capabilities(), "segments", &[count])?;
        shape[0] = count;
        let ids = Expr::new(checked_coordinate(Checked::Segment, settled("segments", &ids.node)?, count));
        Ok(Segments { values: self.clone(), ids, shape })
    }
}

impl<T: Element> Segments<T> {
    fn reduce<R: Element>(&self, reduction: Reduction, nothing: Expr<R>) -> Result<Array<R>> {
        const OPERATION: &str = "segments";
        let values = cast(self.values.node.clone(), R::TYPE.folded());
        let roots = |ids| upright(ids, self.shape.len()).map(|ids: Expr<u32>| [values.clone(), ids.node]);
        let mut kernel = Fused::new(OPERATION, &roots(self.ids.clone())?)?;
        if !is_cheap(&kernel.0, &kernel.1.gpu, 2, RUN_COST) {
            kernel = fuse_cheap(OPERATION, &roots(self.rising_ids()?.into())?, 2, RUN_COST)?;
        }
        let mut result = Array::new(evaluate_over(OPERATION, &kernel.1.gpu, &self.shape, &nothing.stored())?);
        reduce_segments(OPERATION, kernel, reduction, &mut result).map(|()| result)
    }

    /// The ids, for a kernel that has no room to check them.
    fn rising_ids(&self) -> Result<Array<u32>> {
        let ids = self.ids.eval()?;
        let falls = ids.neighbours(-1).greater(&ids) & ids.coordinate(0)?.greater(0);
        Expr::new(checked_coordinate(Checked::Segment, falls.select(u32::MAX, &ids).node, self.shape[0])).eval()
    }

    /// Each segment's sum, which is 0 for one with no rows.
    pub fn sum(&self) -> Result<Array<T::Sum>> {
        self.reduce(Reduction::Sum, Expr::from(false).cast())
    }

    /// Each segment's product, which is 1 for one with no rows.
    pub fn product(&self) -> Result<Array<T::Sum>> {
        self.reduce(Reduction::Product, Expr::from(true).cast())
    }
}

impl<T: Ordered> Segments<T> {
    /// Each segment's minimum, or `empty` for one with no rows.
    pub fn min(&self, empty: T) -> Result<Array<T>> {
        self.reduce(Reduction::Minimum, empty.into())
    }

    /// Each segment's maximum, or `empty` for one with no rows.
    pub fn max(&self, empty: T) -> Result<Array<T>> {
        self.reduce(Reduction::Maximum, empty.into())
    }
}
