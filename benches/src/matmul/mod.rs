//! Matrix products.

pub mod reference;

use anyhow::Result;
use lanework::Gpu;

use crate::case::{Area, Measurement};
use crate::common::{checked, input};

pub(crate) const CASES: Area = Area {
    named: &[
        ("matmul_4096", |gpu| Box::pin(matmul(gpu, [4096; 3]))),
        ("matmul_1024", |gpu| Box::pin(matmul(gpu, [1024; 3]))),
    ],
    sized: &[("matmul:MxKxN", |gpu, sizes| Box::pin(matmul(gpu, [sizes[0], sizes[1], sizes[2]])))],
};

async fn matmul(gpu: &Gpu, sizes @ [m, k, n]: [usize; 3]) -> Result<Measurement> {
    let ((host_a, a), (host_b, b)) = (input(gpu, &[m, k], 1)?, input(gpu, &[k, n], 2)?);
    let seconds =
        checked(gpu, || a.matmul(&b), |c| reference::check_product(sizes, &host_a, &host_b, c).map(drop)).await?;
    Ok(Measurement::per_second(seconds, 2e-12 * (m * k) as f64 * n as f64, "TFLOP/s"))
}

/// What start-up is timed to: a checked 1024³ product on the host.
pub async fn first_product(gpu: &Gpu) -> Result<()> {
    let ((host_a, a), (host_b, b)) = (input(gpu, &[1024; 2], 1)?, input(gpu, &[1024; 2], 2)?);
    reference::check_product([1024; 3], &host_a, &host_b, &a.matmul(&b)?.read().await?).map(drop)
}
