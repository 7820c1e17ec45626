//! Elements that belong to numbered places: counting, searching, segments and scatters.

mod count;
mod place;
mod search;

use compute_core::{Error, Result};
use place::place;
pub use search::Side;

use crate::element::Type;
use crate::expr::node::{self, Checked, cast};
use crate::map::evaluate_over;
use crate::reduce::state::Reduction;
use crate::scan::{Form, scan};
use crate::view::{Layout, Shape, axis_size, checked_coordinate, len};
use crate::{Array, Element, Expr, Integer, Number, Operand, Ordered, Pad, s};

/// The number of a place that does not exist.
const NOWHERE: u32 = u32::MAX;

/// Rows of values, each with the number of the row of a result that it belongs to. Those numbers rise.
#[derive(Clone, Debug)]
struct Runs {
    ids: Array<u32>,
    /// Of the values.
    shape: Shape,
}

impl Runs {
    /// `line`, which has an element for each row, as something that broadcasts along the rows.
    fn upright<T: Element>(&self, line: Expr<T>) -> Result<Expr<T>> {
        (1..self.shape.len()).try_fold(line, |column, axis| column.expand_dims(axis))
    }

    /// Whether each row's id differs from that of the row before it, or with `after` from that of the row after.
    fn changes(&self, after: bool) -> Result<Expr<bool>> {
        let (padded, first) = (self.ids.pad([[1, 1]], Pad::Constant(NOWHERE))?, 2 * usize::from(after));
        self.upright(padded.slice(s![first..first + self.ids.len()])?.not_equal(&self.ids))
    }

    /// Each row, reduced with those before it that have its id.
    fn fold<T: Element, R: Element>(
        &self,
        operation: &'static str,
        values: &Expr<T>,
        reduction: Reduction,
    ) -> Result<Array<R>> {
        let roots = [cast(values.node.clone(), R::TYPE.folded()), self.changes(false)?.node];
        scan(operation, &roots, 0, reduction, Form::Segmented, R::TYPE).map(Array::new)
    }

    /// Sets each row of `target` that is named to the last row of `values` that names it.
    fn place_last<T: Element>(&self, operation: &'static str, target: &mut Array<T>, values: &Expr<T>) -> Result<()> {
        let within = Layout::dense(&self.shape[1..]);
        let first = self.upright(&self.ids * within.len() as u32)?;
        let numbers = first + Expr::new(node::index(self.ids.gpu(), within));
        place(operation, target, &self.changes(true)?.select(numbers, NOWHERE), values)
    }
}

/// Values and the segments that their rows belong to; see [`Expr::segments`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Segments<T: Element> {
    values: Expr<T>,
    runs: Runs,
    count: usize,
}

/// An error from `operation`, unless `ids` has one element for each of the `rows`, which are along axis 0.
fn check_rows<I: Integer>(operation: &str, ids: &Expr<I>, rows: &[usize], places: usize) -> Result<()> {
    let (shape, count) = (ids.place(operation)?.1, axis_size(operation, rows, 0)?);
    if shape.len() != 1 {
        return Err(Error::Invalid(format!(
            "{operation}: the rows' numbers must have one axis, not the shape {shape:?}"
        )));
    }
    if shape[0] != count {
        return Err(Error::Invalid(format!(
            "{operation}: the values have the shape {rows:?}, so their rows need [{count}], not {shape:?}"
        )));
    }
    if places == 0 && count > 0 {
        return Err(Error::Invalid(format!("{operation}: {count} rows have no place to go")));
    }
    Ok(())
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
        let ((gpu, shape), ids) = (self.place("segments")?, ids.into());
        check_rows("segments", &ids, &shape, count)?;
        Type::U32.bytes(gpu.capabilities(), "segments", &[count])?;
        let mut ids = Expr::<u32>::new(checked_coordinate(Checked::Segment, ids.node, count)).eval()?;
        let falls = ids.pad([[1, 0]], Pad::Constant(0))?.slice(s![..-1])?.greater(&ids);
        // The check gives 0, and makes the ids depend on it.
        ids = (&ids + Expr::new(checked_coordinate(Checked::SegmentOrder, falls.node, 1))).eval()?;
        Ok(Segments { values: self.clone(), runs: Runs { ids, shape }, count })
    }
}

impl<T: Element> Segments<T> {
    fn reduce<R: Element>(&self, reduction: Reduction, nothing: Expr<R>) -> Result<Array<R>> {
        let shape = [&[self.count], &self.runs.shape[1..]].concat();
        let mut result = Array::new(evaluate_over("segments", self.runs.ids.gpu(), &shape, &nothing.stored())?);
        let folded: Array<R> = self.runs.fold("segments", &self.values, reduction)?;
        self.runs.place_last("segments", &mut result, &folded).map(|()| result)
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

impl<T: Element> Array<T> {
    /// The rows that `indices` name, in rising order, and for each the row of `values` that goes there.
    fn arrange<I: Integer>(&self, operation: &'static str, indices: Expr<I>, values: Expr<T>) -> Result<(Runs, Self)> {
        let (rows, mut shape) = (axis_size(operation, self.shape(), 0)?, Shape::from_slice(self.shape()));
        shape[0] = indices.place(operation)?.1.first().copied().unwrap_or(1);
        check_rows(operation, &indices, &shape, rows)?;
        let values = Self::new(evaluate_over(operation, self.gpu(), &shape, &values.stored())?);
        let ids = Expr::<u32>::new(checked_coordinate(Checked::Scatter, indices.node, rows)).eval()?;
        let sorting = ids.sorting(0).key_bits(usize::BITS - rows.saturating_sub(1).leading_zeros());
        let (ids, order) = sorting.sort_by_key(ids.coordinate(0)?)?;
        Ok((Runs { ids, shape }, values.take(order, 0)?.eval()?))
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
        let (runs, values) = self.arrange("scatter", indices.into(), values.into_expr())?;
        runs.place_last("scatter", self, &values)
    }
}

impl<T: Number> Array<T> {
    /// As [`scatter`](Self::scatter), but adds to the rows. The values of one index are summed in an order that depends
    /// only on the indices, so the result has the same bits in every run.
    pub fn scatter_add<I: Integer>(&mut self, indices: impl Into<Expr<I>>, values: impl Operand<T>) -> Result<()> {
        let (runs, values) = self.arrange("scatter_add", indices.into(), values.into_expr())?;
        if len(&runs.shape) == 0 {
            return Ok(());
        }
        let sums: Array<T::Sum> = runs.fold("scatter_add", &values, Reduction::Sum)?;
        let totals = (self.take(&runs.ids, 0)?.cast::<T::Sum>() + sums).cast::<T>().eval()?;
        runs.place_last("scatter_add", self, &totals)
    }
}
