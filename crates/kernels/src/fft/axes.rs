//! Views that change one axis of an expression. Those that take a `rank` take the expression's own.

use compute_core::Result;

use crate::{Element, Expr, Pad, Select};

/// The part of `x` that `range` picks along `axis`.
pub(super) fn cut<T: Element>(x: &Expr<T>, axis: usize, range: impl Into<Select>) -> Result<Expr<T>> {
    x.slice((0..axis).map(|_| (..).into()).chain([range.into()]).collect::<Vec<_>>())
}

pub(super) fn pad<T: Element>(
    x: &Expr<T>,
    rank: usize,
    axis: usize,
    widths: [usize; 2],
    mode: Pad<T>,
) -> Result<Expr<T>> {
    x.pad((0..rank).map(|other| if other == axis { widths } else { [0; 2] }).collect::<Vec<_>>(), mode)
}

/// As [`Expr::windows`], with the new axis right after `axis`.
pub(super) fn blocks<T: Element>(x: &Expr<T>, rank: usize, axis: usize, len: usize, step: usize) -> Result<Expr<T>> {
    x.windows(axis, len, step)?.permute((0..=axis).chain([rank]).chain(axis + 1..rank).collect::<Vec<_>>())
}

/// With `axis` and the next one in each other's place.
pub(super) fn swap<T: Element>(x: &Expr<T>, rank: usize, axis: usize) -> Result<Expr<T>> {
    x.permute((0..axis).chain([axis + 1, axis]).chain(axis + 2..rank).collect::<Vec<_>>())
}
