//! Which method a product gets, with which tile and in how many parts.

use compute_core::wgpu::DeviceType;
use compute_core::{Capabilities, Result};

use super::Tile;
use super::direct::Teams;
use super::job::Job;
use super::plan::Method;
use super::tile::tile;
use super::tiled::Tiling;
use crate::dispatch::cores;

/// A tile, and its TFLOP/s on an H100: on a full card and with one workgroup to a core.
struct Candidate {
    tile: Tile,
    aligned: [f64; 2],
    ragged: [f64; 2],
}

const fn candidate(tile: Tile, aligned: [f64; 2], ragged: [f64; 2]) -> Candidate {
    Candidate { tile, aligned, ragged }
}

const REGISTERS: &[Candidate] = &[
    candidate(tile(128, 128, 8, 8, 8), [48., 42.], [30., 30.]),
    candidate(tile(64, 128, 8, 8, 8), [45., 32.], [38., 26.]),
    candidate(tile(64, 64, 8, 8, 4), [37., 26.], [30., 20.]),
    candidate(tile(32, 32, 8, 4, 4), [25., 8.], [20., 6.]),
    candidate(tile(16, 16, 16, 4, 4), [13., 3.], [10., 2.]),
];

const UNITS_16: &[Candidate] = &[
    candidate(tile(128, 128, 32, 64, 64), [313., 200.], [0., 0.]),
    candidate(tile(128, 128, 32, 64, 32), [290., 200.], [137., 100.]),
    candidate(tile(64, 64, 32, 32, 32), [170., 70.], [82., 40.]),
];

const UNITS_8: &[Candidate] = &[
    candidate(tile(64, 64, 16, 32, 32), [170., 70.], [82., 40.]),
    candidate(tile(16, 32, 8, 16, 16), [60., 20.], [30., 10.]),
];

pub(super) fn register_tiles() -> impl Iterator<Item = Tile> {
    REGISTERS.iter().map(|candidate| candidate.tile)
}

pub(super) fn teams(job: &Job, capabilities: &Capabilities) -> Teams {
    let mut teams = Teams::new(job, capabilities);
    let lab = |name: &str| std::env::var(name).ok().map(|value| value.parse::<u32>().unwrap());
    let fewest = if !teams.adjoin { 8 } else if job.packs() { 4 } else { 1 };
    let wanted = u64::from(cores(capabilities)) * 8 * u64::from(teams.invocations);
    while teams.count() > fewest {
        let loads = job.k / teams.turn();
        let is_idle = job.len() * u64::from(teams.members) < wanted;
        if !(loads >= 8 && is_idle || teams.adjoin && teams.members < 32 && loads >= 4 || loads > 1 << 12) {
            break;
        }
        teams.members *= 2;
    }
    if let Some(members) = lab("MEMBERS").filter(|_| job.b.bytes > 0) {
        teams.members = members;
    }
    teams
}

pub(super) fn choose(job: &Job, capabilities: &Capabilities) -> Result<(Method, u32)> {
    let cores = cores(capabilities);
    if job.is_thin() && job.choices.tile.is_none() {
        let teams = teams(job, capabilities);
        let parts = (u64::from(cores) * 8 / Method::Teams(teams).groups(job)).min((job.k / teams.turn() / 16).into());
        return Ok((Method::Teams(teams), job.choices.parts.unwrap_or(parts as u32)));
    }
    let table = match job.units {
        Some(units) if units.size == 16 => UNITS_16,
        Some(_) if capabilities.device_type == DeviceType::Cpu => &UNITS_8[1..],
        Some(_) => UNITS_8,
        None => REGISTERS,
    };
    let time = |candidate: &Candidate| {
        let tiling = Tiling::new(job, candidate.tile, capabilities).ok()?;
        let [full, alone] = if tiling.is_ragged() { candidate.ragged } else { candidate.aligned };
        let (turns, work) = (Method::Tiles(tiling).groups(job).div_ceil(cores.into()), f64::from(candidate.tile.rows * candidate.tile.columns));
        Some(((turns as f64 * work / full).max(work / alone), candidate.tile))
    };
    let best = table.iter().filter_map(time).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(table[table.len() - 1].tile, |best| best.1);
    Ok((Method::Tiles(Tiling::new(job, job.choices.tile.unwrap_or(best), capabilities)?), job.choices.parts.unwrap_or(1)))
}
