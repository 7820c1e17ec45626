//! A device's kinds of memory, and its budget.

use std::cell::Cell;
use std::sync::{Arc, Mutex};

use wgpu::BufferUsages as Usage;

use super::{Lease, Pool};
use crate::platform::lock;
use crate::queue::Groups;
use crate::{Capabilities, Error, Result};

thread_local! {
    /// The pools whose stream is running a step on this thread.
    static STREAMING: Cell<*const Pools> = const { Cell::new(std::ptr::null()) };
}

pub(crate) struct Pools {
    /// For buffers.
    pub device: Arc<Pool>,
    /// For a stream's chunks and results, where the host can reach a buffer itself.
    pub host_writable: Arc<Pool>,
    pub host_readable: Arc<Pool>,
    /// For staging.
    pub upload: Arc<Pool>,
    pub download: Arc<Pool>,
    /// Locked while a buffer is created, so that two threads cannot both spend what is left.
    budget: Mutex<u64>,
    has_budget: bool,
}

impl Pools {
    pub fn new(device: &wgpu::Device, capabilities: &Capabilities, budget: u64, groups: &Arc<Groups>) -> Self {
        let pool = |label, usage| Pool::new(device, label, usage, &capabilities.limits, groups.clone());
        let buffer = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST | Usage::INDIRECT | Usage::VERTEX;
        let bound = if capabilities.binds_staging() { Usage::STORAGE | Usage::UNIFORM } else { Usage::empty() };
        Self {
            device: pool("device memory", buffer),
            host_writable: pool("shared memory", buffer | Usage::MAP_WRITE),
            host_readable: pool("shared memory", buffer | Usage::MAP_READ),
            upload: pool("upload staging", Usage::MAP_WRITE | Usage::COPY_SRC | bound),
            download: pool("download staging", Usage::MAP_READ | Usage::COPY_DST | bound),
            budget: Mutex::new(budget),
            has_budget: budget < u64::MAX,
        }
    }

    pub fn buffers(&self) -> [&Arc<Pool>; 3] {
        [&self.device, &self.host_writable, &self.host_readable]
    }

    pub fn staging(&self) -> [&Arc<Pool>; 2] {
        [&self.upload, &self.download]
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Pool>> {
        self.buffers().into_iter().chain(self.staging())
    }

    pub fn budget(&self) -> u64 {
        *lock(&self.budget)
    }

    /// Where a new buffer comes from.
    pub fn for_buffers(&self) -> &Arc<Pool> {
        if std::ptr::eq(STREAMING.get(), self) { &self.host_readable } else { &self.device }
    }

    /// Runs `step`, and makes the buffers that it allocates readable by the host.
    pub fn with_readable_buffers<T>(&self, step: impl FnOnce() -> T) -> T {
        struct Restore(*const Pools);
        impl Drop for Restore {
            fn drop(&mut self) {
                STREAMING.set(self.0);
            }
        }
        let _restore = Restore(STREAMING.replace(self));
        step()
    }

    /// An idle block from `pool`. Under a budget, a buffer must count the same whatever came before it.
    pub fn reuse(&self, pool: &Arc<Pool>, bytes: u64) -> Option<Arc<Lease>> {
        pool.reuse(bytes, !self.has_budget && !pool.is_staging())
    }

    /// A new block from `pool`, within the budget.
    pub fn create(&self, pool: &Arc<Pool>, bytes: u64) -> Result<Arc<Lease>> {
        if pool.is_staging() {
            return pool.create(bytes);
        }
        let budget = lock(&self.budget);
        let (size, taken) = (pool.size_for(bytes), self.buffers().iter().map(|pool| pool.allocated()).sum::<u64>());
        if taken + size > *budget {
            return Err(Error::OutOfMemory(format!(
                "cannot allocate {size} bytes with {taken} in use: the memory budget is {budget}"
            )));
        }
        pool.create(bytes)
    }

    /// Frees every idle block.
    pub fn trim(&self) {
        self.all().for_each(|pool| pool.evict(|_, _| true));
    }
}
