//! What the profiler costs while it runs. With it off, the cases `launch`, `user_launch` and `round_trip` tell.

use anyhow::{Result, ensure};
use lanework::profile::{Kind, Profile};
use lanework::{Gpu, include_kernel, s};
use web_time::Instant;

use crate::case::{Area, Measurement};
use crate::common::input;
use crate::timing::{self, Effort, block};

pub(crate) const CASES: Area = Area {
    named: &[
        ("profiled", |gpu| Box::pin(built_in(gpu, None, Twist::None))),
        ("profiled_sizes", |gpu| Box::pin(built_in(gpu, None, Twist::NewSizes))),
        ("profiled_reads", |gpu| Box::pin(built_in(gpu, None, Twist::Waits))),
        ("profiled_loops", |gpu| Box::pin(loops(gpu, Twist::None))),
        ("profiled_grids", |gpu| Box::pin(loops(gpu, Twist::NewSizes))),
        ("profiled_indirect", |gpu| Box::pin(loops(gpu, Twist::Indirect))),
        ("profiled_scopes", |gpu| Box::pin(loops(gpu, Twist::NewScopes))),
        ("profiled_waits", |gpu| Box::pin(loops(gpu, Twist::Waits))),
        ("profiled_short", |gpu| Box::pin(loops(gpu, Twist::Short))),
    ],
    sized: &[("profiled:N", |gpu, sizes| Box::pin(built_in(gpu, Some(sizes[0]), Twist::None)))],
};

/// What makes launches hard to time cheaply.
#[derive(Clone, Copy, PartialEq)]
enum Twist {
    None,
    NewSizes,
    Indirect,
    NewScopes,
    Waits,
    /// The profiler runs for only 50 launches, of twelve kernels.
    Short,
}

/// The card is warm by the time of a case's many timings.
const EFFORT: Effort = Effort { warm_up_seconds: 0.02, batch_seconds: 0.02, batches: 3 };
const TURNS: usize = 8;

/// From half of `len` to one and a half, and another at each call.
fn new_size(len: usize, call: usize) -> usize {
    (len / 2 + (call as f64 * 0.618_034 % 1.0 * len as f64) as usize).next_multiple_of(4)
}

/// Adds and multiplies `len` elements by turns, or as many as take 100 µs.
async fn built_in(gpu: &Gpu, len: Option<usize>, twist: Twist) -> Result<Measurement> {
    let len = match len {
        Some(len) => len,
        None => {
            let len = (100e-6 * gpu.calibrate().await?.memory / 12.0) as usize;
            len.clamp(8, gpu.capabilities().max_buffer_bytes() as usize / 8) / 8 * 8
        }
    };
    let room = if twist == Twist::NewSizes { len + len / 2 } else { len };
    let ((_, a), (_, b)) = (input(gpu, &[room], 1)?, input(gpu, &[room], 2)?);
    profiled(gpu, async |call| {
        if twist == Twist::NewSizes {
            let part = s![..new_size(len, call)];
            return Ok((a.slice(part)? + b.slice(part)?).eval().map(drop)?);
        }
        let result = if call % 2 == 0 { &a + &b } else { &a * &b }.eval()?;
        if twist == Twist::Waits {
            block(result.slice(s![..1])?.read()).await?;
        }
        Ok(())
    })
    .await
}

/// Kernels of a user's by turns, whose loops take 50, 100 and 150 µs.
async fn loops(gpu: &Gpu, twist: Twist) -> Result<Measurement> {
    let len = 8192 * gpu.capabilities().cores() as usize;
    let (before, mut after) = (gpu.zeros::<u32>(2 * len)?, gpu.empty::<u32>(2 * len)?);
    let counts = gpu.upload(&Vec::from_iter((0..89).map(|call| new_size(len, call) as u32)))?;
    let build = |i| include_kernel!("wgsl/churn.wgsl").label(format!("loop {i}")).build(gpu);
    let kernels = (0..if twist == Twist::Short { 12 } else { 3 }).map(build).collect::<Result<Vec<_>, _>>()?;
    let mut launch = |call: usize, rounds: u32, twist| {
        let _scope = (twist == Twist::NewScopes).then(|| gpu.scope(call));
        let args = kernels[call % kernels.len()].args().input("before", &before).output("after", &mut after);
        let args = args.value("rounds", rounds * (call % 3 + 1) as u32);
        match twist {
            Twist::Indirect => args.launch_indirect(counts.slice(call % 89..call % 89 + 1)?),
            Twist::NewSizes => args.launch(new_size(len, call)),
            _ => args.launch(len),
        }
    };
    let effort = Effort { warm_up_seconds: 0.5, ..EFFORT };
    let seconds = timing::median_with(gpu, effort, async || Ok(launch(0, 1000, Twist::None)?)).await?;
    let rounds = (1000.0 * 50e-6 / seconds).ceil() as u32;
    if twist == Twist::Short {
        return short(gpu, &mut |call| launch(call, rounds, twist)).await;
    }
    profiled(gpu, async |call| {
        launch(call, rounds, twist)?;
        if twist == Twist::Waits {
            block(gpu.finish()).await?;
        }
        Ok(())
    })
    .await
}

