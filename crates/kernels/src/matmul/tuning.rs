//! Which method a product gets, with which tile and in how many parts.
//!
//! The figures are a least-squares fit to 2,600 timings on an H100, of 92 shapes with each tile and several numbers of
//! parts. Only their ratios matter.

use compute_core::{Capabilities, Result};

use super::Tile;
use super::direct::Teams;
use super::job::{Job, MAX_PARTS};
use super::loader::Reader;
use super::plan::Method;
use super::tile::tile;
use super::tiled::Tiling;
use crate::dispatch::Unrolling;
use crate::element::Type;

struct Candidate {
    tile: Tile,
    /// TFLOP/s on a full card, which larger blocks raise: they do more arithmetic for each load.
    full: f64,
    /// The TFLOP/s that waiting for loads would allow, with one workgroup to a core.
    alone: f64,
    /// How many times slower it is when one operand is loaded element by element, when both are, and when B is an
    /// image's patches.
    ragged: [f64; 3],
}

const fn candidate(tile: Tile, full: f64, alone: f64) -> Candidate {
    Candidate { tile, full, alone, ragged: [1.1, 1.15, 1.15] }
}

const MEDIUM: Candidate = Candidate { ragged: [1.05, 1.08, 1.15], ..candidate(tile(64, 64, 8, 8, 4), 42., 28.) };

/// It fits any device.
const SMALLEST: Candidate = candidate(tile(16, 16, 4, 4, 4), 8., 2.);

const REGISTERS: &[Candidate] = &[
    // With patches it needs so many registers that a core holds only one workgroup.
    Candidate { ragged: [1.09, 1.12, 1.5], ..candidate(tile(128, 128, 8, 8, 8), 51., 65.) },
    Candidate { ragged: [1.1, 1.2, 1.3], ..candidate(tile(128, 64, 8, 8, 8), 47., 44.) },
    Candidate { ragged: [1.1, 1.22, 1.15], ..candidate(tile(64, 128, 8, 8, 8), 46.5, 44.) },
    MEDIUM,
    Candidate { ragged: [1.14, 1.22, 1.35], ..candidate(tile(64, 64, 16, 8, 4), 38., 100.) },
    candidate(tile(128, 32, 8, 8, 4), 38., 25.),
    candidate(tile(32, 128, 8, 8, 4), 39., 21.),
    candidate(tile(32, 64, 16, 4, 4), 30., 28.),
    candidate(tile(128, 16, 16, 4, 4), 21., 23.),
    candidate(tile(32, 32, 16, 4, 4), 26., 14.),
    candidate(tile(16, 64, 16, 2, 4), 19., 10.),
    candidate(tile(8, 128, 16, 2, 4), 15., 11.),
    candidate(tile(64, 8, 32, 1, 4), 11., 13.),
    candidate(tile(16, 32, 32, 1, 4), 10., 12.),
    SMALLEST,
];

/// A software driver takes seconds to compile a tile, so it gets few and small ones.
const SOFTWARE: &[Candidate] = &[MEDIUM, Candidate { alone: 8., ..SMALLEST }];
const SOFTWARE_UNITS: &[Candidate] = &[candidate(tile(16, 32, 8, 16, 8), 60., 60.)];

/// At these speeds the card is at its power limit, so the tile that moves the fewest bytes wins. The first is as deep as
/// 48 KiB allow.
const UNITS_OF_16: &[Candidate] = &[
    Candidate { ragged: [3., 4., 4.], ..candidate(tile(128, 256, 48, 64, 64), 350., 500.) },
    Candidate { ragged: [1.6, 2.15, 2.15], ..candidate(tile(128, 128, 32, 64, 64), 330., 300.) },
    Candidate { ragged: [1.6, 2.15, 2.15], ..candidate(tile(64, 128, 32, 32, 64), 225., 150.) },
    Candidate { ragged: [1.3, 1.6, 1.6], ..candidate(tile(32, 128, 32, 32, 32), 146., 90.) },
    Candidate { ragged: [1.2, 1.35, 1.35], ..candidate(tile(64, 64, 32, 32, 32), 146., 90.) },
];

