//! The sizes of element-by-element kernels.

use compute_core::Capabilities;

use crate::access::{Buffers, Leaf, RUN_COST, Source, Space};
use crate::view::len;

/// Any size from 128 up reaches memory's speed. This is the largest that every device runs.
const WORKGROUP_SIZE: u32 = 256;

/// Fewer positions than this in a row do not fill the loads of neighbouring lanes.
const SHORTEST_ROW: u64 = 16;

/// Shorter rows of bytes have so many odd ends that splicing all of their words is faster.
const SHORTEST_STAGGERED_BYTES: u64 = 192;

/// A square tile of 32-bit elements reads and writes whole cache lines.
const TILE_ROWS: u32 = 32;
const PATCH_ROWS: u32 = 8;

/// How a workgroup covers rows, where some view runs down them and not along.
#[derive(Clone, Copy, Hash)]
pub(super) struct Tile {
    pub rows: u32,
    /// Neighbouring lanes go down this many rows before they go along, so that their loads share sectors of memory.
    pub patch: u32,
}

/// The axis down which `space` is tiled, with its tile, if that would bring some view's accesses closer together.
pub(super) fn tile(space: &Space, workgroup_size: u32) -> Option<(usize, Tile)> {
    let row = (0..space.sizes.len()).rfind(|&axis| len(&space.sizes[axis..]) >= SHORTEST_ROW)?;
    let mut arrays = space.leaves.iter().chain(&space.targets).filter(|leaf| leaf.is_elements());
    let down = arrays.find_map(|leaf| {
        let stride = |axis: usize| leaf.layout.strides[axis].abs();
        let down = (0..row).filter(|&axis| stride(axis) != 0).min_by_key(|&axis| stride(axis))?;
        (row..space.sizes.len()).any(|axis| stride(axis) > stride(down)).then_some(down)
    });
    let axis = down.or_else(|| picked_axis(space, row))?;
    let rows = TILE_ROWS.min(1 << space.sizes[axis].ilog2()).min(workgroup_size);
    workgroup_size.is_power_of_two().then_some((axis, Tile { rows, patch: PATCH_ROWS.min(rows) }))
}

/// A short axis before `row` along which each position picks an element of its own. Its rows all read the same memory.
fn picked_axis(space: &Space, row: usize) -> Option<usize> {
    let has = |wanted: &dyn Fn(&Leaf) -> bool| space.leaves.iter().any(wanted);
    let runs_along = |leaf: &Leaf| leaf.layout.strides.last() != Some(&0);
    (0..row).filter(|&axis| space.sizes[axis] <= 2 * TILE_ROWS as usize).find(|&axis| {
        has(&|leaf| matches!(leaf.source, Source::Table(_)))
            && has(&|leaf| leaf.source == Source::Index && runs_along(leaf) && leaf.layout.strides[axis] == 0)
            && has(&|leaf| leaf.is_elements() && runs_along(leaf) && leaf.layout.strides[axis] != 0)
    })
}

/// Whether to [stagger](Space::is_staggered) the runs of `space`, whose elements would else be spliced into words one by one.
pub(super) fn staggers(buffers: &Buffers, space: &Space, width: u32) -> bool {
    let ([target], last) = (&space.targets[..], space.sizes.len() - 1) else { return false };
    let least = if target.ty.size() == 1 { SHORTEST_STAGGERED_BYTES } else { SHORTEST_ROW };
    let has_rows = target.layout.strides[last] == 1 && space.sizes[last] as u64 >= least;
    target.ty.size() < 4 && has_rows && buffers.scatters(space, target, width)
}

pub(super) fn workgroup_size(capabilities: &Capabilities) -> u32 {
    1 << WORKGROUP_SIZE.min(capabilities.max_workgroup_size()).max(1).ilog2()
}

/// The runs that a lane takes. Memory is kept busy by about 16 bytes on their way to each lane.
pub(super) fn runs(space: &Space, width: u32, cost: u32) -> u32 {
    let widest = space.leaves.iter().chain(&space.targets).filter(|leaf| leaf.is_elements()).map(|leaf| leaf.ty.size());
    let wanted = 16 / (width * widest.fold(1, u32::max));
    1 << wanted.min(RUN_COST / cost.saturating_mul(width).max(1)).clamp(1, 4).ilog2()
}
