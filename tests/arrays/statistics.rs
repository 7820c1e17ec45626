//! The reductions that round, against `f64` on the host.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::wgpu::DeviceType;
use lanework::{Complex, Float, f16};

use super::host::{Host, disguised, has_64_bits};
use super::reductions::random_lanes;
use crate::harness::{Outcome, builder, effort, open, open_small};

fn mean(lane: &[f64]) -> f64 {
    lane.iter().sum::<f64>() / lane.len() as f64
}

fn variance(lane: &[f64]) -> f64 {
    let centre = mean(lane);
    mean(&lane.iter().map(|x| (x - centre).powi(2)).collect::<Vec<_>>())
}

#[track_caller]
fn assert_close<T: Into<f64>>(found: Vec<T>, exact: impl IntoIterator<Item = f64>, tolerance: f64, what: &str) {
    let exact: Vec<_> = exact.into_iter().collect();
    assert_eq!(found.len(), exact.len(), "{what}");
    for (found, exact) in found.into_iter().map(Into::into).zip(exact) {
        assert!((found - exact).abs() <= tolerance * exact.abs().max(1.0), "{what}: {found}, not {exact}");
    }
}

async fn normalizations<T: Float + Into<f64>>(gpu: &Gpu, shapes: &[([usize; 2], usize)], tolerance: f64) -> Outcome {
    let mut rng = Rng::with_seed(2);
    for &(shape, axis) in shapes {
        let host = Host::from_fn(&shape, |_| T::from_f64(rng.f64() * 12.0 + 90.0));
        let (array, lanes) =
            (disguised(gpu, &mut rng, &host, T::from_f64(f64::NAN))?, host.map(Into::<f64>::into).lanes(&[axis]));
        let by_lane = |array: Array<T>| Ok::<_, lanework::Error>(array.permute([1 - axis, axis])?.read());
        let (softmax, normed) =
            (by_lane(array.softmax(axis)?)?, by_lane((&array * T::from_f64(2.0)).layer_norm(axis, 0.5)?)?);
        let count = shape[axis] as f64;
        let shares = lanes.data.iter().flat_map(|lane| {
            let total: f64 = lane.iter().map(|x| x.exp()).sum();
            lane.iter().map(move |x| x.exp() / total * count)
        });
        let found = softmax.await?.into_iter().map(|share| share.into() * count).collect();
        assert_close::<f64>(found, shares, tolerance, &format!("softmax of {array:?}"));
        let scores = lanes.data.iter().flat_map(|lane| {
            let (centre, spread) = (mean(lane), (4.0 * variance(lane) + 0.5).sqrt());
            lane.iter().map(move |x| 2.0 * (x - centre) / spread)
        });
        assert_close(normed.await?, scores, tolerance, &format!("layer norm of {array:?}"));
    }
    Ok(())
}

