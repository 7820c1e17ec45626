//! A batch: the commands of one submission, and the bytes that travel with them.

use std::sync::{Arc, OnceLock};

use futures_intrusive::sync::ManualResetEvent;

use super::Command;
use crate::profile::Note;

/// The size of the buffer that a batch sends back: its stamp, then its small reads.
pub(crate) const RECEIPT_BYTES: u64 = 64 << 10;

/// A batch's data starts with its serial number, and its last command may copy that to the start of its receipt, as
/// proof that it ran to the end.
pub(super) const STAMP_BYTES: u64 = 8;

/// Enough to make a submission's own cost small beside that of its dispatches.
pub(super) const MAX_COMMANDS: usize = 256;

/// A dispatch after a copy starts a pass, and each pass takes command buffers that the driver never gives back.
const MAX_PASSES: usize = 8;

/// What a command takes of a batch, or what a batch has room for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Load {
    /// Bytes of uniforms and small writes, padding included.
    pub data: u64,
    /// Bytes of small reads.
    pub receipt: u64,
    /// Bytes of staging chunks.
    pub chunks: u64,
    pub cost: u64,
    /// Whether it goes on with the call of an earlier command, as a profile counts them.
    pub continues: bool,
}

/// How a caller learns that a batch has ended.
pub(crate) struct Ticket {
    pub(super) ended: ManualResetEvent,
    pub(super) serial: u64,
    /// The receipt, if the batch ran.
    pub receipt: OnceLock<Vec<u8>>,
}

pub(crate) struct Batch {
    pub ticket: Arc<Ticket>,
    pub commands: Vec<Command>,
    /// For each command that is profiled, its index and whether it [continues](Load::continues).
    pub(super) notes: Vec<(usize, bool, Note)>,
    pub(super) data: Vec<u8>,
    pub(super) receipt_bytes: u64,
    pub(super) chunks: u64,
    pub(super) cost: u64,
    /// Those that have ended.
    passes: usize,
}

impl Batch {
    pub(super) fn new(serial: u64) -> Self {
        Self {
            ticket: Arc::new(Ticket { ended: ManualResetEvent::new(false), serial, receipt: OnceLock::new() }),
            commands: Vec::new(),
            notes: Vec::new(),
            data: serial.to_le_bytes().into(),
            receipt_bytes: STAMP_BYTES,
            chunks: 0,
            cost: 0,
            passes: 0,
        }
    }

    pub(super) fn fits(&self, load: Load, capacity: Load) -> bool {
        self.data.len() as u64 + load.data <= capacity.data
            && self.receipt_bytes + load.receipt <= capacity.receipt
            && self.chunks + load.chunks <= capacity.chunks
            && self.cost.saturating_add(load.cost) <= capacity.cost
    }

    /// Accounts for `load`, and returns whether the batch is full.
    pub(super) fn charge(&mut self, load: Load, capacity: Load) -> bool {
        self.chunks += load.chunks;
        self.cost = self.cost.saturating_add(load.cost);
        let mut encoded =
            self.commands.iter().rev().enumerate().filter(|(_, one)| !matches!(one, Command::Verify { .. }));
        if let (Some((0, last)), Some((_, Command::Dispatch(_)))) = (encoded.next(), encoded.next()) {
            self.passes += usize::from(!matches!(last, Command::Dispatch(_)));
        }
        self.commands.len() >= MAX_COMMANDS
            || self.passes >= MAX_PASSES
            || self.chunks >= capacity.chunks
            || self.cost >= capacity.cost
    }

    /// Appends `bytes` to the data, padded with zeros to `size`, and returns their offset.
    pub fn put(&mut self, bytes: &[u8], size: u64, alignment: u64) -> u64 {
        let offset = self.data.len().next_multiple_of(alignment as usize);
        self.data.resize(offset, 0);
        self.data.extend_from_slice(bytes);
        self.data.resize(offset + size as usize, 0);
        offset as u64
    }

    /// Reserves `bytes` of the receipt, and returns their offset.
    pub fn reserve(&mut self, bytes: u64) -> u64 {
        self.receipt_bytes += bytes;
        self.receipt_bytes - bytes
    }
}