/// The split mode keeps two sets of sums, so its blocks are smaller.
const SPLIT_UNITS_OF_16: &[Candidate] =
    &[candidate(tile(128, 128, 32, 64, 32), 120., 300.), candidate(tile(64, 64, 32, 32, 32), 75., 60.)];

/// No card with these has been timed.
const UNITS_OF_8: &[Candidate] =
    &[candidate(tile(64, 64, 16, 32, 32), 146., 90.), candidate(tile(32, 32, 16, 16, 16), 80., 40.)];

/// Starting a tile and storing it takes as long as this much of the inner dimension.
const ENDS: f64 = 29.;
/// Bytes in a microsecond: of operands and results, and of parts that are added up.
const BANDWIDTH: [f64; 2] = [2.1e6, 1.7e6];
/// The microseconds of the dispatch that adds up parts.
const LAUNCH: f64 = 4.;
/// A part is at least this long.
const SHORTEST_PART: u32 = 32;

pub(super) fn register_tiles() -> impl Iterator<Item = Tile> {
    REGISTERS.iter().map(|candidate| candidate.tile)
}

fn candidates(job: &Job, capabilities: &Capabilities) -> &'static [Candidate] {
    let is_software = Unrolling::of(capabilities) == Unrolling::Least;
    match job.units.map(|units| units.size) {
        None if is_software => SOFTWARE,
        None => REGISTERS,
        Some(16) if job.planes() == 2 => SPLIT_UNITS_OF_16,
        Some(16) => UNITS_OF_16,
        Some(_) if is_software => SOFTWARE_UNITS,
        Some(_) => UNITS_OF_8,
    }
}

/// The tile for a product on the matrix units with a side of at most 32, unless it is [`streaming`]. It is no larger than
/// the matrix, as spare lines cost as much to load and to store as real ones.
fn narrow(job: &Job) -> Option<Candidate> {
    job.units.filter(|units| units.size == 16 && job.planes() == 1 && job.m.min(job.n) <= 32)?;
    let [rows, columns] = [job.m, job.n].map(|side| side.clamp(16, 64).next_power_of_two());
    // The first slab's loads hide behind no work, so a short product has a shallow one.
    let depth = match (job.k, rows * columns) {
        (..256, _) => 16,
        (_, ..=512) => 64,
        _ => 32,
    };
    let (full, alone) = (2. * f64::from(rows.min(columns)), f64::from(rows * columns) / 34.);
    Some(Candidate { ragged: [1.3, 1.6, 1.6], ..candidate(tile(rows, columns, depth, 16, 16), full, alone) })
}

/// For a product on the matrix units whose one operand is narrow, and whose other is too large for a cache, the tile that
/// reads that one in the longest stretches. The wait for memory bounds it, and not arithmetic.
fn streaming(job: &Job) -> Option<Tile> {
    job.units.filter(|units| units.size == 16 && job.planes() == 1 && job.b.image.is_none())?;
    let (readers, wide) = (Reader::of_tiles(job), job.m.max(job.n));
    let is_large = wide.min(job.k) >= 1024 && u64::from(wide) * u64::from(job.k) >= 1 << 24;
    match (job.m, job.n, readers[1].along_k) {
        _ if !is_large || readers.iter().any(|reader| reader.width == 1) => None,
        (..=32, _, false) => Some(tile(32, 256, 32, 32, 64)),
        (..=64, _, false) => Some(tile(64, 128, 32, 32, 64)),
        (..=64, ..) | (_, ..=64, _) => Some(tile(64, 64, 64, 32, 32)),
        (..=128, ..) | (_, ..=128, _) => Some(tile(128, 128, 32, 64, 64)),
        _ => None,
    }
}

