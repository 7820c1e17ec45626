//! The open device, and what it says of itself.

use lanework::Gpu;
use lanework::wgpu::DeviceType;
use wasm_bindgen::prelude::*;

/// An open GPU.
#[wasm_bindgen]
pub struct Device(pub(crate) Gpu);

#[wasm_bindgen]
impl Device {
    /// Opens the best adapter.
    pub async fn open() -> Result<Device, JsError> {
        Ok(Self(Gpu::open().await?))
    }

    /// The adapter's name. A browser may keep it empty.
    #[wasm_bindgen(getter)]
    pub fn name(&self) -> String {
        self.0.info().name.clone()
    }

    /// Whether the browser says that the CPU stands in for a GPU.
    #[wasm_bindgen(getter, js_name = isSoftware)]
    pub fn is_software(&self) -> bool {
        self.0.capabilities().device_type == DeviceType::Cpu
    }

    /// The optional features that Lanework uses here, by wgpu's names.
    #[wasm_bindgen(getter)]
    pub fn features(&self) -> Vec<String> {
        self.0.capabilities().features.iter_names().map(|(name, _)| name.into()).collect()
    }

    /// The size of the largest buffer.
    #[wasm_bindgen(getter, js_name = maxBufferBytes)]
    pub fn max_buffer_bytes(&self) -> f64 {
        self.0.capabilities().max_buffer_bytes() as f64
    }

    /// The most invocations in a workgroup.
    #[wasm_bindgen(getter, js_name = maxWorkgroupSize)]
    pub fn max_workgroup_size(&self) -> u32 {
        self.0.capabilities().max_workgroup_size()
    }

    /// The memory that a workgroup can share.
    #[wasm_bindgen(getter, js_name = maxWorkgroupBytes)]
    pub fn max_workgroup_bytes(&self) -> u32 {
        self.0.capabilities().limits.max_compute_workgroup_storage_size
    }

    /// The device and staging memory that Lanework holds now.
    #[wasm_bindgen(getter, js_name = heldBytes)]
    pub fn held_bytes(&self) -> f64 {
        let stats = self.0.stats();
        (stats.allocated_bytes + stats.staging_bytes) as f64
    }

    /// Resolves when there is room for more work.
    pub async fn ready(&self) -> Result<(), JsError> {
        Ok(self.0.ready().await?)
    }

    /// Resolves when all work so far has run.
    pub async fn finish(&self) -> Result<(), JsError> {
        Ok(self.0.finish().await?)
    }

    /// Frees the memory that is kept for reuse.
    pub fn trim(&self) {
        self.0.trim();
    }
}
