//! Elements that belong to numbered places: counting, searching, segments and scatters.

mod count;
mod place;
mod scatter;
mod search;
mod segments;
mod sum;

use compute_core::{Error, Result};
pub use search::Side;
pub use segments::Segments;

use crate::view::axis_size;
use crate::{Element, Expr, Integer};

/// `line`, which has an element for each row of something with `rank` axes, as something that broadcasts along the rows.
fn upright<T: Element>(line: Expr<T>, rank: usize) -> Result<Expr<T>> {
    (1..rank).try_fold(line, |column, axis| column.expand_dims(axis))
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
