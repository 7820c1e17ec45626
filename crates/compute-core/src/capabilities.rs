//! What a plan may rely on.

use std::ops::RangeInclusive;

use wgpu::{AdapterInfo, CooperativeMatrixProperties, DeviceType, Features, Limits};

use crate::driver_faults::{compiles_slowly, kept_limits};
use crate::{MatrixUnits, Tuning};

/// Every buffer is padded to a multiple of this many bytes, so that a kernel may touch its last `vec4` whole.
pub(crate) const PADDING: u64 = 16;

/// A device as a plan sees it. It is plain data, so a plan can be made for a device that is not there.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Capabilities {
    /// The limits in force.
    pub limits: Limits,
    /// The optional features in force.
    pub features: Features,
    /// The subgroup widths that a kernel may meet, or `None` without subgroups.
    pub subgroups: Option<RangeInclusive<u32>>,
    /// The matrix units, where kernels can use them. Ask [`Gpu::trusted_matrix_units`](crate::Gpu::trusted_matrix_units)
    /// before relying on them.
    pub matrix_units: Option<MatrixUnits>,
    /// Discrete, integrated or software.
    pub device_type: DeviceType,
    /// The most [work](crate::plan::Work::cost) in one submission. Plans cut larger jobs to fit.
    pub max_cost: u64,
    /// Whether the shader compiler takes many seconds over a long loop body, so that plans should unroll less.
    pub compiles_slowly: bool,
    /// What the user has tuned. It is empty unless that was asked for.
    pub tuning: Tuning,
}

impl Capabilities {
    /// The capabilities of an adapter that is opened with `limits` and `features`, and lists the cooperative `matrices`.
    pub fn new(
        info: &AdapterInfo,
        limits: Limits,
        mut features: Features,
        matrices: &[CooperativeMatrixProperties],
    ) -> Self {
        let matrix_units = MatrixUnits::find(info, features, matrices);
        features.set(Features::EXPERIMENTAL_COOPERATIVE_MATRIX, matrix_units.is_some());
        // About 0.4 s on the slowest hardware of each kind: Windows resets a card that is busy for 2 s.
        let max_cost = match info.device_type {
            DeviceType::DiscreteGpu => 200_000_000_000,
            DeviceType::IntegratedGpu | DeviceType::VirtualGpu | DeviceType::Other => 20_000_000_000,
            DeviceType::Cpu => 2_000_000_000,
        };
        let subgroups =
            features.contains(Features::SUBGROUP).then_some(info.subgroup_min_size..=info.subgroup_max_size);
        let (limits, compiles_slowly) = (kept_limits(info, limits), compiles_slowly(info, features));
        let (device_type, tuning) = (info.device_type, Tuning::default());
        Self { limits, features, subgroups, matrix_units, device_type, max_cost, compiles_slowly, tuning }
    }

    /// The size in bytes of the largest buffer: one that a kernel can bind whole, and index with 32 bits.
    pub fn max_buffer_bytes(&self) -> u64 {
        let bytes = self.limits.max_buffer_size.min(self.limits.max_storage_buffer_binding_size);
        bytes.min(u32::MAX.into()) / PADDING * PADDING
    }

    /// Whether a kernel can bind memory that the host maps. A stream's transfers then run beside its step.
    pub fn binds_staging(&self) -> bool {
        self.features.contains(Features::MAPPABLE_PRIMARY_BUFFERS)
    }

    /// Whether host and device share their memory, so that a stream needs no staging.
    pub fn shares_memory(&self) -> bool {
        self.binds_staging() && matches!(self.device_type, DeviceType::IntegratedGpu | DeviceType::Cpu)
    }

    /// A guess at how many cores run workgroups side by side, as no API tells.
    pub fn cores(&self) -> u32 {
        match self.device_type {
            DeviceType::Cpu => 8,
            DeviceType::IntegratedGpu => 32,
            _ => 128,
        }
    }

    /// The most invocations in a one-dimensional workgroup.
    pub fn max_workgroup_size(&self) -> u32 {
        self.limits.max_compute_invocations_per_workgroup.min(self.limits.max_compute_workgroup_size_x)
    }

    /// The size in bytes of `len` elements of `T`, or an error from `operation` if one buffer cannot hold them.
    pub fn buffer_bytes<T>(&self, operation: &str, len: u128) -> crate::Result<u64> {
        self.bytes_of(operation, len, size_of::<T>(), std::any::type_name::<T>())
    }

    /// As [`buffer_bytes`](Self::buffer_bytes), for elements of `size` bytes whose type has this `name`.
    pub fn bytes_of(&self, operation: &str, len: u128, size: usize, name: &str) -> crate::Result<u64> {
        let (bytes, limit) = (len.saturating_mul(size as u128), self.max_buffer_bytes());
        if bytes > limit.into() {
            return Err(crate::Error::Limit(format!(
                "{operation}: {len} elements of {name} take {bytes} bytes, past this device's limit of {limit} for a buffer"
            )));
        }
        Ok(bytes as u64)
    }
}
