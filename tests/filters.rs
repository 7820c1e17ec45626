//! Image filters, against a plain loop in `f64`, which is itself checked against SciPy.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::wgpu::DeviceType;
use lanework::{Error, Sample};

use crate::harness::{Check, all, builder, effort, floats, fold, open, open_small, refused};

const BOUNDARIES: [Boundary; 5] =
    [Boundary::Reflect, Boundary::Constant(40.0), Boundary::Periodic, Boundary::Nearest, Boundary::Mirror];

/// For each of [`every_kind`] and each of the boundaries, what SciPy 1.17.1 makes of a 5 × 6 image whose sample `i` is
/// `(7 i² + 3) % 251`: the sum of each result times `i % 7 + 1`.
const SCIPY: [[f64; 5]; 12] = [
    [84580.50, 66602.00, 78298.50, 76765.50, 94284.50],
    [82234.50, 70524.00, 81960.00, 80543.50, 83019.50],
    [-89890.50, -59111.00, -90236.00, -77476.50, -96869.50],
    [10380.51, 8241.37, 10419.68, 10174.03, 10810.68],
    [9909.17, 9125.50, 10482.33, 9909.17, 11002.50],
    [8688.00, 6042.00, -3318.00, 8688.00, -453.00],
    [20820.00, 11890.00, 1294.00, 20820.00, 13687.00],
    [3570.00, 2551.00, 2129.00, 3570.00, 3462.00],
    [22550.00, 22550.00, 22822.00, 22550.00, 22979.00],
    [2834.00, 2970.00, 1976.00, 2135.00, 3750.00],
    [19718.00, 18483.00, 19131.00, 19974.00, 20588.00],
    [8201.00, 6161.00, 7024.00, 8201.00, 8237.00],
];

/// The cells of a window, each with its weight, and what is made of their weighted samples.
type Pass = (Vec<([i64; 2], f64)>, fn(Vec<f64>) -> f64);

/// A filter and its meaning.
type Case = (Filter, Vec<Pass>);

fn sum(samples: Vec<f64>) -> f64 {
    samples.into_iter().sum()
}

fn least(samples: Vec<f64>) -> f64 {
    samples.into_iter().fold(f64::INFINITY, f64::min)
}

fn greatest(samples: Vec<f64>) -> f64 {
    samples.into_iter().fold(f64::NEG_INFINITY, f64::max)
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The cells of a window with weights other than 0. A `sign` of -1 turns it about the pixel.
fn window([rows, columns]: [usize; 2], weights: &[f32], sign: i64) -> Vec<([i64; 2], f64)> {
    let offset = |cell: usize, size: usize| sign * (cell as i64 - size as i64 / 2);
    let cell = |(i, &weight): (usize, &f32)| ([offset(i / columns, rows), offset(i % columns, columns)], weight.into());
    weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0).map(cell).collect()
}

fn line(axis: usize, weights: &[f32]) -> Pass {
    (window(if axis == 0 { [weights.len(), 1] } else { [1, weights.len()] }, weights, 1), sum)
}

fn gaussian(sigma: f32) -> Case {
    let radius = (4.0 * sigma).round() as i32;
    let bell: Vec<_> = (-radius..=radius).map(|x| (-((x * x) as f32) / (2.0 * sigma * sigma)).exp()).collect();
    let bell: Vec<_> = bell.iter().map(|height| height / bell.iter().sum::<f32>()).collect();
    (Filter::gaussian(sigma), vec![line(0, &bell), line(1, &bell)])
}

fn correlate(shape: [usize; 2], weights: &[f32]) -> Case {
    (Filter::correlate(shape, weights), vec![(window(shape, weights, 1), sum)])
}

fn erode_by(shape: [usize; 2], footprint: &[bool]) -> Case {
    let ones: Vec<_> = footprint.iter().map(|&counts| counts.into()).collect();
    (Filter::erode_by(shape, footprint), vec![(window(shape, &ones, 1), least)])
}

fn median_3x3() -> Case {
    (Filter::median_3x3(), vec![(window([3, 3], &[1.0; 9], 1), median)])
}

