//! What the profiler records.

#[cfg(target_family = "wasm")]
mod console;
// Windows runs no handlers in a process that calls `exit`.
#[cfg(unix)]
mod environment;
mod findings;
mod outputs;
mod times;

use lanework::plan::Work;
use lanework::prelude::*;
use lanework::profile::{Kind, Profile, Row};
use lanework::{Error, KernelBuilder};

use crate::harness::{floats, open, open_small, words};
use crate::streams::routes;

/// Takes time in proportion to `rounds`.
fn churn() -> KernelBuilder {
    Kernel::builder(
        "@group(0) @binding(0) var<storage, read_write> x: array<u32>;
         @group(0) @binding(1) var<uniform> rounds: u32;
         @compute @workgroup_size(32)
         fn churn(@builtin(global_invocation_id) id: vec3u) {
             var word = x[id.x];
             for (var i = 0u; i < rounds; i++) { word = word * 1664525u + (word >> 15u); }
             x[id.x] = word;
         }",
    )
}

fn launch(kernel: &Kernel, x: &mut Buffer<u32>, rounds: u32) -> Result<(), Error> {
    let len = x.len();
    kernel.args().output("x", x).value("rounds", rounds).launch(len)
}

/// The one row of `kind` with this `label` in `scope`.
#[track_caller]
fn row<'a>(profile: &'a Profile, scope: &[&str], kind: Kind, label: &str) -> &'a Row {
    let found: Vec<_> =
        profile.rows.iter().filter(|row| row.scope == scope && row.kind == kind && row.label == label).collect();
    assert!(found.len() == 1, "{} rows for the {kind:?} `{label}` in {scope:?}:\n{profile}", found.len());
    found[0]
}

fn of_kind(profile: &Profile, kind: Kind) -> impl Iterator<Item = &Row> {
    profile.rows.iter().filter(move |row| row.kind == kind)
}

