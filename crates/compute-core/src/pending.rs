//! The future of everything that waits for the GPU.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use crate::platform::BoxFuture;
use crate::{Error, Gpu, Result};

/// A result that the GPU is still working on.
///
/// Await it under any executor; nobody has to poll the device. Natively, `wait` blocks for it instead. Dropping it
/// gives up the result, and does not undo or stop any work.
#[must_use = "await this, or call `wait` on it, to get the result"]
pub struct Pending<'a, T> {
    future: BoxFuture<'a, Result<T>>,
    result: Option<Result<T>>,
    /// Keeps the device running for as long as someone may wait.
    gpu: Option<Gpu>,
}

impl<'a, T> Pending<'a, T> {
    /// Wraps `future`, which runs only while this is awaited or waited for.
    pub fn new(future: impl Future<Output = Result<T>> + wgpu::WasmNotSend + 'a) -> Self {
        Self { future: Box::pin(future), result: None, gpu: None }
    }

    /// A future that waits for batches of `gpu`.
    pub(crate) fn on(gpu: &Gpu, future: impl Future<Output = Result<T>> + wgpu::WasmNotSend + 'a) -> Self {
        Self { gpu: Some(gpu.clone()), ..Self::new(future) }
    }

    /// The future of what `convert` makes of this one's result.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U + wgpu::WasmNotSend + 'a) -> Pending<'a, U>
    where
        T: wgpu::WasmNotSend + 'a,
    {
        self.and_then(|value| Ok(convert(value)))
    }

    /// As [`map`](Self::map), for a conversion that can fail.
    pub fn and_then<U>(self, convert: impl FnOnce(T) -> Result<U> + wgpu::WasmNotSend + 'a) -> Pending<'a, U>
    where
        T: wgpu::WasmNotSend + 'a,
    {
        Pending { gpu: self.gpu.clone(), ..Pending::new(async move { self.await.and_then(convert) }) }
    }

    /// A future that fails at once.
    pub fn failed(error: Error) -> Self {
        Self::new(async move { Err(error) })
    }

    /// Whether awaiting this would return at once. It does not wait for the GPU, so a frame loop can ask every frame.
    /// A stream's future also runs its step here, whose calls block like any others if they queue too much.
    pub fn is_done(&mut self) -> bool {
        crate::profile::peek(|| self.look())
    }

    /// Blocks this thread until the result is there.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(mut self) -> Result<T> {
        // Being woken through the watching thread takes longer than a small job does.
        if let Some(gpu) = self.gpu.clone() {
            gpu.queue().spin_until(|| self.look());
        }
        pollster::block_on(self)
    }

    fn look(&mut self) -> bool {
        self.advance(&mut Context::from_waker(Waker::noop()))
    }

    fn advance(&mut self, context: &mut Context<'_>) -> bool {
        if self.result.is_none()
            && let Poll::Ready(result) = self.future.as_mut().poll(context)
        {
            self.result = Some(result);
            self.gpu = None;
        }
        self.result.is_some()
    }
}

// The result is never pinned, and the future is pinned in its own box.
impl<T> Unpin for Pending<'_, T> {}

impl<T> Future for Pending<'_, T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        self.advance(context);
        self.result.take().map_or(Poll::Pending, Poll::Ready)
    }
}

impl<T> fmt::Debug for Pending<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
