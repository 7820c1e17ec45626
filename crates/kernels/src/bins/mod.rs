//! Elements that belong to numbered places: counting, searching, segments and scatters.

mod count;
mod place;
mod search;

use compute_core::{Error, Result};
use count::add_at;
use place::place;
pub use search::Side;

use crate::element::Type;
use crate::expr::node::{self, Checked, Input, Node, cast};
use crate::map::evaluate_over;
use crate::reduce::state::Reduction;
use crate::scan::reduce_segments;
use crate::view::{Layout, Shape, axis_size, checked_coordinate};
use crate::{Array, Element, Expr, Integer, Number, Operand, Ordered, Pad, s};

/// The number of a place that does not exist.
const NOWHERE: u32 = u32::MAX;

/// Rows of values, each with the number of the row of a result that it belongs to. Those numbers rise.
#[derive(Clone, Debug)]
struct Runs {
    ids: Expr<u32>,
    /// Of the values.
    shape: Shape,
}

/// `line`, which has an element for each row of something with `rank` axes, as something that broadcasts along the rows.
fn upright<T: Element>(line: Expr<T>, rank: usize) -> Result<Expr<T>> {
    (1..rank).try_fold(line, |column, axis| column.expand_dims(axis))
}

/// The row-major numbers of the elements in `rows` of something whose other axes are those of `shape`.
fn numbers(rows: Expr<u32>, shape: &[usize]) -> Result<Expr<u32>> {
    let (gpu, within) = (&rows.place("scatter")?.0.clone(), Layout::dense(&shape[1..]));
    Ok(upright(rows * within.len() as u32, shape.len())? + Expr::new(node::index(gpu, within)))
}

impl Runs {
    /// For each row, the id of the row before it, or with `after` that of the row after.
    fn neighbours(&self, after: bool) -> Result<Expr<u32>> {
        let first = 2 * usize::from(after);
        self.ids.pad([[1, 1]], Pad::Constant(NOWHERE))?.slice(s![first..first + self.shape[0]])
    }

    /// Whether each row is the first with its id.
    fn starts(&self) -> Result<Expr<bool>> {
        upright(self.neighbours(false)?.not_equal(&self.ids), self.shape.len())
    }

    /// For the last row with each id, the numbers of its elements in that row of a result, as `rows` has it.
    fn goals(&self, rows: Expr<u32>) -> Result<Expr<u32>> {
        let ends = upright(self.neighbours(true)?.not_equal(&self.ids), self.shape.len())?;
        Ok(ends.select(numbers(rows, &self.shape)?, NOWHERE))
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
        // As `u32`, an id that is out of range stays so.
        let ids = match (&*ids.node, I::TYPE.size()) {
            (Node::Input(_), ..=4) => ids.cast(),
            _ => Expr::<u32>::new(checked_coordinate(Checked::Segment, ids.node, count)).eval()?.into(),
        };
        Ok(Segments { values: self.clone(), runs: Runs { ids, shape }, count })
    }
}

impl<T: Element> Segments<T> {
    fn reduce<R: Element>(&self, reduction: Reduction, nothing: Expr<R>) -> Result<Array<R>> {
        let shape = [&[self.count], &self.runs.shape[1..]].concat();
        let mut result =
            Array::new(evaluate_over("segments", self.runs.ids.place("segments")?.0, &shape, &nothing.stored())?);
        let (runs, before) = (&self.runs, self.runs.neighbours(false)?);
        let falls = (before + 1).greater(&runs.ids + 1);
        let rows = Expr::new(checked_coordinate(Checked::Segment, falls.select(NOWHERE, &runs.ids).node, self.count));
        let roots = [cast(self.values.node.clone(), R::TYPE.folded()), runs.starts()?.node, runs.goals(rows)?.node];
        reduce_segments("segments", &roots, reduction, &mut result).map(|()| result)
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
    fn arrange(&self, ids: Expr<u32>, values: Self) -> Result<(Runs, Expr<T>)> {
        let (ids, shape) = (ids.eval()?, Shape::from_slice(values.shape()));
        let sorting = ids.sorting(0).known_bits(usize::BITS - self.shape()[0].saturating_sub(1).leading_zeros());
        let (ids, values) = if shape.len() == 1 {
            sorting.sort_by_key(values).map(|(ids, values)| (ids, values.into()))?
        } else {
            let (ids, order) = sorting.sort_by_key(ids.coordinate(0)?)?;
            (ids, values.pick(upright(order.into(), shape.len())?, 0)?)
        };
        Ok((Runs { ids: ids.into(), shape }, values))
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
        let (runs, values) = self.arrange(ids, values)?;
        place("scatter", self, &runs.goals(runs.ids.clone())?, &values)
    }
}

impl<T: Number> Array<T> {
    /// As [`scatter`](Self::scatter), but adds to the rows. The values of one index are summed in an order that depends
    /// only on the indices, so the result has the same bits in every run.
    pub fn scatter_add<I: Integer>(&mut self, indices: impl Into<Expr<I>>, values: impl Operand<T>) -> Result<()> {
        const OPERATION: &str = "scatter_add";
        let (ids, values) = self.rows(OPERATION, indices.into(), values.into_expr())?;
        if values.is_empty() {
            return Ok(());
        }
        if matches!(T::TYPE, Type::I32 | Type::U32) {
            return add_at(OPERATION, self, [numbers(ids, values.shape())?.node, values.cast::<u32>().node]);
        }
        let (runs, values) = self.arrange(ids, values)?;
        // What a row holds already joins the first value for it.
        let (values, starts) = (values.cast::<T::Sum>(), runs.starts()?);
        let held = self.pick(upright(runs.ids.clone(), runs.shape.len())?, 0)?.cast::<T::Sum>();
        let terms = starts.select(held + &values, values).eval()?;
        let roots = [terms.node.clone(), starts.node, runs.goals(runs.ids.clone())?.node];
        reduce_segments(OPERATION, &roots, Reduction::Sum, self)
    }
}
