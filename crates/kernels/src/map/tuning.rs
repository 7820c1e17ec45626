//! The sizes of element-by-element kernels.

use crate::access::Space;
use crate::view::len;

/// Any size from 128 up reaches memory's speed. This is the largest that every device runs.
const WORKGROUP_SIZE: u32 = 256;

/// Fewer positions than this in a row do not fill the loads of neighbouring lanes.
const SHORTEST_ROW: u64 = 16;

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
    let (axis, size) = arrays.find_map(|leaf| {
        let stride = |axis: usize| leaf.layout.strides[axis].abs();
        let down = (0..row).filter(|&axis| stride(axis) != 0).min_by_key(|&axis| stride(axis))?;
        (row..space.sizes.len()).any(|axis| stride(axis) > stride(down)).then_some((down, leaf.ty.size()))
    })?;
    let knob = |name: &str, default: u32| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let patch = (knob("PATCH", 8) * 4 / size).min(16);
    let rows = knob("ROWS", 32).min(1 << space.sizes[axis].ilog2()).min(workgroup_size);
    workgroup_size.is_power_of_two().then_some((axis, Tile { rows, patch: patch.min(rows) }))
}

pub(super) fn workgroup_size(capabilities: &compute_core::Capabilities) -> u32 {
    1 << WORKGROUP_SIZE.min(capabilities.max_workgroup_size()).max(1).ilog2()
}