impl Candidate {
    /// Its layout for `job`, unless the device cannot run it, or would be slow to.
    fn tiling(&self, job: &Job, capabilities: &Capabilities) -> Option<Tiling> {
        let tiling = Tiling::new(job, self.tile, capabilities).ok()?;
        let is_long = tiling.ragged_operands() > 0 || job.epilogue.is_some();
        let needs_small_blocks = job.sum().size() > 4 || (capabilities.compiles_slowly && is_long);
        (job.units.is_some() || !needs_small_blocks || self.tile.block_rows * self.tile.block_columns <= 32)
            .then_some(tiling)
    }

    /// The microseconds of `job` in so many `parts`.
    fn time(&self, job: &Job, tiling: Tiling, parts: u32, cores: u32) -> f64 {
        let Tile { rows, columns, depth, .. } = self.tile;
        let part = job.k.div_ceil(parts).next_multiple_of(depth);
        let turns = (Method::Tiles(tiling).groups(job) * u64::from(parts)).div_ceil(cores.into()) as f64;
        let slowness = match tiling.ragged_operands() {
            // Finding each tap of a patch is work that a taller tile shares among more sums.
            _ if job.b.is_by_taps() => self.ragged[2] * (1. + 14. / f64::from(rows)),
            0 => 1.,
            operands => self.ragged[operands - 1],
        };
        let operations = 2e-6 * f64::from(rows * columns * cores) * (f64::from(part) + ENDS);
        let arithmetic = operations * slowness * (turns / self.full).hypot(1. / self.alone);

        let (len, parts) = (job.len() as f64 * f64::from(job.sum().size()), f64::from(parts));
        let operands = f64::from(job.batches()) * (f64::from(job.m) + f64::from(job.n)) * f64::from(job.k);
        let memory = (operands * f64::from(job.ty.size() * job.planes()) + len * parts) / BANDWIDTH[0];
        let adding_up = if parts > 1. { LAUNCH + len * (parts + 1.) / BANDWIDTH[1] } else { 0. };
        (arithmetic.powi(3) + memory.powi(3)).cbrt() + adding_up
    }
}

/// The tile and the parts with which `job` ends first.
pub(super) fn tiles(job: &Job, capabilities: &Capabilities) -> Result<(Tiling, u32)> {
    if let Some(tile) = job.choices.tile {
        return Ok((Tiling::new(job, tile, capabilities)?, job.choices.parts.unwrap_or(1)));
    }
    let (cores, most) = (capabilities.cores(), (job.k / SHORTEST_PART).clamp(1, MAX_PARTS));
    let mut options = Vec::new();
    // Its figures only decide the parts.
    let tuned = super::knobs::chosen(job, capabilities).map(|tile| {
        let known = candidates(job, capabilities).iter().find(|known| known.tile == tile);
        Candidate { tile, ..*known.unwrap_or(&candidates(job, capabilities)[0]) }
    });
    if let (None, Some(Ok(tiling))) = (&tuned, streaming(job).map(|tile| Tiling::new(job, tile, capabilities))) {
        let filling = (u64::from(2 * cores) / Method::Tiles(tiling).groups(job)) as u32;
        return Ok((tiling, job.choices.parts.unwrap_or(filling.clamp(1, most))));
    }
    let only = tuned.or_else(|| narrow(job)).filter(|only| only.tiling(job, capabilities).is_some());
    for candidate in if only.is_some() { only.as_slice() } else { candidates(job, capabilities) } {
        let Some(tiling) = candidate.tiling(job, capabilities) else { continue };
        // A core takes several workgroups of one or two subgroups in the place of one.
        let places = cores * job.units.map_or(1, |_| (128 / tiling.loaders[0].invocations).clamp(1, 4));
        let filling =
            [1, 2, 3, 4, 6, 8].map(|turns| (u64::from(turns * places) / Method::Tiles(tiling).groups(job)) as u32);
        for parts in (1..=4).chain(filling).map(|parts| job.choices.parts.unwrap_or(parts.clamp(1, most))) {
            options.push((candidate.time(job, tiling, parts, cores), tiling, parts));
        }
    }
    match options.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, tiling, parts)) => Ok((tiling, parts)),
        None => Ok((Tiling::new(job, SMALLEST.tile, capabilities)?, 1)),
    }
}

