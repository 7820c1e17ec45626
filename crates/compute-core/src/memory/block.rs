//! The unit of allocation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use crate::profile::Span;
use crate::queue::Groups;
use crate::transfer::host;
use crate::{Result, scope};

/// A wgpu buffer, counted for as long as anything refers to it.
pub(crate) struct Block {
    pub raw: wgpu::Buffer,
    pub size: u64,
    /// Whether the host can reach it now.
    pub mapped: AtomicBool,
    discarded: AtomicBool,
    /// Whether the application has a handle to it.
    shared: AtomicBool,
    allocated: Arc<AtomicU64>,
    groups: Arc<Groups>,
}

impl Block {
    /// It counts in `allocated` for as long as it lives.
    pub(super) fn new(raw: wgpu::Buffer, allocated: Arc<AtomicU64>, groups: Arc<Groups>) -> Self {
        let (size, [mapped, discarded, shared]) = (raw.size(), Default::default());
        allocated.fetch_add(size, SeqCst);
        Self { raw, size, mapped, discarded, shared, allocated, groups }
    }

    /// A block of no pool, which is the application's if `shared`.
    pub fn unpooled(raw: wgpu::Buffer, shared: bool, groups: &Arc<Groups>) -> Arc<Self> {
        let block = Self::new(raw, Arc::default(), groups.clone());
        block.shared.store(shared, SeqCst);
        Arc::new(block)
    }

    /// Keeps it from being used again.
    pub fn discard(&self) {
        self.discarded.store(true, SeqCst);
    }

    /// A handle for the application.
    pub fn share(&self) -> wgpu::Buffer {
        self.shared.store(true, SeqCst);
        self.raw.clone()
    }

    pub fn is_shared(&self) -> bool {
        self.shared.load(SeqCst)
    }

    pub(super) fn is_reusable(&self) -> bool {
        !self.discarded.load(SeqCst) && !self.is_shared()
    }

    /// Copies `data` in while `beside` runs, zeroes the rest of its last word, and unmaps. It must be mapped to write.
    /// The span of the `copying` ends with the copy.
    pub fn fill(
        &self,
        device: &wgpu::Device,
        data: &[u8],
        copying: Option<Span>,
        beside: &mut dyn FnMut(),
    ) -> Result<()> {
        host::write(&self.raw, data.len().next_multiple_of(4).max(4), data, copying, beside)?;
        self.unmap(device);
        Ok(())
    }

    pub fn unmap(&self, device: &wgpu::Device) {
        if self.mapped.load(SeqCst) {
            self.mapped.store(false, SeqCst);
            // This fails only on a lost device, which the next batch reports.
            scope::ignore_invalid(device, || self.raw.unmap());
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.groups.clear();
        self.allocated.fetch_sub(self.size, SeqCst);
        // A browser would otherwise hold the memory until its garbage collector runs.
        if cfg!(target_family = "wasm") && !self.is_shared() {
            self.raw.destroy();
        }
    }
}
