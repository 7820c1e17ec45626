//! Known faults of drivers. This is the one place where a driver is named.

use std::sync::{Arc, Mutex};

use wgpu::{AdapterInfo, Backend};

use crate::platform::lock;

/// How deep branches and loops may nest. Mesa's software driver silently skips code that is nested 100 deep, and is
/// right at this depth.
pub(crate) fn max_nesting(info: &AdapterInfo) -> usize {
    if info.name.contains("llvmpipe") { 72 } else { usize::MAX }
}

/// Whether work that was killed can look as if it had run. It can on Metal, which may also be under a browser.
pub(crate) fn hides_killed_work(info: &AdapterInfo) -> bool {
    matches!(info.backend, Backend::Metal | Backend::BrowserWebGpu)
}

/// Opens or closes a device. NVIDIA's Vulkan driver hangs if one thread closes a device while another opens one.
pub(crate) fn one_at_a_time<T>(call: impl FnOnce() -> T) -> T {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    call()
}

/// Closes a device [`one_at_a_time`]. Whatever holds wgpu objects and can outlive the `Gpu` has this as its last field.
pub(crate) struct Closer(Option<(wgpu::Queue, wgpu::Device)>);

impl Closer {
    pub fn new(device: &wgpu::Device) -> Arc<Self> {
        Arc::new(Self(Some((device.queue(), device.clone()))))
    }
}

impl Drop for Closer {
    fn drop(&mut self) {
        one_at_a_time(|| drop(self.0.take()));
    }
}
