//! Expressions, views, reductions and random numbers, on arrays that are already on the device.

pub mod reference;

use anyhow::Result;
use lanework::{Array, Gpu, Random};

use crate::case::{Area, Measurement};
use crate::common::{checked, input, len_that_fits, random_bytes};

pub(crate) const CASES: Area = Area {
    named: &[
        ("add", |gpu| Box::pin(add(gpu, 1 << 26))),
        ("launch", |gpu| Box::pin(launch(gpu))),
        ("fused", |gpu| Box::pin(fused(gpu, 1 << 26))),
        ("broadcast", |gpu| Box::pin(broadcast(gpu, [8191, 8193]))),
        ("add_u8", |gpu| Box::pin(add_u8(gpu, 1 << 28))),
        ("sum", |gpu| Box::pin(sum(gpu, 1 << 26))),
        ("sum_columns", |gpu| Box::pin(sum_columns(gpu, [8192; 2]))),
        ("softmax", |gpu| Box::pin(softmax(gpu, [8192; 2]))),
        ("transpose", |gpu| Box::pin(transpose(gpu, [8192; 2]))),
        ("normal", |gpu| Box::pin(normal(gpu, 1 << 26))),
    ],
    sized: &[
        ("add:N", |gpu, sizes| Box::pin(add(gpu, sizes[0]))),
        ("fused:N", |gpu, sizes| Box::pin(fused(gpu, sizes[0]))),
        ("broadcast:HxW", |gpu, sizes| Box::pin(broadcast(gpu, [sizes[0], sizes[1]]))),
        ("add_u8:N", |gpu, sizes| Box::pin(add_u8(gpu, sizes[0]))),
        ("sum:N", |gpu, sizes| Box::pin(sum(gpu, sizes[0]))),
        ("sum_columns:HxW", |gpu, sizes| Box::pin(sum_columns(gpu, [sizes[0], sizes[1]]))),
        ("softmax:HxW", |gpu, sizes| Box::pin(softmax(gpu, [sizes[0], sizes[1]]))),
        ("transpose:HxW", |gpu, sizes| Box::pin(transpose(gpu, [sizes[0], sizes[1]]))),
        ("normal:N", |gpu, sizes| Box::pin(normal(gpu, sizes[0]))),
    ],
};

/// The rate of a case that must move `bytes` for each of `len` elements.
fn bandwidth(seconds: f64, bytes: u8, len: usize) -> Measurement {
    Measurement::per_second(seconds, 1e-9 * f64::from(bytes) * len as f64, "GB/s")
}

async fn add(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let ((host_a, a), (host_b, b)) = (input(gpu, &[len], 1)?, input(gpu, &[len], 2)?);
    let seconds = checked(gpu, || (&a + &b).eval(), |sum| reference::check_sum(&host_a, &host_b, sum)).await?;
    Ok(bandwidth(seconds, 12, len))
}

async fn launch(gpu: &Gpu) -> Result<Measurement> {
    const LAUNCHES: usize = 10_000;
    let ((host_a, a), (host_b, b)) = (input(gpu, &[1024], 1)?, input(gpu, &[1024], 2)?);
    let work = || (0..LAUNCHES).try_fold(a.clone(), |x, _| (&x + &b).eval());
    let exact = host_a.iter().zip(&host_b).map(|(&a, b)| (0..LAUNCHES).fold(a, |x, _| x + b));
    let check = |sums: &[f32]| reference::check_equal(sums, exact);
    Ok(Measurement::each(checked(gpu, work, check).await?, LAUNCHES))
}

async fn fused(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let [(host_a, a), (host_b, b), (host_c, c)] =
        [input(gpu, &[len], 1)?, input(gpu, &[len], 2)?, input(gpu, &[len], 3)?];
    let exact = |i: usize| (f64::from(host_a[i]) * f64::from(host_b[i]) + f64::from(host_c[i])).max(0.0) * 0.5;
    let work = || ((&a * &b + &c).maximum(0.0) * 0.5).eval();
    let seconds = checked(gpu, work, |found| reference::check_close(found, (0..len).map(exact), 1e-6)).await?;
    Ok(bandwidth(seconds, 16, len))
}

async fn broadcast(gpu: &Gpu, [height, width]: [usize; 2]) -> Result<Measurement> {
    let (host, grid) = input(gpu, &[height, width], 1)?;
    let ((host_row, row), (host_column, column)) = (input(gpu, &[width], 2)?, input(gpu, &[height, 1], 3)?);
    let exact = |i: usize| f64::from(host[i]) + f64::from(host_row[i % width]) * f64::from(host_column[i / width]);
    let check = |found: &[f32]| reference::check_close(found, (0..host.len()).map(exact), 1e-6);
    Ok(bandwidth(checked(gpu, || (&grid + &row * &column).eval(), check).await?, 8, host.len()))
}

async fn add_u8(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let host = random_bytes(len_that_fits::<u8>(gpu, &[len])?, 1);
    let bytes = Array::from_slice(gpu, [len], &host)?;
    let check = |found: &[u8]| reference::check_equal(found, host.iter().map(|byte| byte.saturating_add(40)));
    Ok(bandwidth(checked(gpu, || bytes.saturating_add(40).eval(), check).await?, 2, len))
}

async fn sum(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let (host, a) = input(gpu, &[len], 1)?;
    Ok(bandwidth(checked(gpu, || a.sum(), |found| reference::check_column_sums(&host, 1, found)).await?, 4, len))
}

async fn sum_columns(gpu: &Gpu, shape: [usize; 2]) -> Result<Measurement> {
    let (host, a) = input(gpu, &shape, 1)?;
    let seconds =
        checked(gpu, || a.along([0]).sum(), |found| reference::check_column_sums(&host, shape[1], found)).await?;
    Ok(bandwidth(seconds, 4, host.len()))
}

async fn softmax(gpu: &Gpu, shape: [usize; 2]) -> Result<Measurement> {
    let (host, a) = input(gpu, &shape, 1)?;
    let seconds = checked(gpu, || a.softmax(1), |found| reference::check_softmax(&host, shape[1], found)).await?;
    Ok(bandwidth(seconds, 8, host.len()))
}

async fn transpose(gpu: &Gpu, [height, width]: [usize; 2]) -> Result<Measurement> {
    let (host, a) = input(gpu, &[height, width], 1)?;
    let exact = (0..host.len()).map(|i| host[i % height * width + i / height].into());
    let seconds = checked(gpu, || a.transpose()?.eval(), |found| reference::check_close(found, exact, 0.0)).await?;
    Ok(bandwidth(seconds, 8, host.len()))
}

async fn normal(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let seconds = checked(gpu, || Random::new(gpu, 1).normal([len]), reference::check_normal).await?;
    Ok(bandwidth(seconds, 4, len))
}
