//! Made-up devices, on the back end of wgpu that validates and runs nothing.

use lanework::wgpu::{self, DeviceType, Features, Limits};
use lanework::{Error, Gpu};

pub struct Device {
    pub name: &'static str,
    kind: DeviceType,
    /// The narrowest and the widest.
    subgroups: Option<[u32; 2]>,
    invocations: u32,
    workgroup_kib: u32,
    storage_buffers: u32,
}

const fn device(
    name: &'static str,
    kind: DeviceType,
    subgroups: Option<[u32; 2]>,
    [invocations, workgroup_kib, storage_buffers]: [u32; 3],
) -> Device {
    Device { name, kind, subgroups, invocations, workgroup_kib, storage_buffers }
}

pub const DEVICES: [Device; 6] = [
    device("WebGPU's defaults", DeviceType::Other, None, [256, 16, 8]),
    // wgpu reports this range for every Metal device.
    device("an Apple GPU", DeviceType::IntegratedGpu, Some([4, 64]), [1024, 32, 29]),
    device("AMD at width 32", DeviceType::DiscreteGpu, Some([32, 32]), [1024, 64, 64]),
    device("AMD at width 64", DeviceType::DiscreteGpu, Some([64, 64]), [1024, 64, 64]),
    device("Intel", DeviceType::IntegratedGpu, Some([8, 32]), [1024, 32, 64]),
    // The least that Vulkan allows.
    device("a phone", DeviceType::IntegratedGpu, None, [128, 16, 4]),
];

impl Device {
    pub async fn open(&self) -> Result<Gpu, Error> {
        self.open_with(Features::empty(), &[]).await
    }

    /// With `more` features, and these cooperative `matrices`.
    pub async fn open_with(
        &self,
        more: Features,
        matrices: &[wgpu::CooperativeMatrixProperties],
    ) -> Result<Gpu, Error> {
        let limits = Limits {
            max_compute_invocations_per_workgroup: self.invocations,
            max_compute_workgroup_size_x: self.invocations,
            max_compute_workgroup_size_y: self.invocations,
            max_compute_workgroup_storage_size: self.workgroup_kib << 10,
            max_storage_buffers_per_shader_stage: self.storage_buffers,
            ..Limits::defaults()
        };
        let mut features = if self.subgroups.is_some() { Features::SUBGROUP } else { Features::empty() };
        let wide = Features::SHADER_F64 | Features::SHADER_INT64 | Features::SHADER_INT64_ATOMIC_ALL_OPS;
        features.set(wide, self.kind == DeviceType::DiscreteGpu);
        let mut instance = wgpu::InstanceDescriptor::new_without_display_handle();
        instance.backends = wgpu::Backends::NOOP;
        instance.backend_options.noop = wgpu::NoopBackendOptions {
            subgroup_min_size: self.subgroups.map(|[least, _]| least),
            subgroup_max_size: self.subgroups.map(|[_, most]| most),
            ..wgpu::NoopBackendOptions::enabled()
        };
        let adapter = wgpu::Instance::new(instance).request_adapter(&Default::default()).await.unwrap();
        let descriptor = wgpu::DeviceDescriptor {
            required_features: features | more,
            required_limits: limits,
            // SAFETY: this back end runs nothing.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await.unwrap();

        let gpu = Gpu::builder().device_type(self.kind).cooperative_matrices(matrices).wrap(&device, &queue)?;
        assert_eq!(gpu.capabilities().subgroups, self.subgroups.map(|[least, most]| least..=most));
        assert_eq!(gpu.capabilities().max_workgroup_size(), self.invocations);
        Ok(gpu)
    }
}
