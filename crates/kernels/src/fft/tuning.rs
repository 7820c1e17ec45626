//! How a length is cut into passes and stages, and how a workgroup shares a pass out.

use compute_core::Capabilities;
use smallvec::{SmallVec, smallvec};

use super::knobs::Taste;
use crate::element::Type;
use crate::order::sort_by;

/// The primes that have a butterfly. A larger one's would be slower to compile and to run than Bluestein's method.
const PRIMES: [usize; 6] = [13, 11, 7, 5, 3, 2];

/// The largest butterfly. One of 32 saves a stage, but its registers leave a core too few lanes.
pub(super) const RADIX: usize = 16;

/// The most values in a lane's registers, and the most bytes in a workgroup's.
const LANE_VALUES: usize = 32;
const GROUP_BYTES: usize = 128 << 10;

/// Short rows share a workgroup of about this many lanes. A larger one waits longer at its barriers.
pub(super) const LANES: usize = 64;

/// One load of a subgroup is served whole if it has this many bytes side by side: a line of the cache, and a row of
/// workgroup memory's banks.
pub(super) const LINE_BYTES: usize = 128;

/// A pass that touches fewer bytes side by side than this takes as long as two.
const LEAST_BYTES: usize = 64;

/// A larger shelf than the first takes the real and the imaginary parts in turn, and one larger than the second its rows
/// too. That takes more barriers, but a core then runs more workgroups, so that some load while others compute.
pub(super) const SHELF_BYTES: [usize; 2] = [6 << 10, 20 << 10];

pub(super) type Lengths = SmallVec<[usize; 4]>;

/// The prime factors of `len`, largest first, if all have a butterfly.
fn factors(mut len: usize) -> Option<SmallVec<[usize; 32]>> {
    let mut factors = SmallVec::new();
    for prime in PRIMES {
        while len.is_multiple_of(prime) {
            factors.push(prime);
            len /= prime;
        }
    }
    (len == 1).then_some(factors)
}

/// The ways to write `len` as a product of 1, 2, 3 or more nearly equal numbers, largest first.
fn products(len: usize) -> impl Iterator<Item = Lengths> {
    let factors = factors(len);
    let most = factors.as_ref().map_or(0, |factors| factors.len().max(1));
    (1..=most).map(move |count| {
        let mut product: Lengths = smallvec![1; count];
        for factor in factors.iter().flatten() {
            product[count - 1] *= factor;
            sort_by(&mut product, &|a, b| b.cmp(&a));
        }
        product
    })
}

/// The least length from `len` up that is a power of 2 times 1, 3 or 5. Few lengths mean few kernels.
pub(super) fn padded(len: usize) -> usize {
    let multiple = |odd: usize| len.div_ceil(odd).checked_next_power_of_two()?.checked_mul(odd);
    [1, 3, 5].into_iter().filter_map(multiple).min().unwrap_or(len)
}

/// What a pass has to do.
#[derive(Clone, Copy, Hash)]
pub(super) struct Task {
    pub ty: Type,
    pub len: usize,
    /// Whether it transforms back again.
    pub is_filtered: bool,
    /// Whether neighbours in memory are in different rows, and not in one.
    pub loads_across: bool,
    pub stores_across: bool,
}

/// One round of butterflies.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    pub radix: usize,
    /// The length of the transforms that it joins.
    pub done: usize,
    /// The gap on the shelf after each transform that it makes.
    pub padding: usize,
}

/// A workgroup's share of a pass.
#[derive(Clone, Hash)]
pub(super) struct Tile {
    pub task: Task,
    pub radices: Lengths,
    pub rows: usize,
    /// The lanes for each row.
    pub team: usize,
    /// The rows that are on the shelf at a time.
    pub shelf_rows: usize,
    /// Whether the shelf takes the real parts and then the imaginary ones, in half the room.
    pub is_split: bool,
}

impl Tile {
    /// The best one for `task`, if its length is smooth and a workgroup can hold a row.
    pub fn new(capabilities: &Capabilities, task: Task) -> Option<Self> {
        Self::to_taste(capabilities, task, Taste::USUAL)
    }

    pub fn to_taste(capabilities: &Capabilities, task: Task, taste: Taste) -> Option<Self> {
        let (Task { len, loads_across, stores_across, .. }, size) = (task, task.ty.size() as usize);
        if len > GROUP_BYTES / size {
            return None;
        }
        let unrolling = if capabilities.compiles_slowly { 2 } else { 1 };
        let is_across = loads_across && stores_across;
        // At least four lanes take a short row, so that together they fill a sector of memory.
        let largest = (RADIX / unrolling).min(taste.radix).min(if is_across { len } else { (len / 4).max(4) });
        let radices = products(len).find(|radices| radices.iter().all(|r| *r <= largest || PRIMES.contains(r)))?;
        let (widest, lanes) = (len / radices[0], capabilities.max_workgroup_size() as usize);
        let room = capabilities.limits.max_compute_workgroup_storage_size as usize;

        let mut wanted = (taste.lanes.min(lanes) / widest).max(1);
        if loads_across || stores_across {
            wanted = wanted.next_power_of_two().max(taste.line_bytes / size);
        }
        let with_rows = |rows: usize| {
            let team = widest.div_ceil(widest.div_ceil(lanes / rows));
            let mut tile = Self { task, radices: radices.clone(), rows, team, shelf_rows: rows, is_split: false };
            tile.is_split = tile.shelf_bytes() > taste.shelf_bytes.min(room);
            // A lane that changed its row would get new values in one turn, and give up its old ones in another.
            let takes_turns = is_across && (2..=LEAST_BYTES / size).contains(&rows);
            tile.shelf_rows >>= usize::from(takes_turns && tile.shelf_bytes() > SHELF_BYTES[1].min(room));
            tile
        };
        let counts = (0..=wanted.ilog2()).map(|halvings| wanted >> halvings);
        let mut tiles = counts.filter(|&rows| rows <= lanes && rows * len * size <= GROUP_BYTES).map(with_rows);
        tiles.find(|tile| tile.registers() <= LANE_VALUES / unrolling && tile.shelf_bytes() <= room)
    }