/// Whether the device has room for some tile of `job` on its matrix units.
pub(super) fn fits_units(job: &Job, capabilities: &Capabilities) -> bool {
    candidates(job, capabilities).iter().any(|candidate| candidate.tiling(job, capabilities).is_some())
}

/// Whether a map should make the `output` of `job` from its sums. Tiles cannot store rows that end inside a word, and the
/// step that adds up parts, which would do that, is slow for many sums.
pub(super) fn packs_apart(job: &Job, output: Type) -> bool {
    output.size() < 4 && !job.n.is_multiple_of(4) && !job.is_thin() && job.len() >= 1 << 18
}

/// The columns to which B, of `b_len` elements, should be widened in place of that: whole loads of the matrix units. The
/// bytes that it saves must pay for one more launch, for the copy of B and for the spare columns.
pub(super) fn widened(job: &Job, capabilities: &Capabilities, output: Type, b_len: u64) -> Option<u32> {
    let (own, columns) = (u64::from(job.n), u64::from(job.n).next_multiple_of(8));
    let pays = packs_apart(job, output) && job.len() >= (2 * b_len).max(1 << 21) && 2 * columns <= 3 * own;
    let [result, b] = [(job.len(), output), (b_len, job.ty)].map(|(len, ty)| len / own.max(1) * u64::from(ty.size()));
    (pays && result.max(b) * columns <= capabilities.max_buffer_bytes()).then_some(columns as u32)
}

/// The workgroups of teams that keep a card's memory busy.
fn enough_teams(capabilities: &Capabilities) -> u64 {
    8 * u64::from(capabilities.cores())
}

/// Teams grow while their members have many loads each, or while there are too few to fill the card.
pub(super) fn teams(job: &Job, capabilities: &Capabilities) -> Teams {
    let mut teams = Teams::new(job, capabilities);
    let fewest = match teams.adjoin {
        // Neighbouring teams read neighbouring elements: a cache line of them, unless that takes a second dispatch.
        false if job.len() * u64::from(job.k) > 1 << 22 => 32,
        false => 8,
        true if job.packs() => 4,
        true => 1,
    };
    // Single halves are so little that a member needs more of them to pay for its start.
    let smallness = if job.ty.size() * teams.readers[0].width < 4 { 4 } else { 1 };
    while teams.count() > fewest {
        let (loads, is_idle) = (job.k / teams.turn(), Method::Teams(teams).groups(job) < enough_teams(capabilities));
        let wanted = match teams.adjoin {
            _ if is_idle => 8,
            true if teams.members < 8 => 8 * smallness,
            true => 16 * smallness,
            false => 1 << 10,
        };
        if loads < wanted {
            break;
        }
        teams.members *= 2;
    }
    teams
}

/// The method for `job`, and the parts into which to cut its inner dimension.
pub(super) fn choose(job: &Job, capabilities: &Capabilities) -> Result<(Method, u32)> {
    if !job.is_thin() || job.choices.tile.is_some() {
        return tiles(job, capabilities).map(|(tiling, parts)| (Method::Tiles(tiling), parts));
    }
    let teams = teams(job, capabilities);
    let (filling, loads) = (enough_teams(capabilities) / Method::Teams(teams).groups(job), job.k / teams.turn());
    let parts = if loads <= 64 { 1 } else { (filling as u32).clamp(1, loads / 16) };
    Ok((Method::Teams(teams), job.choices.parts.unwrap_or(parts)))
}
