//! The shape of a workgroup's share of a product.

use compute_core::{Error, Result};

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

pub(super) const fn tile(rows: u32, columns: u32, depth: u32, block_rows: u32, block_columns: u32) -> Tile {
    Tile { rows, columns, depth, block_rows, block_columns }
}

impl Tile {
    /// The tiles among which a product chooses when it is given none, largest first.
    ///
    /// ```
    /// assert!(kernels::Tile::defaults().any(|tile| tile.rows == 128));
    /// ```
    pub fn defaults() -> impl Iterator<Item = Self> {
        super::tuning::register_tiles()
    }

    /// An invocation owns a block, or on the matrix units a subgroup does.
    pub(super) fn blocks(self) -> u32 {
        self.rows / self.block_rows * (self.columns / self.block_columns)
    }

    /// The workgroups that an `[m, n]` result takes.
    pub(super) fn count(self, m: u32, n: u32) -> u32 {
        m.div_ceil(self.rows) * n.div_ceil(self.columns)
    }

    pub(super) fn check(self, operation: &str) -> Result<()> {
        for (name, size, least, most) in [
            ("block_rows", self.block_rows, 1, 16),
            ("block_columns", self.block_columns, 4, 16),
            ("rows", self.rows, self.block_rows, 256),
            ("columns", self.columns, self.block_columns, 256),
            ("depth", self.depth, 4, 64),
        ] {
            if !size.is_power_of_two() || !(least..=most).contains(&size) {
                return Err(Error::Invalid(format!(
                    "{operation}: the tile's `{name}` is {size}, not a power of two from {least} to {most}"
                )));
            }
        }
        Ok(())
    }
}