    /// The butterflies of `radix` that a lane computes.
    pub fn held(&self, radix: usize) -> usize {
        (self.task.len / radix).div_ceil(self.team)
    }

    /// The values that a lane holds.
    pub fn registers(&self) -> usize {
        self.radices.iter().map(|&radix| self.held(radix) * radix).fold(1, usize::max)
    }

    fn shelf_bytes(&self) -> usize {
        self.shelf_rows * self.pitch() * self.slot_bytes()
    }

    fn slot_bytes(&self) -> usize {
        self.task.ty.size() as usize >> usize::from(self.is_split)
    }

    /// The shelf's slots that fall in different banks.
    fn banks(&self) -> usize {
        LINE_BYTES / self.slot_bytes()
    }

    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        let (len, banks) = (self.task.len, self.banks());
        // Lanes that go across the rows are kept apart by the pitch.
        let is_across = self.task.loads_across && self.task.stores_across && self.shelf_rows >= banks;
        let back = self.radices.iter().rev().filter(|_| self.task.is_filtered);
        self.radices.iter().chain(back).scan(1, move |next, &radix| {
            let (done, made) = (*next, *next * radix);
            *next = if made == len { 1 } else { made };
            let padding = match done {
                _ if is_across || made == len || done >= banks => 0,
                1 => 1 - radix % 2,
                _ => (done + banks - made % banks) % banks,
            };
            Some(Stage { radix, done, padding })
        })
    }

    /// The slots from one row on the shelf to the next. A row starts in the bank after those that the lanes of the row
    /// before use at the same time.
    pub fn pitch(&self) -> usize {
        let (len, banks) = (self.task.len, self.banks());
        let slots =
            self.stages().map(|stage| len + len / (stage.done * stage.radix) * stage.padding).fold(1, usize::max);
        let used = if self.task.loads_across || self.task.stores_across {
            (banks / self.shelf_rows).max(1)
        } else {
            self.team
        };
        if used >= banks { slots } else { slots + (used + banks - slots % banks) % banks }
    }
}

/// The lengths of the passes for a transform of `len`, if that is smooth. `beside` transforms lie side by side in
/// memory.
pub(super) fn passes(capabilities: &Capabilities, ty: Type, len: usize, beside: usize) -> Option<Lengths> {
    let least = (LEAST_BYTES / ty.size() as usize).min(capabilities.max_workgroup_size() as usize / 2);
    let has_rows = |len, rows: usize, stores_across| {
        let task = Task { ty, len, is_filtered: false, loads_across: rows > 1, stores_across };
        Tile::new(capabilities, task).is_some_and(|tile| tile.rows >= rows)
    };
    products(len).find(|lengths| match lengths[..] {
        [len] => has_rows(len, beside.min(least), beside > 1),
        _ => lengths.iter().all(|&len| has_rows(len, least, false)),
    })
}

/// Whether one pass can transform rows of `len`, filter them, and transform them back.
pub(super) fn filters_in_one_pass(capabilities: &Capabilities, ty: Type, len: usize) -> bool {
    Tile::new(capabilities, Task { ty, len, is_filtered: true, loads_across: false, stores_across: false }).is_some()
}

/// The length of the blocks in which a convolution with `taps` makes `results`. Each block wastes `taps - 1` of its
/// values, but a shorter one that takes a single pass is faster even so.
pub(super) fn block(capabilities: &Capabilities, ty: Type, taps: usize, results: usize) -> usize {
    let roomy = taps.saturating_mul(4).clamp(256, 1 << 31).next_power_of_two();
    let mut shorter = (0..3).map(|halvings| roomy >> halvings).filter(|&len| len >= taps + taps.div_ceil(2));
    let len = shorter.find(|&len| filters_in_one_pass(capabilities, ty, len)).unwrap_or(roomy);
    len.min(padded(results + taps - 1))
}

/// The most that an expression may [cost](crate::expr::code::Code::cost) to be fused, as a lane has a copy of it for
/// each of its values.
pub(super) fn fused_cost(capabilities: &Capabilities) -> u32 {
    if capabilities.compiles_slowly { 32 } else { 256 }
}
