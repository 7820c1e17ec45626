use lanework::prelude::*;
use wasm_bindgen::prelude::*;

/// The matrix `2x + 1` times itself.
#[wasm_bindgen]
pub async fn square(n: usize, x: Vec<f32>) -> Result<Vec<f32>, JsError> {
    let gpu = Gpu::open().await?;
    let x = Array::from_slice(&gpu, [n, n], &x)?;
    let y = (&x * 2.0 + 1.0).eval()?;
    Ok(y.matmul(&y)?.read().await?)
}
