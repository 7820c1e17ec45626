//! A stencil's limits, and how many steps it fuses.

use compute_core::{Capabilities, Error, Result};

use super::plan::Job;
use super::rule::Rule;
use super::strips::{LANE_COLUMNS, Strips};
use crate::dispatch::{check_workgroup, cores};
use crate::{Boundary, Expr};

/// The furthest that a window reaches along an axis.
pub(super) const MAX_REACH: u32 = 32;

/// The most operations in a rule.
pub(super) const MAX_OPERATIONS: usize = 10_000;

/// A workgroup is one team, as small ones spread evenly over the cores. Without subgroups, this many lanes keep the
/// halo a small share, and leave room for many steps in workgroup memory.
const TEAM_SIZE: u32 = 64;

/// How large a fused kernel may be.
struct Budget {
    steps: u32,
    /// Rows kept by all levels together, at four registers each.
    rows: u32,
    /// Operations and taps of all levels together.
    operations: u32,
}

/// How long the kernel's loop is.
struct Unrolling {
    /// Rows that are on their way from memory at all times. The loop holds every level once for each.
    in_flight: u32,
    /// Past this, registers run out or arithmetic is the bound, and more steps only widen the halo.
    preferred: Budget,
    /// What a user may ask for. Past this, compiling takes seconds.
    largest: Budget,
}

const FULL: Unrolling = Unrolling {
    in_flight: 6,
    preferred: Budget { steps: 12, rows: 24, operations: 160 },
    largest: Budget { steps: 32, rows: 64, operations: 512 },
};

/// For a device that [compiles slowly](Capabilities::compiles_slowly), where no pipeline may take 10 s.
const SHORT: Unrolling = Unrolling {
    in_flight: 2,
    preferred: Budget { operations: 120, ..FULL.preferred },
    largest: Budget { steps: 16, operations: 192, ..FULL.largest },
};

/// WGSL allows a function 255 parameters, and long before that a window is out of registers.
const MAX_TAPS: usize = 64;

impl Job {
    pub(super) fn workgroup_size(&self, capabilities: &Capabilities) -> Result<u32> {
        let widest = capabilities.subgroups.as_ref().map_or(TEAM_SIZE, |widths| (*widths.end()).max(32));
        let size = self.workgroup_size.unwrap_or(widest.min(capabilities.max_workgroup_size()));
        check_workgroup(capabilities, "stencil", size, 0).map(|()| size)
    }

    /// The fused kernel for a full pass, or `None` if the window is too large for one.
    pub(super) fn strips(&self, capabilities: &Capabilities) -> Result<Option<Strips>> {
        let workgroup_size = self.workgroup_size(capabilities)?;
        let Unrolling { in_flight, preferred, largest } = if capabilities.compiles_slowly { SHORT } else { FULL };
        // Subgroups must come out whole, whichever width the device picks.
        let subgroup_width = capabilities
            .subgroups
            .as_ref()
            .filter(|widths| workgroup_size % widths.end() == 0)
            .map(|widths| *widths.start());
        let layout = |subgroup_width, steps| Strips {
            rule: self.rule.clone(),
            steps,
            fixed: self.boundary == Boundary::Fixed,
            quads: self.shape[1].is_multiple_of(LANE_COLUMNS as usize),
            subgroup_width,
            workgroup_size,
            in_flight,
        };
        // Shuffles are tried first, with as many steps as there is room for.
        let best = |budget: &Budget, least_columns: u32, most_steps: u32| {
            let fits = |strips: &Strips| {
                self.rule.taps.len() <= MAX_TAPS
                    && strips.steps * strips.kept_rows() <= budget.rows
                    && strips.steps * (self.rule.operations() + self.rule.taps.len() as u32) <= budget.operations
                    && strips.written_columns() >= least_columns
                    && strips.workgroup_bytes() <= capabilities.limits.max_compute_workgroup_storage_size
            };
            [subgroup_width, None]
                .map(|width| (1..=most_steps.min(budget.steps)).rev().map(|steps| layout(width, steps)).find(fits))
        };

        let Some(steps) = self.steps_per_pass else {
            // A halo may take half of the lanes.
            let [shuffled, shared] = best(&preferred, workgroup_size * LANE_COLUMNS / 2, u32::MAX);
            return Ok(shuffled.or(shared));
        };
        let found = best(&largest, 1, steps).into_iter().rev().flatten().max_by_key(|strips| strips.steps);
        match found.as_ref().map_or(1, |strips| strips.steps) {
            most if most == steps => Ok(found),
            _ if steps == 0 => Err(Error::Invalid("stencil: 0 steps a pass; it must be at least 1".into())),
            most => Err(Error::Limit(format!(
                "stencil: {steps} steps a pass, where this rule on this device allows at most {most}"
            ))),
        }
    }
}

/// Whether a 5-point rule is fused by shuffles, and by how many steps.
pub(crate) fn five_point_path(capabilities: &Capabilities) -> Option<(bool, u32)> {
    let around = [[-1, 0], [1, 0], [0, -1], [0, 1]].into_iter().fold(Expr::tap([0, 0]), |sum, at| sum + Expr::tap(at));
    let (rule, _) = Rule::new(&(around * 0.2)).ok()?;
    let job =
        Job { rule, boundary: Boundary::Periodic, shape: [0; 2], steps: 0, steps_per_pass: None, workgroup_size: None };
    job.strips(capabilities).ok()?.map(|strips| (strips.subgroup_width.is_some(), strips.steps))
}

/// The rows that one workgroup writes, with `across` of them side by side. A tall strip spends less of its time filling
/// the levels, and short ones give a small grid enough workgroups.
pub(super) fn strip_rows(capabilities: &Capabilities, strips: &Strips, height: u32, across: u32) -> u32 {
    // As many lanes as a core holds at once, so that all strips start and end together. Shuffles take more registers.
    let lanes = if strips.subgroup_width.is_some() { 384 } else { 512 };
    let wanted = cores(capabilities) * lanes / strips.workgroup_size;
    let rows = height.div_ceil((wanted / across).max(1)).clamp(4, 512);
    // The loop runs whole turns, so these rows are free.
    let warm_up = strips.steps * strips.kept_rows();
    (rows + warm_up).next_multiple_of(strips.in_flight) - warm_up
}
