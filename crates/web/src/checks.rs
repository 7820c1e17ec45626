//! Results from the GPU, compared with the host's.

use benches::arrays::reference::check_sum;
use benches::common::random;
use benches::matmul::reference::check_product;
use lanework::Array;
use wasm_bindgen::prelude::*;

use crate::device::Device;
use crate::thrown;

/// Adds two random vectors, and throws unless every sum is exact.
#[wasm_bindgen(js_name = checkAdd)]
pub async fn check_add(device: &Device, len: usize, seed: u32) -> Result<(), JsError> {
    let (host_a, host_b) = (random(len, seed.into()), random(len, (!seed).into()));
    let (a, b) = (Array::from_slice(&device.0, [len], &host_a)?, Array::from_slice(&device.0, [len], &host_b)?);
    check_sum(&host_a, &host_b, &(&a + &b).eval()?.read().await?).map_err(thrown)
}

/// Multiplies two random matrices, and returns the relative error, or throws if it is too large.
#[wasm_bindgen(js_name = checkMatmul)]
pub async fn check_matmul(device: &Device, m: usize, k: usize, n: usize, seed: u32) -> Result<f64, JsError> {
    let (host_a, host_b) = (random(m * k, seed.into()), random(k * n, (!seed).into()));
    let (a, b) = (Array::from_slice(&device.0, [m, k], &host_a)?, Array::from_slice(&device.0, [k, n], &host_b)?);
    check_product([m, k, n], &host_a, &host_b, &a.matmul(&b)?.read().await?).map_err(thrown)
}
