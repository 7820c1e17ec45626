//! Compiling without blocking.

use std::cell::RefCell;
use std::sync::Arc;

use wgpu::WasmNotSend;

use crate::memory::Fault;
use crate::{Gpu, Pending, Result};

thread_local! {
    /// While [`Gpu::compile`] runs on this thread, the faults of the pipelines that it has made.
    static MADE: RefCell<Option<Vec<Arc<Fault>>>> = const { RefCell::new(None) };
}

/// Tells a running [`Gpu::compile`] of a new pipeline.
pub(crate) fn note(fault: &Arc<Fault>) {
    MADE.with_borrow_mut(|made| made.iter_mut().for_each(|made| made.push(fault.clone())));
}

impl Gpu {
    /// Runs `build`, which builds any kernels, without blocking. It resolves when they are ready to launch.
    ///
    /// Natively it runs on a thread of its own. In a browser it runs at once and the browser compiles in the
    /// background, so this is also the way to learn before a launch whether the browser accepts a kernel.
    ///
    /// ```
    /// # use compute_core::{Gpu, Kernel};
    /// # let gpu = Gpu::open().wait()?;
    /// # let source = "@compute @workgroup_size(1) fn main() {}";
    /// let mut compiling = gpu.compile(move |gpu| Kernel::new(gpu, source));
    /// while !compiling.is_done() {
    ///     // Draw a frame.
    /// }
    /// let kernel = compiling.wait()?;
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn compile<T: WasmNotSend + 'static>(
        &self,
        build: impl FnOnce(&Gpu) -> Result<T> + WasmNotSend + 'static,
    ) -> Pending<'static, T> {
        let (gpu, note) = (self.clone(), self.queue().probe().note());
        let built = crate::platform::in_background(move || {
            let _scope = note.as_ref().map(crate::profile::Note::resume);
            let outer = MADE.replace(Some(Vec::new()));
            let (result, verdict) = crate::scope::watch(gpu.device(), || build(&gpu));
            (result, verdict, MADE.replace(outer))
        });
        Pending::new(async move {
            let (result, verdict, made) = built.await?;
            // Error scopes resolve in order, so every pipeline has had its verdict after this one.
            verdict.await;
            made.iter().flatten().find_map(|fault| fault.get().cloned()).map_or(result, Err)
        })
    }
}
