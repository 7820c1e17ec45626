//! Known faults of drivers. This is the one place where a driver is named.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use wgpu::{AdapterInfo, Backend, Features, Limits};

use crate::platform::lock;

/// How deep branches and loops may nest. Mesa's software driver silently skips code that is nested 100 deep, and is
/// right at 72. Chrome takes 127 levels and counts a branch and its block as two, and FXC stops at 64.
pub(crate) fn max_nesting(info: &AdapterInfo) -> usize {
    match info.backend {
        Backend::BrowserWebGpu | Backend::Dx12 => PORTABLE_NESTING,
        _ if info.name.contains("llvmpipe") => 72,
        _ => usize::MAX,
    }
}

/// The least that [`max_nesting`] is anywhere.
pub(crate) const PORTABLE_NESTING: usize = 60;

/// The part of `limits` that the driver can keep. SwiftShader offers buffers of 1 GiB, and cannot allocate one.
pub(crate) fn kept_limits(info: &AdapterInfo, limits: Limits) -> Limits {
    let most = if info.name.contains("SwiftShader") { (1 << 30) - (1 << 20) } else { u64::MAX };
    Limits { max_buffer_size: limits.max_buffer_size.min(most), ..limits }
}

/// Whether a long shader takes too long to compile. FXC's time grows faster than a loop's length; wgpu does not tell
/// which compiler it found for DirectX 12, but only the other one has subgroups. OpenGL compiles under a lock for which
/// wgpu waits only a few seconds.
pub(crate) fn compiles_slowly(info: &AdapterInfo, features: Features) -> bool {
    info.backend == Backend::Gl || (info.backend == Backend::Dx12 && !features.contains(Features::SUBGROUP))
}

/// The subgroup widths at which cooperative matrices run, or `None` where even asking for them is unsafe. Mesa's software
/// driver offers them at every width, and crashes at any but 8. wgpu reports 4 to 64 for every Metal device, whose
/// matrices are made for 32.
pub(crate) fn matrix_unit_widths(info: &AdapterInfo) -> Option<RangeInclusive<u32>> {
    let reported = info.subgroup_min_size..=info.subgroup_max_size;
    match info.backend {
        Backend::Metal => Some(32..=32),
        _ if info.name.contains("llvmpipe") && reported != (8..=8) => None,
        _ => Some(reported),
    }
}

/// Whether an array and an alias of its type cannot both be made in one shader. naga's HLSL defines their constructor twice.
pub(crate) fn redefines_aliases(info: &AdapterInfo) -> bool {
    info.backend == Backend::Dx12
}

/// Whether the adapter offers compute shaders that naga cannot write. Those need GLSL 4.2, but wgpu asks for OpenGL 3.3, and
/// NVIDIA's driver gives no more than is asked for. Only the version of desktop OpenGL starts with its number.
pub(crate) fn lacks_shaders(info: &AdapterInfo) -> bool {
    info.backend == Backend::Gl && ("0".."4.2").contains(&info.driver_info.as_str())
}

/// The back ends on which each device needs an instance of its own. wgpu gives all of an instance's OpenGL adapters one
/// context and a lock each, so two devices that work at the same time panic.
pub(crate) const UNSHARED_INSTANCES: wgpu::Backends = wgpu::Backends::GL;

/// Whether a poll must keep out of a submission's way. On OpenGL both lock the context, wgpu panics if that takes a
/// few seconds, and a software driver compiles and runs the whole batch under that lock.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn polls_between_submissions(info: &AdapterInfo) -> bool {
    info.backend == Backend::Gl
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
