//! The sizes of element-by-element kernels.

use compute_core::Capabilities;

use crate::access::{Buffers, Leaf, RUN_COST, Source, Space};
use crate::expr::code::Code;
use crate::view::{NEAR, len};

/// Any size from 128 up reaches memory's speed. This is the largest that every device runs.
const WORKGROUP_SIZE: u32 = 256;

/// Fewer positions than this in a row do not fill the loads of neighbouring lanes.
const SHORTEST_ROW: u64 = 16;

/// Rows of fewer runs would leave much of a tile idle, and neighbouring lanes take several of them anyway.
const FEWEST_TILED_RUNS: u64 = 12;

/// A walk over an output's buffer may have so many positions for each one that it stores.
const MOST_COVERED: u64 = 4;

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

#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// The last of the axes that number the rows.
    pub axis: usize,
    pub tile: Tile,
    /// The tiles below each other that read the same memory, and so are done before those beside them.
    pub band: u32,
}

/// How `space` is tiled for `code`, if that would bring some view's accesses closer together.
pub(super) fn tile(space: &Space, code: &Code, workgroup_size: u32) -> Option<Tiling> {
    let least = SHORTEST_ROW.max(FEWEST_TILED_RUNS * u64::from(space.width(code.cost(), u32::MAX)));
    let row = (0..space.sizes.len()).rfind(|&axis| len(&space.sizes[axis..]) >= least)?;
    let mut arrays = space.leaves.iter().chain(&space.targets).filter(|leaf| leaf.is_elements());
    let down = arrays.find_map(|leaf| {
        let stride = |axis: usize| leaf.layout.strides[axis].abs();
        let down = (0..row).filter(|&axis| stride(axis) != 0).min_by_key(|&axis| stride(axis))?;
        (row..space.sizes.len()).any(|axis| stride(axis) > stride(down)).then_some(down)
    });
    let gathered = || {
        let mut bases = code.instructions.iter().filter_map(|load| code.base_of(load));
        bases.find_map(|base| nearest_axis(space, base).filter(|&(axis, _)| axis < row))
    };
    let (axis, is_picked) =
        down.map(|axis| (axis, false)).or_else(gathered).or_else(|| Some((picked_axis(space, row)?, false)))?;
    let rows = TILE_ROWS.min(1 << space.sizes[axis].ilog2()).min(workgroup_size);
    let band = if is_picked { (space.sizes[axis] as u32).div_ceil(rows) } else { 1 };
    workgroup_size.is_power_of_two().then_some(Tiling { axis, tile: Tile { rows, patch: PATCH_ROWS.min(rows) }, band })
}

/// The axis along which a gathered view has its neighbours in memory, and whether its coordinate is computed. The `base`
/// of the view's addresses has no stride for such an axis, so that is the one if no other is.
fn nearest_axis(space: &Space, base: usize) -> Option<(usize, bool)> {
    let strides = &Some(&space.leaves[base]).filter(|base| base.source == Source::Index)?.layout.strides;
    let Some(near) = strides.iter().rposition(|stride| (1..=NEAR).contains(&stride.abs())) else {
        return Some((strides.iter().rposition(|&stride| stride == 0)?, true));
    };
    // Neighbours that each have an index of their own are not read together.
    let has_indices = |leaf: &Leaf| leaf.is_elements() && leaf.layout.strides[near] != 0;
    (!space.leaves.iter().any(has_indices)).then_some((near, false))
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

/// The [covering](Space::covering) of `space`, if its output would else be stored by the element, and has no wide gaps.
pub(super) fn covering(buffers: &Buffers, space: &Space, code: &Code, workgroup_size: u32) -> Option<Space> {
    let (target, width) = (&space.targets[0], space.width(code.cost(), u32::MAX));
    let covering = buffers.scatters(space, target, width).then(|| space.covering())??;
    let is_staggered = tile(space, code, workgroup_size).is_none() && staggers(buffers, space, width);
    let is_dense = target.layout.span().len() as u64 <= MOST_COVERED * space.inner_len();
    (is_dense && !is_staggered && covering.width(code.cost(), u32::MAX) > 1).then_some(covering)
}

/// Whether to [stagger](Space::is_staggered) the runs of `space`, whose elements would else be spliced into words one by one.
pub(super) fn staggers(buffers: &Buffers, space: &Space, width: u32) -> bool {
    let ([target], last) = (&space.targets[..], space.sizes.len() - 1) else { return false };
    let has_rows = target.layout.strides[last] == 1 && space.sizes[last] as u64 >= SHORTEST_ROW;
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
