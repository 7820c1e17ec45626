//! How a sort is shared among lanes and workgroups.

use compute_core::Capabilities;
use compute_core::wgpu::DeviceType;

use crate::access::RUN_COST;
use crate::tune::{Knob, Setting, setting};

/// The bits that one pass over memory orders.
pub(super) const DIGIT_BITS: u32 = 8;

/// The lanes that share their counters. Each has a bit in half a word.
const BAND: u32 = 16;

/// Up to this length, comparing all pairs of a line takes less than a pass for each digit.
const SHORT: u32 = 128;

/// The fewest elements that have counts of their own, which then take an eighth of the keys' memory. With more, the
/// workgroups that run together no longer write side by side.
const PART: u32 = 4096;

const TUNED_HELD: Setting<u32> = setting!("sort.held"; 4, 8, 12, 16, 24, 32);
const TUNED_LANES: Setting<u32> = setting!("sort.lanes"; 32, 64, 128, 256);
const TUNED_PART: Setting<u32> = setting!("sort.part"; 4096, 8192, 32768);

pub(crate) fn knobs() -> Vec<Knob> {
    vec![TUNED_HELD.knob(), TUNED_LANES.knob(), TUNED_PART.knob()]
}

#[derive(Clone, Copy, Hash)]
pub(super) struct Tile {
    /// A power of two from 16 to 256.
    pub lanes: u32,
    /// The elements in a lane's registers: a multiple of 4.
    pub held: u32,
}

/// What a workgroup takes of lines of some length.
#[derive(Clone, Copy)]
pub(super) enum Share {
    /// So many whole lines, a lane for each element.
    Short(u32),
    /// So many whole lines, a team for each.
    Lines(u32),
    /// So many tiles of one line.
    Tiles(u32),
}

impl Tile {
    /// The most that an expression may cost to be computed for each element that a lane holds.
    pub const FUSED_COST: u32 = RUN_COST / 16;

    /// The tuned one, or else the widest, that fits. A large tile sends longer stretches of each digit.
    pub fn new(capabilities: &Capabilities) -> Self {
        // Each element is two barriers, and a software driver's compiler is slow over those.
        let held = if capabilities.compiles_slowly || capabilities.device_type == DeviceType::Cpu { 8 } else { 16 };
        let fits = |tile: &Self| {
            let bytes = 4 * ((tile.held.max(BAND) + 2) * tile.lanes + (1 << DIGIT_BITS));
            tile.lanes <= capabilities.max_workgroup_size()
                && bytes <= capabilities.limits.max_compute_workgroup_storage_size
        };
        let tuned = TUNED_HELD.chosen(capabilities).filter(|&tuned| tuned <= held || !capabilities.compiles_slowly);
        let most = TUNED_LANES.chosen(capabilities).unwrap_or(u32::MAX);
        let tiles = |held| [256, 128, 64, 32].map(|lanes| Self { lanes: most.min(lanes), held });
        tuned.into_iter().chain([held]).flat_map(tiles).find(fits).unwrap_or(Self { lanes: BAND, held })
    }

    pub fn len(self) -> u32 {
        self.lanes * self.held
    }

    pub fn share(self, capabilities: &Capabilities, count: u32) -> Share {
        if count <= SHORT.min(self.lanes) {
            return Share::Short(self.lanes / count);
        }
        if count <= self.len() {
            return Share::Lines(self.lanes / count.div_ceil(self.held).next_power_of_two().max(BAND));
        }
        Share::Tiles(TUNED_PART.chosen(capabilities).unwrap_or(PART).div_ceil(self.len()))
    }
}
