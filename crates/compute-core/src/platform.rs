//! What differs between a native program and a browser, where nothing may block and there is one thread.

use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(not(target_family = "wasm"))]
pub(crate) type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;
#[cfg(target_family = "wasm")]
pub(crate) type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + 'a>>;

/// Locks `mutex`. No lock here guards an update that a panic could leave half made, so poison is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a future that awaits only error scopes. Natively those are ready at once, so it has run on return.
pub(crate) fn settle(future: impl Future<Output = ()> + 'static) {
    #[cfg(not(target_family = "wasm"))]
    pollster::block_on(future);
    #[cfg(target_family = "wasm")]
    wasm_bindgen_futures::spawn_local(future);
}

/// Copies `from` to `to`, which is as long. One core cannot fill the link to a card, so large copies use many.
pub(crate) fn copy(mut to: wgpu::WriteOnly<'_, [u8]>, from: &[u8]) {
    #[cfg(not(target_family = "wasm"))]
    if from.len() >= 1 << 20 {
        use rayon::prelude::*;
        let parts: Vec<_> =
            from.chunks(256 << 10).filter_map(|from| Some((to.split_off(..from.len())?, from))).collect();
        return parts.into_par_iter().for_each(|(mut to, from)| to.copy_from_slice(from));
    }
    to.copy_from_slice(from);
}