/// The time of a launch under the profiler, and its ratio to the time without, each a mean of several turns. `launch` is given the
/// number of its call. The log compares the profile with one that times every launch.
async fn profiled(gpu: &Gpu, mut launch: impl AsyncFnMut(usize) -> Result<()>) -> Result<Measurement> {
    let mut time = async || {
        let (_scope, mut calls) = (gpu.scope("case"), 0);
        let work = async || {
            calls += 1;
            launch(calls).await
        };
        timing::median_with(gpu, EFFORT, work).await.map(|seconds| (seconds, calls as u64))
    };
    // The host's threads fall into step in ways that last, so one pair of timings may be 5% off.
    let (mut without, mut during, mut profiles) = (0.0, 0.0, Vec::new());
    time().await?;
    for _ in 0..TURNS {
        without += time().await?.0 / TURNS as f64;
        let profiler = gpu.profile();
        let (seconds, calls) = time().await?;
        during += seconds / TURNS as f64;
        profiles.push(holding(profiler.stop().await?, calls)?);
    }
    if log::log_enabled!(log::Level::Info) {
        let profiler = gpu.profile().time_every_launch();
        let (exact, _) = time().await?;
        compare(exact / without, &profiles[0], &profiler.stop().await?);
    }
    Ok(cost(during, without))
}

fn holding(profile: Profile, launches: u64) -> Result<Profile> {
    let recorded: u64 = profile.rows.iter().filter(|row| row.kind == Kind::Kernel).map(|row| row.calls).sum();
    ensure!(recorded >= launches, "the profile has {recorded} of {launches} launches");
    Ok(profile)
}

fn cost(during: f64, without: f64) -> Measurement {
    Measurement { seconds: during, rate: during / without, unit: "times as long" }
}

/// As [`profiled`], with a new profiler for every 50 launches.
async fn short(gpu: &Gpu, launch: &mut dyn FnMut(usize) -> lanework::Result<()>) -> Result<Measurement> {
    let (mut times, mut profiles) = ([[0.0; 41]; 4], Vec::new());
    for turn in 0..41 {
        profiles.clear();
        for (way, times) in times.iter_mut().enumerate() {
            let profiler =
                (way % 2 == 1).then(|| gpu.profile()).map(|it| if way == 3 { it.time_every_launch() } else { it });
            let start = Instant::now();
            (0..50).try_for_each(&mut *launch)?;
            block(gpu.finish()).await?;
            times[turn] = start.elapsed().as_secs_f64() / 50.0;
            if let Some(profiler) = profiler {
                profiles.push(holding(profiler.stop().await?, 50)?);
            }
        }
    }
    let [before, during, after, exact] = times.map(|mut times| *times.select_nth_unstable_by(20, f64::total_cmp).1);
    compare(2.0 * exact / (before + after), &profiles[0], &profiles[1]);
    Ok(cost(during, (before + after) / 2.0))
}

/// Logs what a launch of each kernel takes by a `profile`, and by one that timed `each` at the `exact` cost.
fn compare(exact: f64, profile: &Profile, each: &Profile) {
    log::info!("a launch takes {exact:.3} times as long if each is timed");
    let mut labels = Vec::from_iter(each.rows.iter().filter(|row| row.kind == Kind::Kernel).map(|row| &row.label));
    labels.sort();
    labels.dedup();
    for label in labels {
        let [shared, each] = [profile, each].map(|profile| {
            let rows = profile.rows.iter().filter(|row| row.kind == Kind::Kernel && row.label == *label);
            rows.clone().map(|row| row.device_seconds).sum::<f64>() / rows.map(|row| row.calls as f64).sum::<f64>()
        });
        log::info!("`{label}` is said to take {shared:.3e} s, and {each:.3e} s if each is timed");
    }
}
