//! What the profiler costs while it runs. With it off, the cases `launch`, `user_launch` and `round_trip` tell.

use anyhow::{Result, ensure};
use lanework::profile::{Kind, Profile};
use lanework::{Gpu, include_kernel};

use crate::case::{Area, Measurement};
use crate::common::input;
use crate::timing::{self, Effort};

pub(crate) const CASES: Area = Area {
    named: &[
        ("profiled", |gpu| Box::pin(async { built_in(gpu, words_in_100_microseconds(gpu).await?).await })),
        ("profiled_loops", |gpu| Box::pin(loops(gpu))),
    ],
    sized: &[("profiled:N", |gpu, sizes| Box::pin(built_in(gpu, sizes[0])))],
};

/// The card is warm after the first of a case's several timings.
const EFFORT: Effort = Effort { warm_up_seconds: 0.3, batch_seconds: 0.05, batches: 7 };

/// The length of an addition that takes that long on this card.
async fn words_in_100_microseconds(gpu: &Gpu) -> Result<usize> {
    let len = (100e-6 * gpu.calibrate().await?.memory / 12.0) as usize;
    Ok(len.clamp(4, gpu.capabilities().max_buffer_bytes() as usize / 4) / 4 * 4)
}

/// Adds and multiplies `len` elements by turns.
async fn built_in(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let ((_, a), (_, b)) = (input(gpu, &[len], 1)?, input(gpu, &[len], 2)?);
    profiled(gpu, &mut |call| Ok(if call % 2 == 0 { &a + &b } else { &a * &b }.eval().map(drop)?)).await
}

/// Three kernels of a user's by turns, whose loops take 50, 100 and 150 µs.
async fn loops(gpu: &Gpu) -> Result<Measurement> {
    let len = 8192 * gpu.capabilities().cores() as usize;
    let (before, mut after) = (gpu.zeros::<u32>(len)?, gpu.empty::<u32>(len)?);
    let build = |label| include_kernel!("wgsl/churn.wgsl").label(label).build(gpu);
    let kernels = [build("short")?, build("medium")?, build("long")?];
    let mut launch = |which: usize, rounds: u32| {
        let args = kernels[which].args().input("before", &before).output("after", &mut after);
        Ok(args.value("rounds", rounds).launch(len)?)
    };
    let rounds = (1000.0 * 50e-6 / timing::median(gpu, async || launch(0, 1000)).await?).ceil() as u32;
    profiled(gpu, &mut |call| launch(call % 3, rounds * (call % 3 + 1) as u32)).await
}

/// The time of a launch under the profiler, and its ratio to the mean of the times before and after. `launch` is given the
/// number of its call. The log compares the profile with one that times every launch.
async fn profiled(gpu: &Gpu, launch: &mut dyn FnMut(usize) -> Result<()>) -> Result<Measurement> {
    let mut time = async || {
        let (_scope, mut calls) = (gpu.scope("case"), 0);
        let work = async || {
            calls += 1;
            launch(calls)
        };
        timing::median_with(gpu, EFFORT, work).await.map(|seconds| (seconds, calls as u64))
    };
    time().await?;
    let (before, _) = time().await?;
    let profiler = gpu.profile();
    let (during, calls) = time().await?;
    let profile = profiler.stop().await?;
    let (after, _) = time().await?;

    let kernels =
        |profile: &Profile| Vec::from_iter(profile.rows.iter().filter(|row| row.kind == Kind::Kernel).cloned());
    let recorded: u64 = kernels(&profile).iter().map(|row| row.calls).sum();
    ensure!(recorded >= calls, "the profile has {recorded} of {calls} launches");
    if log::log_enabled!(log::Level::Info) {
        let profiler = gpu.profile().time_every_launch();
        let (exact, _) = time().await?;
        log::info!("a launch takes {before:.3e} s before, {after:.3e} s after, and {exact:.3e} s if each is timed");
        for (shared, alone) in kernels(&profile).iter().zip(kernels(&profiler.stop().await?)) {
            let [shared, each] = [shared, &alone].map(|row| row.device_seconds / row.calls as f64);
            log::info!("`{}` is said to take {shared:.3e} s, and {each:.3e} s if each is timed", alone.label);
        }
    }
    Ok(Measurement { seconds: during, rate: 2.0 * during / (before + after), unit: "times as long" })
}
