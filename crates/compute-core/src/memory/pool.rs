//! Reuse of wgpu buffers. They are pooled whole, as WebGPU's barriers and aliasing rules cover whole buffers.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use wgpu::BufferUsages as Usage;

use crate::capabilities::PADDING;
use crate::platform::lock;
use crate::{Error, Result, scope};

/// A pool keeps idle as many bytes as were lately in use at once, and at least this many.
const MIN_IDLE_BYTES: u64 = 16 << 20;

/// A wgpu buffer, counted for as long as anything refers to it.
pub(crate) struct Block {
    pub raw: wgpu::Buffer,
    pub size: u64,
    /// Whether the host can reach a staging block.
    pub mapped: AtomicBool,
    allocated: Arc<AtomicU64>,
}

impl Drop for Block {
    fn drop(&mut self) {
        self.allocated.fetch_sub(self.size, SeqCst);
        // A browser would otherwise hold the memory until its garbage collector runs.
        if cfg!(target_family = "wasm") {
            self.raw.destroy();
        }
    }
}

/// The use of a block. Dropping it returns the block to its pool.
pub(crate) struct Lease {
    block: Arc<Block>,
    pool: Arc<Pool>,
    reusable: bool,
}

impl Lease {
    pub fn block(&self) -> &Arc<Block> {
        &self.block
    }

    /// Keeps the block from being used again.
    pub fn discard(&mut self) {
        self.reusable = false;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // A staging block that has been through the queue is mapped. Upload blocks wait so, and download blocks not.
        let staging = self.pool.usage.intersects(Usage::MAP_READ | Usage::MAP_WRITE);
        let reusable = self.reusable && (!staging || self.block.mapped.load(SeqCst));
        if reusable && self.pool.usage.contains(Usage::MAP_READ) {
            self.block.mapped.store(false, SeqCst);
            drop(scope::watch(&self.pool.device, || self.block.raw.unmap()));
        }
        let mut shelves = lock(&self.pool.shelves);
        shelves.used -= self.block.size;
        if reusable {
            shelves.put(self.block.clone());
        }
    }
}

/// Idle blocks by size, each with the tick at which it came back.
#[derive(Default)]
struct Shelves {
    by_size: BTreeMap<u64, VecDeque<(u64, Arc<Block>)>>,
    tick: u64,
    idle: u64,
    used: u64,
    peak: u64,
}

impl Shelves {
    fn put(&mut self, block: Arc<Block>) {
        self.tick += 1;
        self.idle += block.size;
        self.by_size.entry(block.size).or_default().push_back((self.tick, block));
    }

    fn take(&mut self, size: u64) -> Option<Arc<Block>> {
        let (_, block) = self.by_size.get_mut(&size)?.pop_back()?;
        self.idle -= size;
        Some(block)
    }

    /// Removes blocks, oldest first, while `go_on` holds for the idle bytes and the oldest block's tick.
    fn evict(&mut self, go_on: impl Fn(u64, u64) -> bool) -> Vec<Arc<Block>> {
        let mut evicted = Vec::new();
        while let Some(shelf) = self.by_size.values_mut().filter(|shelf| !shelf.is_empty()).min_by_key(|s| s[0].0)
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
    shelves: Mutex<Shelves>,
}

impl Pool {
    /// Eight sizes to each doubling, so that at most an eighth of a block is wasted.
    fn size_for(&self, bytes: u64) -> u64 {
        let step = (bytes.next_power_of_two() / 16).max(256);
        bytes.max(1).next_multiple_of(step).min(self.max_size)
    }

    fn lend(self: &Arc<Self>, shelves: &mut Shelves, block: Arc<Block>) -> Lease {
        shelves.used += block.size;
        shelves.peak = shelves.peak.max(shelves.used);
        Lease { block, pool: self.clone(), reusable: true }
    }

    /// An idle block of at least `bytes`, if there is one.
    pub fn reuse(self: &Arc<Self>, bytes: u64) -> Option<Lease> {
        let mut shelves = lock(&self.shelves);
        let block = shelves.take(self.size_for(bytes))?;
        Some(self.lend(&mut shelves, block))
    }

    /// A new block of at least `bytes`.
    pub fn create(self: &Arc<Self>, bytes: u64) -> Result<Lease> {
        let allowance = lock(&self.shelves).allowance();
        self.evict(|idle, _| idle > allowance);

        let (size, mapped) = (self.size_for(bytes), self.usage.contains(Usage::MAP_WRITE));
        let descriptor =
            wgpu::BufferDescriptor { label: Some(self.label), size, usage: self.usage, mapped_at_creation: mapped };
        let raw = scope::create(&self.device, || self.device.create_buffer(&descriptor)).map_err(|error| {
            let (label, used) = (self.label, self.used());
            Error::OutOfMemory(format!("cannot allocate {size} bytes of {label} with {used} in use: {error}"))
        })?;
        self.allocated.fetch_add(size, SeqCst);
        let block = Block { raw, size, mapped: AtomicBool::new(mapped), allocated: self.allocated.clone() };
        Ok(self.lend(&mut lock(&self.shelves), Arc::new(block)))
    }

    fn evict(&self, go_on: impl Fn(u64, u64) -> bool) {
        // Freed once the lock is released.
        let _evicted = lock(&self.shelves).evict(go_on);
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

/// A device's three kinds of memory.
pub(crate) struct Pools {
    pub device: Arc<Pool>,
    pub upload: Arc<Pool>,
    pub download: Arc<Pool>,
}

impl Pools {
    pub fn new(device: &wgpu::Device, limits: &wgpu::Limits) -> Self {
        let pool = |label, usage| {
            let (device, max_size) = (device.clone(), limits.max_buffer_size / PADDING * PADDING);
            Arc::new(Pool { device, label, usage, max_size, allocated: Arc::default(), shelves: Mutex::default() })
        };
        Self {
            device: pool("device memory", Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST),
            upload: pool("upload staging", Usage::MAP_WRITE | Usage::COPY_SRC),
            download: pool("download staging", Usage::MAP_READ | Usage::COPY_DST),
        }
    }

    pub fn all(&self) -> [&Arc<Pool>; 3] {
        [&self.device, &self.upload, &self.download]
    }

    /// Frees every idle block.
    pub fn trim(&self) {
        self.all().into_iter().for_each(|pool| pool.evict(|_, _| true));
    }
}
