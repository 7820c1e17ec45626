//! How a stream's bytes reach the device and come back.

use std::sync::Arc;

use wgpu::BufferUsages;

use crate::capabilities::PADDING;
use crate::memory::Lease;
use crate::pipeline::Pipeline;
use crate::profile::Kind;
use crate::queue::{Command, Load, Region, Route, Staged, Ticket};
use crate::transfer::Piece;
use crate::{Gpu, Result, Storage};

/// Enough to fill the link. More take cores from the step, and then the two no longer overlap.
const FERRY_WORKGROUPS: u32 = 8;

/// The most bytes in a ferry's trip. Some software drivers cut a longer loop short.
const FERRY_BYTES_AN_INVOCATION: u64 = 1 << 19;

pub(super) struct Link<'a> {
    gpu: &'a Gpu,
    route: Route,
}

/// A chunk's buffer, and the block through which the host fills it.
pub(super) struct Inlet {
    storage: Storage,
    staging: Arc<Lease>,
    /// Ends when the block is mapped, if it is not yet.
    mapping: Option<Arc<Ticket>>,
}

impl<'a> Link<'a> {
    pub fn new(gpu: &'a Gpu) -> Result<Self> {
        let capabilities = gpu.capabilities();
        let route = if capabilities.shares_memory() {
            Route::InPlace
        } else if capabilities.binds_staging() {
            let groups = FERRY_WORKGROUPS.min(capabilities.limits.max_compute_workgroups_per_dimension);
            Route::Ferry(Pipeline::of_runtime(gpu, "ferry", shaders::runtime::FERRY, &[])?, groups)
        } else {
            Route::Copy
        };
        Ok(Self { gpu, route })
    }

    /// Runs the user's `step`, so that the host can read what it allocates if that saves a copy.
    pub fn step<T>(&self, step: impl FnOnce() -> T) -> T {
        match self.route {
            Route::InPlace => self.gpu.queue().pools.with_readable_buffers(step),
            _ => step(),
        }
    }

    /// The bytes of `storage` to move through staging, and by which route.
    fn staged(&self, storage: &Storage) -> (Region, Route) {
        let quads = storage.region(0, storage.bytes().max(1).next_multiple_of(PADDING));
        let invocations = |groups: u32| u64::from(groups * Pipeline::runtime_workgroup_size(self.gpu));
        match self.route {
            Route::Ferry(_, groups)
                if quads.bytes <= storage.memory.block.size.min(invocations(groups) * FERRY_BYTES_AN_INVOCATION) =>
            {
                (quads, self.route.clone())
            }
            _ => (storage.words(), Route::Copy),
        }
    }

    /// Finds room for a chunk of `bytes`.
    pub fn reserve(&self, bytes: u64) -> Result<Inlet> {
        let queue = self.gpu.queue();
        let Route::InPlace = self.route else {
            let storage = Storage::allocate(self.gpu, bytes)?;
            return Ok(Inlet { storage, staging: queue.lease(&queue.pools.upload, bytes)?, mapping: None });
        };
        let staging = queue.lease(&queue.pools.host_writable, bytes)?;
        let storage = Storage::new(self.gpu, staging.clone(), bytes);
        let map = Command::Write { from: Staged::Chunk(staging.clone(), Route::InPlace), to: storage.words() };
        let ticket = queue.record(Load::default(), |batch| {
            batch.commands.push(map);
            batch.ticket.clone()
        })?;
        // The mapping waits for its batch, so the next step must not be in it.
        queue.timeline.seal();
        Ok(Inlet { storage, staging, mapping: Some(ticket) })
    }

    /// Resolves when `inlet` can be filled.
    pub async fn open(&self, inlet: &Inlet) -> Result<()> {
        if let Some(ticket) = &inlet.mapping {
            self.gpu.queue().arrival(ticket, "a free chunk").await;
        }
        self.gpu.queue().timeline.check()
    }

    /// Copies `data` into `inlet` while `beside` runs.
    pub fn fill(&self, inlet: &Inlet, data: &[u8], beside: &mut dyn FnMut()) -> Result<()> {
        let probe = self.gpu.queue().probe();
        probe.uploads(data);
        inlet.staging.block().fill(self.gpu.device(), data, probe.span(Kind::Upload, "upload"), beside)
    }

    /// Queues moving a filled inlet to its buffer. Like [`fetch`](Self::fetch) it counts as no load, so that the batch
    /// has room for the step; the stream bounds its own memory.
    pub fn send(&self, Inlet { storage, staging, mapping }: Inlet) -> Result<Storage> {
        if mapping.is_none() && storage.bytes() > 0 {
            let (to, route) = self.staged(&storage);
            self.gpu.queue().push(Load::default(), Command::Write { from: Staged::Chunk(staging, route), to })?;
        }
        Ok(storage)
    }

    /// Queues bringing `result` to the host, unless it is empty.
    pub fn fetch(&self, result: &Storage) -> Result<Option<Piece>> {
        let (queue, block) = (self.gpu.queue(), &result.memory.block);
        self.gpu.check_same(result.gpu(), "stream", "the step's result")?;
        let (from, chunk) = match &result.lease {
            _ if result.bytes() == 0 => return Ok(None),
            Some(lease) if block.raw.usage().contains(BufferUsages::MAP_READ) && !block.is_shared() => {
                (result.words(), (lease.clone(), Route::InPlace))
            }
            _ => {
                let (from, route) = self.staged(result);
                (from, (queue.lease(&queue.pools.download, result.bytes())?, route))
            }
        };
        Piece::request(queue, from, Some(chunk), Load::default(), true).map(Some)
    }
}
