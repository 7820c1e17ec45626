//! Copies in host memory. One core cannot fill the link to a card, so natively a large one uses many.

use wgpu::WriteOnly;

/// Copies `from` to `to`, which is as long.
pub(crate) fn copy(mut to: WriteOnly<'_, [u8]>, from: &[u8]) {
    #[cfg(not(target_family = "wasm"))]
    if from.len() >= parallel::LEAST_BYTES {
        return parallel::copy(to, from, usize::MAX, || ());
    }
    to.copy_from_slice(from);
}

/// Copies `from` to staging while this thread runs `beside`. The link bounds that copy, so it leaves cores free.
pub(crate) fn stage<T>(mut to: WriteOnly<'_, [u8]>, from: &[u8], beside: impl FnOnce() -> T) -> T {
    #[cfg(not(target_family = "wasm"))]
    if from.len() >= parallel::LEAST_BYTES {
        return parallel::copy(to, from, parallel::STAGING_HELPERS, beside);
    }
    to.copy_from_slice(from);
    beside()
}

#[cfg(not(target_family = "wasm"))]
mod parallel {
    use std::sync::Mutex;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::time::{Duration, Instant};

    use wgpu::WriteOnly;

    use crate::platform::lock;

    /// Below this, waking other cores takes longer than the copy.
    pub const LEAST_BYTES: usize = 1 << 20;

    /// With the caller, enough to fill the link. More only wait on it, and keep cores from a download.
    pub const STAGING_HELPERS: usize = 7;

    /// Small, so that the helpers end together.
    const PART_BYTES: usize = 64 << 10;

    /// How long the caller spins for the helpers' last parts. Were it to sleep, they would too before its next copy.
    const SPIN: Duration = Duration::from_micros(100);

    pub fn copy<T>(to: WriteOnly<'_, [u8]>, from: &[u8], helpers: usize, beside: impl FnOnce() -> T) -> T {
        let helpers = helpers.min(rayon::current_num_threads() - 1).min(from.len() / (256 << 10));
        let (parts, working) = (Mutex::new((to, from.chunks(PART_BYTES))), AtomicUsize::new(helpers));
        let next = || {
            let (to, from) = &mut *lock(&parts);
            from.next().and_then(|from| Some((to.split_off(..from.len())?, from)))
        };
        let work = || std::iter::from_fn(next).for_each(|(mut to, from)| to.copy_from_slice(from));
        rayon::in_place_scope(|scope| {
            for _ in 0..helpers {
                scope.spawn(|_| {
                    work();
                    working.fetch_sub(1, SeqCst);
                });
            }
            let value = beside();
            work();
            let start = Instant::now();
            while working.load(SeqCst) > 0 && start.elapsed() < SPIN {
                std::hint::spin_loop();
            }
            value
        })
    }
}
