//! Reuse of wgpu buffers. They are pooled whole, as WebGPU's barriers and aliasing rules cover whole buffers.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use wgpu::BufferUsages as Usage;

use super::Block;
use crate::capabilities::PADDING;
use crate::platform::lock;
use crate::queue::Groups;
use crate::{Error, Result, scope};

/// A pool keeps idle as many bytes as were lately in use at once, and at least this many.
const MIN_IDLE_BYTES: u64 = 16 << 20;

/// After so many new blocks have pushed out idle ones, sizes are taken to keep changing. A driver may take a millisecond
/// for each, so a buffer then gets an idle block of up to twice its size before it gets a new one.
const CHURN: u32 = 4;

/// The use of a block. Dropping it returns the block to its pool.
pub(crate) struct Lease {
    block: Arc<Block>,
    pool: Arc<Pool>,
}

impl Lease {
    pub fn block(&self) -> &Arc<Block> {
        &self.block
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Self { block, pool } = self;
        if !pool.waits_mapped() {
            block.unmap(&pool.device);
        }
        let is_ready = block.mapped.load(SeqCst) == pool.waits_mapped();
        let mut shelves = lock(&pool.shelves);
        shelves.used -= block.size;
        if is_ready && block.is_reusable() {
            shelves.put(block.clone());
        }
    }
}

/// Idle blocks of one size, each with the tick at which it came back.
type Shelf = (u64, VecDeque<(u64, Arc<Block>)>);

#[derive(Default)]
struct Shelves {
    /// The smallest first. There are only some hundreds of sizes.
    by_size: Vec<Shelf>,
    tick: u64,
    idle: u64,
    used: u64,
    peak: u64,
    /// The new blocks that have lately pushed out idle ones.
    churn: u32,
}

impl Shelves {
    fn shelf(&mut self, size: u64) -> &mut VecDeque<(u64, Arc<Block>)> {
        let at = self.by_size.partition_point(|shelf| shelf.0 < size);
        if self.by_size.get(at).is_none_or(|shelf| shelf.0 != size) {
            self.by_size.insert(at, (size, VecDeque::new()));
        }
        &mut self.by_size[at].1
    }

    fn put(&mut self, block: Arc<Block>) {
        let tick = self.tick + 1;
        (self.tick, self.idle) = (tick, self.idle + block.size);
        self.shelf(block.size).push_back((tick, block));
    }

    /// The smallest block of `least` to `most` bytes.
    fn take(&mut self, least: u64, most: u64) -> Option<Arc<Block>> {
        let first = self.by_size.partition_point(|shelf| shelf.0 < least);
        let mut fitting = self.by_size[first..].iter_mut().take_while(|shelf| shelf.0 <= most);
        let (_, block) = fitting.find_map(|(_, shelf)| shelf.pop_back())?;
        self.idle -= block.size;
        Some(block)
    }

    /// Removes blocks, oldest first, while `go_on` holds for the idle bytes and the oldest block's tick.
    fn evict(&mut self, go_on: impl Fn(u64, u64) -> bool) -> Vec<Arc<Block>> {
        let mut evicted = Vec::new();
        while let Some((_, shelf)) =
            self.by_size.iter_mut().filter(|(_, shelf)| !shelf.is_empty()).min_by_key(|s| s.1[0].0)
            && go_on(self.idle, shelf[0].0)
            && let Some((_, block)) = shelf.pop_front()
        {
            self.idle -= block.size;
            evicted.push(block);
        }
        evicted
    }

    fn allowance(&self) -> u64 {
        self.peak.max(MIN_IDLE_BYTES)
    }
}

/// Blocks of one usage.
pub(crate) struct Pool {
    device: wgpu::Device,
    label: &'static str,
    usage: Usage,
    max_size: u64,
    allocated: Arc<AtomicU64>,
    groups: Arc<Groups>,
    shelves: Mutex<Shelves>,
}

impl Pool {
    pub fn new(
        device: &wgpu::Device,
        label: &'static str,
        usage: Usage,
        limits: &wgpu::Limits,
        groups: Arc<Groups>,
    ) -> Arc<Self> {
        let (device, max_size) = (device.clone(), limits.max_buffer_size / PADDING * PADDING);
        Arc::new(Self { device, label, usage, max_size, groups, allocated: Arc::default(), shelves: Mutex::default() })
    }

