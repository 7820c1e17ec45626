//! A submitted batch, and how its end is noticed.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use wgpu::MapMode;

use super::batch::{Batch, STAMP_BYTES, Ticket};
use super::timer::{Timer, Timing};
use super::{Command, Queue, Staged};
use crate::memory::{Block, Lease};
use crate::platform::{self, lock};
use crate::scope::Verdict;
use crate::{Error, Result, profile};

/// A batch that the device has been given.
pub(super) struct Flight {
    pub batch: Batch,
    pub receipt: Result<Arc<Lease>>,
    /// Holds the batch's data, if that was not copied to the device.
    pub direct: Option<Arc<Lease>>,
    pub is_stamped: bool,
    /// If it is profiled.
    pub timing: Option<Timing>,
    /// Set when the batch has come back.
    pub outcome: Arc<OnceLock<Result<()>>>,
    /// wgpu's number for its last submission.
    #[cfg(not(target_family = "wasm"))]
    pub index: Option<u64>,
}

/// A block to map once the batch has run, and how many of its bytes.
type Mapping = (Arc<Block>, MapMode, u64);

impl Flight {
    pub fn ticket(&self) -> &Arc<Ticket> {
        &self.batch.ticket
    }

    pub fn has_landed(&self) -> bool {
        self.outcome.get().is_some()
    }

    /// Upload chunks are mapped again for their next use; downloads and the receipt are mapped to be read.
    pub fn mappings(&self) -> Vec<Mapping> {
        let chunks = self.batch.commands.iter().filter_map(|command| match command {
            Command::Write { from: Staged::Chunk(chunk, _), .. } => {
                Some((chunk.block().clone(), MapMode::Write, chunk.block().size))
            }
            Command::Read { to: Staged::Chunk(chunk, _), from, .. } => {
                Some((chunk.block().clone(), MapMode::Read, from.bytes))
            }
            _ => None,
        });
        let receipt = self.receipt.iter().map(|lease| (lease.block().clone(), MapMode::Read, self.batch.receipt_bytes));
        let direct = self.direct.iter().map(|lease| (lease.block().clone(), MapMode::Write, lease.block().size));
        chunks.chain(direct).chain(receipt).collect()
    }

    /// Hands over the receipt, spreads any failure, and lets go of the batch's memory.
    pub fn end(self, timer: &Timer) -> Result<()> {
        let result = self.outcome.get().cloned().unwrap_or(Ok(())).and_then(|()| self.read_receipt());
        let result = result.map_err(|error| self.cause_of(error));
        self.batch.commands.iter().for_each(|command| command.spread(result.as_deref()));
        if let Some(timing) = &self.timing {
            let times = timer.times(timing, result.as_deref().ok());
            profile::land(&self.batch.commands, &self.batch.notes, &timing.sharing, &times);
        }
        result.map(|receipt| _ = self.batch.ticket.receipt.set(receipt))
    }

    /// A kernel that a browser refuses fails its whole batch, with an error that does not say why.
    fn cause_of(&self, error: Error) -> Error {
        let refusal = |command: &Command| match (command, &error) {
            (Command::Dispatch(dispatch), Error::Fault(_)) => dispatch.pipeline.check().err(),
            _ => None,
        };
        self.batch.commands.iter().find_map(refusal).unwrap_or(error)
    }

    fn read_receipt(&self) -> Result<Vec<u8>> {
        let block = self.receipt.as_ref().map_err(Clone::clone)?.block();
        let receipt =
            block.raw.get_mapped_range(..self.batch.receipt_bytes).map_err(|_| unreachable_device())?.to_vec();
        let serial = &self.batch.data[..STAMP_BYTES as usize];
        let earlier = self.timing.as_ref().and_then(|timing| timing.proofs_at).map_or(receipt.len(), |at| at as usize);
        let has_run =
            receipt.starts_with(serial) && receipt[earlier..].chunks(serial.len()).all(|stamp| stamp == serial);
        if self.is_stamped && !has_run {
            return Err(Error::Fault("the device stopped before the end of a submission".into()));
        }
        Ok(receipt)
    }
}

/// Staging blocks are valid and in range, so a lost device is the one reason for which mapping them fails.
pub(crate) fn unreachable_device() -> Error {
    Error::DeviceLost("it was destroyed or reset".into())
}

/// Shared by a batch's map callbacks. It reports when the last of them is gone, whether wgpu called it or not.
pub(super) struct Landing {
    pub queue: Weak<Queue>,
    pub outcome: Arc<OnceLock<Result<()>>>,
    pub verdict: Mutex<Option<Verdict>>,
    pub unmapped: AtomicUsize,
}

impl Landing {
    pub fn await_mappings(self, mappings: Vec<Mapping>) {
        let landing = Arc::new(self);
        for (block, mode, bytes) in mappings {
            let (landing, mapped) = (landing.clone(), Arc::downgrade(&block));
            block.raw.map_async(mode, ..bytes, move |result| {
                if let (Ok(()), Some(block)) = (result, mapped.upgrade()) {
                    block.mapped.store(true, SeqCst);
                    landing.unmapped.fetch_sub(1, SeqCst);
                }
            });
        }
    }
}

impl Drop for Landing {
    fn drop(&mut self) {
        let (queue, outcome, verdict) = (self.queue.clone(), self.outcome.clone(), lock(&self.verdict).take());
        let all_mapped = *self.unmapped.get_mut() == 0;
        platform::settle(async move {
            let failure = if let Some(verdict) = verdict { verdict.await } else { None };
            let Some(queue) = queue.upgrade() else { return };
            outcome.get_or_init(|| match failure {
                // In a browser, a block whose allocation failed may be staging, and may have reached a pool.
                Some(error) if all_mapped || cfg!(target_family = "wasm") => {
                    queue.pools.trim();
                    Err(Error::Fault(error.to_string()))
                }
                None if all_mapped => Ok(()),
                _ => Err(unreachable_device()),
            });
            queue.timeline.retire();
            queue.kick_if_due();
        });
    }
}
