//! Shares a grid out among the workgroups of a fused kernel.
//!
//! Blocks whose halo leaves the grid take the slower border walk. They get fewer rows, so that all end together.

use std::ops::Range;

use super::Layout;
use crate::stencil::system::X;

/// Workgroups that do the same kind of walk: `blocks` side by side, in bands of `band` rows.
#[derive(Clone, Debug)]
struct Region {
    rows: Range<u32>,
    band: u32,
    /// Across the walk, and along the last axis.
    blocks: [Range<u32>; 2],
}

impl Region {
    fn groups(&self) -> u64 {
        self.rows.len().div_ceil(self.band as usize) as u64 * self.blocks[0].len() as u64 * self.blocks[1].len() as u64
    }
}

/// The two ends of each axis and then the middle, or the whole grid as one if there is no border walk.
#[derive(Debug)]
pub(in crate::stencil) struct Regions(Vec<Region>);

/// `0..count` in three, with the middle as near to `inner` as fits.
fn thirds(count: u32, inner: Range<u32>) -> [Range<u32>; 3] {
    let start = inner.start.min(count);
    let end = inner.end.clamp(start, count);
    [0..start, start..end, end..count]
}

impl Regions {
    /// The regions of `shape` where inner blocks have `band` rows, and those at the border `border_band`.
    pub fn new(layout: &Layout, shape: [u32; 3], band: u32, border_band: u32) -> Self {
        let (walk, written) = (layout.team.walk(), layout.written());
        // The parts of `axis` in units of `size` cells.
        let split = |axis: usize, size: u32, least: u32| {
            let [low, high] = layout.halo[axis].map(|halo| if halo == 0 { 0 } else { halo.max(least) });
            let count = shape[axis].div_ceil(size);
            let end = if high == 0 && axis != X { count } else { shape[axis].saturating_sub(high) / size };
            thirds(count, if layout.borders[axis] { low.div_ceil(size)..end } else { 0..count })
        };
        let [top, rows, bottom] = split(walk, 1, border_band);
        let [front, across, back] = split(layout.team.across(), written[0], 0);
        let [left, columns, right] = split(X, written[1], 0);

        let (all_across, all_columns) = (0..back.end, 0..right.end);
        let border = [
            (top, [all_across.clone(), all_columns.clone()]),
            (bottom, [all_across, all_columns.clone()]),
            (rows.clone(), [front, all_columns.clone()]),
            (rows.clone(), [back, all_columns]),
            (rows.clone(), [across.clone(), left]),
            (rows.clone(), [across.clone(), right]),
        ];
        let border = border.map(|(rows, blocks)| Region { rows, band: border_band, blocks });
        let inner = Region { rows, band, blocks: [across, columns] };
        Self(border.into_iter().filter(|_| layout.has_border()).chain([inner]).collect())
    }

    pub fn groups(&self) -> u64 {
        self.0.iter().map(Region::groups).sum()
    }

    /// The shader's `Region`s, whose workgroups are numbered from `first`.
    pub fn words(&self, mut first: u32) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(move |region| {
            first += region.groups() as u32;
            let Region { rows, band, blocks: [across, columns] } = region;
            [first, rows.start, rows.end, *band, across.start, columns.start, across.len() as u32, columns.len() as u32]
        })
    }
}
