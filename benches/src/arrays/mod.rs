//! Element-wise work on arrays that are already on the device.

pub mod reference;

use anyhow::{Result, ensure};
use lanework::Gpu;

use crate::case::{Area, Measurement};
use crate::common::{checked, input};

pub(crate) const CASES: Area = Area {
    named: &[("add", |gpu| Box::pin(add(gpu, 1 << 26))), ("launch", |gpu| Box::pin(launch(gpu)))],
    sized: &[("add:N", |gpu, sizes| Box::pin(add(gpu, sizes[0])))],
};

async fn add(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let ((host_a, a), (host_b, b)) = (input(gpu, &[len], 1)?, input(gpu, &[len], 2)?);
    let seconds = checked(gpu, || (&a + &b).eval(), |sum| reference::check_sum(&host_a, &host_b, sum)).await?;
    Ok(Measurement::per_second(seconds, 12e-9 * len as f64, "GB/s"))
}

async fn launch(gpu: &Gpu) -> Result<Measurement> {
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
