use lanework::prelude::*;
use wasm_bindgen::prelude::*;

/// Runs `source`, whose one argument is `x`, on each element.
#[wasm_bindgen]
pub async fn launch(source: String, x: Vec<f32>) -> Result<Vec<f32>, JsError> {
    let gpu = Gpu::open().await?;
    let kernel = gpu.compile(move |gpu| Kernel::new(gpu, &source)).await?;
    let mut buffer = gpu.upload(&x)?;
    kernel.args().output("x", &mut buffer).launch(x.len())?;
    Ok(buffer.read().await?)
}
