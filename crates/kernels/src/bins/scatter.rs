//! Setting and adding to the rows that indices name.

use compute_core::{Capabilities, Result};

use super::count::{Join, join_at};
use super::place::place;
use super::sum::{self, sum_at};
use super::{check_rows, upright};
use crate::access::RUN_COST;
use crate::element::Type;
use crate::expr::node::{self, Checked, Input, Node, convert};
use crate::map::{evaluate_over, fuse_cheap};
use crate::reduce::state::Reduction;
use crate::scan::reduce_segments;
use crate::view::{Layout, Shape, axis_size, checked_coordinate};
use crate::{Array, Element, Expr, Integer, Number, Operand};

/// Whether a mark for each of `len` elements takes less time than sorting `count` indices. Marks are set in no order, so
/// they should stay in a card's cache.
fn marks_pay(capabilities: &Capabilities, len: usize, count: usize) -> bool {
    let is_quick = count > 0 && len <= count.saturating_mul(8).clamp(1 << 16, 1 << 23);
    is_quick && 4 * len as u64 <= capabilities.max_buffer_bytes()
}

/// The row-major numbers of the elements in `rows` of something whose other axes are those of `shape`.
fn numbers(rows: Expr<u32>, shape: &[usize]) -> Result<Expr<u32>> {
    if shape.len() == 1 {
        return Ok(rows);
    }
    let (gpu, within) = (&rows.place("scatter")?.0.clone(), Layout::dense(&shape[1..]));
    Ok(upright(rows * within.len() as u32, shape.len())? + Expr::new(node::index(gpu, within)))
}

/// Whether each of `ids`, which rise, is the last of its kind in the direction of `step`.
fn ends_run(ids: &Array<u32>, step: i64, rank: usize) -> Result<Expr<bool>> {
    let edge = if step < 0 { 0 } else { ids.len().saturating_sub(1) as u32 };
    upright(ids.neighbours(step).not_equal(ids) | ids.coordinate(0)?.equal(edge), rank)
}

impl<T: Element> Array<T> {
    /// `indices`, checked, and `values` with a row for each.
    fn rows<I: Integer>(
        &self,
        operation: &'static str,
        indices: Expr<I>,
        values: Expr<T>,
    ) -> Result<(Expr<u32>, Self)> {
        let (rows, mut shape) = (axis_size(operation, self.shape(), 0)?, Shape::from_slice(self.shape()));
        shape[0] = indices.place(operation)?.1.first().copied().unwrap_or(1);
        check_rows(operation, &indices, &shape, rows)?;
        let values = match &*values.node {
            Node::Input(Input::View(view)) if view.layout.shape == shape && view.ty == T::TYPE => view.clone(),
            _ => evaluate_over(operation, self.gpu(), &shape, &values.stored())?,
        };
        Ok((Expr::new(checked_coordinate(Checked::Scatter, indices.node, rows)), Self::new(values)))
    }

    /// The rows that `ids` name, in rising order, and for each the row of `values` that goes there.
    fn arrange(&self, ids: Expr<u32>, values: Self) -> Result<(Array<u32>, Expr<T>)> {
        let (ids, rank) = (ids.eval()?, values.shape().len());
        let sorting = ids.sorting(0).known_bits(usize::BITS - self.shape()[0].saturating_sub(1).leading_zeros());
        if rank == 1 {
            return sorting.sort_by_key(values).map(|(ids, values)| (ids, values.into()));
        }
        let (ids, order) = sorting.sort_by_key(ids.coordinate(0)?)?;
        Ok((ids, values.pick(upright(order.into(), rank)?, 0)?))
    }

    /// Sets the row `indices[i]` along axis 0 to `values[i]`. Where an index repeats, the last one wins.
    ///
    /// `values` broadcasts to a row for each index. Negative indices count from the end. One that is out of range writes
    /// nothing outside the array, and is an error when the array is read.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let mut a = Array::<f32>::zeros(&gpu, [3])?;
    /// let indices = Array::from_slice(&gpu, [3], &[2, 0, 2])?;
    /// a.scatter(&indices, Array::arange(&gpu, 1.0f32, 4.0, 1.0)?)?;
    /// a.scatter_add(&indices, 10.0)?;
    /// assert_eq!(a.read().wait()?, [12.0, 0.0, 23.0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn scatter<I: Integer>(&mut self, indices: impl Into<Expr<I>>, values: impl Operand<T>) -> Result<()> {
        let (ids, values) = self.rows("scatter", indices.into(), values.into_expr())?;
        if self.shape().len() == 1 && marks_pay(self.gpu().capabilities(), self.len(), values.len()) {
            // Each element learns which value is its last, counted from 1, and fetches that.
            let mut marks = Array::<u32>::new(evaluate_over("scatter", self.gpu(), self.shape(), &node::scalar(0u32))?);
            join_at("scatter", Join::Max, &mut marks, [ids.node, (values.coordinate(0)? + 1).node])?;
            let set = marks.equal(0).select(&*self, values.pick(marks.saturating_sub(1), 0)?).into_stored();
            return self.write("scatter", &[], set);
        }
        let (ids, values) = self.arrange(ids, values)?;
        let goals = ends_run(&ids, 1, self.shape().len())?.select(numbers((&ids).into(), self.shape())?, u32::MAX);
        place("scatter", self, &goals, &values)
    }
}

impl<T: Number> Array<T> {
    /// As [`scatter`](Self::scatter), but adds to the rows. The result has the same bits in every run. The values of
    /// one index are added pairwise as in a [`sum`](Expr::sum), or in fixed point and then rounded to within 2 ulp.
    pub fn scatter_add<I: Integer>(&mut self, indices: impl Into<Expr<I>>, values: impl Operand<T>) -> Result<()> {
        const OPERATION: &str = "scatter_add";
        let (ids, values) = self.rows(OPERATION, indices.into(), values.into_expr())?;
        if values.is_empty() {
            return Ok(());
        }
        if matches!(T::TYPE, Type::I32 | Type::U32) {
            return join_at(
                OPERATION,
                Join::Add,
                self,
                [numbers(ids, values.shape())?.node, values.cast::<u32>().node],
            );
        }
        if T::TYPE == Type::F32 && sum::suits(self.gpu().capabilities(), self.len(), values.len()) {
            let bits = convert("bits", Type::U32, [values.node.clone()]);
            return sum_at(OPERATION, self, [numbers(ids, values.shape())?.node, bits]);
        }
        let ((ids, values), rank) = (self.arrange(ids, values)?, self.shape().len());
        // What a row holds already joins the first value for it.
        let (values, rows) = (values.cast::<T::Sum>(), upright((&ids).into(), rank)?);
        let terms = ends_run(&ids, -1, rank)?.select(self.pick(&rows, 0)?.cast::<T::Sum>() + &values, values).eval()?;
        let kernel = fuse_cheap(OPERATION, &[terms.node.clone(), rows.node], 2, RUN_COST)?;
        reduce_segments(OPERATION, kernel, Reduction::Sum, self)
    }
}
