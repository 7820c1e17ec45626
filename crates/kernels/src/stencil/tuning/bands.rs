//! How many rows a workgroup walks.

use compute_core::Capabilities;

use super::{Taste, price};
use crate::stencil::fused::{Fused, Layout, Regions};
use crate::stencil::plan::Job;

/// The most rows in a band. It keeps a workgroup short, and its loop far from any driver's limit.
const MAX_BAND: u32 = 512;

/// The regions of the grid of `job`, and the most rows that a workgroup writes.
pub(in crate::stencil) fn share_out(
    capabilities: &Capabilities,
    fused: &Fused,
    layout: &Layout,
    job: &Job,
) -> (Regions, u32) {
    let (warm_up, unroll) = (layout.warm_up(), fused.team.in_flight);
    // In percent. The border walk has fewer rows in flight, and more to do.
    let border_speed = if unroll > fused.border_in_flight() { 45 } else { 75 };
    // Loops run whole trips, so the rows that fill the last one are free.
    let share = |turns: u32| {
        let border_turns = (turns * border_speed / 100).max(warm_up + 1).next_multiple_of(fused.border_in_flight());
        (Regions::new(layout, job.shape, turns - warm_up, border_turns - warm_up), turns.max(border_turns) - warm_up)
    };
    let shortest = (warm_up + 1).next_multiple_of(unroll);

    // A kernel that only waits for memory is best as a crowd of short workgroups, which sweep it in order.
    let [memory, arithmetic] = price::of_pass(capabilities, fused, layout, (shortest - warm_up) as f32);
    if shortest >= 3 * warm_up && unroll > 2 && 4.0 * arithmetic < memory {
        return share(shortest);
    }
    // Otherwise bands are long, to spend little on warming up, and come in waves that just fill the cores.
    let lanes = price::resident_lanes(layout.registers(&fused.system));
    let wave = u64::from(Taste::of(job, capabilities).cores * (lanes / fused.workgroup_size()).max(1));
    let time = |turns: &u32| share(*turns).0.groups().div_ceil(wave) * u64::from(turns + 2);
    share((shortest..=warm_up + MAX_BAND).step_by(unroll as usize).min_by_key(time).unwrap_or(shortest))
}
