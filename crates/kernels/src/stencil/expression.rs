//! One step of a stencil as ordinary expressions, over views that are shifted and lazily padded.

use std::sync::Arc;

use compute_core::{Gpu, Result};

use super::Boundary;
use super::boundary::{Boundaries, constant_words};
use super::field::{Leaf, Named};
use super::lower::{Lowering, MAX_OPERATIONS};
use super::rules::Rules;
use super::stage::Stage;
use crate::element::Type;
use crate::expr::Flat;
use crate::expr::node::{self, Input, Node, Term};
use crate::view::{Layout, forgiving};
use crate::{Element, Expr, Pad, Select};

/// `values` at `cells` further along `axis`, with what lies outside folded into the grid.
pub(super) fn fold_along<T: Element>(values: Term, axis: usize, cells: i32, boundary: Boundary) -> Result<Term> {
    let values = Expr::<T>::new(values);
    let (shape, reach) = (values.shape()?, cells.unsigned_abs() as usize);
    let mode = match boundary {
        Boundary::Fixed | Boundary::Nearest | Boundary::Constant(_) => Pad::Edge,
        Boundary::Periodic => Pad::Wrap,
        // NumPy and SciPy mean different things by "reflect".
        Boundary::Reflect => Pad::Symmetric,
        Boundary::Mirror => Pad::Reflect,
    };
    let (mut widths, mut selection) = (vec![[0; 2]; shape.len()], vec![Select::from(..); shape.len()]);
    widths[axis][usize::from(cells > 0)] = reach;
    selection[axis] = if cells > 0 { (reach..).into() } else { (..shape[axis]).into() };
    Ok(values.pad(widths, mode)?.slice(selection)?.stored())
}

/// A grid on which expressions are built.
pub(crate) struct Grid<'a> {
    pub gpu: &'a Gpu,
    pub shape: &'a [usize],
    pub boundaries: &'a Boundaries,
}

impl Grid<'_> {
    fn coordinate(&self, axis: usize) -> Expr<u32> {
        Expr::new(node::index(self.gpu, Layout::coordinate(self.shape, axis)))
    }

    /// Whether a cell is one of the first `cells` from `side` of `axis`.
    fn is_near(&self, axis: usize, side: usize, cells: u32) -> Term {
        let gap = if side == 0 { self.coordinate(axis) } else { self.shape[axis] as u32 - 1 - self.coordinate(axis) };
        gap.less(cells).node
    }

    /// `value`, which may be the same everywhere, in every cell.
    fn spread(&self, value: Term) -> Result<Term> {
        if Flat::new("stencil", [&value], crate::expr::MAX_OPERATIONS)?.shape("stencil")?[..] == *self.shape {
            return Ok(value);
        }
        Ok(node::select(self.is_near(0, 0, 0), value.clone(), value))
    }

    /// `values`, which are those of `field`, at `offset` from each cell.
    pub fn shifted(&self, field: &Arc<Named>, values: Term, offset: &[i32]) -> Result<Term> {
        let mut moves = offset.iter().enumerate().rev().filter(|(_, cells)| **cells != 0);
        moves.try_fold(values, |values, (axis, &cells)| {
            let side = usize::from(cells > 0);
            let boundary = self.boundaries.of(field, axis, side);
            let folded = (field.fold_along)(values, axis, cells, boundary)?;
            let Boundary::Constant(value) = boundary else { return Ok(folded) };
            let outside = Arc::new(Node::Scalar(field.ty, constant_words(field.ty, value)));
            Ok(node::select(self.is_near(axis, side, cells.unsigned_abs()), outside, folded))
        })
    }
}

impl Rules {
    /// The fields one step after `fields`, on `grid`, which has cells. `lowered` has passed the rules.
    pub(super) fn step(&self, grid: &Grid, lowered: &Lowering, mut fields: Vec<Term>) -> Result<Vec<Term>> {
        let system = &lowered.system;
        for (updates, stage) in self.stages.iter().zip(&system.stages) {
            let old = fields.clone();
            let replace = |input: &Input| match input {
                Input::Stencil(Leaf::Step) => Ok(node::scalar(self.first_step)),
                Input::Stencil(Leaf::Coordinate(axis)) => Ok(node::cast(grid.coordinate(*axis).node, Type::I32)),
                Input::Stencil(Leaf::Tap(field, offset)) => {
                    let values = match &field.values {
                        Some(whole @ Input::View(view)) => {
                            node::input(whole.with_layout(view.layout.stretched(grid.shape)))
                        }
                        _ => old[lowered.find(field).expect("it has been lowered")].clone(),
                    };
                    grid.shifted(field, values, offset)
                }
                other => Ok(node::input(other.clone())),
            };
            for ((_, rule), output) in updates.iter().zip(&stage.outputs) {
                let flat = Flat::new("stencil", [rule], MAX_OPERATIONS)?;
                let near = |(axis, side, cells)| grid.is_near(axis + grid.shape.len() - 3, side, cells);
                let new = match Stage::held(system, output).map(near).reduce(|a, b| node::call("or", [a, b])) {
                    Some(is_held) => {
                        let new = flat.rebuild_with(replace, forgiving(is_held.clone()))?.swap_remove(0);
                        node::select(is_held, old[output.field].clone(), new)
                    }
                    None => flat.rebuild(replace)?,
                };
                fields[output.field] = grid.spread(new)?;
            }
        }
        Ok(fields)
    }
}
