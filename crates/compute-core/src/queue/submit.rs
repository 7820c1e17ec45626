//! Hands a batch to wgpu.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use web_time::Instant;

use super::batch::{Batch, RECEIPT_BYTES, STAMP_BYTES};
use super::flight::{Flight, Landing};
use super::timer::Timestamps;
use super::{Command, Dispatch, Grid, Queue, encode};
use crate::memory::{Block, Lease};
use crate::profile::Sharing;
use crate::scope;

/// A batch with at most this much data has it read straight from staging. That saves a short batch a copy and a
/// barrier, a sixth of its round trip, where a long one would lose more by reading across the link.
const DIRECT_DATA_BYTES: u64 = 2 << 10;

impl Queue {
    pub(super) fn submit(self: &Arc<Self>, mut batch: Batch, data: &Block) {
        let receipt = self.lease_now(&self.pools.download, RECEIPT_BYTES);
        let is_profiled = !batch.notes.is_empty();
        let timestamps = (is_profiled && self.has_timestamps()).then(|| {
            let sharing = Sharing::of(&batch.commands, &batch.notes);
            Timestamps { at: batch.reserve(8 * (sharing.ranges.len() as u64 + 1)), sharing }
        });
        let mut submitted = is_profiled.then(Instant::now);
        // Mapping a receipt waits for its batch only if the batch writes to it.
        let is_stamped = self.stamps_all || batch.receipt_bytes == STAMP_BYTES;
        let (direct, verdict) = scope::watch(&self.device, || {
            let receipt = &receipt.as_ref().ok()?.block().raw;
            let direct = self.stage_data(&batch);
            let source = direct.as_ref().map_or(data, |lease| lease.block());
            let commands = encode::encode(self, source, receipt, &batch, is_stamped, timestamps.as_ref());
            if direct.is_none() {
                // This lands after all earlier submissions and before this one, so one buffer serves every batch.
                self.raw.write_buffer(&data.raw, 0, &batch.data);
            }
            submitted = is_profiled.then(Instant::now);
            self.raw.submit([commands]);
            direct
        });
        self.submissions.fetch_add(1, Relaxed);

        let flight = Flight {
            batch,
            receipt,
            direct,
            is_stamped,
            submitted,
            timestamps,
            outcome: Arc::default(),
            #[cfg(not(target_family = "wasm"))]
            index: super::driver::last_submission(&self.raw),
        };
        let mappings = flight.mappings();
        let landing = Landing {
            queue: Arc::downgrade(self),
            outcome: flight.outcome.clone(),
            verdict: Mutex::new(Some(verdict)),
            unmapped: mappings.len().into(),
        };
        self.timeline.state().running.push_back(flight);
        // A failed mapping reaches its callback too.
        scope::ignore_invalid(&self.device, || landing.await_mappings(mappings));
        self.timeline.started.notify_one();
    }

    /// A staging block that holds the data of `batch`, if its kernels are to read it there.
    fn stage_data(&self, batch: &Batch) -> Option<Arc<Lease>> {
        let writes_data =
            |command: &Command| matches!(command, Command::Dispatch(Dispatch { grid: Grid::Indirect(_), .. }));
        if !self.binds_staging || batch.data.len() as u64 > DIRECT_DATA_BYTES || batch.commands.iter().any(writes_data)
        {
            return None;
        }
        let lease = self.lease_now(&self.pools.upload, DIRECT_DATA_BYTES).ok()?;
        lease.block().fill(&self.device, &batch.data, None, || ()).ok().map(|()| lease)
    }
}
