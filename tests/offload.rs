//! The calibration, and estimates against arithmetic done by hand.

use lanework::profile::Kind;
use lanework::{Bound, Calibration, Job};

use crate::harness::{builder, refused, small_limits};

const CARD: Calibration = Calibration {
    upload: 10e9,
    download: 20e9,
    stream: 8e9,
    memory: 500e9,
    arithmetic: 10e12,
    launch: 5e-6,
    round_trip: 1e-4,
};

#[track_caller]
fn assert_close(found: f64, exact: f64) {
    assert!((found / exact - 1.0).abs() < 1e-12, "{found}, not {exact}");
}

gpu_tests! {
    async fn a_small_device_is_calibrated_within_its_budget_and_out_of_a_profiles_sight() {
        let gpu = builder().limits(small_limits()).memory_budget(1 << 20).open().await?;
        let (profiler, kept) = (gpu.profile(), gpu.upload(&[7u32; 1000])?);
        let card = gpu.calibrate().await?;
        let profile = profiler.finish().await?;
        assert_eq!(profile.ceilings, Some(card));
        for rate in [card.upload, card.download, card.stream, card.memory, card.arithmetic] {
            assert!((1e5..1e15).contains(&rate), "{card}");
        }
        assert!([card.launch, card.round_trip].iter().all(|seconds| (1e-8..10.0).contains(seconds)), "{card}");
        assert!(profile.rows.iter().all(|row| matches!(row.kind, Kind::Upload | Kind::Wait)), "{profile}");
        assert_eq!((gpu.stats().used_bytes, kept.read().await?), (4096, vec![7; 1000]));

        // Nobody has calibrated a device like this one.
        let other = builder().limits(small_limits()).max_cost(100_000_001).open().await?;
        assert!(other.profile().finish().await?.ceilings.is_some_and(|its| its != card));
    }

    async fn an_estimate_adds_up_its_parts() {
        // 0.1 s up, 0.025 s down, and 2 + 1 + 0.01 ms a repeat.
        let job = Job { upload: 1e9, download: 5e8, bytes: 1e9, operations: 1e10, launches: 2.0, repeats: 100.0, cpu_seconds: 4.0, share_of_program: 0.8, ..Job::default() };
        let estimate = CARD.estimate(&job)?;
        assert_close(estimate.seconds, 0.4261);
        assert_close(estimate.speed_up, 4.0 / 0.4261);
        assert_close(estimate.program_speed_up, 5.0 / (1.0 + 0.4261));
        assert_eq!((estimate.bound, estimate.break_even), (Bound::Memory, Some(4)));
        assert!(estimate.to_string().starts_with("426 ms on the GPU, bound by memory: 9.39 times"), "{estimate}");

        for (job, seconds, bound) in [
            (Job { repeats: 1.0, ..job }, 0.12811, Bound::Upload),
            (Job { download: 1e10, ..job }, 0.9011, Bound::Download),
            (Job { operations: 1e11, ..job }, 1.3261, Bound::Arithmetic),
            (Job { launches: 1000.0, ..job }, 0.9251, Bound::Latency),
            (Job { is_streamed: true, ..job }, 0.3011, Bound::Memory),
            (Job { is_streamed: true, repeats: 1.0, ..job }, 0.1001, Bound::Upload),
            (Job { is_streamed: true, repeats: 1.0, download: 1e9, ..job }, 0.1251, Bound::Link),
        ] {
            assert_close(CARD.estimate(&job)?.seconds, seconds);
            assert_eq!(CARD.estimate(&job)?.bound, bound);
        }
    }

    async fn the_break_even_is_the_first_number_of_repeats_that_wins() {
        let mut rng = fastrand::Rng::with_seed(1);
        for i in 0..500 {
            let [upload, download, bytes, cpu_each] = [1e8, 1e8, 1e9, 4e-3].map(|most| most * (rng.f64() + 1e-3));
            let estimate = |repeats: u64| {
                let repeats = repeats as f64;
                CARD.estimate(&Job { upload, download, bytes, repeats, cpu_seconds: cpu_each * repeats, is_streamed: i % 2 == 0, ..Job::default() })
            };
            match estimate(7)?.break_even {
                Some(repeats) => assert!(estimate(repeats)?.speed_up > 1.0 && (repeats == 1 || estimate(repeats - 1)?.speed_up <= 1.0)),
                None => assert!(estimate(1 << 40)?.speed_up <= 1.0),
            }
        }
    }

    async fn sizes_that_make_no_sense_are_refused() {
        let job = Job { cpu_seconds: 1.0, ..Job::default() };
        refused(CARD.estimate(&Job::default()), &["estimate", "cpu_seconds is 0", "above 0"]);
        refused(CARD.estimate(&Job { bytes: f64::NAN, ..job }), &["bytes is NaN"]);
        refused(CARD.estimate(&Job { upload: -1.0, ..job }), &["upload is -1", "at least 0"]);
        refused(CARD.estimate(&Job { share_of_program: 80.0, ..job }), &["share_of_program is 80", "from 0 to 1"]);
        refused(Calibration { memory: 0.0, ..CARD }.estimate(&job), &["calibration's memory is 0"]);
    }
}
