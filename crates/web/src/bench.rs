//! The benchmark cases.

use benches::Case;
use wasm_bindgen::prelude::*;

use crate::device::Device;
use crate::thrown;

/// How long a case took.
#[wasm_bindgen(getter_with_clone)]
pub struct Measurement {
    /// The median time of the whole case.
    pub seconds: f64,
    /// The same as a figure of merit, in `unit`.
    pub rate: f64,
    /// Such as `GB/s`.
    pub unit: String,
}

/// Checks and times one case, named as for `lanework bench`.
#[wasm_bindgen]
pub async fn bench(device: &Device, name: &str) -> Result<Measurement, JsError> {
    let case: Case = name.parse().map_err(thrown)?;
    let benches::Measurement { seconds, rate, unit } = case.run(&device.0).await.map_err(thrown)?;
    Ok(Measurement { seconds, rate, unit: unit.into() })
}
