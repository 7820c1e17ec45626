//! What the areas share: random inputs, and checking a result before timing it.

use anyhow::Result;
use lanework::{Array, Element, Gpu};

use crate::timing;

/// `len` numbers from -1 to 1, the same for the same `seed`.
pub fn random(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.f32() * 2.0 - 1.0).collect()
}

/// `len` bytes, the same for the same `seed`.
pub fn random_bytes(len: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Random data on the host and on the device.
pub(crate) fn input(gpu: &Gpu, shape: &[usize], seed: u64) -> Result<(Vec<f32>, Array<f32>)> {
    let len = shape.iter().fold(1u128, |len, &size| len * size as u128);
    gpu.capabilities().buffer_bytes::<f32>("bench", len)?;
    let host = random(len as usize, seed);
    let array = Array::from_slice(gpu, shape, &host)?;
    Ok((host, array))
}

/// Times `work`, once `check` has passed its result.
pub(crate) async fn checked<T: Element>(
    gpu: &Gpu,
    work: impl Fn() -> lanework::Result<Array<T>>,
    check: impl FnOnce(&[T]) -> Result<()>,
) -> Result<f64> {
    check(&work()?.read().await?)?;
    timing::median(gpu, async || Ok(work().map(drop)?)).await
}
