//! How a scan is shared among lanes and workgroups.

use compute_core::Capabilities;
use compute_core::wgpu::DeviceType;

use crate::access::RUN_COST;
use crate::dispatch::{Unrolling, workgroup_size};

/// The runs that a lane loads at once.
pub(super) const HELD: u32 = 4;

/// The states of a lane's chains take at most this much.
const CHAIN_BYTES: u32 = 32;

/// Lanes side by side that read different lines from one stretch of memory.
pub(super) const LANES_ACROSS: u32 = 32;

/// These keep memory busy while others wait at a barrier.
const GROUPS_TO_A_CORE: u32 = 8;

/// A line of this many tiles is soon done, and cutting it would cost more than it saves.
const FEW_TURNS: u32 = 4;

/// A workgroup's carry is a running total, so this bounds the rounding error of a line that is not cut.
const MAX_TURNS: u32 = 256;

/// How far in bytes a relay's scans keep behind. Less waits for the slowest load, and more has left the cache.
const LAG_TO_A_CORE: u32 = 24 << 10;

/// The most chains of `bytes` each that a lane has.
pub(super) fn chains(bytes: u32) -> u32 {
    1 << (CHAIN_BYTES / bytes).clamp(1, 4).ilog2()
}

/// Up to `most` runs for a lane, if their code, of `cost` each, is short enough.
pub(super) fn held(capabilities: &Capabilities, cost: u32, most: u32) -> u32 {
    let most = if Unrolling::of(capabilities) == Unrolling::Least { most.min(2) } else { most };
    1 << (RUN_COST / cost.max(1)).clamp(1, most).ilog2()
}

/// The tiles that a workgroup walks, where `blocks` lines of `tiles` each are cut into parts that no kernel reads twice.
pub(super) fn turns(capabilities: &Capabilities, tiles: u32, blocks: u32) -> u32 {
    // Several rounds of workgroups leave less of the card idle at the end.
    let wanted = (4 * capabilities.cores() * GROUPS_TO_A_CORE).div_ceil(blocks);
    if tiles <= FEW_TURNS / 2 { tiles } else { tiles.div_ceil(wanted).min(MAX_TURNS) }
}

/// How many of its `tiles`, each of about `bytes`, a relay's scans keep behind its notes.
pub(super) fn lag(capabilities: &Capabilities, tiles: u32, bytes: u32) -> u32 {
    let lag = capabilities.cores() * LAG_TO_A_CORE / bytes;
    // A short scan has all its workgroups running at once, and would only read twice.
    if tiles > 4 * lag { lag } else { 0 }
}

/// How often a lane looks for a note before its workgroup works that out itself.
pub(super) fn patience(capabilities: &Capabilities) -> u32 {
    // A thread that has lost its core is gone for longer than a tile takes.
    if capabilities.device_type == DeviceType::Cpu { 1 } else { 128 }
}

#[derive(Clone, Copy)]
pub(super) struct Sharing {
    pub lanes: u32,
    /// The lanes that work on one slot.
    pub team: u32,
    pub held: u32,
    pub turns: u32,
    /// The workgroups along a slot, and across the slots.
    pub parts: u32,
    pub blocks: u32,
}

/// `slots` sequences of `steps` runs of `width` each, whose elements have states of `bytes`.
pub(super) struct Lines {
    pub along_rows: bool,
    pub slots: u32,
    pub steps: u32,
    pub width: u32,
    pub bytes: u32,
    pub cost: u32,
}

impl Lines {
    pub fn share(&self, capabilities: &Capabilities) -> Sharing {
        if self.along_rows { self.along(capabilities) } else { self.across(capabilities) }
    }

    fn along(&self, capabilities: &Capabilities) -> Sharing {
        let &Self { slots, steps, bytes, .. } = self;
        let held = if steps < LANES_ACROSS {
            1
        } else {
            held(capabilities, self.cost.saturating_mul(self.width), chains(bytes))
        };
        let lanes = workgroup_size(capabilities, 256, (held + 3) * bytes);
        let team = steps.div_ceil(held).min(lanes).next_power_of_two();
        let (blocks, tiles) = (slots.div_ceil(lanes / team), steps.div_ceil(team * held));
        let turns = if tiles > FEW_TURNS { 1 } else { tiles };
        Sharing { lanes, team, held, turns, parts: tiles / turns, blocks }
    }

    fn across(&self, capabilities: &Capabilities) -> Sharing {
        let &Self { slots, steps, width, bytes, .. } = self;
        let held = held(capabilities, self.cost.saturating_mul(self.width), steps.min(HELD).next_power_of_two());
        let lanes = workgroup_size(capabilities, 256, 2 * bytes * width);
        let across = slots.min(LANES_ACROSS).next_power_of_two();
        // Where a lane to each slot fills the card, a team would only have members with nothing to do at a line's end.
        let is_plenty = slots >= capabilities.cores() * GROUPS_TO_A_CORE * lanes && steps <= MAX_TURNS;
        let team = if is_plenty { 1 } else { steps.div_ceil(held).min((lanes / across).max(1)).next_power_of_two() };

        let (blocks, tiles) = (slots.div_ceil(lanes / team), steps.div_ceil(team * held));
        // Cutting a line means reading it twice, which pays only where the card would be mostly idle.
        let fills_card = blocks >= capabilities.cores() && tiles <= MAX_TURNS;
        let wanted = (capabilities.cores() * GROUPS_TO_A_CORE).div_ceil(blocks).max(tiles.isqrt());
        let turns = if tiles <= FEW_TURNS || fills_card { tiles } else { tiles.div_ceil(wanted) };
        Sharing { lanes, team, held, turns, parts: tiles.div_ceil(turns), blocks }
    }
}
