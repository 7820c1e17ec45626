//! A stage for cells near the grid's edges.
//!
//! A fused kernel sees every axis as a ring. Where that is not the boundary, a tap that leaves the grid is replaced by
//! a constant, or by the tap that it folds back to. Which one that is depends only on the cell's gap to the edge.

use std::collections::HashMap;

use crate::stencil::stage::Stage;
use crate::stencil::system::{Edge, System, Tap, X};
use crate::template::{Value, context, list};

/// WGSL allows a function 255 parameters, and long before that a window is out of registers.
pub(crate) const MAX_TAPS: usize = 128;

#[derive(Clone, Copy, Debug)]
enum Cell {
    Tap(usize),
    Pick(usize),
    Constant(u32),
}

/// `instead` where the cell's gap to `side` of `axis` is at most `gap`, and elsewhere `usual`.
#[derive(Debug)]
struct Pick {
    field: usize,
    usual: Cell,
    instead: Cell,
    axis: usize,
    side: usize,
    gap: i32,
}

#[derive(Debug, Default)]
pub(super) struct Border {
    /// What it reads of the ring.
    pub taps: Vec<Tap>,
    picks: Vec<Pick>,
    /// One for each of the stage's own taps.
    operands: Vec<Cell>,
    /// For each output that is fixed somewhere, the tap with its old value.
    old: Vec<Option<usize>>,
    /// Whether it differs from the plain stage along each axis.
    pub matters: [bool; 3],
    /// Whether a tap that counts goes around the ring of the last axis.
    pub wraps: bool,
    known: HashMap<(Tap, usize), Cell>,
}

impl Border {
    pub fn new(system: &System, stage: &Stage) -> Self {
        let mut border = Self::default();
        border.operands = stage.taps.iter().map(|&tap| border.resolve(system, stage, tap, 0)).collect();
        for output in &stage.outputs {
            let mut old = None;
            for (axis, ..) in Stage::held(system, output) {
                border.matters[axis] = true;
                old = Some(border.tap(Tap { field: output.field, offset: [0; 3] }));
            }
            border.old.push(old);
        }
        border
    }

    /// Whether it has few enough taps, and one fold brings each back into a grid of `shape`, as picks assume.
    pub fn suits(&self, shape: [u32; 3]) -> bool {
        let folds = |pick: &&Pick| !matches!(pick.instead, Cell::Constant(_));
        self.taps.len() <= MAX_TAPS
            && self.picks.iter().filter(folds).all(|pick| pick.gap as u32 + 1 < shape[pick.axis])
    }

    /// What it adds to the stage's.
    pub fn operations(&self) -> u32 {
        (self.picks.len() + 2 * self.old.iter().flatten().count()) as u32
    }

    fn tap(&mut self, tap: Tap) -> usize {
        self.taps.iter().position(|&known| known == tap).unwrap_or_else(|| {
            self.taps.push(tap);
            self.taps.len() - 1
        })
    }

    /// The value of `tap` with the boundaries of `axis` and the later ones applied. An earlier axis has the last word.
    fn resolve(&mut self, system: &System, stage: &Stage, tap: Tap, axis: usize) -> Cell {
        if self.taps.len() > MAX_TAPS {
            // It will not be used, and the rest could be millions of picks.
            return Cell::Tap(0);
        }
        if axis == 3 {
            return Cell::Tap(self.tap(tap));
        }
        if let Some(&cell) = self.known.get(&(tap, axis)) {
            return cell;
        }
        let side = usize::from(tap.offset[axis] > 0);
        let reach = tap.toward(axis, side);
        // Where every output that looks this way keeps its value, nobody sees what lies outside.
        let is_seen = stage
            .outputs
            .iter()
            .any(|output| output.reach[axis][side] > 0 && system.fields[output.field].edges[axis][side] != Edge::Fixed);
        let edge = if is_seen { system.fields[tap.field].edges[axis][side] } else { Edge::Periodic };
        self.wraps |= axis == X && reach > 0 && is_seen && edge == Edge::Periodic;

        let mut cell = self.resolve(system, stage, tap, axis + 1);
        // From the widest gap down, so that each pick overrides the ones before.
        for gap in (0..reach).rev() {
            let mut folded = |from_edge: i32| {
                let mut offset = tap.offset;
                offset[axis] = (from_edge - gap) * [1, -1][side];
                self.resolve(system, stage, Tap { offset, ..tap }, axis + 1)
            };
            let instead = match edge {
                Edge::Constant(word) if gap == reach - 1 => Cell::Constant(word),
                Edge::Constant(_) | Edge::Periodic => break,
                Edge::Fixed | Edge::Nearest => folded(0),
                Edge::Reflect => folded(reach - gap - 1),
                Edge::Mirror => folded(reach - gap),
            };
            self.picks.push(Pick { field: tap.field, usual: cell, instead, axis, side, gap });
            self.matters[axis] = true;
            cell = Cell::Pick(self.picks.len() - 1);
        }
        self.known.insert((tap, axis), cell);
        cell
    }

    pub fn context(&self) -> Value {
        let cell = |cell: &Cell| match *cell {
            Cell::Tap(number) => context! { kind => "tap", number },
            Cell::Pick(number) => context! { kind => "pick", number },
            Cell::Constant(number) => context! { kind => "constant", number },
        };
        let pick = |Pick { field, usual, instead, axis, side, gap }: &Pick| {
            context! { field => *field, usual => cell(usual), instead => cell(instead), axis => *axis, side => *side, gap => *gap }
        };
        context! {
            taps => list(self.taps.iter().map(|tap| tap.field)),
            picks => list(self.picks.iter().map(pick)),
            operands => list(self.operands.iter().map(cell)),
            old => self.old,
        }
    }
}
