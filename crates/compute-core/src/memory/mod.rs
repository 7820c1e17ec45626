//! Device memory: who owns it, and whether its contents can be trusted.

mod pool;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub(crate) use pool::{Block, Lease, Pool, Pools};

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
    fn new(block: &Arc<Block>) -> Arc<Self> {
        Arc::new(Self { block: block.clone(), fault: Fault::new() })
    }
}

/// The bytes of a [`Buffer`](crate::Buffer), whatever its element type.
pub struct Storage {
    pub(crate) memory: Arc<Memory>,
    lease: Lease,
    bytes: u64,
    gpu: Gpu,
}

impl Storage {
    pub(crate) fn allocate(gpu: &Gpu, bytes: u64) -> Result<Self> {
        let lease = gpu.queue().lease(&gpu.queue().pools.device, bytes)?;
        Ok(Self { memory: Memory::new(lease.block()), lease, bytes, gpu: gpu.clone() })
    }

    /// The length in bytes.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Starts a generation with no fault, for work that writes every byte.
    pub(crate) fn renew(&mut self) {
        match Arc::get_mut(&mut self.memory) {
            Some(memory) => memory.fault = Fault::new(),
            None => self.memory = Memory::new(&self.memory.block),
        }
    }

    /// Marks the contents as not to be trusted.
    pub(crate) fn spoil(&self, error: &Error) {
        self.memory.fault.get_or_init(|| error.clone());
    }

    /// Runs `record`, which writes every byte. If it stops halfway, its error sticks.
    pub(crate) fn overwrite(&mut self, record: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        self.renew();
        record(self).inspect_err(|error| self.spoil(error))
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // A browser reports a failed allocation late, so the block itself may be the cause.
        if self.memory.fault.get().is_some() {
            self.lease.discard();
        }
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Storage[{} bytes]", self.bytes)
    }
}
