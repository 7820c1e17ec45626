//! The cases that work on arrays which are already on the device.

use anyhow::{Result, ensure};
use lanework::{Array, Gpu};

use crate::reference::{self, random};
use crate::{Measurement, timing};

/// Random data on the host and on the device.
fn input(gpu: &Gpu, shape: &[usize], seed: u64) -> Result<(Vec<f32>, Array<f32>)> {
    let len = shape.iter().fold(1u128, |len, &size| len * size as u128);
    gpu.capabilities().buffer_bytes::<f32>("bench", len)?;
    let host = random(len as usize, seed);
    let array = Array::from_slice(gpu, shape, &host)?;
    Ok((host, array))
}

/// Times `work`, once `check` has passed its result.
async fn checked(
    gpu: &Gpu,
    work: impl Fn() -> lanework::Result<Array<f32>>,
    check: impl FnOnce(&[f32]) -> Result<()>,
) -> Result<f64> {
    check(&work()?.read().await?)?;
    timing::median(gpu, async || Ok(work().map(drop)?)).await
}

pub(crate) async fn add(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let ((host_a, a), (host_b, b)) = (input(gpu, &[len], 1)?, input(gpu, &[len], 2)?);
    let seconds = checked(gpu, || (&a + &b).eval(), |sum| reference::check_sum(&host_a, &host_b, sum)).await?;
    Ok(Measurement::per_second(seconds, 12e-9 * len as f64, "GB/s"))
}

pub(crate) async fn launch(gpu: &Gpu) -> Result<Measurement> {
    const LAUNCHES: usize = 10_000;
    let ((host_a, a), (host_b, b)) = (input(gpu, &[1024], 1)?, input(gpu, &[1024], 2)?);
    let work = || (0..LAUNCHES).try_fold(a.clone(), |x, _| (&x + &b).eval());
    let check = |sums: &[f32]| {
        let exact = host_a.iter().zip(&host_b).map(|(&a, b)| (0..LAUNCHES).fold(a, |x, _| x + b));
        ensure!(exact.eq(sums.iter().copied()), "the sums are wrong");
        Ok(())
    };
    Ok(Measurement::each(checked(gpu, work, check).await?, LAUNCHES))
}

pub(crate) async fn matmul(gpu: &Gpu, sizes @ [m, k, n]: [usize; 3]) -> Result<Measurement> {
    let ((host_a, a), (host_b, b)) = (input(gpu, &[m, k], 1)?, input(gpu, &[k, n], 2)?);
    let seconds =
        checked(gpu, || a.matmul(&b), |c| reference::check_product(sizes, &host_a, &host_b, c).map(drop)).await?;
    Ok(Measurement::per_second(seconds, 2e-12 * (m * k) as f64 * n as f64, "TFLOP/s"))
}

pub(crate) async fn heat(gpu: &Gpu, [height, width, steps]: [usize; 3]) -> Result<Measurement> {
    let ((before, grid), heat) = (input(gpu, &[height, width], 1)?, reference::heat());
    let check = |after: &[f32]| reference::check_heat([height, width], steps, &before, after);
    let seconds = checked(gpu, || heat.run(&grid, steps as u64), check).await?;
    Ok(Measurement::per_second(seconds, 1e-9 * before.len() as f64 * steps as f64, "Gcell/s"))
}

/// What start-up is timed to: a checked 1024³ product on the host.
pub async fn first_product(gpu: &Gpu) -> Result<()> {
    let ((host_a, a), (host_b, b)) = (input(gpu, &[1024; 2], 1)?, input(gpu, &[1024; 2], 2)?);
    reference::check_product([1024; 3], &host_a, &host_b, &a.matmul(&b)?.read().await?).map(drop)
}
