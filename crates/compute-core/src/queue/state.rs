//! Where each batch is in its life, and what follows from that.

use std::collections::VecDeque;
use std::sync::Arc;

use super::batch::{Batch, Ticket};
use super::flight::Flight;
use crate::{Error, Result};

/// The most batches that may be sealed and not yet ended. It bounds the memory behind a loop that never reads.
const MAX_PENDING: usize = 8;

/// The most bytes of staging chunks in those batches. Only a browser's larger chunks reach it before [`MAX_PENDING`].
const MAX_CHUNK_BYTES: u64 = 128 << 20;

/// With fewer batches running than this, the GPU is about to be idle, and the open batch goes as it is.
const KEEP_RUNNING: usize = 2;

pub(super) struct State {
    pub open: Batch,
    pub sealed: VecDeque<Batch>,
    /// Submitted, oldest first.
    pub running: VecDeque<Flight>,
    /// Of every batch that is sealed and has not ended, oldest first.
    pub pending: VecDeque<Arc<Ticket>>,
    /// While there is a [`Hold`](super::timeline::Hold), the open batch does not go at once just because the GPU is idle.
    pub holds: usize,
    /// The threads that wait for a batch to end.
    pub blocked: usize,
    pub lost: Option<Error>,
    #[cfg(not(target_family = "wasm"))]
    pub closing: bool,
}

impl State {
    pub fn new() -> Self {
        Self {
            // A new receipt holds zeros, so no batch has that stamp.
            open: Batch::new(1),
            sealed: VecDeque::new(),
            running: VecDeque::new(),
            pending: VecDeque::new(),
            holds: 0,
            blocked: 0,
            lost: None,
            #[cfg(not(target_family = "wasm"))]
            closing: false,
        }
    }

    pub fn seal(&mut self) {
        if !self.open.commands.is_empty() {
            let next = Batch::new(self.open.ticket.serial + 1);
            self.pending.push_back(self.open.ticket.clone());
            self.sealed.push_back(std::mem::replace(&mut self.open, next));
        }
    }

    pub fn is_hungry(&self) -> bool {
        self.pending.len() < KEEP_RUNNING && !self.open.commands.is_empty()
    }

    /// Whether there is a batch to submit.
    pub fn is_due(&self) -> bool {
        self.lost.is_none() && (!self.sealed.is_empty() || self.is_hungry())
    }

    /// Whether all that is due is kept back by a [`Hold`](super::timeline::Hold).
    #[cfg(not(target_family = "wasm"))]
    pub fn is_held(&self) -> bool {
        self.holds > 0 && self.sealed.is_empty() && self.is_hungry()
    }

    pub fn is_crowded(&self) -> bool {
        self.lost.is_none() && self.pending.len() >= MAX_PENDING
    }

    /// Whether a caller who cannot block should wait before queueing more.
    pub fn is_full(&self) -> bool {
        let chunks = self.running.iter().map(|flight| &flight.batch).chain(&self.sealed).map(|batch| batch.chunks);
        self.is_crowded() || chunks.sum::<u64>() >= MAX_CHUNK_BYTES
    }

    pub fn check(&self) -> Result<()> {
        self.lost.clone().map_or(Ok(()), Err)
    }
}
