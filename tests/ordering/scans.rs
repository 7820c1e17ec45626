//! Scans and compaction.

use fastrand::Rng;
use lanework::plan::{Plan, Step};
use lanework::prelude::*;
use lanework::{Complex, Number, Ordered, f16};

use super::{lengths, numbers, repeats, shape_and_axis};
use crate::arrays::host::{Host, Model, disguised, positions, random_view};
use crate::harness::{Outcome, all, effort, open, open_small, refused};

/// Each element joined with the result before it along `axis`.
fn running<T: Copy>(host: &Host<T>, axis: usize, mut join: impl FnMut(usize, T, T) -> T) -> Host<T> {
    let (mut scanned, apart) = (host.clone(), host.shape[axis + 1..].iter().product::<usize>());
    for (i, _) in positions(&host.shape).enumerate().filter(|(_, at)| at[axis] > 0) {
        scanned.data[i] = join(i, scanned.data[i - apart], host.data[i]);
    }
    scanned
}

async fn sums<T: Model<Sum: Model>>(gpu: &Gpu, rng: &mut Rng, cases: std::ops::Range<usize>) -> Outcome {
    let mut checks = Vec::new();
    for case in cases {
        let (shape, axis) = shape_and_axis(rng, case);
        let host = Host::from_fn(&shape, |_| rng.i128(0..if T::of(1) == T::of(2) { 2 } else { 60 }));
        let (scan, mut exact) =
            (disguised(gpu, rng, &host.map(T::of), T::of(1))?.scan(axis), running(&host, axis, |_, a, b| a + b));
        let is_exclusive = rng.bool();
        exact.data.iter_mut().zip(&host.data).for_each(|(sum, own)| *sum -= own * i128::from(is_exclusive));
        let found = if is_exclusive { scan.exclusive().sum()? } else { scan.sum()? };
        checks.push(exact.map(T::Sum::of).check(&found, format!("{found:?} along {axis}")));
    }
    all(checks).await
}

/// Factors of 1 and -1 keep every value exact.
async fn long_recurrences<T: Model + Number>(gpu: &Gpu, rng: &mut Rng) -> Outcome {
    let shape = [3, effort(30_011, 1_300_021)];
    let (factors, terms) =
        (Host::from_fn(&shape, |_| rng.i128(0..2) * 2 - 1), Host::from_fn(&shape, |_| rng.i128(-9..9)));
    let exact = running(&terms, 1, |i, y, term| factors.data[i] * y + term);
    let found = terms.map(T::of).upload(gpu)?.scan(1).recurrence(factors.map(i32::of).upload(gpu)?.cast::<T>())?;
    exact.map(T::of).check(&found, "recurrence".into()).await
}

async fn extremes<T: Model + Ordered>(gpu: &Gpu, rng: &mut Rng) -> Outcome {
    let mut checks = Vec::new();
    for case in 0..effort(1, 12) {
        let (shape, axis) = shape_and_axis(rng, case + 2);
        let host = Host::from_fn(&shape, |_| rng.i128(0..if T::of(1) == T::of(2) { 2 } else { 256 }));
        let scan = disguised(gpu, rng, &host.map(T::of), T::of(1))?.scan(axis);
        checks.push(running(&host, axis, |_, a, b| a.min(b)).map(T::of).check(&scan.min()?, "min".into()));
        checks.push(running(&host, axis, |_, a, b| a.max(b)).map(T::of).check(&scan.max()?, "max".into()));
    }
    all(checks).await
}

async fn compactions<T: Model>(gpu: &Gpu, rng: &mut Rng) -> Outcome {
    for case in 0..effort(1, 12) {
        let shape = shape_and_axis(rng, case).0;
        let ((array, host), (mask, kept)) =
            (random_view::<T>(gpu, rng, &shape)?, random_view::<bool>(gpu, rng, &shape[case % 2..])?);
        let mut exact: Vec<_> = positions(&shape).filter(|at| kept.at(at)).map(|at| host.at(&at)).collect();
        let found = array.compact(mask)?;
        assert!(found.exact().await?.read().await? == exact, "{array:?}");
        exact.resize(host.data.len(), T::default());
        assert!(found.values.read().await? == exact, "{array:?} should end in zeros");
    }
    Ok(())
}

