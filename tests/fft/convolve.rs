//! Convolutions, against their sums.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Complex, Extent, Inexact, Part};

use super::reference::{ROUGH, Sample, Signal, random};
use crate::arrays::host::has_64_bits;
use crate::harness::{Outcome, effort, open, open_small};

/// For each element of an array of `shape`, where its position lies in an array of `within`.
fn places(shape: &[usize], within: &[usize]) -> Vec<usize> {
    let extend = |places: Vec<usize>, (&size, &room): (&usize, &usize)| {
        places.iter().flat_map(|place| (0..size).map(move |i| place * room + i)).collect()
    };
    shape.iter().zip(within).fold(vec![0], extend)
}

fn convolved(signal: &Signal, taps: &Signal, extent: Extent) -> Signal {
    let taps_shape = [vec![1; signal.shape.len() - taps.shape.len()], taps.shape.clone()].concat();
    let shape: Vec<_> = signal.shape.iter().zip(&taps_shape).map(|(n, k)| n + k - 1).collect();
    let (mut values, shifts) = (vec![Complex::ZERO; shape.iter().product()], places(&taps_shape, &shape));
    for (place, x) in places(&signal.shape, &shape).into_iter().zip(&signal.values) {
        shifts.iter().zip(&taps.values).for_each(|(shift, tap)| values[place + shift] += x * tap);
    }
    (0..shape.len()).fold(Signal { shape, values }, |full, axis| {
        let (n, k) = (signal.shape[axis], taps_shape[axis]);
        let len = match extent {
            Extent::Full => n + k - 1,
            Extent::Same => n,
            Extent::Valid => n.abs_diff(k) + 1,
        };
        full.lines(axis, len, |line| drop(line.drain(..(line.len() - len) / 2)))
    })
}

async fn check<S: Sample + Inexact<Real = T>, T: Part>(
    gpu: &Gpu,
    rng: &mut Rng,
    shape: &[usize],
    taps: &[usize],
) -> Outcome
where
    Complex<T>: Inexact,
{
    let bound = if size_of::<T>() == 8 { 4e-15 } else { ROUGH };
    let ((host, signal), (host_taps, taps)) = (random::<S>(gpu, rng, shape)?, random::<S>(gpu, rng, taps)?);
    let typical = convolved(&host, &host_taps, Extent::Full).rms();
    for extent in [Extent::Full, Extent::Same, Extent::Valid] {
        let what = format!("{extent:?} of {signal:?} and {taps:?}");
        let part = convolved(&host, &host_taps, extent);
        // Errors are the size of a typical result's, and those at the ends of the full convolution are smaller.
        let tolerance = bound * (typical / part.rms()).max(1.0);
        part.matches(signal.fft_convolve(&taps, extent)?, tolerance, &what).await?;
    }
    Ok(())
}

gpu_tests! {
    async fn taps_along_one_axis() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        check::<f32, _>(&gpu, &mut rng, &[2, 3001], &[30]).await?;
        check::<f32, _>(&gpu, &mut rng, &[2, 3], &[1]).await?;
        check::<Complex<f32>, _>(&gpu, &mut rng, &[700, 3], &[7, 1]).await?;
        for [n, k] in effort(vec![[1, 2], [5, 60]], vec![[2, 3], [1, 2], [5, 400], [64, 64], [1000, 999], [30_000, 4097]]) {
            check::<f32, _>(&gpu, &mut rng, &[n], &[k]).await?;
        }
    }

    async fn taps_too_long_for_a_workgroup() {
        let (gpu, mut rng) = (open_small().await?, Rng::with_seed(2));
        check::<f32, _>(&gpu, &mut rng, &[9000], &[500]).await?;
        if effort(false, true) {
            check::<f32, _>(&gpu, &mut rng, &[9000, 2], &[500, 1]).await?;
            check::<Complex<f32>, _>(&gpu, &mut rng, &[2, 9000], &[500]).await?;
        }
    }

    async fn f64_is_as_exact_as_its_type() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(4));
        if has_64_bits(&gpu) {
            check::<f64, _>(&gpu, &mut rng, &[20], &[4]).await?;
            if effort(false, true) {
                check::<f64, _>(&gpu, &mut rng, &[2, 30_000], &[4097]).await?;
                check::<Complex<f64>, _>(&gpu, &mut rng, &[20, 31], &[5, 6]).await?;
            }
        }
    }

    async fn taps_along_several_axes() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        check::<f32, _>(&gpu, &mut rng, &[2, 14, 14], &[3, 2]).await?;
        if effort(false, true) {
            check::<f32, _>(&gpu, &mut rng, &[3, 2, 4], &[9, 1, 20]).await?;
            check::<Complex<f32>, _>(&gpu, &mut rng, &[20, 9, 31], &[5, 2, 6]).await?;
        }
    }
}
