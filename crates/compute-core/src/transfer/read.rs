//! From the device to the host.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{SMALL_BYTES, cost, whole};
use crate::memory::Fault;
use crate::queue::{Command, Load, Queue, Region, Staged, Ticket, unreachable_device};
use crate::{Result, Storage, platform};

/// The most chunks that a read has on their way at once. New staging memory is far slower than the link.
const WINDOW: usize = 8;

/// A read that has begun.
pub(crate) struct Download {
    queue: Arc<Queue>,
    pieces: VecDeque<Piece>,
    /// What is still to be asked for.
    rest: Region,
    /// Holds `rest` as it was when the read began.
    _snapshot: Option<Storage>,
}

struct Piece {
    ticket: Arc<Ticket>,
    staged: Staged,
    bytes: u64,
    fault: Arc<Fault>,
}

impl Download {
    /// Queues the commands that fix what the read will see.
    pub fn start(storage: &Storage) -> Result<Self> {
        let queue = storage.gpu().queue().clone();
        queue.timeline.check()?;
        let mut download = Self { queue, pieces: VecDeque::new(), rest: whole(storage), _snapshot: None };
        while download.rest.bytes > 0 {
            // With no room on the device for a snapshot, the whole read is staged at once.
            if download.pieces.len() == WINDOW && download.snapshot(storage).is_ok() {
                break;
            }
            download.request(download.pieces.is_empty())?;
        }
        Ok(download)
    }

    fn snapshot(&mut self, storage: &Storage) -> Result<()> {
        let snapshot = Storage::allocate(storage.gpu(), self.rest.bytes)?;
        let copy = Command::Copy { from: self.rest.clone(), to: whole(&snapshot) };
        let load = Load { cost: cost(2 * self.rest.bytes), ..Load::default() };
        self.queue.record_with(load, false, |batch| batch.commands.push(copy))?;
        (self.rest, self._snapshot) = (whole(&snapshot), Some(snapshot));
        Ok(())
    }

    /// Asks for the next piece. Only a read's first piece waits for room, so polling its future never blocks on that.
    fn request(&mut self, patient: bool) -> Result<()> {
        let (queue, fault) = (&self.queue, Arc::<Fault>::default());
        let from = self.rest.part(0, queue.chunk_bytes);
        let bytes = from.bytes;
        let load = Load { cost: cost(bytes), ..Load::default() };
        let (chunk, load) = if bytes <= SMALL_BYTES {
            (None, Load { receipt: bytes, ..load })
        } else {
            (Some(Arc::new(queue.lease(&queue.pools.download, bytes)?)), Load { chunks: bytes, ..load })
        };
        let piece = queue.record_with(load, patient, |batch| {
            let staged = chunk.map_or_else(|| Staged::Shared(batch.reserve(bytes)), Staged::Chunk);
            batch.commands.push(Command::Read { from, to: staged.clone(), fault: fault.clone() });
            Piece { ticket: batch.ticket.clone(), staged, bytes, fault }
        })?;
        self.pieces.push_back(piece);
        self.rest = self.rest.part(bytes, u64::MAX);
        Ok(())
    }

    /// Copies the pieces to `host` as they arrive.
    pub async fn finish(mut self, mut host: &mut [u8]) -> Result<()> {
        while let Some(piece) = self.pieces.pop_front() {
            self.queue.arrival(&piece.ticket).await;
            let (to, later) = host.split_at_mut(host.len().min(piece.bytes as usize));
            piece.deliver(&self.queue, to)?;
            host = later;
            if self.rest.bytes > 0 {
                self.request(false)?;
            }
        }
        Ok(())
    }
}

impl Piece {
    fn deliver(self, queue: &Queue, to: &mut [u8]) -> Result<()> {
        if let Some(fault) = self.fault.get() {
            return Err(fault.clone());
        }
        let lost = || queue.timeline.check().err().unwrap_or_else(unreachable_device);
        let receipt = self.ticket.receipt.get().ok_or_else(lost)?;
        match &self.staged {
            Staged::Shared(offset) => to.copy_from_slice(&receipt[*offset as usize..][..to.len()]),
            Staged::Chunk(chunk) => {
                let view = chunk.block().raw.get_mapped_range(..self.bytes).map_err(|_| lost())?;
                let from = &view[..to.len()];
                platform::copy(to.into(), from);
            }
        }
        Ok(())
    }
}
