//! The tiles that tuning may give each kind of product.

use compute_core::Capabilities;

use super::Tile;
use super::job::Job;
use super::loader::Reader;
use super::tile::tile;
use crate::tune::{Knob, Setting};

/// Each is named by its rows, columns and depth, and then its block's rows and columns.
macro_rules! tiles {
    ($([$rows:literal, $columns:literal, $depth:literal, $down:literal, $across:literal]),* $(,)?) => {&[$((
        concat!($rows, "x", $columns, "x", $depth, "/", $down, "x", $across),
        tile($rows, $columns, $depth, $down, $across),
    )),*]};
}

/// The most different ones come first, in case time runs out.
const IN_REGISTERS: &[(&str, Tile)] = tiles![
    [64, 64, 16, 8, 8],
    [128, 128, 8, 8, 8],
    [64, 64, 16, 4, 4],
    [32, 64, 32, 8, 8],
    [128, 64, 8, 8, 8],
    [64, 64, 8, 8, 4],
    [32, 32, 16, 4, 4],
    [64, 128, 8, 8, 8],
    [64, 64, 16, 8, 4],
    [128, 128, 16, 8, 8],
    [32, 32, 8, 8, 4],
    [32, 64, 16, 4, 4],
    [128, 32, 8, 8, 4],
    [16, 16, 4, 4, 4],
];

const ON_UNITS: &[(&str, Tile)] = tiles![
    [64, 64, 32, 32, 32],
    [32, 32, 16, 16, 16],
    [128, 128, 32, 64, 64],
    [128, 256, 48, 64, 64],
    [128, 128, 32, 64, 32],
    [64, 64, 16, 32, 32],
    [16, 32, 8, 16, 8],
];

const LARGE: Setting<Tile> = Setting { name: "matmul.large.tile", candidates: IN_REGISTERS };
/// As large, with an operand that is loaded element by element.
const RAGGED: Setting<Tile> = Setting { name: "matmul.ragged.tile", candidates: IN_REGISTERS };
const MEDIUM: Setting<Tile> = Setting { name: "matmul.medium.tile", candidates: IN_REGISTERS };
const UNITS: Setting<Tile> = Setting { name: "matmul.units.tile", candidates: ON_UNITS };

/// With fewer rows or columns, the best tile depends on the shape more than on the card.
const LEAST_SIDE: u32 = 128;

/// The most fragments of sums that a subgroup holds.
const MAX_FRAGMENTS: u32 = 16;

pub(crate) fn knobs() -> [Knob; 4] {
    [LARGE, RAGGED, MEDIUM, UNITS].map(|setting| setting.knob())
}

/// The tile that the device is tuned to for products like `job`, if any. It may not fit the device's limits.
pub(super) fn chosen(job: &Job, capabilities: &Capabilities) -> Option<Tile> {
    let per_core = job.len() / u64::from(capabilities.cores());
    if job.m.min(job.n) < LEAST_SIDE || job.b.image.is_some() || job.sum().size() > 4 || job.planes() > 1 {
        return None;
    }
    let is_ragged = || Reader::of_tiles(job).iter().any(|reader| reader.width == 1);
    match (job.units, per_core) {
        (Some(units), 16_384..) if !is_ragged() => UNITS.chosen(capabilities).filter(|tile| {
            [tile.depth, tile.block_rows, tile.block_columns].iter().all(|size| size.is_multiple_of(units.size))
                && tile.block_rows * tile.block_columns <= MAX_FRAGMENTS * units.size * units.size
        }),
        (None, 16_384..) if is_ragged() => RAGGED.chosen(capabilities),
        (None, 16_384..) => LARGE.chosen(capabilities),
        (None, 1024..) => MEDIUM.chosen(capabilities),
        _ => None,
    }
}
