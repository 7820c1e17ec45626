//! What tuning may change: how a workgroup shares a pass out, and never how a length is cut into passes.

use compute_core::Capabilities;

use super::tuning::{self, Task, Tile};
use crate::tune::{Knob, Setting, setting};

const RADIX: Setting<usize> = setting!("fft.radix"; 4, 8, 16);
const LANES: Setting<usize> = setting!("fft.lanes"; 16, 32, 64, 128, 256, 512);
const LINE_BYTES: Setting<usize> = setting!("fft.line_bytes"; 32, 64, 128, 256);
const SHELF_BYTES: Setting<usize> = setting!("fft.shelf_bytes"; 2048, 6144, 16384, 49152);

pub(crate) fn knobs() -> Vec<Knob> {
    [RADIX, LANES, LINE_BYTES, SHELF_BYTES].map(|setting| setting.knob()).into()
}

/// What stands in for the constants of the same names in [`tuning`].
#[derive(Clone, Copy)]
pub(super) struct Taste {
    pub radix: usize,
    pub lanes: usize,
    pub line_bytes: usize,
    pub shelf_bytes: usize,
}

impl Taste {
    pub const USUAL: Self = Self {
        radix: tuning::RADIX,
        lanes: tuning::LANES,
        line_bytes: tuning::LINE_BYTES,
        shelf_bytes: tuning::SHELF_BYTES[0],
    };
}

/// The tile that the device is tuned to for `task`, or else the usual one, if a workgroup can hold a row.
pub(super) fn tile(capabilities: &Capabilities, task: Task) -> Option<Tile> {
    let taste = Taste {
        radix: RADIX.chosen(capabilities).unwrap_or(Taste::USUAL.radix),
        lanes: LANES.chosen(capabilities).unwrap_or(Taste::USUAL.lanes),
        line_bytes: LINE_BYTES.chosen(capabilities).unwrap_or(Taste::USUAL.line_bytes),
        shelf_bytes: SHELF_BYTES.chosen(capabilities).unwrap_or(Taste::USUAL.shelf_bytes),
    };
    Tile::to_taste(capabilities, task, taste).or_else(|| Tile::new(capabilities, task))
}