fn every_kind() -> [Case; 12] {
    let weights = [1.0, -2.0, 0.0, 4.0, 3.0, 0.5, -1.0, 2.0];
    let footprint = weights.map(|weight| weight > 0.7);
    let sobel = |axis| (Filter::sobel(axis), vec![line(axis, &[-1.0, 0.0, 1.0]), line(1 - axis, &[1.0, 2.0, 1.0])]);
    [
        correlate([2, 4], &weights),
        (Filter::convolve([2, 4], &weights), vec![(window([2, 4], &weights, -1), sum)]),
        (Filter::separable(&weights[..2], &weights[3..]), vec![line(0, &weights[..2]), line(1, &weights[3..])]),
        gaussian(1.5),
        (Filter::box_blur([2, 3]), vec![(window([2, 3], &[1.0 / 6.0; 6], 1), sum)]),
        sobel(0),
        sobel(1),
        (Filter::erode([2, 3]), vec![(window([2, 3], &[1.0; 6], 1), least)]),
        (Filter::dilate([3, 2]), vec![(window([3, 2], &[1.0; 6], -1), greatest)]),
        erode_by([2, 4], &footprint),
        (Filter::dilate_by([2, 4], &footprint), vec![(window([2, 4], &footprint.map(f32::from), -1), greatest)]),
        median_3x3(),
    ]
}

fn on_host(passes: &[Pass], boundary: Boundary, [_, height, width, channels]: [usize; 4], image: Vec<f64>) -> Vec<f64> {
    passes.iter().fold(image, |image, (cells, combine)| {
        let sample = |i: usize| {
            let (frame, y, x) = (i / channels / width / height, i / channels / width % height, i / channels % width);
            let read = |&([down, right], weight): &([i64; 2], f64)| {
                let at = fold(y as i64 + down, height, boundary)
                    .and_then(|y| Ok((y, fold(x as i64 + right, width, boundary)?)));
                weight
                    * at.map_or_else(
                        |constant| constant,
                        |(y, x)| image[((frame * height + y) * width + x) * channels + i % channels],
                    )
            };
            combine(cells.iter().map(read).collect())
        };
        (0..image.len()).map(sample).collect()
    })
}

/// Compares a filter from `T` to `U` with the host's on random samples from 0 to 255.
fn check<T, U>(
    gpu: &Gpu,
    (filter, passes): &Case,
    boundary: Boundary,
    shape: &[usize],
) -> Result<impl Check + use<T, U>, Error>
where
    T: Sample + From<u8>,
    U: Sample + Into<f64>,
{
    let mut bytes = vec![0; shape.iter().product()];
    Rng::with_seed(bytes.len() as u64).fill(&mut bytes);
    let samples: Vec<T> = bytes.iter().map(|&byte| byte.into()).collect();
    let filter = filter.clone().boundary(boundary);
    let result = filter.run_as::<U>(&Array::from_slice(gpu, shape, &samples)?)?;
    assert_eq!(result.shape(), shape);

    let frames = [&[1][..usize::from(shape.len() < 4)], shape, &[1]].concat();
    let frames = [frames[0], frames[1], frames[2], frames[3]];
    let (read, exact) = (result.read(), on_host(passes, boundary, frames, bytes.into_iter().map(f64::from).collect()));
    Ok(async move {
        for (i, (got, exact)) in read.await?.into_iter().zip(exact).enumerate() {
            let (exact, rounding) = if size_of::<U>() == 1 { (exact.clamp(0.0, 255.0), 0.5) } else { (exact, 0.0) };
            assert!(
                (got.into() - exact).abs() < rounding + 2e-3,
                "sample {i} of {frames:?} is {got:?}, not {exact}: {filter:?}"
            );
        }
        Ok(())
    })
}

