//! How a scan is shared among lanes and workgroups.

use compute_core::Capabilities;

use crate::access::RUN_COST;
use crate::dispatch::{cores, workgroup_size};

/// The runs that a lane loads at once.
const HELD: u32 = 4;

/// A lane's chains take at most this much workgroup memory, on each of two rungs.
const CHAIN_BYTES: u32 = 32;

/// Lanes side by side that read different lines from one stretch of memory.
const LANES_ACROSS: u32 = 32;

/// These keep memory busy while others wait at a barrier.
const GROUPS_TO_A_CORE: u32 = 8;

/// A line of this many tiles is soon done, and a pass for the totals would cost more than it saves.
const FEW_TURNS: u32 = 4;

/// A workgroup's carry is a running total, so this bounds the rounding error of a line that is not cut.
const MAX_TURNS: u32 = 256;

/// The most chains of `bytes` each that a lane has.
pub(super) fn chains(bytes: u32) -> u32 {
    1 << (CHAIN_BYTES / bytes).clamp(1, 4).ilog2()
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
        let &Self { along_rows, slots, steps, width, bytes, cost } = self;
        let most = if along_rows { chains(bytes) } else { HELD };
        let held = if steps >= HELD && cost.saturating_mul(width * most) <= RUN_COST { most } else { 1 };
        let lanes = workgroup_size(capabilities, 256, 2 * bytes * if along_rows { held } else { width });
        let across = if along_rows { 1 } else { slots.min(LANES_ACROSS).next_power_of_two() };
        let team = steps.div_ceil(held).min((lanes / across).max(1)).next_power_of_two();

        let (blocks, tiles) = (slots.div_ceil(lanes / team), steps.div_ceil(team * held));
        // Cutting a line means reading it twice, which pays only where the card would be mostly idle.
        let fills_card = blocks >= cores(capabilities) && tiles <= MAX_TURNS;
        let wanted = (cores(capabilities) * GROUPS_TO_A_CORE).div_ceil(blocks).max(tiles.isqrt());
        let turns = if tiles <= FEW_TURNS || fills_card { tiles } else { tiles.div_ceil(wanted) };
        Sharing { lanes, team, held, turns, parts: tiles.div_ceil(turns), blocks }
    }
}
