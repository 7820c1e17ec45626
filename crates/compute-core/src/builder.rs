//! Opening a device.

use std::sync::Arc;

use wgpu::{Backends, CooperativeMatrixProperties, DeviceType, ExperimentalFeatures, Features, Limits};

use crate::adapter::{self, USED_FEATURES};
use crate::driver_faults::one_at_a_time;
use crate::queue::Queue;
use crate::tuning::Asked;
use crate::{Capabilities, Error, Gpu, Pending, Result, TuningFile};

/// Chooses an adapter, and how much of it to use. See [`Gpu::builder`].
///
/// What is set here wins over the environment: `WGPU_ADAPTER_NAME`, `WGPU_BACKEND`, `WGPU_POWER_PREF` and
/// `LANEWORK_TUNING`.
///
/// ```
/// use compute_core::Gpu;
///
/// // Behaves like the least that a browser offers.
/// let gpu = Gpu::builder().webgpu_defaults().open().wait()?;
/// assert_eq!(gpu.capabilities().subgroups, None);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct GpuBuilder {
    name: Option<String>,
    card: usize,
    backends: Option<Backends>,
    limits: Option<Limits>,
    features: Option<Features>,
    max_cost: Option<u64>,
    budget: Option<u64>,
    device_type: Option<DeviceType>,
    matrices: Option<Vec<CooperativeMatrixProperties>>,
    tuning: Asked,
}

impl GpuBuilder {
    /// Takes the best adapter whose name contains `name`, in any case.
    pub fn adapter_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Takes the card with this `number` among those of the best one's type and back end. Numbers past the last go
    /// round, so that processes which give their own numbers share the cards evenly.
    pub fn card(self, number: usize) -> Self {
        Self { card: number, ..self }
    }

    /// Looks for adapters on these back ends only.
    pub fn backends(self, backends: Backends) -> Self {
        Self { backends: Some(backends), ..self }
    }