#[test]
fn the_reference_is_scipy() {
    let image: Vec<_> = (0..30).map(|i| f64::from((7 * i * i + 3) % 251)).collect();
    for ((filter, passes), sums) in every_kind().iter().zip(SCIPY) {
        for (boundary, scipy) in BOUNDARIES.into_iter().zip(sums) {
            let result = on_host(passes, boundary, [1, 5, 6, 1], image.clone());
            let ours = sum(result.iter().enumerate().map(|(i, sample)| sample * (i % 7 + 1) as f64).collect());
            assert!((ours - scipy).abs() < 0.02, "{ours}, not {scipy}, with {boundary:?}: {filter:?}");
        }
    }
}

gpu_tests! {
    async fn every_filter_is_right_at_every_boundary() {
        let shapes: [&[usize]; _] = [&[21, 300, 3], &[2, 9, 35, 3], &[33, 271], &[3, 2, 4], &[3, 40, 96, 1], &[1, 1], &[6, 7, 2]];
        let (gpu, mut checks) = (open().await?, Vec::new());
        for round in 0..effort(1, 10) {
            for (kind, case) in every_kind().iter().enumerate() {
                let (boundary, shape) = (BOUNDARIES[(kind + round) % 5], shapes[(kind + 3 * round) % 7]);
                let check: std::pin::Pin<Box<dyn Check>> = match (kind + round / 5) % 4 {
                    0 | 3 => Box::pin(check::<u8, u8>(&gpu, case, boundary, shape)?),
                    1 => Box::pin(check::<u8, f32>(&gpu, case, boundary, shape)?),
                    _ => Box::pin(check::<f32, f32>(&gpu, case, boundary, shape)?),
                };
                checks.push(check);
            }
        }
        all(checks).await?;
    }

    async fn a_wide_blur_is_right_as_a_large_card_plans_it() {
        let gpu = builder().device_type(DeviceType::DiscreteGpu).open().await?;
        check::<u8, u8>(&gpu, &gaussian(effort(1.0, 3.0)), Boundary::Reflect, &[70, 800, 3])?.await?;
    }

    async fn windows_too_large_for_registers_are_right() {
        let mut rng = Rng::with_seed(1);
        let weights: Vec<_> = floats(&mut rng, 14 * 17).iter().map(|weight| weight / 16.0).collect();
        let footprint: Vec<_> = (0..20 * 21).map(|i| i > 0 && rng.bool()).collect();
        let gpu = open().await?;
        for boundary in BOUNDARIES {
            check::<f32, f32>(&gpu, &correlate([14, 17], &weights), boundary, &[2, 9, 23, 2])?.await?;
        }
        check::<f32, f32>(&gpu, &correlate([14, 17], &weights), Boundary::Reflect, &[40, 90, 2])?.await?;
        check::<u8, u8>(&gpu, &gaussian(40.0), Boundary::Mirror, &[19, 33, 3])?.await?;
        check::<f32, u8>(&gpu, &erode_by([20, 21], &footprint), Boundary::Constant(200.0), &[40, 41])?.await?;
        check::<u8, u8>(&gpu, &median_3x3(), Boundary::Constant(99.0), &[4, 5, 300])?.await?;
        let dilate = (Filter::dilate([130, 2]), vec![(window([130, 2], &[1.0; 260], -1), greatest as _)]);
        check::<u8, u8>(&open_small().await?, &dilate, Boundary::Nearest, &[300, 9])?.await?;

        // As `f32`, only one plane at a time fits a buffer of this device.
        let (small, mut bytes) = (open_small().await?, vec![0u8; 2 * 200 * 300 * 3]);
        Rng::with_seed(9).fill(&mut bytes);
        let [whole, by_planes] = [&gpu, &small].map(|gpu| dilate.0.run(&Array::from_slice(gpu, [2, 200, 300, 3], &bytes)?));
        assert!(whole?.read().await? == by_planes?.read().await?);
    }

    async fn a_filter_that_is_used_again_keeps_nothing_of_another_call() {
        let gpu = open().await?;
        let (short, long) = (Array::from_slice(&gpu, [1, 2], &[1.0f32, 2.0])?, Array::from_slice(&gpu, [1, 3], &[1.0f32, 2.0, 4.0])?);
        let filter = Filter::correlate([1, 2], &[10.0, 1.0]).boundary(Boundary::Constant(3.0));
        assert_eq!(filter.run(&short)?.read().await?, [31.0, 12.0]);
        assert_eq!(filter.run(&long)?.read().await?, [31.0, 12.0, 24.0]);
        assert_eq!(filter.run_as::<u8>(&short)?.read().await?, [31, 12]);
        assert_eq!(filter.boundary(Boundary::Constant(5.0)).run(&short)?.read().await?, [51.0, 12.0]);
        let other = Filter::correlate([1, 2], &[2.0, -1.0]).boundary(Boundary::Constant(3.0));
        assert_eq!(other.run(&short)?.read().await?, [5.0, 0.0]);
    }

    async fn views_empty_images_and_zero_weights_work() {
        let gpu = open().await?;
        let image = Array::from_slice(&gpu, [2, 3], &[1.0, 2.0, f32::INFINITY, 4.0, 5.0, 6.0])?;
        let above = Filter::correlate([2, 1], &[1.0, 0.0]).run(&image.transpose()?)?;
        assert_eq!(above.read().await?, [1.0, 4.0, 1.0, 4.0, 2.0, 5.0]);
        assert_eq!(Filter::gaussian(0.0).run(&above)?.read().await?, above.read().await?);
        assert_eq!(Filter::sobel(0).run(&Array::<u8>::zeros(&gpu, [0, 4, 3])?)?.shape(), [0, 4, 3]);
    }

    async fn what_cannot_be_filtered_is_refused() {
        let gpu = open().await?;
        let image = Array::<u8>::zeros(&gpu, [4, 4])?;
        refused(Filter::sobel(0).run(&Array::<u8>::zeros(&gpu, [4])?), &["2, 3 or 4 axes", "[4]"]);
        refused(Filter::sobel(2).run(&image), &["axis 2"]);
        refused(Filter::sobel(0).boundary(Boundary::Fixed).run(&image), &["Fixed"]);
        refused(Filter::convolve([2, 2], &[1.0; 3]).run(&image), &["3 values", "[2, 2]"]);
        refused(Filter::separable(&[], &[1.0]).run(&image), &["empty"]);
        refused(Filter::box_blur([3, usize::MAX]).run(&image), &["limit of 20000"]);
        refused(Filter::erode_by([1, 2], &[false; 2]).run(&image), &["footprint"]);
        refused(Filter::gaussian(f32::INFINITY).run(&image), &["limit"]);
        for sigma in [-1.0, f32::NAN] {
            refused(Filter::gaussian(sigma).run(&image), &["sigma"]);
        }
    }
}

