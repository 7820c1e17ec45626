//! What the profiler costs while it runs. With it off, the cases `launch`, `user_launch` and `round_trip` tell.

use anyhow::{Result, ensure};
use lanework::Gpu;
use lanework::profile::Kind;

use crate::case::{Area, Measurement};
use crate::common::input;
use crate::timing;

pub(crate) const CASES: Area = Area {
    named: &[("profiled", |gpu| Box::pin(of_100_microseconds(gpu)))],
    sized: &[("profiled:N", |gpu, sizes| Box::pin(profiled(gpu, sizes[0])))],
};

/// Kernels of the length that takes 100 µs on this card.
async fn of_100_microseconds(gpu: &Gpu) -> Result<Measurement> {
    let len = (100e-6 * gpu.calibrate().await?.memory / 12.0) as usize;
    profiled(gpu, len.clamp(4, gpu.capabilities().max_buffer_bytes() as usize / 4) / 4 * 4).await
}

/// Adds and multiplies `len` elements by turns. It gives a kernel's time under the profiler, and its ratio to the mean of
/// the times before and after.
async fn profiled(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let ((_, a), (_, b)) = (input(gpu, &[len], 1)?, input(gpu, &[len], 2)?);
    let time = async || {
        let (_scope, mut calls) = (gpu.scope("case"), 0);
        let work = async || {
            calls += 1;
            Ok(if calls % 2 == 0 { &a + &b } else { &a * &b }.eval().map(drop)?)
        };
        timing::median(gpu, work).await.map(|seconds| (seconds, calls))
    };
    let (before, _) = time().await?;
    let profiler = gpu.profile();
    let (during, calls) = time().await?;
    let profile = profiler.stop().await?;
    let (after, _) = time().await?;

    let recorded: u64 = profile.rows.iter().filter(|row| row.kind == Kind::Kernel).map(|row| row.calls).sum();
    ensure!(recorded >= calls, "the profile has {recorded} of {calls} launches");
    log::info!("profiled: {before:.3e} s before, and {after:.3e} s after\n{profile}");
    Ok(Measurement { seconds: during, rate: 2.0 * during / (before + after), unit: "times as long" })
}
