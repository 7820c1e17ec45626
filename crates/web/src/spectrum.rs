//! The live spectrum.

use std::f32::consts::TAU;

use lanework::{Array, Expr, Gpu};
use wasm_bindgen::prelude::*;

use crate::device::Device;

/// The level of a bin with no power at all.
const SILENCE: f32 = 1e-12;

/// The level in each bin of `samples`, in decibels below a full-scale tone.
fn levels(gpu: &Gpu, samples: &[f32]) -> lanework::Result<Array<f32>> {
    let len = samples.len();
    let [n] = Expr::coordinates(gpu, [len])?;
    let hann = ((1.0 - (n.cast::<f32>() * (TAU / len as f32)).cos()) * (2.0 / len as f32)).eval()?;
    let bins = (Array::from_slice(gpu, [len], samples)? * hann).rfft(0)?;
    (bins.norm_sqr().maximum(SILENCE).log10() * 10.0).eval()
}

/// Compiles the kernels of [`spectrum`] for `len` samples, so that its first call does not hold up the page.
#[wasm_bindgen(js_name = prepareSpectrum)]
pub async fn prepare_spectrum(device: &Device, len: usize) -> Result<(), JsError> {
    Ok(device.0.compile(move |gpu| levels(gpu, &vec![0.0; len]).map(drop)).await?)
}

/// The level in each bin of `samples`, in decibels below a full-scale tone.
#[wasm_bindgen]
pub async fn spectrum(device: &Device, samples: Vec<f32>) -> Result<Vec<f32>, JsError> {
    Ok(levels(&device.0, &samples)?.read().await?)
}