    /// Staging is copied one way only.
    pub fn is_staging(&self) -> bool {
        !self.usage.contains(Usage::COPY_SRC | Usage::COPY_DST)
    }

    /// Upload staging waits mapped, so that an upload need not wait for the device.
    fn waits_mapped(&self) -> bool {
        self.is_staging() && self.usage.contains(Usage::MAP_WRITE)
    }

    /// Eight sizes to each doubling, so that at most an eighth of a block is wasted. Small staging blocks come and
    /// go too fast for so many shelves, and have one.
    pub fn size_for(&self, bytes: u64) -> u64 {
        let steps = if self.is_staging() && bytes < 1 << 20 { 1 } else { 16 };
        let step = (bytes.next_power_of_two() / steps).max(256);
        bytes.max(1).next_multiple_of(step).min(self.max_size)
    }

    fn lend(self: &Arc<Self>, shelves: &mut Shelves, block: Arc<Block>) -> Arc<Lease> {
        shelves.used += block.size;
        shelves.peak = shelves.peak.max(shelves.used);
        Arc::new(Lease { block, pool: self.clone() })
    }

    /// An idle block of at least `bytes`, if there is one. Only if it `may_waste` can that be larger than a new one.
    pub fn reuse(self: &Arc<Self>, bytes: u64, may_waste: bool) -> Option<Arc<Lease>> {
        let (size, mut shelves) = (self.size_for(bytes), lock(&self.shelves));
        let most = if may_waste && shelves.churn >= CHURN { size.max(2 * bytes) } else { size };
        let block = shelves.take(size, most)?;
        Some(self.lend(&mut shelves, block))
    }

    /// A new block of at least `bytes`.
    pub fn create(self: &Arc<Self>, bytes: u64) -> Result<Arc<Lease>> {
        let mut shelves = lock(&self.shelves);
        let allowance = shelves.allowance();
        let evicted = shelves.evict(|idle, _| idle > allowance);
        shelves.churn = shelves.churn.saturating_add((!evicted.is_empty()).into());
        drop((shelves, evicted));

        let (size, mapped) = (self.size_for(bytes), self.waits_mapped());
        let descriptor =
            wgpu::BufferDescriptor { label: Some(self.label), size, usage: self.usage, mapped_at_creation: mapped };
        let raw = scope::create(&self.device, || self.device.create_buffer(&descriptor)).map_err(|error| {
            let (label, used) = (self.label, self.used());
            Error::OutOfMemory(format!("cannot allocate {size} bytes of {label} with {used} in use: {error}"))
        })?;
        let block = Arc::new(Block::new(raw, self.allocated.clone(), self.groups.clone()));
        block.mapped.store(mapped, SeqCst);
        Ok(self.lend(&mut lock(&self.shelves), block))
    }

    pub fn evict(&self, go_on: impl Fn(u64, u64) -> bool) {
        let mut shelves = lock(&self.shelves);
        let evicted = shelves.evict(go_on);
        shelves.churn = 0;
        // Freed once the lock is released.
        drop((shelves, evicted));
    }

    /// Frees the blocks that came back before `tick`, and returns the present tick.
    #[cfg(not(target_family = "wasm"))]
    pub fn sweep(&self, tick: u64) -> u64 {
        self.evict(|_, returned| returned <= tick);
        let mut shelves = lock(&self.shelves);
        shelves.peak = shelves.used + shelves.idle.min(shelves.peak - shelves.used);
        shelves.tick
    }

    /// Whether too many bytes have left the pool and are kept alive only by queued work.
    pub fn is_overdrawn(&self) -> bool {
        let shelves = lock(&self.shelves);
        self.allocated().saturating_sub(shelves.used + shelves.idle) > shelves.allowance()
    }

    pub fn used(&self) -> u64 {
        lock(&self.shelves).used
    }

    pub fn allocated(&self) -> u64 {
        self.allocated.load(SeqCst)
    }
}