#[cfg(not(target_family = "wasm"))]
gpu_tests! {
    async fn images_of_every_colour_type_come_back_as_they_were() {
        use image::{ColorType, DynamicImage, Rgba, Rgba32FImage};
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        let noise = DynamicImage::from(Rgba32FImage::from_fn(7, 5, |_, _| Rgba([(); 4].map(|()| rng.f32()))));
        let images: [DynamicImage; _] = [
            noise.to_luma8().into(), noise.to_luma_alpha8().into(), noise.to_rgb8().into(), noise.to_rgba8().into(),
            noise.to_luma16().into(), noise.to_luma_alpha16().into(), noise.to_rgb16().into(), noise.to_rgba16().into(),
            noise.to_rgb32f().into(), noise.clone(),
        ];
        for image in images {
            let samples = Array::<f32>::from_image(&gpu, &image)?;
            assert_eq!(samples.shape(), [5, 7, image.color().channel_count().into()]);
            assert_eq!(samples.to_image(image.color()).await?, image);
        }
        let bytes = Array::<u8>::from_image(&gpu, &noise)?;
        assert_eq!(bytes.read().await?, noise.to_rgba8().into_raw());
        assert_eq!(bytes.to_image(ColorType::Rgba16).await?, DynamicImage::from(noise.to_rgba8()).to_rgba16().into());
        refused(bytes.to_image(ColorType::Rgb8).await, &["[5, 7, 4]", "Rgb8"]);
    }
}
