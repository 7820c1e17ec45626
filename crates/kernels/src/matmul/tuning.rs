//! Matmul's tiles, and how one is picked.

use compute_core::{Capabilities, Error, Result};

use crate::dispatch::{check_workgroup, cores};

/// How a product is divided among workgroups and their invocations. Every size is a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// Rows of the result that a workgroup owns, up to 256.
    pub rows: u32,
    /// Columns of the result that a workgroup owns, up to 256.
    pub columns: u32,
    /// How much of the inner dimension passes through workgroup memory at a time, from 4 to 64.
    pub depth: u32,
    /// Rows that one invocation keeps in registers, up to 16.
    pub block_rows: u32,
    /// Columns that one invocation keeps in registers, from 4 to 16.
    pub block_columns: u32,
}

const fn tile(rows: u32, columns: u32, depth: u32, block_rows: u32, block_columns: u32) -> Tile {
    Tile { rows, columns, depth, block_rows, block_columns }
}

/// Each tile with two speeds, in TFLOP/s on an H100: on a full card, and with one workgroup to a core. Larger blocks
/// do more arithmetic for each load; smaller tiles give a small product enough workgroups. The last fits any device.
const TILES: [(Tile, u64, u64); 7] = [
    (tile(128, 128, 8, 8, 8), 48, 42),
    (tile(128, 64, 8, 8, 8), 45, 32),
    (tile(64, 64, 16, 8, 4), 37, 26),
    (tile(32, 64, 16, 4, 4), 31, 18),
    (tile(16, 32, 32, 2, 4), 17, 8),
    (tile(16, 16, 32, 1, 4), 9, 5),
    (tile(16, 16, 16, 4, 4), 13, 3),
];

impl Tile {
    /// The tiles among which a product chooses when it is given none, largest first.
    ///
    /// ```
    /// assert!(kernels::Tile::defaults().any(|tile| tile.rows == 128));
    /// ```
    pub fn defaults() -> impl Iterator<Item = Self> {
        TILES.into_iter().map(|(tile, ..)| tile)
    }

    pub(super) fn invocations(self) -> u32 {
        self.rows / self.block_rows * (self.columns / self.block_columns)
    }

    /// Two stages of a slab of A and one of B.
    fn workgroup_bytes(self, a_pitch: u32) -> u32 {
        2 * self.depth * (a_pitch + self.columns) * 4
    }

    /// The words from one line of A's slab to the next. Padding keeps the transposing writes out of each other's
    /// memory banks, and is left out where there is no room for it.
    pub(super) fn a_pitch(self, capabilities: &Capabilities) -> u32 {
        let padded = self.rows + 4;
        if self.workgroup_bytes(padded) <= capabilities.limits.max_compute_workgroup_storage_size {
            padded
        } else {
            self.rows
        }
    }

    /// The workgroups that an `[m, n]` result takes.
    pub(super) fn count(self, m: u32, n: u32) -> u32 {
        m.div_ceil(self.rows) * n.div_ceil(self.columns)
    }

    pub(super) fn check(self, capabilities: &Capabilities) -> Result<Self> {
        for (name, size, least, most) in [
            ("block_rows", self.block_rows, 1, 16),
            ("block_columns", self.block_columns, 4, 16),
            ("rows", self.rows, self.block_rows, 256),
            ("columns", self.columns, self.block_columns, 256),
            ("depth", self.depth, 4, 64),
        ] {
            if !size.is_power_of_two() || !(least..=most).contains(&size) {
                return Err(Error::Invalid(format!(
                    "matmul: the tile's `{name}` is {size}, not a power of two from {least} to {most}"
                )));
            }
        }
        check_workgroup(capabilities, "matmul", self.invocations(), self.workgroup_bytes(self.rows)).map(|()| self)
    }

    /// The tile with which the busiest core finishes first.
    pub(crate) fn for_shape(capabilities: &Capabilities, m: u32, n: u32) -> Result<Self> {
        let time = |&(tile, full, alone): &(Tile, u64, u64)| {
            let (turns, work) =
                (tile.count(m, n).div_ceil(cores(capabilities)), u64::from(tile.rows * tile.columns) * 100);
            (u64::from(turns) * work / full).max(work / alone)
        };
        let best = TILES.into_iter().filter(|(tile, ..)| tile.check(capabilities).is_ok()).min_by_key(time);
        best.unwrap_or(TILES[TILES.len() - 1]).0.check(capabilities)
    }
}
