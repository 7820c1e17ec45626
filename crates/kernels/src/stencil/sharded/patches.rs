//! Which rows are stepped together, and how many steps pass between exchanges.

use std::ops::Range;

use compute_core::{Error, Result};
use smallvec::smallvec;

use super::OPERATION;
use crate::Slabs;
use crate::shard::parts::Placement;
use crate::shard::rows::{Rows, with_rows};
use crate::view::len;

/// The fixed cost of an exchange, in steps of one cell, over the number of rows that each row of a halo adds.
const EXCHANGE_COST: u64 = 1 << 26;

/// A halo is at most this part of the average slab, unless one step reaches further.
const THINNEST: u64 = 16;

/// Rows that one device steps as if they were the whole grid. That spoils those near a cut, and leaves its target right.
pub(super) struct Patch {
    pub device: usize,
    /// In rising order. Where a periodic grid closes there are two ranges, so that the grid's edges are still the patch's.
    pub rows: Rows,
    pub target: Range<usize>,
}

impl Patch {
    pub fn len(&self) -> usize {
        self.rows.iter().map(Range::len).sum()
    }

    /// Where it holds the grid's `row`.
    pub fn position(&self, row: usize) -> usize {
        self.rows.iter().map(|range| row.clamp(range.start, range.end) - range.start).sum()
    }
}

/// Patches whose targets hold each row once.
pub(super) struct Patches {
    /// For each slab, itself, unless it is too thin for any row to stay right. These need no other slab.
    pub interiors: Vec<Option<Patch>>,
    /// The rest, with their halos.
    pub seams: Vec<Patch>,
    depth: usize,
}

impl Patches {
    /// For steps that together reach `depth` rows, on a grid that `wraps` if any field is periodic along its rows.
    #[inline]
    pub fn new(slabs: &Slabs, depth: usize, wraps: bool) -> Self {
        let (count, mut interiors, mut targets) = (slabs.rows(), Vec::new(), Vec::<(usize, Range<usize>)>::new());
        for (device, rows) in slabs.iter() {
            let margin = |is_edge: bool| if is_edge && !wraps { 0 } else { depth.min(rows.len()) };
            let inner = rows.start + margin(rows.start == 0)..rows.end - margin(rows.end == count);
            let outer =
                if inner.is_empty() { [rows.clone(), 0..0] } else { [rows.start..inner.start, inner.end..rows.end] };
            for target in outer.into_iter().filter(|target| !target.is_empty()) {
                match targets.last_mut() {
                    // One patch serves both sides of a cut within a device.
                    Some((known, last))
                        if (*known, last.end) == (device, target.start) && last.len().max(target.len()) <= depth =>
                    {
                        last.end = target.end;
                    }
                    _ => targets.push((device, target)),
                }
            }
            interiors.push((!inner.is_empty()).then(|| Patch { device, rows: smallvec![rows], target: inner }));
        }
        let seam = |(device, target): (usize, Range<usize>)| {
            let near = target.start.saturating_sub(depth)..target.end.saturating_add(depth).min(count);
            let (before, after) = (depth - (target.start - near.start), depth - (near.end - target.end));
            let rows = match (before, after) {
                _ if !wraps || (before, after) == (0, 0) => smallvec![near],
                _ if before.saturating_add(after) >= count - near.len() => smallvec![0..count],
                (0, _) => smallvec![0..after, near],
                _ => smallvec![near, count - before..count],
            };
            Patch { device, rows, target }
        };
        Self { interiors, seams: targets.into_iter().map(seam).collect(), depth }
    }

    /// An error if a seam, or the `record` of so many steps and probes, is more than a buffer of its device holds.
    pub fn check_room(&self, state: &Placement, axis: usize, size: u64, record: [u64; 2]) -> Result<()> {
        let members = &state.slabs.devices.members;
        for patch in &self.seams {
            let (held, room) = (with_rows(&state.shape, axis, patch.len()), members[patch.device].room);
            if len(&held) * size > room {
                return Err(Error::Limit(format!(
                    "{OPERATION}: with halos of {} rows a seam has the shape {held:?}, which is more than a buffer of \
                     device {} holds ({room} bytes); lower `steps_per_exchange`, or give the grid shorter rows",
                    self.depth, patch.device
                )));
            }
        }
        let ([steps, probes], room) = (record, members.iter().map(|member| member.room).fold(u64::MAX, u64::min));
        if steps.saturating_mul(probes * size) > room {
            return Err(Error::Limit(format!(
                "{OPERATION}: the record of {probes} probes over {steps} steps is past the limit of {room} bytes for a \
                 buffer; record fewer steps at a time"
            )));
        }
        Ok(())
    }
}

/// The steps between exchanges for a rule that reaches `reach` rows in a step, on a grid of `rank` axes whose rows have
/// `cells` cells. It depends on no device, so all ranks choose alike.
pub(super) fn steps_per_exchange(slabs: &Slabs, rank: usize, cells: u64, reach: u64, per_pass: Option<u32>) -> u64 {
    // Deeper halos are exchanged less often, and stepped twice at a greater cost.
    let balanced = (EXCHANGE_COST / (reach * cells.max(1))).isqrt();
    let fused = if rank == 3 { 4 } else { 12 } / reach;
    let fitting = (slabs.rows() / slabs.iter().len()) as u64 / (THINNEST * reach);
    match (balanced.max(fused).min(fitting), per_pass.map(u64::from)) {
        (steps, Some(per_pass @ 1..)) => (steps / per_pass).max(1) * per_pass,
        // These numbers have the most ways to be cut into whole passes.
        (steps @ 12.., _) => 12 << (steps / 12).ilog2(),
        (6.., _) => 6,
        (steps, _) => steps.clamp(1, 4),
    }
}
