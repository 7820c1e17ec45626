//! How a sort is shared among lanes and workgroups.

use compute_core::Capabilities;

use crate::access::RUN_COST;
use crate::dispatch::Unrolling;
use crate::tune::{Knob, Setting, setting};

/// The bits that one pass over memory orders.
pub(super) const DIGIT_BITS: u32 = 8;

/// The lanes that share their counters. Each has a bit in half a word.
const BAND: u32 = 16;

/// Up to these lengths, comparing the elements of a line takes less than a pass for each digit: of a key of fewer than 32
/// bits, and of any other.
const SHORT: [u32; 2] = [128, 256];

/// The fewest elements that have counts of their own, which then take an eighth of the keys' memory. With more, the
/// workgroups that run together no longer write side by side.
const PART: u32 = 4096;

/// The sorted stretches that a pass merges into one.
pub(super) const WAYS: u32 = 4;

/// Merging takes fewer launches than digits do, but more work. It pays up to about this many merged elements, for each
/// core and each digit.
const MERGED_TO_A_CORE: u64 = 512;

/// Up to this many parts' counts, added up over all workgroups, are read sooner than a scan of them is launched. Parts
/// grow up to so many times to keep within that.
const UNSCANNED: u64 = 1 << 16;
const MOST_GROWTH: u32 = 5;

/// A workgroup that adds up counts gives a lane four digits.
const SUMMING_LANES: u32 = (1 << DIGIT_BITS) / 4;

const TUNED_HELD: Setting<u32> = setting!("sort.held"; 4, 8, 12, 16, 24, 32);
const TUNED_LANES: Setting<u32> = setting!("sort.lanes"; 32, 64, 128, 256);
const TUNED_PART: Setting<u32> = setting!("sort.part"; 4096, 8192, 32768);

pub(crate) fn knobs() -> Vec<Knob> {
    vec![TUNED_HELD.knob(), TUNED_LANES.knob(), TUNED_PART.knob()]
}

#[derive(Clone, Copy, Hash)]
pub(super) struct Tile {
    /// A power of two from 16 to 256.
    pub lanes: u32,
    /// The elements in a lane's registers: a multiple of 4.
    pub held: u32,
}

/// One pass over memory, and what a workgroup takes of it.
#[derive(Clone, Copy, Hash)]
pub(super) enum Pass {
    /// Sorts so many whole lines, a lane for each element.
    Short(u32),
    /// Sorts so many lines, a team for each. Of lines that are longer than a tile, it sorts one tile.
    Lines(u32),
    /// Merges sorted stretches, a lane for each element.
    Merge,
    /// Orders so many `tiles` of one line by a digit. Unless the counts are scanned first, it adds them up itself.
    Digit { tiles: u32, is_scanned: bool },
}

impl Tile {
    /// The most that an expression may cost to be computed for each element that a lane holds.
    pub const FUSED_COST: u32 = RUN_COST / 16;

    /// For `lines` of `count` keys.
    pub fn new(capabilities: &Capabilities, lines: u64, count: u32) -> Self {
        let tile = Self::largest(capabilities);
        // Where the card is mostly idle, a short line is done sooner if more lanes share it.
        let small = Self { held: count.div_ceil(4 * tile.lanes).min(tile.held / 4) * 4, ..tile };
        let is_idle = lines * u64::from(count) <= (capabilities.cores() * small.len()).into();
        if is_idle && count > SHORT[1] && Unrolling::of(capabilities) == Unrolling::Full { small } else { tile }
    }

    /// The tuned one, or else the widest, that fits. A large tile sends longer stretches of each digit.
    pub fn largest(capabilities: &Capabilities) -> Self {
        // Each element is two barriers, and a software driver's compiler is slow over those.
        let held = if Unrolling::of(capabilities) == Unrolling::Full { 16 } else { 8 };
        let fits = |tile: &Self| {
            let bytes = 4 * ((tile.held.max(BAND) + 2) * tile.lanes + (1 << DIGIT_BITS));
            tile.lanes <= capabilities.max_workgroup_size()
                && bytes <= capabilities.limits.max_compute_workgroup_storage_size
        };
        let tuned = TUNED_HELD.chosen(capabilities).filter(|&tuned| tuned <= held || !capabilities.compiles_slowly);
        let most = TUNED_LANES.chosen(capabilities).unwrap_or(u32::MAX);
        let tiles = |held| [256, 128, 64, 32].map(|lanes| Self { lanes: most.min(lanes), held });
        tuned.into_iter().chain([held]).flat_map(tiles).find(fits).unwrap_or(Self { lanes: BAND, held })
    }

    pub fn len(self) -> u32 {
        self.lanes * self.held
    }

    /// The passes that sort `lines` of `count` keys of so many `bits`, each with what those before it have done.
    pub fn passes(self, capabilities: &Capabilities, lines: u64, count: u32, bits: u32) -> Vec<(Pass, u32)> {
        if count <= SHORT[usize::from(bits >= 32)].min(self.lanes) {
            return vec![(Pass::Short(self.lanes / count), 0)];
        }
        let team = count.div_ceil(self.held).next_power_of_two().clamp(BAND, self.lanes);
        let stretches = std::iter::successors(Some(self.len()), |len| len.checked_mul(WAYS));
        let merges = stretches.take_while(|&len| len < count).map(|len| (Pass::Merge, len));
        let (digits, levels) = (u64::from(bits.div_ceil(DIGIT_BITS)), merges.clone().count() as u64);
        let most = digits * MERGED_TO_A_CORE * u64::from(capabilities.cores());
        if levels <= 2 * digits && levels * lines * u64::from(count) <= most {
            return [(Pass::Lines(self.lanes / team), 0)].into_iter().chain(merges).collect();
        }
        let tiles = TUNED_PART.chosen(capabilities).unwrap_or(PART).div_ceil(self.len());
        let has_few_parts = |&tiles: &u32| {
            self.lanes >= SUMMING_LANES && lines * u64::from(count.div_ceil(tiles * self.len())).pow(2) <= UNSCANNED
        };
        let grown = (1..=MOST_GROWTH).map(|times| times * tiles).find(has_few_parts);
        let (tiles, is_scanned) = (grown.unwrap_or(tiles), grown.is_none());
        (0..bits).step_by(DIGIT_BITS as usize).map(|done| (Pass::Digit { tiles, is_scanned }, done)).collect()
    }
}
