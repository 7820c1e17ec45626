//! What differs between a native program and a browser, where nothing may block and there is one thread.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use target::*;

/// Locks `mutex`. No lock here guards an update that a panic could leave half made, so poison is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(not(target_family = "wasm"))]
mod target {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use crate::{Error, Pending, Result};

    pub(crate) type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;

    /// The jobs of [`in_background`] that are running.
    pub(crate) static BACKGROUND_JOBS: AtomicUsize = AtomicUsize::new(0);

    /// Runs a future that awaits only error scopes. They are ready at once, so it has run on return.
    pub(crate) fn settle(future: impl Future<Output = ()> + 'static) {
        pollster::block_on(future);
    }

    /// Starts `job` on a thread of its own.
    pub(crate) fn in_background<T: Send + 'static>(
        job: impl FnOnce() -> T + Send + 'static,
    ) -> BoxFuture<'static, Result<T>> {
        let (sender, receiver) = futures_intrusive::channel::shared::oneshot_channel();
        BACKGROUND_JOBS.fetch_add(1, SeqCst);
        let started = std::thread::Builder::new().name("lanework-compile".into()).spawn(move || {
            drop(sender.send(catch_unwind(AssertUnwindSafe(job))));
            drop(sender);
            BACKGROUND_JOBS.fetch_sub(1, SeqCst);
        });
        if started.is_err() {
            BACKGROUND_JOBS.fetch_sub(1, SeqCst);
        }
        Box::pin(async move {
            let outcome = receiver.receive().await.ok_or_else(no_thread)?;
            Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
        })
    }

    /// Runs the future that `job` makes where it may [`block`].
    pub(crate) fn run_blocking<F: Future<Output: Send + 'static>>(
        job: impl FnOnce() -> F + Send + 'static,
    ) -> BoxFuture<'static, Result<F::Output>> {
        in_background(|| pollster::block_on(job()))
    }

    /// Waits as a program on this target would.
    pub(crate) async fn block<T>(pending: Pending<'_, T>) -> Result<T> {
        pending.wait()
    }

    /// Runs `job` with room for naga's recursion, whatever this thread has. Only the pages that it touches are real.
    pub(crate) fn with_deep_stack<T: Send>(job: impl FnOnce() -> T + Send) -> Result<T> {
        std::thread::scope(|scope| {
            let thread =
                std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, job).map_err(|_| no_thread())?;
            Ok(thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
    }

    fn no_thread() -> Error {
        Error::OutOfMemory("cannot start a thread".into())
    }
}

#[cfg(target_family = "wasm")]
mod target {
    use crate::{Pending, Result};

    pub(crate) type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + 'a>>;

    /// Runs a future that awaits only error scopes, which the browser answers later.
    pub(crate) fn settle(future: impl Future<Output = ()> + 'static) {
        wasm_bindgen_futures::spawn_local(future);
    }

    pub(crate) fn run_blocking<F: Future + 'static>(job: impl FnOnce() -> F) -> BoxFuture<'static, Result<F::Output>> {
        let future = job();
        Box::pin(async { Ok(future.await) })
    }

    pub(crate) async fn block<T>(pending: Pending<'_, T>) -> Result<T> {
        pending.await
    }

    pub(crate) fn with_deep_stack<T>(job: impl FnOnce() -> T) -> Result<T> {
        Ok(job())
    }

    pub(crate) fn in_background<T: 'static>(job: impl FnOnce() -> T) -> BoxFuture<'static, Result<T>> {
        Box::pin(std::future::ready(Ok(job())))
    }
}
