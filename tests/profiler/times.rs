//! Whether time goes to the command that took it.

use lanework::Function;
use lanework::prelude::*;
use lanework::profile::Kind;
use lanework::wgpu::Features;
use web_time::Instant;

use super::outputs::slices;
use super::{churn, launch, of_kind, row};
use crate::harness::{builder, open};

gpu_tests! {
    async fn time_goes_to_the_kernel_that_took_it_with_any_kind_of_timestamps() {
        let all = open().await?.capabilities().features;
        for features in [all, all & Features::TIMESTAMP_QUERY, Features::empty()] {
            let gpu = builder().features(features).open().await?;
            let [quick, slow] = [churn().label("quick").build(&gpu)?, churn().label("slow").build(&gpu)?];
            let mut x = gpu.upload(&[1u32; 2048])?;
            // A software driver compiles a kernel when it first runs.
            launch(&quick, &mut x, 1).and(launch(&slow, &mut x, 1))?;
            gpu.finish().await?;

            let (start, profiler) = (Instant::now(), gpu.profile());
            (0..4).try_for_each(|_| launch(&slow, &mut x, 50_000))?;
            launch(&quick, &mut x, 1)?;
            launch(&slow, &mut x, 50_000)?;
            x.slice(..1)?.to_buffer()?;
            gpu.finish().await?;
            let (profile, elapsed) = (profiler.stop().await?, start.elapsed().as_secs_f64());

            assert_eq!(profile.has_timestamps, features.contains(Features::TIMESTAMP_QUERY), "{profile}");
            assert_eq!(profile.to_string().contains("Without GPU timestamps"), !profile.has_timestamps);
            let [quick, slow] = ["quick", "slow"].map(|label| row(&profile, &[], Kind::Kernel, label).device_seconds);
            assert!(slow + quick <= elapsed + 5e-3, "{profile}");
            // A browser tells of several submissions' ends at once.
            if profile.has_timestamps || cfg!(not(target_family = "wasm")) {
                assert!(slow > quick, "{profile}");
            }
            assert!(row(&profile, &[], Kind::Wait, "finish").host_seconds > 0.0);
        }
    }

    async fn launches_that_share_a_timestamp_keep_their_own_times() {
        let gpu = open().await?;
        let is_card = gpu.capabilities().device_type == lanework::wgpu::DeviceType::DiscreteGpu;
        let len = if is_card { 1 << 24 } else { 1 << 12 };
        let (small, large) = (Array::full(&gpu, [64], 1.0f32)?, Array::full(&gpu, [len], 1.0f32)?);
        let (kernel, mut x) = (churn().build(&gpu)?, gpu.zeros::<u32>(64)?);
        let mut round = |rounds: u32| {
            for (name, array) in [("small", &small), ("large", &large), ("small", &small)] {
                let _scope = gpu.scope(name);
                array.exp().eval()?;
            }
            launch(&kernel, &mut x, rounds)
        };
        round(1)?;
        gpu.finish().await?;
        // The kernel with a loop is quick when it is first timed, and its neighbours must not get its later time.
        let profiler = gpu.profile();
        (0..45).try_for_each(|i| round(if i % 15 < 5 { 1 } else { 50_000 }))?;
        let profile = profiler.stop().await?;
        let [small, large] = ["small", "large"].map(|scope| row(&profile, &[scope], Kind::Kernel, "eval (map)"));
        assert_eq!((small.calls, large.calls), (90, 45));
        // On a busy machine, a software driver writes a timestamp milliseconds late.
        if profile.has_timestamps && is_card {
            let looping = row(&profile, &[], Kind::Kernel, "churn");
            assert!(small.device_seconds < large.device_seconds.min(looping.device_seconds), "{profile}");
        }

        let profiler = gpu.profile().time_every_launch();
        (0..9).try_for_each(|_| round(1))?;
        let profile = profiler.stop().await?;
        assert!(!profile.has_timestamps || profile.rows.iter().all(|row| row.estimated_seconds == 0.0), "{profile}");
    }

    async fn a_loop_that_waits_is_estimated_openly_and_misses_no_long_launch() {
        let gpu = open().await?;
        let (kernel, mut x, count) = (churn().build(&gpu)?, gpu.zeros::<u32>(2048)?, gpu.upload(&[2048u32])?);
        let mut run = async |profiler: lanework::profile::Profiler| {
            let start = Instant::now();
            // A browser may answer a wait only every 100 ms.
            let turns = if cfg!(target_family = "wasm") { 3 } else { 30 };
            for i in 0..=3 * turns {
                let (_part, _step) = (gpu.scope(if i == 3 * turns { "long" } else { "short" }), gpu.scope(i));
                let args = kernel.args().output("x", &mut x).value("rounds", if i == 3 * turns { 60_000u32 } else { 10 });
                if i % 3 == 1 { args.launch_indirect(&count)? } else { args.launch(2048 - 32 * (i % 3 * i % 7))? }
                gpu.finish().await?;
            }
            let profile = profiler.stop().await?;
            let rows = || of_kind(&profile, Kind::Kernel).filter(|row| row.label == "churn");
            assert_eq!(rows().map(|row| row.calls).sum::<u64>(), 3 * turns as u64 + 1);
            assert!(rows().all(|row| row.estimated_seconds <= row.device_seconds), "{profile}");
            assert!(rows().map(|row| row.device_seconds).sum::<f64>() <= start.elapsed().as_secs_f64() + 5e-3, "{profile}");
            assert_eq!(profile.has_timestamps, gpu.capabilities().features.contains(Features::TIMESTAMP_QUERY));
            let mut end = 0.0;
            for slice in slices(&profile).iter().filter(|slice| slice["cat"] == "kernel") {
                let [start, length] = ["ts", "dur"].map(|key| slice[key].as_f64().unwrap());
                assert!(start >= end - 1e-4, "{slice} starts before {end}");
                end = start + length;
            }
            let mut short: Vec<_> = rows().filter(|row| row.scope[0] == "short").map(|row| row.device_seconds).collect();
            short.sort_by(f64::total_cmp);
            if profile.has_timestamps {
                assert!(row(&profile, &[], Kind::Scope, "long").device_seconds > 2.0 * short[turns], "{profile}");
            }
            Ok::<_, lanework::Error>(rows().map(|row| row.estimated_seconds).sum::<f64>())
        };
        assert_eq!(run(gpu.profile().time_every_launch()).await?, 0.0);
        let (start, estimated) = (Instant::now(), run(gpu.profile()).await?);
        // Longer waits, as on a busy card, pay for all marks.
        assert!(estimated > 0.0 || start.elapsed().as_millis() > 25 || cfg!(target_family = "wasm"));
    }

    async fn a_loop_that_waits_misses_no_long_call_of_a_function() {
        let gpu = open().await?;
        let churn = Function::<fn(u32) -> u32>::new(
            "churn",
            "fn churn(rounds: u32) -> u32 {
                 var word = rounds;
                 for (var i = 0u; i < rounds; i++) { word = word * 1664525u + (word >> 15u); }
                 return word;
             }",
        )?;
        let (short, long) = (Array::full(&gpu, [512], 10u32)?, Array::full(&gpu, [512], 60_000u32)?);
        churn.call(&short).eval()?;
        gpu.finish().await?;
        let (profiler, turns) = (gpu.profile(), if cfg!(target_family = "wasm") { 2 } else { 40 });
        for i in 0..=turns {
            churn.call(if i == turns { &long } else { &short }).eval()?;
            gpu.finish().await?;
        }
        let profile = profiler.stop().await?;
        let kernels = slices(&profile).into_iter().filter(|slice| slice["cat"] == "kernel");
        let times: Vec<_> = kernels.map(|slice| slice["dur"].as_f64().unwrap()).collect();
        let quickest = times[..turns].iter().copied().fold(f64::MAX, f64::min);
        assert!(times.len() == turns + 1 && (times[turns] > 10.0 * quickest || !profile.has_timestamps), "{times:?}");
    }
}
