//! The sizes of element-by-element kernels.

use compute_core::Capabilities;

/// Any size from 128 up reaches memory's speed. This is the largest that every device runs.
pub(super) const WORKGROUP_SIZE: u32 = 256;

/// The most operations in an expression.
pub(super) const MAX_OPERATIONS: usize = 100_000;

/// The most operations in one kernel. Drivers take more than linear time to compile a long one, and by this length the
/// traffic between two kernels costs less than their arithmetic.
pub(super) const KERNEL_OPERATIONS: usize = 256;

/// The most buffers in one kernel. Each input holds four registers, so there is a cap of our own too.
pub(crate) fn kernel_bindings(capabilities: &Capabilities) -> u32 {
    capabilities.limits.max_storage_buffers_per_shader_stage.min(24)
}
