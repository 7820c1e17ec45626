//! From the device to the host.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{SMALL_BYTES, moving};
use crate::memory::{Fault, Lease};
use crate::profile::{Kind, Note};
use crate::queue::{Command, Load, Queue, Region, Route, Staged, Ticket, unreachable_device};
use crate::{Gpu, Result, Storage};

/// The most chunks that a read has on their way at once. New staging memory is far slower than the link.
const WINDOW: usize = if cfg!(target_family = "wasm") { 2 } else { 4 };

/// A read that has begun.
pub(crate) struct Download {
    queue: Arc<Queue>,
    pieces: VecDeque<Piece>,
    /// The bytes of the first word that come before those asked for.
    skip: usize,
    /// The words that are still to be asked for.
    rest: Region,
    /// Holds `rest` as it was when the read began.
    _snapshot: Option<Storage>,
    /// Where it was asked for, if that was profiled.
    note: Option<Note>,
}

impl Download {
    /// Queues the commands that fix what a read of `from` will see.
    pub fn start(gpu: &Gpu, from: Region) -> Result<Self> {
        let queue = gpu.queue().clone();
        queue.timeline.check()?;
        let skip = from.offset % 4;
        let bytes = if from.bytes == 0 { 0 } else { (skip + from.bytes).next_multiple_of(4) };
        let rest = Region { offset: from.offset - skip, bytes, ..from };
        let note = queue.probe().note();
        let mut download = Self { queue, pieces: VecDeque::new(), skip: skip as usize, rest, _snapshot: None, note };
        while download.rest.bytes > 0 {
            // With no room on the device for a snapshot, the whole read is staged at once.
            if download.pieces.len() == WINDOW && download.snapshot(gpu).is_ok() {
                break;
            }
            download.request(download.pieces.is_empty())?;
        }
        Ok(download)
    }

    fn snapshot(&mut self, gpu: &Gpu) -> Result<()> {
        let _hidden = gpu.hidden_copy("the snapshot of a long read");
        let snapshot = Storage::allocate(gpu, self.rest.bytes)?;
        let copy = Command::Copy { from: self.rest.clone(), to: snapshot.words() };
        self.queue.record_with(moving(2 * self.rest.bytes), false, |batch| batch.commands.push(copy))?;
        (self.rest, self._snapshot) = (snapshot.words(), Some(snapshot));
        Ok(())
    }

    /// Asks for the next piece. Only a read's first piece waits for room, so polling its future never blocks on that.
    fn request(&mut self, is_first: bool) -> Result<()> {
        let queue = &self.queue;
        let from = self.rest.part(0, queue.chunk_bytes);
        let bytes = from.bytes;
        let (chunk, load) = if bytes <= SMALL_BYTES {
            (None, Load { receipt: bytes, ..moving(bytes) })
        } else {
            let chunk = queue.lease(&queue.pools.download, bytes)?;
            let load = Load { chunks: chunk.block().size, ..moving(bytes) };
            (Some((chunk, Route::Copy)), load)
        };
        self.pieces.push_back(Piece::request(queue, from, chunk, Load { continues: !is_first, ..load }, is_first)?);
        self.rest = self.rest.part(bytes, u64::MAX);
        Ok(())
    }

    /// Copies the pieces to `host` as they arrive.
    pub async fn finish(mut self, mut host: &mut [u8]) -> Result<()> {
        while let Some(piece) = self.pieces.pop_front() {
            piece.arrival(&self.queue).await;
            let _scope = self.note.as_ref().map(Note::resume);
            let skip = std::mem::take(&mut self.skip);
            let (to, later) = host.split_at_mut(host.len().min(piece.bytes as usize - skip));
            let copying = self.note.clone().map(|note| note.span(Kind::Download, "download"));
            piece.deliver(&self.queue, |arrived| arrived.copy_to(to, skip))?;
            drop(copying);
            host = later;
            if self.rest.bytes > 0 {
                self.request(false)?;
                self.queue.start_chunks();
            }
        }
        if let Some(note) = &self.note {
            self.queue.probe().read_back(note);
        }
        Ok(())
    }
}

/// Words on their way to the host.
pub(crate) struct Piece {
    ticket: Arc<Ticket>,
    staged: Staged,
    bytes: u64,
    fault: Arc<Fault>,
}

impl Piece {
    /// Queues a read of `from` into `chunk`, or with none into the batch's receipt.
    pub fn request(
        queue: &Arc<Queue>,
        from: Region,
        chunk: Option<(Arc<Lease>, Route)>,
        load: Load,
        patient: bool,
    ) -> Result<Self> {
        let (bytes, fault) = (from.bytes, Arc::<Fault>::default());
        queue.record_with(load, patient, |batch| {
            let staged = chunk
                .map_or_else(|| Staged::Shared(batch.reserve(bytes)), |(lease, route)| Staged::Chunk(lease, route));
            batch.commands.push(Command::Read { from, to: staged.clone(), fault: fault.clone() });
            Self { ticket: batch.ticket.clone(), staged, bytes, fault }
        })
    }

    pub async fn arrival(&self, queue: &Arc<Queue>) {
        queue.arrival(&self.ticket, "a result").await;
    }

    /// Shows `take` the bytes, once they have arrived, unless they are spoiled.
    pub fn deliver<T>(self, queue: &Queue, take: impl FnOnce(Arrived) -> T) -> Result<T> {
        if let Some(fault) = self.fault.get() {
            return Err(fault.clone());
        }
        let lost = || queue.timeline.check().err().unwrap_or_else(unreachable_device);
        let receipt = self.ticket.receipt.get().ok_or_else(lost)?;
        Ok(match &self.staged {
            Staged::Shared(offset) => take(Arrived::Receipt(&receipt[*offset as usize..][..self.bytes as usize])),
            Staged::Chunk(chunk, _) => {
                take(Arrived::Mapped(chunk.block().raw.get_mapped_range(..self.bytes).map_err(|_| lost())?))
            }
        })
    }
}

/// A piece's bytes, on the host.
pub(crate) enum Arrived<'a> {
    Receipt(&'a [u8]),
    Mapped(wgpu::BufferView),
}

impl Arrived<'_> {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Receipt(bytes) => bytes,
            Self::Mapped(view) => view,
        }
    }

    /// Fills `to`, from the byte `skip` on. In a browser, going by [`bytes`](Self::bytes) would copy them twice.
    pub fn copy_to(&self, to: &mut [u8], skip: usize) {
        match self {
            Self::Receipt(bytes) => to.copy_from_slice(&bytes[skip..][..to.len()]),
            Self::Mapped(view) => super::host::read(to, view, skip),
        }
    }
}
