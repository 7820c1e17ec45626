//! The open device, and what it says of itself.

use lanework::Gpu;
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
}
