//! How a reduction is shared among lanes and workgroups.

use compute_core::Capabilities;

use crate::dispatch::Unrolling;
use crate::tune::{Knob, Setting, setting};

pub(super) const WORKGROUP_SIZE: u32 = 256;

/// These keep memory busy, and more only lengthen the next pass.
const GROUPS_TO_A_CORE: u32 = 4;

/// The loads that a lane issues before it waits for any.
const IN_FLIGHT: u32 = 4;

/// The most turns of a lane's loop. With this many, the partial results of the largest reduction still fit a buffer.
const MAX_TURNS: u32 = 2048;

/// With this many turns a workgroup is soon done, and another pass would cost more than it saves.
const FEW_TURNS: u32 = 4;

/// Each part leaves a state for every result. So many bytes of those fit the smallest buffers many times over.
const FEW_BYTES: u64 = 64;

/// Lanes side by side that read different results' elements from one stretch of memory.
const LANES_ACROSS: u32 = 32;

/// Lanes side by side in one row whose loads are as fast as those of more.
const LANES_ALONG: u32 = 16;

/// The elements that a lane holds in registers while it normalizes them: if it can choose, and at the most.
const HELD: u32 = 16;
const MAX_HELD: u32 = 36;

/// The runs that a lane may hold. They are few, so that few kernels serve all lengths.
const HOLDINGS: [u32; 13] = [0, 1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 32, 36];

/// The most that a lane's unrolled code may [cost](crate::expr::code::Code::cost).
const UNROLLED_COST: u32 = 1024;

const TUNED_GROUPS: Setting<u32> = setting!("reduce.groups"; 8, 32, 128, 512, 2048, 8192);
const TUNED_LANES: Setting<u32> = setting!("reduce.lanes"; 32, 64, 128, 256, 512, 1024);
/// With fewer than 2, a pass might leave as many partial results as it found.
const TUNED_IN_FLIGHT: Setting<u32> = setting!("reduce.in_flight"; 2, 4, 8);

pub(crate) fn knobs() -> Vec<Knob> {
    vec![TUNED_GROUPS.knob(), TUNED_LANES.knob(), TUNED_IN_FLIGHT.knob()]
}

/// The lanes of a reduction's workgroup, if they fit.
pub(super) fn lanes(capabilities: &Capabilities) -> u32 {
    TUNED_LANES.chosen(capabilities).unwrap_or(WORKGROUP_SIZE)
}

/// One pass over `slots` independent sequences of `steps` runs each.
pub(super) struct Pass {
    /// Whether a slot's runs are next to each other in memory. If not, the slots are.
    pub along_rows: bool,
    pub slots: u32,
    pub steps: u32,
    pub run_cost: u32,
    /// The most that a lane may take.
    pub most_runs: u32,
    /// Of the states that one part leaves.
    pub part_bytes: u64,
    /// How many times larger than a result a state is.
    pub bulk: u32,
    pub is_first: bool,
}

/// How workgroups share a [`Pass`].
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
    pub fn new(capabilities: &Capabilities, lanes: u32, pass: Pass) -> Self {
        let Pass { along_rows, slots, steps, run_cost, most_runs, part_bytes, bulk, is_first } = pass;
        let most = TUNED_IN_FLIGHT.chosen(capabilities).unwrap_or(IN_FLIGHT);
        let room = if Unrolling::of(capabilities) == Unrolling::Least { UNROLLED_COST / 8 } else { UNROLLED_COST };
        let fits = |&runs: &u32| steps >= runs && run_cost.saturating_mul(runs) <= room;
        let in_flight = [most, IN_FLIGHT].into_iter().find(fits).unwrap_or(1);
        let groups = TUNED_GROUPS.chosen(capabilities).unwrap_or(capabilities.cores() * GROUPS_TO_A_CORE);
        let across = if along_rows { 1 } else { slots.min(LANES_ACROSS).next_power_of_two() };
        // So that scratch memory grows no faster than the job, the first parts go by the turns that a team would take
        // among many slots, and those of bulkier states are longer.
        let usual_turns =
            steps.div_ceil((lanes / if is_first && !along_rows { LANES_ACROSS } else { across }).max(1) * in_flight);
        let most_parts = match usual_turns {
            ..=FEW_TURNS => 1,
            _ if along_rows && part_bytes <= FEW_BYTES => usual_turns,
            _ => usual_turns.div_ceil(FEW_TURNS * bulk.max(2).next_power_of_two()).max(2),
        };
        let share = if along_rows { steps } else { steps.div_ceil(most_parts.min(groups)) };
        // Short slots that fill the device by themselves are not worth the exchanges of a large team.
        let filling = (2 * groups * lanes).div_ceil(slots).max(if along_rows { LANES_ALONG } else { 1 });
        let spare = if usual_turns <= FEW_TURNS { filling } else { lanes };
        let team = share.div_ceil(most).min((lanes / across).min(spare).max(1)).next_power_of_two();

        let (blocks, all_turns) = (slots.div_ceil(lanes / team), steps.div_ceil(team * in_flight));
        let turns = all_turns.div_ceil(groups.div_ceil(blocks).min(most_parts)).min(MAX_TURNS);
        let turns = turns.min((most_runs / in_flight).max(1));
        Self { team, in_flight, turns, parts: all_turns.div_ceil(turns.max(1)).max(1) }
    }
}

/// How a team of lanes holds a row in its registers.
#[derive(Clone, Copy, Hash)]
pub(super) struct Holding {
    /// The runs of each lane, and how many of those are whole in every lane.
    pub held: u32,
    pub whole: u32,
}

/// The lanes that hold a row of `runs` of `width`, and how, if a workgroup can.
pub(super) fn holding(most_lanes: u32, runs: u32, width: u32, cost: u32) -> Option<(u32, Holding)> {
    let most = (UNROLLED_COST / cost.max(1)).clamp(width, MAX_HELD) / width;
    let team = runs
        .div_ceil((HELD / width).min(most))
        .max((runs.saturating_mul(width) / 4).min(8))
        .min(most_lanes)
        .next_power_of_two();
    let &[whole, held] = HOLDINGS.windows(2).find(|pair| pair[1] >= runs.div_ceil(team))? else { return None };
    (held <= most).then_some((team, Holding { held, whole }))
}