    /// Holds the device to `limits`, or to the adapter's own where those are lower.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits: Some(limits), ..self }
    }

    /// Uses no optional feature outside `features`.
    pub fn features(self, features: Features) -> Self {
        Self { features: Some(features), ..self }
    }

    /// Leaves the matrix units alone. They are experimental in wgpu, so this is the way around a driver that crashes.
    pub fn no_matrix_units(self) -> Self {
        Self { matrices: Some(Vec::new()), ..self }
    }

    /// Tells a device that is [wrapped](Self::wrap) what its adapter's `cooperative_matrix_properties` are, which it
    /// cannot find out. Without them it leaves the matrix units alone, and so never waits for their trial.
    pub fn cooperative_matrices(self, properties: &[CooperativeMatrixProperties]) -> Self {
        Self { matrices: Some(properties.into()), ..self }
    }

    /// Holds the device to WebGPU's default limits, with no optional feature.
    pub fn webgpu_defaults(self) -> Self {
        self.limits(Limits::defaults()).features(Features::empty())
    }

    /// Sets the most [work](crate::plan::Work::cost) in one submission. Lower it to share the card with a display
    /// more smoothly.
    pub fn max_cost(self, cost: u64) -> Self {
        Self { max_cost: Some(cost), ..self }
    }

    /// Keeps the device memory behind buffers within `bytes`: an allocation past it is an error. A buffer counts with
    /// its padding, of 256 bytes or an eighth at most. Staging and imported buffers do not count.
    pub fn memory_budget(self, bytes: u64) -> Self {
        Self { budget: Some(bytes), ..self }
    }

    /// Plans and transfers as for this type of device, where the adapter does not tell its own or tells it wrong.
    pub fn device_type(self, device_type: DeviceType) -> Self {
        Self { device_type: Some(device_type), ..self }
    }

    /// Takes the device's tuning from `file`, as it would from the one that `LANEWORK_TUNING` names. Opening then fails if
    /// that has none for this adapter and driver.
    pub fn tuning(self, file: TuningFile) -> Self {
        Self { tuning: Asked::From(file), ..self }
    }

    /// Ignores `LANEWORK_TUNING`.
    pub fn untuned(self) -> Self {
        Self { tuning: Asked::None, ..self }
    }

    /// Runs on an application's own device, as [`Gpu::wrap`] does. The adapter's name and back end are ignored.
    pub fn wrap(self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Gpu> {
        if device.queue() != *queue {
            return Err(Error::Invalid("wrap: the queue is of another device".into()));
        }
        let capabilities = self.hold(
            &device.adapter_info(),
            device.limits(),
            device.features(),
            self.matrices.as_deref().unwrap_or_default(),
        )?;
        self.start(device.clone(), queue.clone(), capabilities, true)
    }

    /// Opens the device.
    pub fn open(self) -> Pending<'static, Gpu> {
        Pending::new(async move {
            let name = self.name.clone().or_else(|| std::env::var("WGPU_ADAPTER_NAME").ok());
            let backends = self.backends.unwrap_or_else(|| Backends::all().with_env());
            let adapter = adapter::choose(backends, name.as_deref(), self.card).await?;
            let mut matrices = adapter.cooperative_matrix_properties();
            matrices.retain(|shape| self.matrices.as_ref().is_none_or(|allowed| allowed.contains(shape)));
            let capabilities = self.hold(&adapter.get_info(), adapter.limits(), adapter.features(), &matrices)?;
            let descriptor = wgpu::DeviceDescriptor {
                label: Some("lanework"),
                required_features: capabilities.features,
                required_limits: capabilities.limits.clone(),
                experimental_features: match capabilities.matrix_units {
                    // SAFETY: the one such feature is asked for only in a shape that the adapter lists, at subgroup
                    // widths where it is not known to fail.
                    Some(_) => unsafe { ExperimentalFeatures::enabled() },
                    None => ExperimentalFeatures::disabled(),
                },
                ..Default::default()
            };
            let (device, queue) = one_at_a_time(|| adapter.request_device(&descriptor)).await.map_err(|error| {
                Error::NoAdapter(format!("open: cannot open `{}`: {error}", adapter.get_info().name))
            })?;
            // wgpu's own handler panics. Lanework's calls are all inside error scopes, so these are the user's.
            device.on_uncaptured_error(Arc::new(|error| log::error!("{error}")));
            self.start(device, queue, capabilities, false)
        })
    }

    fn start(
        &self,
        device: wgpu::Device,
        queue: wgpu::Queue,
        mut capabilities: Capabilities,
        is_guest: bool,
    ) -> Result<Gpu> {
        // The queue closes a device that is refused.
        let queue = Queue::new(device, queue, &capabilities, self.budget, is_guest)?;
        capabilities.tuning = self.tuning.on(&queue.device.adapter_info())?;
        Gpu::new(queue, capabilities)
    }

    /// What is left of a device's limits and features under this builder's.
    fn hold(
        &self,
        info: &wgpu::AdapterInfo,
        limits: Limits,
        features: Features,
        matrices: &[CooperativeMatrixProperties],
    ) -> Result<Capabilities> {
        let limits = match &self.limits {
            Some(held) => limits.or_worse_values_from(held),
            None => limits,
        };
        for (name, value, least) in [
            ("max_buffer_size", limits.max_buffer_size, crate::queue::RECEIPT_BYTES),
            ("max_storage_buffer_binding_size", limits.max_storage_buffer_binding_size, 256),
            ("max_storage_buffers_per_shader_stage", limits.max_storage_buffers_per_shader_stage.into(), 3),
            ("max_compute_workgroups_per_dimension", limits.max_compute_workgroups_per_dimension.into(), 1),
            ("max_compute_invocations_per_workgroup", limits.max_compute_invocations_per_workgroup.into(), 16),
            ("max_compute_workgroup_size_x", limits.max_compute_workgroup_size_x.into(), 16),
            (
                "max_dynamic_uniform_buffers_per_pipeline_layout",
                limits.max_dynamic_uniform_buffers_per_pipeline_layout.into(),
                1,
            ),
            ("max_cost", self.max_cost.unwrap_or(1), 1),
        ] {
            if value < least {
                return Err(Error::Limit(format!("open: {name} is {value}, and Lanework needs at least {least}")));
            }
        }
        let features = features & USED_FEATURES & self.features.unwrap_or(Features::all());
        let info = wgpu::AdapterInfo { device_type: self.device_type.unwrap_or(info.device_type), ..info.clone() };
        let mut capabilities = Capabilities::new(&info, limits, features, matrices);
        capabilities.max_cost = self.max_cost.unwrap_or(capabilities.max_cost);
        Ok(capabilities)
    }
}