gpu_tests! {
    async fn every_kind_of_event_is_counted_in_its_scope() {
        let (gpu, mut rng) = (open().await?, fastrand::Rng::with_seed(1));
        gpu.upload(&[1u32; 5])?;
        let profiler = gpu.profile();
        let outer = gpu.scope("outer");
        let mut x = gpu.upload(&words(&mut rng, 30_001))?;
        let a = Array::from_slice(&gpu, [4096], &floats(&mut rng, 4096))?;
        let kernel = churn().build(&gpu)?;
        for _ in 0..3 {
            let _inner = gpu.scope(format_args!("inner {}", 7));
            launch(&kernel, &mut x, 2000)?;
            (&a + &a * 2.0).eval()?;
        }
        let read = x.slice(..)?.to_buffer()?.read();
        drop(outer);
        read.await?;
        let profile = profiler.stop().await?;

        let facts = |scope: &[&str], kind, label| {
            let row = row(&profile, scope, kind, label);
            (row.calls, row.work.bytes)
        };
        let inner = ["outer", "inner 7"];
        assert_eq!(facts(&[], Kind::Scope, "outer"), (1, 0));
        assert_eq!(facts(&["outer"], Kind::Scope, "inner 7"), (3, 0));
        assert_eq!(facts(&["outer"], Kind::Upload, "upload"), (2, 4 * (30_001 + 4096)));
        assert_eq!(facts(&["outer"], Kind::Compile, "churn"), (1, 0));
        assert_eq!(facts(&inner, Kind::Compile, "map"), (1, 0));
        assert_eq!(facts(&inner, Kind::Kernel, "churn"), (3, 3 * 4 * 30_001));
        assert_eq!(facts(&inner, Kind::Kernel, "eval (map)"), (3, 3 * 8 * 4096));
        assert_eq!(facts(&["outer"], Kind::Copy, "copy"), (1, 8 * 30_001));
        assert_eq!(facts(&["outer"], Kind::Download, "download"), (1, 4 * 30_001));
        assert!(profile.rows.iter().all(|row| !row.scope.is_empty() || matches!(row.kind, Kind::Scope | Kind::Wait)), "{profile}");

        let order: Vec<_> = profile.rows.iter().filter(|row| row.kind != Kind::Wait).map(|row| row.scope.len()).collect();
        let inner_at = order.iter().position(|&depth| depth == 2).unwrap();
        assert!(order[0] == 0 && order[inner_at..][..3] == [2; 3] && order.len() == 9, "{profile}");

        let inside: f64 = profile.rows.iter().filter(|row| row.kind != Kind::Scope).map(|row| row.device_seconds).sum();
        assert!(inside > 0.0 && (row(&profile, &[], Kind::Scope, "outer").device_seconds - inside).abs() < 1e-9);
    }

    async fn asking_whether_a_future_is_done_is_no_wait() {
        let gpu = open().await?;
        let (kernel, mut x) = (churn().build(&gpu)?, gpu.upload(&[1u32; 256])?);
        let profiler = gpu.profile();
        launch(&kernel, &mut x, 50_000)?;
        let mut read = x.read();
        crate::harness::eventually("the read never ended", || read.is_done()).await;
        let profile = profiler.stop().await?;
        assert_eq!((of_kind(&profile, Kind::Wait).count(), of_kind(&profile, Kind::Download).count()), (0, 1), "{profile}");
    }

    async fn work_adds_up_exactly_when_it_is_cut_into_parts() {
        let gpu = open_small().await?;
        let (plain, counted) = (churn().build(&gpu)?, churn().label("counted").operations_per_invocation(5).build(&gpu)?);
        let (mut x, work) = (gpu.zeros::<u32>(1001)?, Work { bytes: 1_000_003, operations: 777 });
        let profiler = gpu.profile();
        plain.args().output("x", &mut x).value("rounds", 1u32).work(work).launch(1001)?;
        launch(&counted, &mut x, 1)?;
        let profile = profiler.stop().await?;
        let [plain, counted] = ["churn", "counted"].map(|label| row(&profile, &[], Kind::Kernel, label));
        assert_eq!((plain.calls, plain.work), (5, work));
        assert_eq!(counted.work, Work { bytes: 4004, operations: 5005 });
    }

    async fn a_product_has_its_operations_on_any_units() {
        let gpu = open().await?;
        let a = Array::from_slice(&gpu, [256, 256], &vec![lanework::f16::ONE; 256 * 256])?;
        a.matmul(&a)?;
        let profiler = gpu.profile();
        a.matmul(&a)?;
        let profile = profiler.stop().await?;
        let operations: u64 = of_kind(&profile, Kind::Kernel).map(|row| row.work.operations).sum();
        assert!((2 << 24..3 << 24).contains(&operations), "{operations}");
    }

    async fn a_transfer_in_chunks_is_one_call() {
        let gpu = open().await?;
        let host = vec![7u8; if cfg!(target_family = "wasm") { 65 << 20 } else { 81 << 20 }];
        let profiler = gpu.profile();
        assert!(gpu.upload(&host)?.read().await? == host);
        let profile = profiler.stop().await?;
        for (kind, label) in [(Kind::Upload, "upload"), (Kind::Download, "download")] {
            let row = row(&profile, &[], kind, label);
            assert!((row.calls, row.work.bytes) == (1, host.len() as u64) && row.host_seconds > 0.0, "{profile}");
        }
        if cfg!(not(target_family = "wasm")) {
            assert_eq!(row(&profile, &[], Kind::HiddenCopy, "the snapshot of a long read").work.bytes, 2 * (17 << 20));
        }
    }

    async fn a_stream_is_recorded_on_every_route() {
        for gpu in routes().await? {
            let (kernel, host, mut back) = (churn().build(&gpu)?, words(&mut fastrand::Rng::with_seed(1), 70_000), vec![0; 70_000]);
            let (profiler, scope) = (gpu.profile(), gpu.scope("stream"));
            gpu.stream(&host).chunk_len(10_000).run_into(&mut back, |chunk| {
                let mut result = chunk.buffer.slice(..)?.to_buffer()?;
                launch(&kernel, &mut result, 0).map(|()| result)
            }).await?;
            drop(scope);
            let profile = profiler.stop().await?;
            assert!(back == host && profile.findings.is_empty(), "{profile}");
            for (kind, label) in [(Kind::Upload, "upload"), (Kind::Kernel, "churn"), (Kind::Download, "download")] {
                let row = row(&profile, &["stream"], kind, label);
                assert_eq!((row.calls, row.work.bytes), (7, 280_000), "{profile}");
            }
        }
    }

    async fn hidden_copies_are_told_with_their_reasons() {
        let gpu = open().await?;
        let (kernel, mut x) = (churn().build(&gpu)?, gpu.zeros::<u32>(1000)?);
        let mut a = Array::from_slice(&gpu, [32, 32], &[1.0f32; 1024])?;
        let profiler = gpu.profile();
        {
            let _scope = gpu.scope("none");
            a.assign(s![0], 2.0)?;
            a.transpose()?.contiguous()?;
            launch(&kernel, &mut x, 1)?;
        }
        let kept = a.clone();
        a.assign(s![0], 3.0)?;
        assert_eq!(kept.transpose()?.read().await?[0], 2.0);
        kernel.args().output("x", x.slice_mut(1..101)?).value("rounds", 1u32).launch(100)?;
        gpu.zeros::<u8>(100)?.slice_mut(1..8)?.write(&[1; 7])?;
        let profile = profiler.stop().await?;

        let hidden: Vec<_> = of_kind(&profile, Kind::HiddenCopy).map(|row| (row.scope.len(), &row.label[..], row.calls)).collect();
        let reasons = [("copy on write", 1), ("reading a view", 1), ("an unaligned argument", 2), ("the ends of an unaligned write", 1)];
        assert_eq!(hidden, reasons.map(|(reason, calls)| (0, reason, calls)), "{profile}");
        assert_eq!(row(&profile, &[], Kind::HiddenCopy, "an unaligned argument").work.bytes, 2 * 2 * 400);
    }

    async fn profilers_overlap_and_see_only_their_own_device_and_time() {
        let (gpu, other) = (open().await?, open().await?);
        let (first, elsewhere) = (gpu.profile(), other.profile());
        let _foreign = other.scope("foreign");
        gpu.upload(&[0u8; 100])?;
        let second = gpu.profile();
        let (a, b) = (gpu.scope("a"), gpu.scope("b"));
        drop(a);
        drop(b);
        gpu.upload(&[0u8; 20])?;
        let first = first.stop();
        gpu.upload(&[0u8; 4])?;
        for (profile, bytes) in [(first.await?, 120), (second.stop().await?, 24)] {
            assert_eq!(row(&profile, &[], Kind::Upload, "upload").work.bytes, bytes);
        }
        assert!(elsewhere.stop().await?.rows.is_empty());
    }

    async fn totals_stay_right_when_events_and_rows_are_dropped() {
        let gpu = open().await?;
        let (mut x, profiler) = (gpu.zeros::<u32>(3)?, gpu.profile().keep_events(100));
        let outer = gpu.scope("all");
        for i in 0..5000 {
            let _scope = gpu.scope(i);
            x.write(&[i; 3])?;
            gpu.ready().await?;
        }
        drop(outer);
        let profile = profiler.stop().await?;
        let total = |kind, value: fn(&Row) -> u64| of_kind(&profile, kind).map(value).sum::<u64>();
        assert_eq!([total(Kind::Scope, |row| row.calls), total(Kind::Upload, |row| row.calls)], [5001, 5000]);
        assert_eq!(total(Kind::Upload, |row| row.work.bytes), 5000 * 12);
        assert!(profile.rows.len() < 3 * 4096);
        let uploads: f64 = of_kind(&profile, Kind::Upload).map(|row| row.device_seconds).sum();
        assert!(row(&profile, &[], Kind::Scope, "all").device_seconds >= 0.999 * uploads);
        assert_eq!(outputs::slices(&profile).len(), 100);
        assert_eq!(profile.dropped_events + 100, 10_001 + total(Kind::Wait, |row| row.calls));
        assert!(profile.to_string().contains("not in the trace"));
    }

    async fn deep_scopes_and_long_names_are_cut() {
        let gpu = open().await?;
        let profiler = gpu.profile();
        let scopes: Vec<_> = (0..100).map(|_| gpu.scope("é".repeat(1000))).collect();
        gpu.upload(&[1u32])?;
        drop(scopes);
        let profile = profiler.stop().await?;
        assert_eq!(row(&profile, &["é".repeat(200).as_str(); 16], Kind::Upload, "upload").calls, 1);
    }
}
