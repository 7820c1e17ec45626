//! Matrix products.

pub mod reference;

use anyhow::{Result, ensure};
use lanework::{Array, Gpu, Precision, f16};

use self::reference::{check_product, product_error};
use crate::case::{Area, Measurement};
use crate::common::{checked, input, len_that_fits, random};

pub(crate) const CASES: Area = Area {
    named: &[
        ("matmul_4096", |gpu| Box::pin(matmul(gpu, [4096; 3]))),
        ("matmul_1024", |gpu| Box::pin(matmul(gpu, [1024; 3]))),
        ("matmul_split_8192", |gpu| Box::pin(split(gpu, [8192; 3]))),
        ("matmul_split_4096", |gpu| Box::pin(split(gpu, [4096; 3]))),
        ("matmul_f16", |gpu| Box::pin(halves(gpu, [4096; 3]))),
        ("matmul_odd", |gpu| Box::pin(transposed(gpu, [4097, 4095, 4099]))),
        ("matmul_batched", |gpu| Box::pin(batched(gpu, 4096, [64; 3]))),
        ("matmul_deep", |gpu| Box::pin(matmul(gpu, [64, 1 << 20, 64]))),
        ("matvec", |gpu| Box::pin(matvec(gpu, 8192, 8192))),
    ],
    sized: &[
        ("matmul:MxKxN", |gpu, sizes| Box::pin(matmul(gpu, [sizes[0], sizes[1], sizes[2]]))),
        ("matmul_split:MxKxN", |gpu, sizes| Box::pin(split(gpu, [sizes[0], sizes[1], sizes[2]]))),
        ("matmul_f16:MxKxN", |gpu, sizes| Box::pin(halves(gpu, [sizes[0], sizes[1], sizes[2]]))),
        ("matmul_batched:BxMxKxN", |gpu, sizes| Box::pin(batched(gpu, sizes[0], [sizes[1], sizes[2], sizes[3]]))),
    ],
};

/// The rate of work that multiplies and adds as many times as the product of `sizes`.
pub(crate) fn teraflops(seconds: f64, sizes: &[usize]) -> Measurement {
    Measurement::per_second(seconds, 2e-12 * sizes.iter().map(|&size| size as f64).product::<f64>(), "TFLOP/s")
}

async fn matmul(gpu: &Gpu, sizes @ [m, k, n]: [usize; 3]) -> Result<Measurement> {
    let ((host_a, a), (host_b, b)) = (input(gpu, &[m, k], 1)?, input(gpu, &[k, n], 2)?);
    let seconds = checked(gpu, || a.matmul(&b), |c| check_product(sizes, &host_a, &host_b, c).map(drop)).await?;
    Ok(teraflops(seconds, &sizes))
}

/// Its time counts only if its error is no larger than that of sums taken in order in `f32`, as the peer's are.
async fn split(gpu: &Gpu, sizes @ [m, k, n]: [usize; 3]) -> Result<Measurement> {
    let ((host_a, a), (host_b, b)) = (input(gpu, &[m, k], 1)?, input(gpu, &[k, n], 2)?);
    let check = |c: &[f32]| {
        let (error, plain) = (product_error(sizes, &host_a, &host_b, c), reference::plain_error(k));
        log::info!("the split product's relative error is {error:.2e}");
        ensure!(error <= plain, "the split product's relative error is {error:.1e}, past {plain:.1e}");
        Ok(())
    };
    Ok(teraflops(checked(gpu, || a.matmul_with(&b).precision(Precision::Split).eval(), check).await?, &sizes))
}

async fn halves(gpu: &Gpu, sizes @ [m, k, n]: [usize; 3]) -> Result<Measurement> {
    let widen = |halves: &[f16]| halves.iter().map(|half| half.to_f32()).collect::<Vec<_>>();
    let operand = |shape: [usize; 2], seed| -> Result<_> {
        let halves: Vec<_> = random(len_that_fits::<f16>(gpu, &shape)?, seed).into_iter().map(f16::from_f32).collect();
        Ok((widen(&halves), Array::from_slice(gpu, shape, &halves)?))
    };
    let ((host_a, a), (host_b, b)) = (operand([m, k], 1)?, operand([k, n], 2)?);
    let check = |c: &[f16]| {
        // Rounding the result alone gives 2e-4.
        let error = product_error(sizes, &host_a, &host_b, &widen(c));
        ensure!(error < 1e-3, "the product is wrong: its relative error is {error:.1e}");
        Ok(())
    };
    Ok(teraflops(checked(gpu, || a.matmul(&b), check).await?, &sizes))
}

async fn transposed(gpu: &Gpu, sizes @ [m, k, n]: [usize; 3]) -> Result<Measurement> {
    let ((host_a, a), (stored, b)) = (input(gpu, &[m, k], 1)?, input(gpu, &[n, k], 2)?);
    let host_b: Vec<_> = (0..k * n).map(|at| stored[at % n * k + at / n]).collect();
    let check = |c: &[f32]| check_product(sizes, &host_a, &host_b, c).map(drop);
    Ok(teraflops(checked(gpu, || a.matmul(&b.transpose()?), check).await?, &sizes))
}

async fn batched(gpu: &Gpu, batch: usize, sizes @ [m, k, n]: [usize; 3]) -> Result<Measurement> {
    let ((host_a, a), (host_b, b)) = (input(gpu, &[batch, m, k], 1)?, input(gpu, &[batch, k, n], 2)?);
    let check = |c: &[f32]| {
        let mut products = host_a.chunks(m * k).zip(host_b.chunks(k * n)).zip(c.chunks(m * n));
        products.try_for_each(|((a, b), c)| check_product(sizes, a, b, c).map(drop))
    };
    Ok(teraflops(checked(gpu, || a.matmul(&b), check).await?, &[batch, m, k, n]))
}

async fn matvec(gpu: &Gpu, m: usize, k: usize) -> Result<Measurement> {
    let ((host_a, a), (host_x, x)) = (input(gpu, &[m, k], 1)?, input(gpu, &[k], 2)?);
    let seconds = checked(gpu, || a.matmul(&x), |y| check_product([m, k, 1], &host_a, &host_x, y).map(drop)).await?;
    Ok(Measurement::per_second(seconds, 4e-9 * (m * k + m + k) as f64, "GB/s"))
}

/// What start-up is timed to: a checked 1024³ product on the host.
pub async fn first_product(gpu: &Gpu) -> Result<()> {
    let ((host_a, a), (host_b, b)) = (input(gpu, &[1024; 2], 1)?, input(gpu, &[1024; 2], 2)?);
    check_product([1024; 3], &host_a, &host_b, &a.matmul(&b)?.read().await?).map(drop)
}
