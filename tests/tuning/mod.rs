//! The tuner, and tunings on a device. Each area's own tests check its candidates.

#[cfg(not(target_family = "wasm"))]
mod disk;
mod text;

use std::time::Duration;

use lanework::prelude::*;
use lanework::tune::{self, Algorithm, Verdict};
use lanework::{Error, Tuner, Tuning};

use crate::harness::{builder, effort, open, open_small, refused, small_limits};

/// The source of the first pass of a sum that has been found right.
async fn sum_source(gpu: &Gpu) -> Result<String, Error> {
    assert_eq!(Array::from_slice(gpu, [3001], &[2u32; 3001])?.sum()?.item().await?, 6002);
    gpu.programs()[0].plan().steps().next().unwrap().shader.wgsl()
}

gpu_tests! {
    async fn each_tuning_has_its_own_plans_and_arrays_mix() {
        let gpu = open().await?;
        let (usual, narrow) = (sum_source(&gpu).await?, gpu.with_tuning(Tuning::default().with("reduce.lanes", "32")));
        assert!(sum_source(&narrow).await?.contains("@workgroup_size(32)") && usual.contains("@workgroup_size(256)"));
        assert_eq!(sum_source(&gpu).await?, usual);
        assert_eq!(sum_source(&narrow.with_tuning(Tuning::default())).await?, usual);
        let sum = Array::from_slice(&gpu, [2], &[1, 2])? + Array::from_slice(&narrow, [2], &[10, 20])?;
        assert_eq!(sum.eval()?.read().await?, [11, 22]);
    }

    async fn what_is_no_candidate_or_does_not_fit_gives_the_default() {
        let gpu = open_small().await?;
        let usual = sum_source(&gpu).await?;
        for lanes in ["0", "33", "4294967295", "-1", " 32", "", "1024"] {
            let tuning = Tuning::default().with("reduce.lanes", lanes).with("from.a.later.release", "1");
            assert_eq!(sum_source(&gpu.with_tuning(tuning)).await?, usual, "{lanes}");
        }
        let matmul = |gpu: &Gpu| {
            let a = Array::<f32>::zeros(gpu, [400, 4])?;
            a.matmul_with(&a.transpose()?).wgsl(|sums| sums)
        };
        let tiles = ["large", "medium"].into_iter().fold(Tuning::default(), |all, size| all.with(format!("matmul.{size}.tile"), "128x128x8/8x8"));
        assert_eq!(matmul(&gpu.with_tuning(tiles))?, matmul(&gpu)?);

        refused(tune::check(&Tuning::default().with("reduce.lanes", "33")), &["`reduce.lanes`", "`33`", "32, 64"]);
        refused(tune::check(&Tuning::default().with("lanes", "32")), &["no knob `lanes`", "reduce.lanes"]);
        refused("scan".parse::<Algorithm>(), &["`scan`", "matmul"]);
    }

    async fn a_search_tries_every_candidate_and_keeps_only_winners() {
        let limits = lanework::wgpu::Limits { max_compute_workgroups_per_dimension: 65_535, ..small_limits() };
        let start = Tuning::default().with("another.knob", "stays").with("reduce.in_flight", "2");
        let (gpu, mut told) = (builder().limits(limits).open().await?.with_tuning(start.clone()), Vec::new());
        // Firefox takes a second over each round.
        let (budget, algorithms) = (if cfg!(target_family = "wasm") { 5 } else { 3600 }, effort(&[Algorithm::Reduce][..], Algorithm::ALL));
        let tuner = Tuner::new(&gpu).only(algorithms.iter().copied()).budget(Duration::from_secs(budget));
        let report = tuner.on_progress(|progress| told.push(progress.done)).run().await?;
        assert!(told.is_sorted() && told.iter().all(|done| (0.0..=1.0).contains(done)) && !told.is_empty(), "{told:?}");
        assert_eq!((report.tuning.get("another.knob"), &gpu.capabilities().tuning), (Some("stays"), &start));

        let trials: Vec<_> = report.searches.iter().flat_map(|search| &search.trials).collect();
        let is_sound = |trial: &&tune::Trial| !matches!(trial.verdict, Verdict::Wrong | Verdict::Failed(_));
        assert!(trials.iter().all(is_sound) && report.searches.iter().all(|search| search.error.is_none()), "{report:?}");
        let of = |knob, candidate| trials.iter().filter(move |trial| (trial.knob, trial.candidate) == (Some(knob), Some(candidate)));
        for knob in algorithms.iter().flat_map(|algorithm| algorithm.knobs()).filter(|knob| !knob.name.contains("units")) {
            for &candidate in knob.candidates.iter().filter(|&&candidate| start.get(knob.name) != Some(candidate)) {
                let has_won = of(knob.name, candidate).any(|trial| matches!(trial.verdict, Verdict::Won(_)));
                assert!(has_won || report.tuning.get(knob.name) != Some(candidate), "{report:?}");
                assert!(cfg!(target_family = "wasm") || of(knob.name, candidate).count() > 0, "{report:?}");
            }
        }
        // No more lanes fit this device.
        assert!(of("reduce.lanes", "1024").all(|trial| trial.verdict == Verdict::Same), "{report:?}");
    }

    async fn with_no_time_or_no_memory_a_tuning_stays_as_it_was() {
        let start = Tuning::default().with("fft.radix", "8");
        let gpu = builder().memory_budget(1 << 20).open().await?.with_tuning(start.clone());
        let report = Tuner::new(&gpu).budget(Duration::ZERO).run().await?;
        assert!(report.searches.iter().all(|search| !search.is_complete && search.trials.is_empty()), "{report:?}");
        assert_eq!((report.tuning, gpu.stats().compiled_pipelines), (start.clone(), 0));

        let report = Tuner::new(&gpu).only([Algorithm::Fft]).budget(Duration::MAX).run().await?;
        assert!(matches!(report.searches[0].error, Some(Error::OutOfMemory(_))), "{report:?}");
        assert_eq!(report.tuning, start);
    }
}
