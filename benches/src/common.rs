//! What the areas share: random inputs, and checking a result before timing it.

use std::ops::RangeBounds;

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

/// The elements of `shape`, if one buffer can hold them. A case asks before it makes its data on the host.
pub(crate) fn len_that_fits<T>(gpu: &Gpu, shape: &[usize]) -> Result<usize> {
    let len = shape.iter().fold(1u128, |len, &size| len.saturating_mul(size as u128));
    gpu.capabilities().buffer_bytes::<T>("bench", len)?;
    Ok(len as usize)
}

/// Random data on the host and on the device.
pub(crate) fn input(gpu: &Gpu, shape: &[usize], seed: u64) -> Result<(Vec<f32>, Array<f32>)> {
    let host = random(len_that_fits::<f32>(gpu, shape)?, seed);
    let array = Array::from_slice(gpu, shape, &host)?;
    Ok((host, array))
}

/// Random numbers in `range`, on the host and on the device.
pub(crate) fn integers(
    gpu: &Gpu,
    len: usize,
    range: impl RangeBounds<u32> + Clone,
    seed: u64,
) -> Result<(Vec<u32>, Array<u32>)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let host: Vec<_> = (0..len_that_fits::<u32>(gpu, &[len])?).map(|_| rng.u32(range.clone())).collect();
    let array = Array::from_slice(gpu, [len], &host)?;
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
