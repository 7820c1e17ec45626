//! Ranges of rows, and where they lie in an array.

use std::ops::Range;

use compute_core::Result;
use smallvec::SmallVec;

use crate::element::Type;
use crate::expr::node::{self, Input};
use crate::map::evaluate_one;
use crate::view::{Layout, Shape, View, len};

/// Ranges of rows, which are held one after the other.
pub(crate) type Rows = SmallVec<[Range<usize>; 2]>;

/// The rows that two ranges share.
pub(crate) fn overlap(a: &Range<usize>, b: &Range<usize>) -> Option<Range<usize>> {
    Some(a.start.max(b.start)..a.end.min(b.end)).filter(|shared| !shared.is_empty())
}

/// An array in row-major order, as rows along one of its axes.
#[derive(Clone, Copy)]
pub(crate) struct Cut<'a> {
    pub ty: Type,
    pub shape: &'a [usize],
    pub axis: usize,
}

impl Cut<'_> {
    /// The bytes of `count` rows from row `first`, in an array of `held` rows: a range for each position along the
    /// earlier axes.
    pub fn runs(self, held: usize, first: usize, count: usize) -> impl Iterator<Item = Range<usize>> {
        let row = len(&self.shape[self.axis + 1..]) as usize * self.ty.size() as usize;
        let outer = if row == 0 { 0 } else { len(&self.shape[..self.axis]) as usize };
        (0..outer).map(move |outer| (outer * held + first) * row).map(move |start| start..start + count * row)
    }

    /// As [`runs`](Self::runs), in the buffer of `view`.
    pub fn runs_in(self, view: &View, first: usize, count: usize) -> impl Iterator<Item = Range<usize>> {
        let start = view.layout.offset as usize * self.ty.size() as usize;
        self.runs(view.layout.shape[self.axis], first, count).map(move |run| start + run.start..start + run.end)
    }
}

/// `view` as the only row along a new first axis.
pub(crate) fn as_row(view: &View) -> View {
    View { layout: view.layout.splice(0..0, [(1, 0)]), ..view.clone() }
}

/// The only row of `view`.
pub(crate) fn from_row(view: View) -> View {
    View { layout: view.layout.splice(0..1, []), ..view }
}

/// `shape` with `rows` along `axis`.
pub(crate) fn with_rows(shape: &[usize], axis: usize, rows: usize) -> Shape {
    let mut shape = Shape::from_slice(shape);
    shape[axis] = rows;
    shape
}

/// The part of `layout` that has these `rows` along `axis`.
pub(crate) fn narrowed(layout: &Layout, axis: usize, rows: &Range<usize>) -> Layout {
    let offset = layout.offset + rows.start as i64 * layout.strides[axis];
    Layout { shape: with_rows(&layout.shape, axis, rows.len()), strides: layout.strides.clone(), offset }
}

/// `view`, or a copy if its elements do not follow each other.
pub(crate) fn in_order(operation: &'static str, view: View) -> Result<View> {
    if view.layout.is_contiguous() { Ok(view) } else { evaluate_one(operation, &node::input(Input::View(view))) }
}
