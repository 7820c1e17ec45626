//! Device memory: who owns it, and whether its contents can be trusted.

mod block;
mod pool;
mod pools;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub(crate) use block::Block;
pub(crate) use pool::{Lease, Pool};
pub(crate) use pools::Pools;

use crate::queue::Region;
use crate::{Error, Gpu, Result};

/// Set once if the work that should have produced some data failed.
pub(crate) type Fault = OnceLock<Error>;

/// One generation of a block's contents. Queued commands hold this, and not the lease: there is one queue, so the
/// block's next owner cannot overtake them.
pub(crate) struct Memory {
    pub block: Arc<Block>,
    pub fault: Fault,
}

impl Memory {
    pub fn new(block: Arc<Block>) -> Arc<Self> {
        Arc::new(Self { block, fault: Fault::new() })
    }

    /// An error if the contents are known to be spoiled by now.
    pub fn check(&self) -> Result<()> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }
}

/// The bytes of a [`Buffer`](crate::Buffer), whatever its element type.
pub struct Storage {
    pub(crate) memory: Arc<Memory>,
    /// An imported buffer has none.
    pub(crate) lease: Option<Arc<Lease>>,
    bytes: u64,
    gpu: Gpu,
}

/// A [`Storage`] with no handle to its device, so that the device can own it.
pub(crate) struct Detached {
    memory: Arc<Memory>,
    lease: Option<Arc<Lease>>,
    pub bytes: u64,
}

impl Detached {
    /// Another handle to the same contents on `gpu`, unless they are spoiled.
    pub fn attach(&self, gpu: &Gpu) -> Option<Storage> {
        self.memory.check().ok()?;
        Some(Storage { memory: self.memory.clone(), lease: self.lease.clone(), bytes: self.bytes, gpu: gpu.clone() })
    }
}

impl Storage {
    pub(crate) fn detach(&self) -> Detached {
        Detached { memory: self.memory.clone(), lease: self.lease.clone(), bytes: self.bytes }
    }

    pub(crate) fn allocate(gpu: &Gpu, bytes: u64) -> Result<Self> {
        let queue = gpu.queue();
        let lease = match queue.lease(queue.pools.for_buffers(), bytes) {
            Err(Error::OutOfMemory(_)) if !gpu.0.constants.is_empty() => {
                gpu.0.constants.clear();
                queue.lease(queue.pools.for_buffers(), bytes)
            }
            lease => lease,
        };
        Ok(Self::new(gpu, lease?, bytes))
    }

    pub(crate) fn new(gpu: &Gpu, lease: Arc<Lease>, bytes: u64) -> Self {
        Self { memory: Memory::new(lease.block().clone()), lease: Some(lease), bytes, gpu: gpu.clone() }
    }

    pub(crate) fn import(gpu: &Gpu, raw: wgpu::Buffer) -> Self {
        Self {
            bytes: raw.size(),
            memory: Memory::new(Block::unpooled(raw, true, &gpu.queue().groups)),
            lease: None,
            gpu: gpu.clone(),
        }
    }

    /// The length in bytes.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub(crate) fn truncate(&mut self, bytes: u64) {
        self.bytes = self.bytes.min(bytes);
    }

    pub(crate) fn region(&self, offset: u64, bytes: u64) -> Region {
        Region { memory: self.memory.clone(), offset, bytes }
    }

    /// All of it, to the end of its last word.
    pub(crate) fn words(&self) -> Region {
        self.region(0, self.bytes.next_multiple_of(4))
    }

    /// Starts a generation with no fault, for work that writes every byte.
    pub(crate) fn renew(&mut self) {
        match Arc::get_mut(&mut self.memory) {
            Some(memory) => memory.fault = Fault::new(),
            None => self.memory = Memory::new(self.memory.block.clone()),
        }
    }

    /// Marks the contents as not to be trusted.
    pub(crate) fn spoil(&self, error: &Error) {
        self.memory.fault.get_or_init(|| error.clone());
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // A browser reports a failed allocation late, so the block itself may be the cause.
        if self.memory.fault.get().is_some() {
            self.memory.block.discard();
        }
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Storage[{} bytes]", self.bytes)
    }
}
