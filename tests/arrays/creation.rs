//! Constructors, joining, and the `ndarray` crate.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Complex, f16};

use super::host::{Host, Model, random_shape, random_view};
use crate::harness::{Outcome, all, effort, open, refused};

async fn joins<T: Model>(gpu: &Gpu, rng: &mut Rng) -> Outcome {
    let mut checks = Vec::new();
    for _ in 0..effort(1, 20) {
        let mut shape = random_shape(rng, 2..=3);
        let axis = rng.usize(..shape.len());
        let (a, b) = (random_view::<T>(gpu, rng, &shape)?, random_view::<T>(gpu, rng, &shape)?);
        let stacked = Host::from_fn(&[&shape[..axis], &[2], &shape[axis..]].concat(), |at| {
            [&a.1, &b.1][at[axis]].at(&[&at[..axis], &at[axis + 1..]].concat())
        });
        checks.push(stacked.check(&Array::stack([&a.0, &b.0], axis)?, "stack".into()));

        let first = std::mem::replace(&mut shape[axis], rng.usize(1..7));
        let c = random_view::<T>(gpu, rng, &shape)?;
        shape[axis] += first;
        let joined = Host::from_fn(&shape, |at| match at[axis].checked_sub(first) {
            None => a.1.at(at),
            Some(i) => c.1.at(&[&at[..axis], &[i], &at[axis + 1..]].concat()),
        });
        checks.push(joined.check(&Array::concatenate([a.0, c.0], axis)?, "concatenate".into()));
    }
    all(checks).await
}

gpu_tests! {
    async fn constructors_follow_numpy() {
        let gpu = open().await?;
        assert_eq!(Array::arange(&gpu, 10, 0, -3)?.read().await?, [10, 7, 4, 1]);
        assert_eq!(Array::arange(&gpu, 5u8, 255, 125)?.read().await?, [5, 130]);
        assert_eq!(Array::arange(&gpu, i32::MIN, i32::MAX, i32::MAX)?.read().await?, [i32::MIN, -1, i32::MAX - 1]);
        assert_eq!(Array::arange(&gpu, 0.0f32, 1.1, 0.25)?.read().await?, [0.0, 0.25, 0.5, 0.75, 1.0]);
        for (start, stop, step, len) in [(0.0f32, 1.0, 0.01, 100), (0.0, 0.3, 0.1, 3), (-1.0, 1.0, 0.04, 50), (0.0, 1.001, 0.01, 101)] {
            assert_eq!(Array::arange(&gpu, start, stop, step)?.len(), len);
        }
        assert_eq!(Array::arange(&gpu, 3, 0, 1)?.shape(), [0]);
        let fine = Array::linspace(&gpu, -0.1f32, 7.3, 1001)?.read().await?;
        assert_eq!((fine.len(), fine[0], fine[1000]), (1001, -0.1, 7.3));
        assert!(fine.iter().zip(0..).all(|(&x, i)| (f64::from(x) + 0.1 - 0.0074 * f64::from(i)).abs() < 1e-6));
        assert_eq!(Array::linspace(&gpu, 2.0f32, 9.0, 1)?.read().await?, [2.0]);
        let halves = Array::linspace(&gpu, f16::ZERO, f16::ONE, 100_001)?.slice(s![..;25_000])?.read().await?;
        assert_eq!(halves, [0.0, 0.25, 0.5, 0.75, 1.0].map(f16::from_f32));
        assert_eq!(Array::<u8>::identity(&gpu, 3)?.read().await?, [1, 0, 0, 0, 1, 0, 0, 0, 1]);
        assert_eq!(Array::full(&gpu, [3], Complex::new(1.0f32, -2.0))?.read().await?, [Complex::new(1.0, -2.0); 3]);
        assert_eq!(Array::full(&gpu, [], true)?.read().await?, [true]);
        assert_eq!(Array::<bool>::zeros(&gpu, [5])?.read().await?, [false; 5]);

        refused(Array::arange(&gpu, 0, 5, 0), &["arange", "steps of 0"]);
        refused(Array::arange(&gpu, 0.0f32, f32::NAN, 1.0), &["arange", "NaN"]);
        refused(Array::arange(&gpu, 0.0f32, 1e30, 1.0), &["arange", "limit"]);
        refused(Array::<f32>::identity(&gpu, 1 << 20), &["identity", "limit"]);
        refused(Array::full(&gpu, [usize::MAX, 0, 1000], 1), &["full", "limit"]);
    }

    async fn arrays_join_along_any_axis() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        for_types!([u8, f16, f32], [], joins(&gpu, &mut rng));
        let a = Array::arange(&gpu, 0, 6, 1)?.reshape([2, 3])?;
        assert_eq!(Array::concatenate([a.slice(s![..0])?, a.clone()], 0)?.read().await?, [0, 1, 2, 3, 4, 5]);
        assert_eq!(Array::stack([&a + 0, -&a, &a * 2], 2)?.slice(s![1])?.read().await?, [3, -3, 6, 4, -4, 8, 5, -5, 10]);
        refused(Array::concatenate([&a, &a.transpose()?], 0), &["concatenate", "[2, 3] and [3, 2]"]);
        // So many bytes in such short rows are gathered by one kernel.
        let bytes = Host::from_fn(&[70_001, 15], |at| (at[0] * 7 + at[1] * 31) as u8);
        let whole = bytes.upload(&gpu)?;
        let parts = [whole.slice(s![.., ..9])?, whole.slice(s![.., 9..10])?, whole.slice(s![.., 10..])?];
        bytes.clone().check(&Array::concatenate(parts, 1)?, "many bytes".into()).await?;
        let rows = whole.slice(s![..135])?.reshape([5, 405])?;
        let joined = Array::concatenate([rows.slice(s![.., ..201])?, rows.slice(s![.., 201..])?], 1)?;
        assert!(joined.read().await? == bytes.data[..5 * 405], "long rows that start inside words");
        refused(Array::concatenate([&a], 2), &["concatenate: axis 2"]);
        refused(Array::stack([&a], 3), &["stack: axis 3"]);
        refused(Array::<i32>::stack([&a; 0], 0), &["stack", "no arrays"]);
    }

    async fn ndarrays_go_both_ways_in_any_layout() {
        let host = ndarray::Array3::from_shape_fn([3, 4, 5], |(i, j, k)| (i * 100 + j * 10 + k) as f32);
        let view = host.slice(ndarray::s![..;-1, 1.., ..;2]).reversed_axes();
        let array = Array::from_ndarray(&open().await?, &view)?;
        assert_eq!(array.to_ndarray().await?, view.into_dyn());
        assert_eq!(array.along([1]).sum()?.transpose()?.to_ndarray().await?, view.sum_axis(ndarray::Axis(1)).t().into_dyn());
    }

    async fn debug_shows_the_type_and_shape_and_reads_nothing() {
        let gpu = open().await?;
        let z = Array::<Complex<f32>>::zeros(&gpu, [2, 3])?;
        gpu.finish().await?;
        let before = gpu.stats();
        assert_eq!(format!("{z:?} {:?}", z.abs().less(1.0).transpose()?), "Array<Complex<f32>>[2, 3] Expr<bool>[3, 2]");
        assert_eq!(gpu.stats().submissions, before.submissions);
    }
}