gpu_tests! {
    async fn means_variances_and_norms_are_right_along_any_axes() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        for _ in 0..effort(3, 40) {
            let (along, lanes) = random_lanes(&gpu, &mut rng, |rng| f64::from(rng.f32() * 8.0 + 100.0), |x| x as f32)?;
            let each = |measure: fn(&[f64]) -> f64| lanes.data.iter().map(move |lane| measure(lane));
            assert_close(along.mean()?.read().await?, each(mean), 1e-6, "mean");
            assert_close(along.variance()?.read().await?, each(variance), 3e-5, "variance");
            assert_close(along.norm()?.read().await?, each(|lane| lane.iter().map(|x| x * x).sum::<f64>().sqrt()), 1e-6, "norm");
        }
        let counts = Array::from_slice(&gpu, [4], &[200u8, 202, 204, 210])?;
        assert_close(counts.along([0]).ddof(1).std()?.read().await?, [(56.0f64 / 3.0).sqrt()], 1e-6, "a sample's deviation");
        assert_close(counts.along([0]).ddof(1).mean()?.read().await?, [204.0], 1e-6, "a sample's mean");
        assert!(counts.along([0]).ddof(4).variance()?.item().await?.is_nan());
        assert_eq!(Array::full(&gpu, [100_003], 0.1f32)?.variance()?.item().await?, 0.0);
        let z = Array::from_slice(&gpu, [2], &[Complex::new(3.0f32, 4.0), Complex::new(-3.0, 0.0)])?;
        assert_close(vec![z.variance()?.item().await?, z.norm()?.item().await?, z.mean()?.item().await?.im], [13.0, 34f64.sqrt(), 2.0], 1e-6, "complex");
        if has_64_bits(&gpu) {
            let far = Array::arange(&gpu, 1i64 << 40, (1 << 40) + 50_001, 1)?;
            assert_close(far.variance()?.read().await?, [(50_001f64.powi(2) - 1.0) / 12.0], 1e-8, "f64");
        }
    }

    async fn ten_times_the_rows_take_at_most_fifteen_times_the_memory() {
        type Job = fn(&Array<u8>) -> Result<Array<u8>, lanework::Error>;
        let jobs: [([&[usize]; 2], Job); 3] = [
            ([&[128, 512], &[1280, 512]], |x| x.along([0]).max()),
            ([&[5467, 16], &[5467, 160]], |x| x.along([0]).max()),
            ([&[22, 22, 384], &[22, 22, 3840]], |x| x.transpose()?.pool2d([2, 2]).max()),
        ];
        let gpu = builder().device_type(DeviceType::DiscreteGpu).open().await?;
        for (shapes, job) in jobs {
            let mut taken = Vec::new();
            for shape in shapes {
                let x = Array::zeros(&gpu, shape)?;
                gpu.finish().await?;
                gpu.trim();
                let (before, found) = (gpu.stats().allocated_bytes, job(&x)?);
                taken.push(gpu.stats().allocated_bytes - before);
                assert!(found.read().await?.iter().all(|&byte| byte == 0));
            }
            assert!(taken[1] <= 15 * taken[0], "{taken:?}");
        }
    }

    async fn long_sums_do_not_stall_and_repeat_their_bits() {
        let gpu = open().await?;
        let tenths = Array::full(&gpu, [30_000_000], 0.1f32)?;
        assert_close(tenths.sum()?.read().await?, [f64::from(0.1f32) * 3e7], 1e-6, "whole");
        assert_close(tenths.reshape([10_000_000, 3])?.along([0]).mean()?.read().await?, [0.1; 3], 1e-7, "columns");
        assert_eq!(Array::full(&gpu, [100_000], f16::ONE)?.sum()?.item().await?, 100_000.0);
        let noise = Random::new(&gpu, 1).normal::<f32>([1_000_003])?;
        let sums = Array::stack([noise.sum()?, noise.sum()?, noise.sum()?], 0)?.read().await?;
        assert_eq!(sums, [sums[0]; 3]);
    }

    async fn softmax_and_layer_norm_are_right_at_any_length_and_axis() {
        let gpu = open().await?;
        let few = [([37, 1], 1), ([70, 13], 1), ([3, 1024], 1), ([2, 40_001], 1), ([300, 7], 0)];
        let many: Vec<_> = (0..60).map(|i| ([3 + i % 5, 1 + i * i * i / 6], 1)).chain(few).collect();
        normalizations::<f32>(&gpu, effort(&few[..], &many), 1e-5).await?;
        normalizations::<f16>(&gpu, effort(&[([9, 33], 1), ([8, 12], 0)][..], &many[..30]), 1e-3).await?;
        normalizations::<f32>(&open_small().await?, &[([300, 100], 1)], 1e-5).await?;
        if has_64_bits(&gpu) {
            normalizations::<f64>(&gpu, &[([5, 30], 1), ([9, 4], 0)], 1e-13).await?;
        }
    }

    async fn softmax_takes_masks_and_extremes() {
        let (masked, nan) = (f32::NEG_INFINITY, f32::NAN);
        let rows = [[masked, 5.0, masked], [3e38, -3e38, 3e38], [-3e38, masked, -3e38], [masked; 3], [1.0, nan, 2.0], [1.0, f32::INFINITY, 2.0]];
        let array = Array::from_slice(&open().await?, [6, 3], rows.as_flattened())?;
        for found in [array.softmax(1)?, array.transpose()?.softmax(0)?.transpose()?] {
            let found = found.read().await?;
            assert_close(found[..9].to_vec(), [0.0, 1.0, 0.0, 0.5, 0.0, 0.5, 0.5, 0.0, 0.5], 1e-7, "masks");
            assert!(found[9..].iter().all(|share| share.is_nan()), "{found:?}");
        }
    }
}
