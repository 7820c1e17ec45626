//! Catching wgpu's errors without touching a device's handlers.

use std::cell::RefCell;
use std::rc::Rc;

use wgpu::{ErrorFilter, ErrorScopeGuard};

use crate::platform::{self, BoxFuture};

/// The first error of some wgpu calls, if they raised one.
pub(crate) type Verdict = BoxFuture<'static, Option<wgpu::Error>>;

/// Makes the wgpu calls in `calls`, and keeps their errors from reaching the device's handler.
pub(crate) fn watch<T>(device: &wgpu::Device, calls: impl FnOnce() -> T) -> (T, Verdict) {
    let scopes = Scopes::push(device);
    (calls(), scopes.pop())
}

/// The fields are dropped in the order in which wgpu needs them popped.
struct Scopes {
    memory: ErrorScopeGuard,
    internal: ErrorScopeGuard,
    validation: ErrorScopeGuard,
}

impl Scopes {
    fn push(device: &wgpu::Device) -> Self {
        Self {
            validation: device.push_error_scope(ErrorFilter::Validation),
            internal: device.push_error_scope(ErrorFilter::Internal),
            memory: device.push_error_scope(ErrorFilter::OutOfMemory),
        }
    }

    fn pop(self) -> Verdict {
        let (memory, internal, validation) = (self.memory.pop(), self.internal.pop(), self.validation.pop());
        Box::pin(async { memory.await.or(internal.await).or(validation.await) })
    }
}

/// Makes calls that can be invalid only on a lost device, which is reported another way.
pub(crate) fn ignore_invalid(device: &wgpu::Device, calls: impl FnOnce()) {
    let scope = device.push_error_scope(ErrorFilter::Validation);
    calls();
    let verdict = scope.pop();
    // Dropped while pending, it would hold wasm memory until the browser's garbage collector runs.
    if cfg!(target_family = "wasm") {
        platform::settle(async move { drop(verdict.await) });
    }
}

/// Creates a wgpu object. In a browser a failure comes too late: the object is invalid, and fails the batches that use
/// it.
pub(crate) fn create<T>(device: &wgpu::Device, calls: impl FnOnce() -> T) -> Result<T, wgpu::Error> {
    let (value, verdict) = watch(device, calls);
    known_by_now(verdict).map_or(Ok(value), Err)
}

/// The error of `verdict`, if that is ready. A later one is logged.
fn known_by_now(verdict: Verdict) -> Option<wgpu::Error> {
    let failure = Rc::new(RefCell::new(None));
    let caller = Rc::downgrade(&failure);
    platform::settle(async move {
        let Some(error) = verdict.await else { return };
        match caller.upgrade() {
            Some(failure) => *failure.borrow_mut() = Some(error),
            None => log::error!("{error}"),
        }
    });
    failure.take()
}
