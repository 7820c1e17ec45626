//! Running a visitor's own kernel.

use lanework::Kernel;
use wasm_bindgen::prelude::*;

use crate::device::Device;

/// Launches `source` on `size` × `size` invocations, with the output `pixels` and the uniform `size`, and returns the
/// pixels' bytes.
#[wasm_bindgen(js_name = runKernel)]
pub async fn run_kernel(device: &Device, source: &str, size: u16) -> Result<Vec<u8>, JsError> {
    let (gpu, builder, side) = (&device.0, Kernel::builder(source).file("editor.wgsl"), usize::from(size));
    let kernel = gpu.compile(move |gpu| builder.build(gpu)).await?;
    let mut pixels = gpu.zeros::<u32>(side * side)?;
    kernel.args().output("pixels", &mut pixels).value("size", u32::from(size)).launch([side, side])?;
    Ok(lanework::bytemuck::cast_slice(&pixels.read().await?).to_vec())
}
