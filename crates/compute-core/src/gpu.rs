//! The handle to a device.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::cache::Cache;
use crate::constants::Constants;
use crate::kernel::Compiled;
use crate::pipeline::Pipeline;
use crate::plan::Program;
use crate::profile::Switch;
use crate::queue::{Driver, Queue};
use crate::{Capabilities, GpuBuilder, Pending, Result, Tuning};

const CACHED_PIPELINES: NonZeroUsize = NonZeroUsize::new(256).unwrap();
const CACHED_KERNELS: NonZeroUsize = NonZeroUsize::new(64).unwrap();
const CACHED_PLANS: NonZeroUsize = NonZeroUsize::new(512).unwrap();

/// An open device. Clones are cheap and share it; it closes when the last clone, buffer and future are gone.
#[derive(Clone)]
pub struct Gpu(pub(crate) Arc<Shared>, Option<Arc<Retuned>>);

/// What a handle with a tuning of its own does not share. Plans depend on the tuning, so each has its own cache of them.
struct Retuned {
    capabilities: Capabilities,
    programs: Cache<Program>,
}

pub(crate) struct Shared {
    // First, so that its threads have stopped before anything else is dropped.
    _driver: Driver,
    switch: Switch,
    // Before the queue, which closes the device.
    pub constants: Constants,
    queue: Arc<Queue>,
    info: wgpu::AdapterInfo,
    capabilities: Capabilities,
    /// Unique in the process. Cached values name their device by it, as holding the `Gpu` would be a cycle.
    pub id: u64,
    pub pipelines: Cache<Arc<Pipeline>>,
    programs: Cache<Program>,
    pub kernels: Cache<Arc<Compiled>>,
    pub compiled: AtomicU64,
    /// The verdicts of those that have run, by name.
    pub trials: Mutex<Vec<(&'static str, bool)>>,
}

/// What a [`Gpu`] holds and has done. See [`Gpu::stats`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Bytes of device memory behind live buffers.
    pub used_bytes: u64,
    /// Bytes of device memory allocated: those in use, and those kept for reuse.
    pub allocated_bytes: u64,
    /// Bytes of host-visible memory allocated for transfers.
    pub staging_bytes: u64,
    /// Batches submitted so far.
    pub submissions: u64,
    /// Pipelines compiled so far.
    pub compiled_pipelines: u64,
    /// Pipelines in the cache: at most 256.
    pub cached_pipelines: usize,
    /// Plans in the cache: at most 512.
    pub cached_plans: usize,
}

impl Gpu {
    /// Opens the best adapter: a discrete card, or else an integrated one, or else a software one.
    pub fn open() -> Pending<'static, Gpu> {
        Self::builder().open()
    }

    /// Chooses the adapter, or holds it to lower limits.
    pub fn builder() -> GpuBuilder {
        GpuBuilder::default()
    }

    pub(crate) fn new(queue: Arc<Queue>, capabilities: Capabilities) -> Result<Self> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let info = queue.device.adapter_info();
        let gpu = Self(
            Arc::new(Shared {
                _driver: Driver::start(&queue)?,
                switch: Switch::default(),
                constants: Constants::new(),
                queue,
                info,
                capabilities,
                id: OPENED.fetch_add(1, Relaxed),
                pipelines: Cache::new(CACHED_PIPELINES),
                programs: Cache::new(CACHED_PLANS),
                kernels: Cache::new(CACHED_KERNELS),
                compiled: AtomicU64::new(0),
                trials: Mutex::default(),
            }),
            None,
        );
        gpu.0.switch.apply(&gpu).map(|()| gpu)
    }

    /// The adapter's name, back end and driver.
    pub fn info(&self) -> &wgpu::AdapterInfo {
        &self.0.info
    }

    /// The limits and features in force.
    pub fn capabilities(&self) -> &Capabilities {
        self.1.as_ref().map_or(&self.0.capabilities, |own| &own.capabilities)
    }

    /// A handle to the same device, under which the arrays that it makes are computed with `tuning`. They mix freely
    /// with other handles' arrays, and an operation takes the tuning of one of its operands.
    #[must_use]
    pub fn with_tuning(&self, tuning: Tuning) -> Self {
        let capabilities = Capabilities { tuning, ..self.0.capabilities.clone() };
        Self(self.0.clone(), Some(Arc::new(Retuned { capabilities, programs: Cache::new(CACHED_PLANS) })))
    }

    pub(crate) fn program_cache(&self) -> &Cache<Program> {
        self.1.as_ref().map_or(&self.0.programs, |own| &own.programs)
    }

    /// The wgpu device underneath.
    pub fn device(&self) -> &wgpu::Device {
        &self.queue().device
    }

    /// The wgpu queue underneath. Call [`flush`](Self::flush) before using it on a buffer that earlier calls use.
    pub fn wgpu_queue(&self) -> wgpu::Queue {
        self.device().queue()
    }

    /// Submits all calls made so far, without waiting for them. Work is submitted soon in any case.
    pub fn flush(&self) {
        self.queue().flush();
    }

    /// Resolves when all calls made so far have run. It fails only if the device is lost: any other failure is
    /// reported by reading a buffer that it spoiled.
    pub fn finish(&self) -> Pending<'static, ()> {
        let (queue, last) = (self.queue().clone(), self.queue().timeline.seal());
        Pending::on(self, async move {
            if let Some(ticket) = last {
                queue.arrival(&ticket, "finish").await;
            }
            queue.timeline.check()
        })
    }

    /// Resolves when there is room for more work. Natively a call blocks until there is; a browser cannot block, so
    /// a long loop there awaits this to keep its memory bounded.
    pub fn ready(&self) -> Pending<'static, ()> {
        let queue = self.queue().clone();
        Pending::on(self, async move {
            // Memory that only queued work holds is freed when that work ends.
            if queue.pools.all().any(|pool| pool.is_overdrawn())
                && let Some(ticket) = queue.timeline.seal()
            {
                queue.arrival(&ticket, "memory").await;
            }
            while let Some(ticket) = queue.timeline.obstacle()? {
                queue.arrival(&ticket, "room in the queue").await;
            }
            Ok(())
        })
    }

    /// Memory, cache and submission counts.
    pub fn stats(&self) -> Stats {
        let pools = &self.queue().pools;
        Stats {
            used_bytes: pools.buffers().iter().map(|pool| pool.used()).sum(),
            allocated_bytes: pools.buffers().iter().map(|pool| pool.allocated()).sum(),
            staging_bytes: pools.staging().iter().map(|pool| pool.allocated()).sum(),
            submissions: self.queue().submissions(),
            compiled_pipelines: self.0.compiled.load(Relaxed),
            cached_pipelines: self.0.pipelines.len(),
            cached_plans: self.program_cache().len(),
        }
    }

    /// Frees the [constants](Self::constant), and the memory that is kept for reuse. Natively the latter is also freed
    /// after a few idle seconds.
    pub fn trim(&self) {
        self.0.constants.clear();
        self.queue().pools.trim();
    }

    /// An error from `operation`, unless `other`, which holds its argument `what`, is this same device.
    pub fn check_same(&self, other: &Gpu, operation: &str, what: &str) -> Result<()> {
        if self == other {
            return Ok(());
        }
        Err(crate::Error::Invalid(format!(
            "{operation}: {what} is on another device ({other:?}, not {self:?}); read it back and upload it here"
        )))
    }

    pub(crate) fn queue(&self) -> &Arc<Queue> {
        &self.0.queue
    }
}

/// Two handles are equal if they come from one `open`.
impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Gpu {}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gpu {} on {}", self.0.id, self.0.info.name)
    }
}
