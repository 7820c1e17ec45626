//! The way from a call to the device.
//!
//! A call only appends a [`Command`] to the open batch. A [`Driver`] submits batches as they fall due and notices
//! their end; a caller who is about to wait submits them itself.

mod batch;
mod command;
#[cfg_attr(not(target_family = "wasm"), path = "threads.rs")]
#[cfg_attr(target_family = "wasm", path = "microtasks.rs")]
mod driver;
mod encode;
#[cfg(unix)]
mod exit;
mod flight;
mod groups;
mod state;
mod submit;
mod timeline;
mod timer;

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, TryLockError};

use batch::Batch;
pub(crate) use batch::{Load, RECEIPT_BYTES, Ticket};
use command::Complaint;
pub(crate) use command::{Command, Dispatch, Grid, Region, Route, Staged};
pub(crate) use driver::Driver;
pub(crate) use flight::unreachable_device;
pub(crate) use groups::Groups;
use timeline::Timeline;
pub(crate) use timer::Times;
use timer::{TIMESTAMP_BYTES, Timer};

use crate::capabilities::PADDING;
use crate::driver_faults::{self, Closer};
use crate::memory::{Block, Lease, Memory, Pool, Pools};
use crate::platform::lock;
use crate::profile::Probe;
use crate::{Capabilities, Error, Result, Storage, scope};

/// The most bytes of uniforms and small writes in a batch.
const DATA_BYTES: u64 = 256 << 10;

/// Large transfers go in chunks of this size, a batch each, so that the host's copy overlaps the link's. A browser
/// copies on one thread, which is half as fast again once a copy is long enough for `memcpy` to bypass the cache.
const CHUNK_BYTES: u64 = if cfg!(target_family = "wasm") { 64 << 20 } else { 16 << 20 };

thread_local! {
    /// The queue that this thread is submitting to.
    static SUBMITTING: Cell<*const Queue> = const { Cell::new(std::ptr::null()) };
}

/// The most bytes of uniforms in a dispatch.
pub(crate) fn max_uniform_bytes(limits: &wgpu::Limits) -> u64 {
    limits.max_uniform_buffer_binding_size.min(DATA_BYTES.min(limits.max_buffer_size) / 2)
}

pub(crate) struct Queue {
    pub timeline: Timeline,
    pub pools: Pools,
    pub chunk_bytes: u64,
    /// Whether the device is an application's.
    pub is_guest: bool,
    #[cfg(not(target_family = "wasm"))]
    polls_between_submissions: bool,
    uniform_alignment: u64,
    binds_staging: bool,
    stamps_all: bool,
    /// Holds the data of the batch that is running. Its lock keeps submissions in order.
    data: Mutex<Arc<Block>>,
    pub groups: Arc<Groups>,
    submissions: AtomicU64,
    raw: wgpu::Queue,
    pub device: wgpu::Device,
    pub closer: Arc<Closer>,
}

impl Queue {
    pub fn new(
        device: wgpu::Device,
        raw: wgpu::Queue,
        capabilities: &Capabilities,
        budget: Option<u64>,
        is_guest: bool,
    ) -> Result<Arc<Self>> {
        let limits = &capabilities.limits;
        let largest = limits.max_buffer_size / PADDING * PADDING;
        let capacity = Load {
            data: DATA_BYTES.min(largest),
            receipt: RECEIPT_BYTES - TIMESTAMP_BYTES,
            chunks: CHUNK_BYTES.min(largest),
            cost: capabilities.max_cost,
            continues: false,
        };
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
        let descriptor =
            wgpu::BufferDescriptor { label: Some("batch data"), size: capacity.data, usage, mapped_at_creation: false };
        let data = scope::create(&device, || device.create_buffer(&descriptor))
            .map_err(|error| Error::OutOfMemory(format!("open: {error}")))?;
        let groups = Arc::<Groups>::default();
        let queue = Arc::new(Self {
            timeline: Timeline::new(capacity, Timer::new(capabilities.features, &raw)),
            pools: Pools::new(&device, capabilities, budget.unwrap_or(u64::MAX), &groups),
            is_guest,
            #[cfg(not(target_family = "wasm"))]
            polls_between_submissions: driver_faults::polls_between_submissions(&device.adapter_info()),
            chunk_bytes: capacity.chunks,
            uniform_alignment: limits.min_uniform_buffer_offset_alignment.into(),
            data: Mutex::new(Block::unpooled(data, false, &groups)),
            groups,
            submissions: AtomicU64::new(0),
            binds_staging: capabilities.binds_staging(),
            stamps_all: driver_faults::hides_killed_work(&device.adapter_info()),
            closer: Closer::new(&device),
            raw,
            device,
        });
        if !is_guest {
            driver::report_loss(&queue);
        }
        Ok(queue)
    }

    pub fn probe(&self) -> &Probe {
        &self.timeline.probe
    }

    pub fn has_timestamps(&self) -> bool {
        self.timeline.timer.has_timestamps()
    }

