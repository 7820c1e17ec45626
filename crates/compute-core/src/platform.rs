//! What differs between a native program and a browser, where nothing may block and there is one thread.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use target::*;

/// The standard library's `Instant`, or in a browser, where that one panics, its like.
#[cfg(not(target_family = "wasm"))]
pub type Instant = std::time::Instant;
/// The like of the standard library's `Instant`, which panics in a browser.
#[cfg(target_family = "wasm")]
pub type Instant = web_time::Instant;

/// Locks `mutex`. No lock here guards an update that a panic could leave half made, so poison is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(not(target_family = "wasm"))]
mod target {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::thread::{Builder, JoinHandle};

    use crate::{Error, Pending, Result};

    pub(crate) type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;

    /// The jobs of [`in_background`] that are running.
    pub(crate) static BACKGROUND_JOBS: AtomicUsize = AtomicUsize::new(0);

    /// Runs a future that awaits only error scopes. They are ready at once, so it has run on return.
    pub(crate) fn settle(future: impl Future<Output = ()> + 'static) {
        pollster::block_on(future);
    }

    /// Starts a thread. Its job is boxed, as the standard library's code for this is long, and is made anew for each closure.
    pub(crate) fn spawn(name: &str, job: Box<dyn FnOnce() + Send>) -> std::io::Result<JoinHandle<()>> {
        Builder::new().name(name.into()).spawn(job)
    }

    /// Starts `job` on a thread of its own.
    pub(crate) fn in_background<T: Send + 'static>(
        job: impl FnOnce() -> T + Send + 'static,
    ) -> BoxFuture<'static, Result<T>> {
        let (sender, receiver) = futures_intrusive::channel::shared::oneshot_channel();
        BACKGROUND_JOBS.fetch_add(1, SeqCst);
        let job = Box::new(move || {
            drop(sender.send(catch_unwind(AssertUnwindSafe(job))));
            drop(sender);
            BACKGROUND_JOBS.fetch_sub(1, SeqCst);
        });
        if spawn("lanework-compile", job).is_err() {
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
        fn run(job: &mut (dyn FnMut() + Send)) -> Result<()> {
            std::thread::scope(|scope| {
                let thread = Builder::new().stack_size(256 << 20).spawn_scoped(scope, job).map_err(|_| no_thread())?;
                thread.join().map_err(|panic| resume_unwind(panic))
            })
        }
        let (mut job, mut value) = (Some(job), None);
        run(&mut || value = job.take().map(|job| job()))?;
        value.ok_or_else(no_thread)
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
