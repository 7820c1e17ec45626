//! The layout of the kernel that fuses steps, `shaders/stencil/strips.wgsl`.

use std::collections::BTreeSet;
use std::sync::Arc;

use compute_core::Result;
use compute_core::plan::Source;
use minijinja::{Value, context};

use super::rule::Rule;
use crate::template::render;

/// The columns that a lane holds.
pub(super) const LANE_COLUMNS: u32 = 4;

#[derive(Clone, Hash)]
pub(super) struct Strips {
    pub rule: Arc<Rule>,
    pub steps: u32,
    pub fixed: bool,
    /// Whether rows are whole quads, and so are loaded 16 bytes at a time.
    pub quads: bool,
    /// The narrowest subgroup, if teams are subgroups.
    pub subgroup_width: Option<u32>,
    pub workgroup_size: u32,
    /// Rows on their way from memory, and turns in the unrolled loop. It is even.
    pub in_flight: u32,
}

/// Where a lane finds one cell of its window.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    /// From the window's top.
    row: u32,
    /// How many lanes to the right its holder is.
    lanes: i32,
    /// Which of the holder's columns it is.
    part: i32,
}

impl Strips {
    fn cells(&self, [down, right]: [i32; 2]) -> impl Iterator<Item = Cell> {
        let (row, width) = (self.rule.reach.up.saturating_add_signed(down), LANE_COLUMNS as i32);
        (right..right + width).map(move |column| Cell {
            row,
            lanes: column.div_euclid(width),
            part: column.rem_euclid(width),
        })
    }

    /// The cells that a lane needs from others for one step of one row.
    fn borrowed(&self) -> BTreeSet<Cell> {
        self.rule.taps.iter().flat_map(|&tap| self.cells(tap)).filter(|cell| cell.lanes != 0).collect()
    }

    /// The rows that each level keeps. Workgroup memory is filled for all levels at once, before any has its fresh
    /// row, so a window that borrows from its lowest row runs one row behind.
    pub fn kept_rows(&self) -> u32 {
        let span = self.rule.reach.up + self.rule.reach.down;
        span + u32::from(self.subgroup_width.is_none() && self.borrowed().iter().any(|cell| cell.row == span))
    }

    /// The lanes that go stale on the left and on the right.
    fn halo(&self) -> [u32; 2] {
        [self.rule.reach.left, self.rule.reach.right].map(|reach| (self.steps * reach).div_ceil(LANE_COLUMNS))
    }

    /// The columns that a workgroup writes, at the least. It is 0 if the halo leaves nothing of a team.
    pub fn written_columns(&self) -> u32 {
        let lanes = self.subgroup_width.unwrap_or(self.workgroup_size);
        self.workgroup_size / lanes * lanes.saturating_sub(self.halo().iter().sum()) * LANE_COLUMNS
    }

    pub fn workgroup_bytes(&self) -> u32 {
        let cells = if self.subgroup_width.is_some() { 0 } else { self.borrowed().len() as u32 };
        2 * self.steps * cells * self.workgroup_size * 4
    }
}

impl Source for Strips {
    const LABEL: &str = "stencil";

    fn wgsl(&self) -> Result<String> {
        let borrowed = self.borrowed();
        let describe =
            |cell @ Cell { row, lanes, part }| context! { row, lanes, part, side => borrowed.range(..cell).count() };
        let taps: Vec<_> = self.rule.taps.iter().map(|&tap| self.cells(tap).map(describe).collect::<Value>()).collect();
        let Self { steps, fixed, quads, workgroup_size, in_flight, .. } = *self;
        let [left, right] = self.halo();
        let context = context! {
            steps, fixed, quads, workgroup_size, in_flight, taps,
            borrowed => borrowed.iter().copied().map(describe).collect::<Value>(),
            subgroups => self.subgroup_width.is_some(),
            kept => self.kept_rows(),
            halo => context! { left, right },
            ..self.rule.context()?
        };
        render("stencil/strips.wgsl", context)
    }
}