    /// Lets `add` put a command of `load` into the open batch, once there is room.
    pub fn record<T>(self: &Arc<Self>, load: Load, add: impl FnOnce(&mut Batch) -> T) -> Result<T> {
        self.record_with(load, true, add)
    }

    /// Puts `command` into the open batch, once there is room.
    pub fn push(self: &Arc<Self>, load: Load, command: Command) -> Result<()> {
        self.record(load, |batch| batch.commands.push(command))
    }

    /// As [`record`](Self::record), but it waits for room only if `patient`.
    pub fn record_with<T>(self: &Arc<Self>, load: Load, patient: bool, add: impl FnOnce(&mut Batch) -> T) -> Result<T> {
        let (value, fell_due) = self.timeline.record(load, patient, add)?;
        if fell_due {
            self.kick();
        }
        Ok(value)
    }

    /// Records `dispatch` with the contents of its `uniforms`.
    pub fn dispatch(self: &Arc<Self>, mut dispatch: Dispatch, uniforms: &[&[u8]], cost: u64) -> Result<()> {
        let data = dispatch.pipeline.signature.uniforms.iter().map(|size| size + self.uniform_alignment).sum();
        self.record(Load { data, cost, ..Load::default() }, |batch| {
            for (bytes, &size) in uniforms.iter().zip(&dispatch.pipeline.signature.uniforms) {
                dispatch.uniforms.push(batch.put(bytes, size, self.uniform_alignment) as u32);
            }
            batch.commands.push(Command::Dispatch(dispatch));
        })
    }

    /// Records a check that the word at `offset` in `holder`, which nothing writes again, is zero. If it is not, the
    /// `complaint` sticks to what it `spoils`.
    pub fn verify(
        self: &Arc<Self>,
        holder: &Storage,
        offset: u64,
        spoils: Vec<Arc<Memory>>,
        complaint: Complaint,
    ) -> Result<()> {
        self.record(Load { receipt: 4, ..Load::default() }, |batch| {
            let (status, at) = (holder.region(offset, 4), batch.reserve(4));
            batch.commands.push(Command::Verify { status, _lease: holder.lease.clone(), at, spoils, complaint });
        })
    }

    /// A block from `pool`. Before it fails, it frees what is idle or held only by queued work.
    pub fn lease(&self, pool: &Arc<Pool>, bytes: u64) -> Result<Arc<Lease>> {
        if let Some(lease) = self.pools.reuse(pool, bytes) {
            return Ok(lease);
        }
        self.timeline.check()?;
        if pool.is_overdrawn() {
            self.timeline.drain();
        }
        self.create(pool, bytes).or_else(|_| {
            self.timeline.drain();
            self.create_after_trim(pool, bytes)
        })
    }

    /// As [`lease`](Self::lease), but it waits for no batch, so the thread that submits them can call it.
    fn lease_now(&self, pool: &Arc<Pool>, bytes: u64) -> Result<Arc<Lease>> {
        self.pools.reuse(pool, bytes).map_or_else(|| self.create(pool, bytes), Ok)
    }

    fn create(&self, pool: &Arc<Pool>, bytes: u64) -> Result<Arc<Lease>> {
        self.pools.create(pool, bytes).or_else(|_| self.create_after_trim(pool, bytes))
    }

    fn create_after_trim(&self, pool: &Arc<Pool>, bytes: u64) -> Result<Arc<Lease>> {
        self.pools.trim();
        self.pools.create(pool, bytes)
    }

    /// Starts the chunks that are queued across the link, before the caller goes on to copy another. A browser's driver
    /// would do so only when the caller yields.
    pub fn start_chunks(self: &Arc<Self>) {
        if cfg!(target_family = "wasm") {
            self.submit_due();
        }
    }

    pub fn flush(self: &Arc<Self>) {
        self.timeline.seal();
        self.submit_due();
    }

    /// Resolves when the batch of `ticket` has ended, and submits it if nobody else is at it. A profile has that as a
    /// wait for `what`.
    pub async fn arrival(self: &Arc<Self>, ticket: &Ticket, what: &'static str) {
        if ticket.ended.is_set() {
            return;
        }
        let arrival = async {
            self.timeline.seal_through(ticket);
            match self.data.try_lock() {
                Ok(data) => self.submit_all(&data),
                Err(TryLockError::WouldBlock | TryLockError::Poisoned(_)) => self.kick(),
            }
            ticket.ended.wait().await;
        };
        self.probe().waiting(what, arrival).await;
    }

    pub fn submissions(&self) -> u64 {
        self.submissions.load(Relaxed)
    }

    fn submit_due(self: &Arc<Self>) {
        // wgpu runs an application's callbacks inside a submission. If one flushes, the loop below it does the rest.
        if !std::ptr::eq(SUBMITTING.get(), &**self) {
            self.submit_all(&lock(&self.data));
        }
    }

    fn submit_all(self: &Arc<Self>, data: &Block) {
        let outer = SUBMITTING.replace(&**self);
        while let Some(batch) = self.timeline.next() {
            self.submit(batch, data);
        }
        SUBMITTING.set(outer);
    }
}
