//! Hands a batch to wgpu.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::batch::{Batch, RECEIPT_BYTES, STAMP_BYTES};
use super::flight::{Flight, Landing};
use super::timer::Timing;
use super::{Command, Dispatch, Grid, Queue, encode};
use crate::memory::{Block, Lease};
use crate::platform::lock;
use crate::profile::Sharing;
use crate::{Instant, scope};

/// A batch with at most this much data has it read straight from staging. That saves a short batch a copy and a
/// barrier, a sixth of its round trip, where a long one would lose more by reading across the link.
const DIRECT_DATA_BYTES: u64 = 2 << 10;

impl Queue {
    pub(super) fn submit(self: &Arc<Self>, mut batch: Batch, data: &Block) {
        let receipt = self.lease_now(&self.pools.download, RECEIPT_BYTES);
        let mut timing = Sharing::of(&batch.commands, &batch.notes, self.has_timestamps()).map(|sharing| {
            let groups = sharing.groups.len() as u64;
            let stamps_at = (self.has_timestamps() && sharing.is_marked).then(|| batch.reserve(8 * (groups + 1)));
            let proofs_at = (self.stamps_all && stamps_at.is_none()).then(|| batch.reserve(STAMP_BYTES * (groups - 1)));
            Timing { sharing, submitted: Instant::now(), stamps_at, ends: Arc::default(), proofs_at }
        });
        // Mapping a receipt waits only for the last submission that writes to it.
        let is_stamped =
            self.stamps_all || batch.receipt_bytes == STAMP_BYTES || timing.as_ref().is_some_and(Timing::is_in_parts);
        let (direct, verdict) = scope::watch(&self.device, || {
            let receipt = &receipt.as_ref().ok()?.block().raw;
            let direct = self.stage_data(&batch);
            let source = direct.as_ref().map_or(data, |lease| lease.block());
            let parts = encode::encode(self, source, receipt, &batch, is_stamped, timing.as_ref());
            if direct.is_none() {
                // This lands after all earlier submissions and before this one, so one buffer serves every batch.
                self.raw.write_buffer(&data.raw, 0, &batch.data);
            }
            timing.iter_mut().for_each(|timing| timing.submitted = Instant::now());
            let last = parts.len() - 1;
            for (i, part) in parts.into_iter().enumerate() {
                self.raw.submit([part]);
                if let Some(ends) = timing.as_ref().filter(|_| i < last).map(|timing| timing.ends.clone()) {
                    self.raw.on_submitted_work_done(move || lock(&ends).push(Instant::now()));
                }
            }
            direct
        });
        self.submissions.fetch_add(1, Relaxed);

        let flight = Flight {
            batch,
            receipt,
            direct,
            is_stamped,
            timing,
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
        lease.block().fill(&self.device, &batch.data, None, &mut || ()).ok().map(|()| lease)
    }
}
