//! The size of a sort's tiles.

use compute_core::Capabilities;

use crate::access::RUN_COST;

/// The bits that one pass over memory orders.
pub(super) const DIGIT_BITS: u32 = 8;

#[derive(Clone, Copy, Hash)]
pub(super) struct Tile {
    pub lanes: u32,
    /// The elements in a lane's registers. It is at least 8, as its counters take as much workgroup memory.
    pub held: u32,
}

impl Tile {
    /// The most that an expression may cost to be computed for each element that a lane holds.
    pub const FUSED_COST: u32 = RUN_COST / 16;

    /// The largest that fits. A large tile sends longer stretches of each digit, and has fewer counts.
    pub fn new(capabilities: &Capabilities) -> Self {
        let fits = |tile: &Self| {
            let bytes = 4 * (tile.len() * 33 / 32 + 1 + (1 << DIGIT_BITS) + 2 * tile.lanes);
            tile.lanes <= capabilities.max_workgroup_size()
                && bytes + 64 <= capabilities.limits.max_compute_workgroup_storage_size
                && (tile.held == 8 || !capabilities.compiles_slowly)
        };
        let mut tiles =
            [256, 128, 64, 32, 16].into_iter().flat_map(|lanes| [16, 12, 8].map(|held| Self { lanes, held }));
        tiles.find(fits).unwrap_or(Self { lanes: 1, held: 8 })
    }

    pub fn len(self) -> u32 {
        self.lanes * self.held
    }
}
