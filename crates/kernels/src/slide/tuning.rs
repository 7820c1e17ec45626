//! Which windows slide, and how much an invocation takes.

use compute_core::Capabilities;

use super::Walk;
use crate::access::KERNEL_COST;
use crate::view::Layout;

pub(super) const WORKGROUP_SIZE: u32 = 128;

/// The most that a pooled expression may cost, as it is computed for each load.
pub(crate) const PIXEL_COST: u32 = 48;

/// A window's rows are spelt out, and each takes a register.
const MAX_ROWS: usize = 32;

/// The turns of an invocation's loops, well under the 65,535 at which some drivers stop.
const MAX_TURNS: usize = 2048;

/// Up to so many taps take an invocation no longer than a launch does. More need many results to keep the card busy.
const FEW_TAPS: usize = 256;

/// Up to so many channels, a window beats a product however few the results are.
const FEW_CHANNELS: usize = 8;

/// The invocations that keep a core busy.
const CORE_LANES: u64 = 512;

/// A group with more filters than this fills a product's tiles.
const MAX_FILTERS: usize = 16;

/// An invocation's filters share its pixels, and its rows the weights and some of the pixels.
const LANE_FILTERS: usize = 4;
const LANE_ROWS: usize = 8;

/// The most rows that an invocation loads beyond those of one window.
const MORE_LINES: usize = 8;

/// Whether sliding is the way to `results` that each take `depth` channels, with so many `filters` to a group.
pub(crate) fn suits(capabilities: &Capabilities, walk: &Walk, depth: usize, filters: usize, results: u64) -> bool {
    let ([rows, columns], busy) = (walk.window, CORE_LANES * u64::from(capabilities.cores()));
    let turns = depth.saturating_mul(columns);
    let is_quick = || match depth {
        ..=FEW_CHANNELS => turns * rows <= FEW_TAPS || results >= busy,
        // An invocation waits for each channel in turn, and a product loads the pixels of one tap faster. But a product
        // finds each tap for each pixel, however few filters share that.
        _ => walk.window != [1; 2] && (results >= 4 * busy || results / filters as u64 * rows as u64 >= 3 * busy),
    };
    (1..=MAX_FILTERS).contains(&filters) && rows <= MAX_ROWS && (1..=MAX_TURNS).contains(&turns) && is_quick()
}

/// Whether a row-major copy of images pays, as each pixel of a row lies in a sector of memory of its own.
pub(super) fn copies(images: &Layout) -> bool {
    let is_spread = images.axes().next_back().is_some_and(|(width, stride)| width > 1 && stride.abs() >= 8);
    is_spread && !images.may_overlap()
}

/// The rows and the filters of an invocation, for `results` in planes of `height` rows that each cost `cost` to finish.
pub(super) fn block(
    capabilities: &Capabilities,
    walk: &Walk,
    [height, filters]: [usize; 2],
    results: u64,
    cost: u32,
) -> [usize; 2] {
    // Equal shares leave the last invocation the least to waste.
    let share = |all: usize, most: usize| all.div_ceil(all.div_ceil(most.max(1)));
    let spare = (results / (CORE_LANES * u64::from(capabilities.cores()))).min((KERNEL_COST / cost.max(1)).into());
    let filters = share(filters, LANE_FILTERS.min(spare as usize));
    let new_lines = if walk.dilation[0] == 1 { walk.stride[0].min(walk.window[0]) } else { walk.window[0] };
    // A window of one row shares no pixel, and is quicker in more invocations.
    let rows = if walk.window[0] == 1 { LANE_ROWS / 2 } else { LANE_ROWS.min(1 + MORE_LINES / new_lines) };
    [share(height, rows.min(spare as usize / filters)), filters]
}
