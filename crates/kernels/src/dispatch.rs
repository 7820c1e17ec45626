//! Fits a job of any size to a device. The shaders' side of this is `shaders/span.wgsl`.

use compute_core::plan::{Step, Word};
use compute_core::wgpu::DeviceType;
use compute_core::{Capabilities, Error, Result};

/// Runs `groups` workgroups of the step `one`, which describes a single one, in as few dispatches as the device's
/// limits allow. Each gets its `Span` in front of its parameters.
pub(crate) fn spread(capabilities: &Capabilities, one: &Step, groups: u32) -> Vec<Step> {
    spread_in_waves(capabilities, one, groups, 1)
}

/// As [`spread`], for workgroups that run long: a dispatch that is cut off has a multiple of `wave` of them if it can,
/// so that no core waits at its end.
pub(crate) fn spread_in_waves(capabilities: &Capabilities, one: &Step, groups: u32, wave: u32) -> Vec<Step> {
    let axis = capabilities.limits.max_compute_workgroups_per_dimension;
    let most = (capabilities.max_cost / one.work.cost().max(1)).clamp(1, axis.saturating_mul(axis).into()) as u32;
    let even = groups.div_ceil(groups.div_ceil(most).max(1)).max(1);
    let each = if even < groups && most >= wave { even.div_ceil(wave).min(most / wave) * wave } else { even };
    let dispatch = |first: u32| {
        let count = each.min(groups - first);
        let rows = count.div_ceil(axis);
        let row = count.div_ceil(rows);
        let params = [first, first + count, row, 0].map(Word::Fixed).into_iter().chain(one.params.iter().copied());
        Step { params: params.collect(), grid: [row, rows, 1], work: one.work.times(count.into()), ..one.clone() }
    };
    (0..groups).step_by(each as usize).map(dispatch).collect()
}

/// An error from `operation`, unless the device runs workgroups of `invocations` that share `bytes` of memory.
pub(crate) fn check_workgroup(
    capabilities: &Capabilities,
    operation: &str,
    invocations: u32,
    bytes: u32,
) -> Result<()> {
    let (most, room) = (capabilities.max_workgroup_size(), capabilities.limits.max_compute_workgroup_storage_size);
    if !(1..=most).contains(&invocations) {
        return Err(Error::Limit(format!(
            "{operation}: a workgroup of {invocations} invocations; this device runs 1 to {most}"
        )));
    }
    if bytes > room {
        return Err(Error::Limit(format!(
            "{operation}: {bytes} bytes of workgroup memory, past this device's limit of {room}"
        )));
    }
    Ok(())
}

/// The largest power of two up to `wanted` lanes that the device runs, with `bytes` of workgroup memory each.
pub(crate) fn workgroup_size(capabilities: &Capabilities, wanted: u32, bytes: u32) -> u32 {
    let fitting = capabilities.limits.max_compute_workgroup_storage_size / bytes;
    1 << wanted.min(capabilities.max_workgroup_size()).min(fitting).max(1).ilog2()
}

/// How far a kernel's loops may be unrolled on a device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unrolling {
    /// As far as makes the kernel faster.
    Full,
    /// The compiler takes many seconds over a long body, so only what keeps loads in flight is worth it.
    Loads,
    /// A software driver has no loads to overlap, and can take minutes over a few dozen barriers, atomics or branches.
    Least,
}

impl Unrolling {
    pub fn of(capabilities: &Capabilities) -> Self {
        match capabilities.device_type {
            DeviceType::Cpu => Self::Least,
            _ if capabilities.compiles_slowly => Self::Loads,
            _ => Self::Full,
        }
    }
}
