//! The teams that are worth pricing, and those that a device can run.

use compute_core::{Capabilities, Error, Result};

use crate::dispatch::check_workgroup;
use crate::stencil::fused::Team;
use crate::stencil::plan::Job;
use crate::stencil::system::System;

/// A lane's registers for rows that are on their way from memory.
const LOADING_REGISTERS: u32 = 36;

/// How many of `team` make a workgroup. Small workgroups spread evenly over the cores, but subgroups must come out
/// whole, whichever width the device picks.
pub(super) fn side_by_side(capabilities: &Capabilities, team: Team) -> u32 {
    let widest = capabilities.subgroups.as_ref().filter(|_| team.shuffles).map_or(1, |widths| *widths.end());
    widest.div_ceil(team.lanes[0] * team.lanes[1])
}

pub(super) fn candidates(job: &Job, capabilities: &Capabilities, is_small: bool, most_in_flight: u32) -> Vec<Team> {
    let (system, narrowest) = (&*job.system, capabilities.subgroups.as_ref().map(|widths| *widths.start()));
    let is_volume = system.reaches_along(0);
    // A small plane is quicker in tiles, which have all of their rows at once, than in strips, which wait for each.
    let tiled = is_volume || (is_small && system.reaches_along(1));
    let (lanes, cells): (Vec<_>, &[_]) = if tiled {
        let sizes: &[u32] = if is_volume { &[384, 256, 128, 32] } else { &[256, 128, 32] };
        let shuffled = narrowest.map(|width| (width.min(16), true));
        let mut sized = Vec::new();
        for (row, shuffles) in shuffled.into_iter().chain([(16, false), (8, false)]) {
            sized.extend(sizes.iter().map(|size| ([size / row, row], shuffles)));
        }
        (sized, &[[4, 4], [3, 4], [2, 4], [2, 2], [1, 2]])
    } else {
        let shelved = [32, 64, 128, 256].map(|size| ([1, size], false));
        (narrowest.map(|width| ([1, width], true)).into_iter().chain(shelved).collect(), &[[1, 4], [1, 2], [1, 1]])
    };

    let loaded = system.fields.iter().filter(|field| field.source.is_some());
    let words: u32 = loaded.map(|field| field.element.register_bytes() / 4).sum();
    let walks = if tiled { is_volume } else { job.shape[1] > 1 };
    let team = |&(lanes, shuffles): &([u32; 2], bool), cells: [u32; 2]| {
        let in_flight = if walks { LOADING_REGISTERS / (words * cells[0] * cells[1]) } else { 1 };
        // Single cells are too little to keep memory busy.
        let most = if cells[1] == 1 && most_in_flight > 2 { 2 * most_in_flight } else { most_in_flight };
        Team { tiled, lanes, cells, shuffles, in_flight: in_flight.clamp(1, most) }
    };
    let mut teams = Vec::new();
    for team in cells.iter().flat_map(|&cells| lanes.iter().map(move |lanes| team(lanes, cells))) {
        teams.push(team);
        if team.in_flight > 4 {
            // Fewer rows in flight leave registers for a border.
            teams.push(Team { in_flight: 4, ..team });
        }
    }
    teams.retain(|&team| check(capabilities, system, team).is_ok());
    teams
}

pub(super) fn check(capabilities: &Capabilities, system: &System, team: Team) -> Result<()> {
    let Team { tiled, lanes, cells, shuffles, in_flight } = team;
    let size = lanes[0].saturating_mul(lanes[1]);
    check_workgroup(capabilities, "stencil", size, 0)?;
    let fits_subgroups = capabilities.subgroups.as_ref().is_some_and(|widths| {
        widths.start().is_multiple_of(lanes[1])
            && (size * side_by_side(capabilities, team)).is_multiple_of(*widths.end())
    });
    let fault = if ![1, 2, 4].contains(&cells[1]) || !(1..=8).contains(&cells[0]) {
        "a lane holds 1 to 8 rows of 1, 2 or 4 cells"
    } else if !cells[1].is_multiple_of(system.element().per_word()) {
        "a lane's cells must fill whole words"
    } else if !tiled && lanes[0] * cells[0] > 1 {
        "only a tiled team has several rows"
    } else if !(1..=16).contains(&in_flight) {
        "1 to 16 rows may be in flight"
    } else if shuffles && !fits_subgroups {
        "shuffles need subgroups that hold whole rows of lanes and fill the workgroup"
    } else if shuffles && system.fields.iter().any(|field| field.element.register_bytes() > 4) {
        "shuffles move only cells of up to 4 bytes"
    } else {
        return check_workgroup(capabilities, "stencil", size * side_by_side(capabilities, team), 0);
    };
    Err(Error::Invalid(format!("stencil: cannot use {team:?}: {fault}")))
}
