//! How a reduction is shared among lanes and workgroups.

use compute_core::Capabilities;

use crate::dispatch::cores;

/// The loads that a lane issues before it waits for any.
const IN_FLIGHT: u32 = 4;

/// The most turns of a lane's loop. Each adds to a running total, so this bounds the rounding error that is not pairwise.
const MAX_TURNS: u32 = 32;

/// With this many turns a workgroup is soon done, and another pass would cost more than it saves.
const FEW_TURNS: u32 = 4;

/// Lanes side by side that read different results' elements from one stretch of memory.
const LANES_ACROSS: u32 = 32;

/// The most runs that a lane holds in registers while it normalizes them.
const MAX_HELD: u32 = 8;

/// The most that a lane's unrolled code may [cost](crate::expr::code::Code::cost).
const UNROLLED_COST: u32 = 1024;

pub(super) fn knob(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// The largest power of two up to `wanted` lanes that the device runs, with `bytes` of workgroup memory each.
pub(super) fn workgroup_size(capabilities: &Capabilities, wanted: u32, bytes: u32) -> u32 {
    let fitting = capabilities.limits.max_compute_workgroup_storage_size / bytes;
    1 << wanted.min(capabilities.max_workgroup_size()).min(fitting).max(1).ilog2()
}

/// One pass over `slots` independent sequences of `steps` runs each.
#[derive(Clone, Copy)]
pub(super) struct Sharing {
    /// The lanes that work on one slot.
    pub team: u32,
    /// The runs that a lane takes in one turn.
    pub in_flight: u32,
    pub turns: u32,
    /// The workgroups that work on one slot. With more than one, another pass combines their results.
    pub parts: u32,
}

impl Sharing {
    /// A slot's runs are next to each other in memory if `along_rows`, and else the slots are.
    pub fn new(
        capabilities: &Capabilities,
        lanes: u32,
        along_rows: bool,
        slots: u32,
        steps: u32,
        run_cost: u32,
    ) -> Self {
        let fewest = if along_rows { 8 * IN_FLIGHT } else { IN_FLIGHT };
        let in_flight = if steps >= fewest && run_cost.saturating_mul(IN_FLIGHT) <= UNROLLED_COST {
            knob("FLIGHT", IN_FLIGHT)
        } else {
            1
        };
        let across = if along_rows { 1 } else { slots.min(knob("ACROSS", LANES_ACROSS)).next_power_of_two() };
        let team = steps.div_ceil(in_flight).min((lanes / across).max(1)).min(knob("TEAM", 1024)).next_power_of_two();

        let (blocks, all_turns) = (slots.div_ceil(lanes / team), steps.div_ceil(team * in_flight));
        let wanted = (cores(capabilities) * knob("FILL", 16)).div_ceil(blocks);
        let turns = if all_turns <= FEW_TURNS { all_turns } else { all_turns.div_ceil(wanted).min(MAX_TURNS) };
        Self { team, in_flight, turns, parts: all_turns.div_ceil(turns.max(1)).max(1) }
    }
}

/// The lanes that hold a row of `runs` in their registers, and the runs that each holds, if a workgroup can.
pub(super) fn holding(most_lanes: u32, runs: u32, run_cost: u32) -> Option<(u32, u32)> {
    let most_held = 1 << (UNROLLED_COST / run_cost.max(1)).clamp(1, MAX_HELD).ilog2();
    let team =
        runs.div_ceil(knob("HELD", IN_FLIGHT).min(most_held)).max(runs.min(8)).min(most_lanes).next_power_of_two();
    let held = runs.div_ceil(team).next_power_of_two();
    (held <= most_held).then_some((team, held))
}