gpu_tests! {
    async fn one_line_is_right_around_every_boundary() {
        let mut rng = Rng::with_seed(1);
        for (gpu, most) in [(open().await?, effort(400_000, 13_000_000)), (open_small().await?, 70_000)] {
            let mut checks = Vec::new();
            for (kind, len) in lengths(most).into_iter().enumerate() {
                let host = Host { shape: vec![len], data: numbers(&mut rng, kind, len) };
                let array = host.upload(&gpu)?;
                checks.push(running(&host, 0, |_, a, b| a.wrapping_add(b)).check(&array.cumsum(0)?, "cumsum".into()));
                let mut odd: Vec<_> = host.data.iter().copied().filter(|n| n % 2 == 1).collect();
                odd.resize(len, 0);
                checks.push(Host { data: odd, ..host }.check(&array.compact((&array & 1).equal(1))?.values, "compact".into()));
            }
            all(checks).await?;
        }
    }

    async fn sums_are_right_along_any_axis_of_any_view() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        sums::<f32>(&gpu, &mut rng, 0..effort(4, 40)).await?;
        for_types!([u8, Complex<f32>], [i64], sums(&gpu, &mut rng, 1..effort(2, 20)));
        for_types!([bool, f16], [f64], sums(&gpu, &mut rng, 2..effort(3, 20)));
        let small = open_small().await?;
        sums::<i32>(&small, &mut rng, 1..effort(2, 4)).await?;
        // So many lines that each has a single lane.
        let (gpu, shape) = effort((&small, [5, 40_001]), (&gpu, [9, 1_100_001]));
        let host = Host::from_fn(&shape, |_| rng.i32(..));
        running(&host, 0, |_, a, b| a.wrapping_add(b)).check(&host.upload(gpu)?.cumsum(0)?, "many lines".into()).await?;
    }

    async fn long_lines_of_wide_types_are_handed_on_whole() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(7));
        for_types!([Complex<f32>], [i64], long_recurrences(&gpu, &mut rng));
        if effort(false, true) {
            for_types!([f32], [f64, Complex<f64>], long_recurrences(&gpu, &mut rng));
        }
    }

    async fn extremes_and_products_are_right() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        for_types!([bool, f16], [], extremes(&gpu, &mut rng));
        let x = Array::from_slice(&gpu, [4], &[2.0, 1.0, f32::NAN, -9.0])?;
        assert_eq!(format!("{:?}", x.scan(0).exclusive().min()?.read().await?), "[inf, 2.0, 1.0, NaN]");
        assert_eq!((Array::arange(&gpu, 0u8, 6, 1)? + 1).cumprod(0)?.read().await?, [1, 2, 6, 24, 120, 720]);
        assert_eq!(Array::<f32>::zeros(&gpu, [2, 0])?.cumsum(0)?.shape(), [2, 0]);
        refused(x.cumsum(1), &["cumsum: axis 1 is out of range", "[4]"]);
    }

    async fn a_recurrence_keeps_the_order_of_its_steps() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(4));
        for (shape, axis) in [(vec![100_003], 0), (vec![9001, 6], 0)] {
            let [factors, terms] = [(); 2].map(|()| Host::from_fn(&shape, |_| rng.u32(..) | 1));
            let exact = running(&terms, axis, |i, y, term| factors.data[i].wrapping_mul(y).wrapping_add(term));
            exact.check(&terms.upload(&gpu)?.scan(axis).recurrence(factors.upload(&gpu)?)?, "recurrence".into()).await?;
        }
        // The factors' product overflows long before the first term that is not zero.
        let mut late = Array::<f32>::zeros(&gpu, [5000])?;
        late.assign(s![4997], 1.0)?;
        assert_eq!(late.scan(0).recurrence(2.0)?.slice(s![4996..])?.read().await?, [0.0, 1.0, 2.0, 4.0]);
    }

    async fn long_float_sums_do_not_stall_and_repeat_their_bits() {
        let (gpu, len) = (open().await?, effort(1 << 21, 1 << 25));
        let x = Random::new(&gpu, 5).uniform::<f32>([len])?;
        let first = x.cumsum(0)?;
        let mut exact = 0.0;
        for (found, x) in first.read().await?.into_iter().zip(x.read().await?) {
            exact += f64::from(x);
            assert!((f64::from(found) - exact).abs() <= 1e-6 * exact, "{found}, not {exact}");
        }
        repeats(&gpu, || x.cumsum(0)).await?;
        if effort(false, true) {
            let bins = (&x * 999.0).cast::<u32>();
            repeats(&gpu, || Ok(x.compact(x.less(0.5))?.values)).await?;
            repeats(&gpu, || bins.bincount(1000)).await?;
            repeats(&gpu, || Array::<f32>::zeros(&gpu, [1000]).and_then(|mut sums| sums.scatter_add(&bins, &x).map(|()| sums))).await?;
        }
    }

    // The scan's own kernel, run as a single workgroup that draws the last ticket, so that no note ever comes.
    async fn a_workgroup_that_runs_alone_works_out_the_same_bits() {
        let (gpu, len) = (open().await?, (1 << 21) + 1000);
        let x = Random::new(&gpu, 8).normal::<f32>([len])?;
        let whole = x.cumsum(0)?;
        let step = gpu.programs()[0].plan().steps().last().expect("a scan has a step").clone();
        let mut notes = gpu.upload(&[vec![u32::MAX], vec![0; 1 << 16]].concat())?;
        let program = gpu.program(&"alone", |_| {
            let (mut plan, bytes) = (Plan::builder("alone"), 4 * len as u64);
            let (reads, writes) = (vec![plan.input(bytes)], vec![plan.update(bytes), plan.update(4 * notes.len() as u64)]);
            plan.step(Step { reads, writes, grid: [1; 3], ..step });
            Ok(plan.build())
        })?;
        let mut alone = gpu.zeros::<f32>(len)?;
        gpu.run(&program, &[x.buffer()?.storage()], &mut [alone.storage_mut(), notes.storage_mut()], &[])?;
        assert!(alone.read().await?[1 << 21..] == whole.read().await?[1 << 21..]);
    }

    async fn unique_matches_the_standard_library() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(9));
        for kind in 0..5 {
            let mut host = Host { shape: vec![20_011], data: numbers(&mut rng, kind, 20_011) }.map(|n| n >> 18);
            let found = host.upload(&gpu)?.unique()?.exact().await?;
            host.data.sort_unstable();
            host.data.dedup();
            assert!(found.read().await? == host.data, "kind {kind}");
        }
    }

    async fn compaction_keeps_the_order_and_counts_on_the_device() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(6));
        for_types!([u8, f32], [f64], compactions(&gpu, &mut rng));
        compactions::<i32>(&open_small().await?, &mut rng).await?;

        let x = Array::from_slice(&gpu, [2, 3], &[0.0, f32::NAN, -0.0, 4.0, f32::NAN, 4.0])?;
        assert_eq!(format!("{:?}", x.unique()?.exact().await?.read().await?), "[0.0, 4.0, NaN]");
        assert_eq!(x.compact(false)?.exact().await?.len() + x.slice(s![..0])?.unique()?.exact().await?.len(), 0);
        assert_eq!(x.compact(true)?.count.item().await?, 6);
        let mut found = x.nonzero()?;
        let mark = "@group(0) @binding(0) var<storage, read_write> x: array<u32>;
                    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { x[id.x] += 10u; }";
        Kernel::new(&gpu, mark)?.args().output("x", &mut found.values).launch_indirect(&found.count)?;
        assert_eq!(found.values.read().await?, [11, 13, 14, 15, 0, 0]);
        found.values = found.values.slice(s![..2])?.eval()?;
        refused(found.exact().await, &["slice", "4"]);
        refused(x.compact(x.transpose()?.is_nan()), &["compact", "[3, 2]", "[2, 3]"]);
    }
}
