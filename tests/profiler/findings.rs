//! Each finding, on a program that has the fault and on its cure.

use lanework::Error;
use lanework::prelude::*;
use lanework::profile::{Cause, Profiler};

use super::{churn, launch};
use crate::harness::{open, words};

/// The line about `cause`, if the profile has one.
async fn said(profiler: Profiler, cause: Cause) -> Result<Option<String>, Error> {
    let profile = profiler.stop().await?;
    println!("{profile}");
    let line = profile.findings.iter().find(|finding| finding.cause == cause).map(ToString::to_string);
    assert!(line.iter().all(|line| line.lines().count() == 1 && profile.to_string().contains(line)));
    Ok(line)
}

/// A kernel that has run once, as a software driver compiles it then.
async fn warm(gpu: &Gpu) -> Result<Kernel, Error> {
    let kernel = churn().build(gpu)?;
    launch(&kernel, &mut gpu.zeros(1)?, 1)?;
    gpu.finish().await.map(|()| kernel)
}

gpu_tests! {
    async fn most_of_the_time_is_transfer() {
        let gpu = open().await?;
        let (kernel, host) = (warm(&gpu).await?, vec![1u32; 8 << 20]);
        let profiler = gpu.profile();
        let mut x = gpu.upload(&host)?;
        kernel.args().output("x", &mut x).value("rounds", 1u32).launch(1)?;
        for _ in 0..3 {
            x.read().await?;
            x.write(&host)?;
        }
        assert!(said(profiler, Cause::Transfers).await?.unwrap().contains("to move 235 MB"));

        let profiler = gpu.profile();
        let mut x = gpu.upload(&host[..1 << 18])?;
        (0..20).try_for_each(|_| kernel.args().output("x", &mut x).value("rounds", 50_000u32).launch(64))?;
        x.slice(..1)?.read().await?;
        assert_eq!(said(profiler, Cause::Transfers).await?, None);
    }

    async fn a_readback_in_a_loop() {
        let gpu = open().await?;
        let (kernel, mut x) = (warm(&gpu).await?, gpu.zeros::<u32>(64)?);
        let profiler = gpu.profile();
        for _ in 0..12 {
            let _scope = gpu.scope("solve");
            launch(&kernel, &mut x, 1)?;
            x.read().await?;
        }
        let line = said(profiler, Cause::ReadbackInALoop).await?.unwrap();
        assert!(line.contains("12 times") && line.contains("in `solve`"), "{line}");

        // The next step is queued before a result is awaited. Then many results are read of work that has ended.
        let (profiler, mut last) = (gpu.profile(), x.read());
        for _ in 0..12 {
            launch(&kernel, &mut x, 1)?;
            std::mem::replace(&mut last, x.read()).await?;
        }
        for i in 0..12 {
            x.slice(i..)?.read().await?;
        }
        assert_eq!(said(profiler, Cause::ReadbackInALoop).await?, None);
    }

    async fn launches_too_small_to_fill_the_card() {
        let gpu = open().await?;
        let (kernel, mut small, mut large) = (warm(&gpu).await?, gpu.zeros::<u32>(64)?, gpu.zeros::<u32>(32 * gpu.capabilities().cores() as usize)?);
        let profiler = gpu.profile();
        (0..60).try_for_each(|_| launch(&kernel, &mut small, 1000))?;
        let line = said(profiler, Cause::SmallLaunches).await?.unwrap();
        assert!(line.contains("60 had fewer") && line.contains("`churn`"), "{line}");

        // As many small ones, but they take little of the time.
        let profiler = gpu.profile();
        (0..60).try_for_each(|_| launch(&kernel, &mut small, 0))?;
        (0..60).try_for_each(|_| launch(&kernel, &mut large, 30_000))?;
        let found = said(profiler, Cause::SmallLaunches).await?;
        // With no timestamps, a browser cannot tell which of two submissions took the time.
        if gpu.capabilities().features.contains(lanework::wgpu::Features::TIMESTAMP_QUERY) || cfg!(not(target_family = "wasm")) {
            assert_eq!(found, None);
        }
    }

    async fn the_same_data_is_uploaded_again_and_again() {
        let (gpu, mut rng) = (open().await?, fastrand::Rng::with_seed(1));
        let (mut host, profiler) = (words(&mut rng, 25_000), gpu.profile());
        for _ in 0..9 {
            let _scope = gpu.scope("frame");
            // It is the contents that count, and not the address.
            gpu.upload(&host.clone())?;
            gpu.upload(&words(&mut rng, 25_000))?;
        }
        let line = said(profiler, Cause::RepeatedUploads).await?.unwrap();
        assert!(line.contains("100 kB went up 9 times, last in `frame`, and 800 kB in all"), "{line}");

        // One word changes, between the places that are sampled. And a few parameters may well be written each time.
        let profiler = gpu.profile();
        for i in 0..9 {
            host[100] = i;
            gpu.upload(&host)?;
            gpu.upload(&[1u32; 16])?;
        }
        assert_eq!(said(profiler, Cause::RepeatedUploads).await?, None);
    }
}
