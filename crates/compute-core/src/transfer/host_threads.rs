//! Copies to and from mapped memory, natively. One core cannot fill the link to a card, so a large copy uses many.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use wgpu::WriteOnly;

use crate::Result;
use crate::platform::lock;
use crate::profile::Span;
use crate::queue::unreachable_device;

/// Below this, waking other cores takes longer than the copy.
const LEAST_BYTES: usize = 1 << 20;

/// With the caller, enough to fill the link. More only wait on it, and keep cores from a download.
const STAGING_HELPERS: usize = 7;

/// Small, so that the helpers end together.
const PART_BYTES: usize = 64 << 10;

/// How long the caller spins for the helpers' last parts. Were it to sleep, they would too before its next copy.
const SPIN: Duration = Duration::from_micros(100);

/// Our own threads: a copy waits for its helpers, and the program may keep rayon's global pool busy or blocked.
static HELPERS: LazyLock<Option<rayon_core::ThreadPool>> = LazyLock::new(|| {
    let count = std::thread::available_parallelism().ok()?.get().min(16) - 1;
    let builder = rayon_core::ThreadPoolBuilder::new().num_threads(count).thread_name(|_| "lanework-copy".into());
    (count > 0).then(|| builder.build().ok())?
});

/// Fills `to` from `view`, from its byte `skip` on.
pub(crate) fn read(to: &mut [u8], view: &wgpu::BufferView, skip: usize) {
    let len = to.len();
    copy_on(to.into(), &view[skip..][..len], usize::MAX, None, &mut || ());
}

/// Copies `data` into a mapped buffer while this thread runs `beside`, and zeroes the rest of its first `bytes`.
pub(crate) fn write(
    to: &wgpu::Buffer,
    bytes: usize,
    data: &[u8],
    copying: Option<Span>,
    beside: &mut dyn FnMut(),
) -> Result<()> {
    let mut view = to.get_mapped_range_mut(..bytes as u64).map_err(|_| unreachable_device())?;
    view.slice(data.len()..).fill(0);
    copy_on(view.slice(..data.len()), data, STAGING_HELPERS, copying, beside);
    Ok(())
}

fn copy_on(mut to: WriteOnly<'_, [u8]>, from: &[u8], helpers: usize, copying: Option<Span>, beside: &mut dyn FnMut()) {
    let Some(pool) = (from.len() >= LEAST_BYTES).then(|| HELPERS.as_ref()).flatten() else {
        to.copy_from_slice(from);
        drop(copying);
        return beside();
    };
    let helpers = helpers.min(pool.current_num_threads()).min(from.len() / (256 << 10));
    let (parts, working) = (Mutex::new((to, from.chunks(PART_BYTES), copying)), AtomicUsize::new(helpers));
    let next = || {
        let (to, from, copying) = &mut *lock(&parts);
        if from.len() == 0 {
            copying.take();
        }
        from.next().and_then(|from| Some((to.split_off(..from.len())?, from)))
    };
    let work = || std::iter::from_fn(next).for_each(|(mut to, from)| to.copy_from_slice(from));
    pool.in_place_scope(|scope| {
        for _ in 0..helpers {
            scope.spawn(|_| {
                work();
                working.fetch_sub(1, SeqCst);
            });
        }
        beside();
        work();
        let start = Instant::now();
        while working.load(SeqCst) > 0 && start.elapsed() < SPIN {
            std::hint::spin_loop();
        }
    });
}
