//! Checks of transforms and convolutions that take in every result, and stay quick at full size.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use lanework::num_complex::{Complex32, Complex64};

const TOLERANCE: f64 = 2e-5;

/// 1, `z`, `z`² and so on.
fn powers(z: Complex64) -> impl Iterator<Item = Complex64> + Clone {
    std::iter::successors(Some(Complex64::ONE), move |power| Some(power * z))
}

fn widen(z: impl Into<Complex32>) -> Complex64 {
    let z = z.into();
    Complex64::new(z.re.into(), z.im.into())
}

/// The sum of `values`, in row-major order, each times one of the `weights` of each axis.
fn weigh<T: Copy + Into<Complex32>>(values: &[T], weights: &[Vec<Complex64>]) -> Complex64 {
    match weights {
        [] => widen(values[0]),
        [first, rest @ ..] => {
            values.chunks(values.len() / first.len()).zip(first).map(|(part, w)| weigh(part, rest) * w).sum()
        }
    }
}

/// Weights for the first `bins` bins of `len` samples, and the weights for the samples that give the same sum.
///
/// The first are a tone between two bins, so the second are geometric series.
fn probe(len: usize, bins: usize) -> (Vec<Complex64>, Vec<Complex64>) {
    let turns = ((len / 3) as f64 + 0.37) / len as f64;
    let series = |n: usize| {
        let half = TAU / 2.0 * (turns - n as f64 / len as f64);
        Complex64::from_polar((bins as f64 * half).sin() / half.sin(), (bins - 1) as f64 * half)
    };
    (powers(Complex64::cis(TAU * turns)).take(bins).collect(), (0..len).map(series).collect())
}

fn check<T: Copy + Into<Complex32>>(sizes: &[[usize; 2]], samples: &[T], bins: &[Complex32]) -> Result<()> {
    let (of_bins, of_samples): (Vec<_>, Vec<_>) = sizes.iter().map(|&[len, bins]| probe(len, bins)).unzip();
    let [len, count] = sizes.iter().fold([1, 1], |[a, b], [len, bins]| [a * len, b * bins]);
    ensure!(samples.len() / len * count == bins.len(), "the transform has {} bins", bins.len());
    let rows = samples.chunks(len).zip(bins.chunks(count));
    let wrong: f64 = rows.map(|(samples, bins)| (weigh(samples, &of_samples) - weigh(bins, &of_bins)).norm_sqr()).sum();
    let energy: f64 = samples.iter().map(|&x| widen(x).norm_sqr()).sum();
    let error = (wrong / (energy * count as f64)).sqrt();
    ensure!(error < TOLERANCE, "the transform is wrong: its relative error is {error:.1e}");
    Ok(())
}

/// Checks a batch of transforms, each over all the axes of `sizes`.
pub fn check_transform(sizes: &[usize], samples: &[Complex32], bins: &[Complex32]) -> Result<()> {
    check(&sizes.iter().map(|&len| [len; 2]).collect::<Vec<_>>(), samples, bins)
}

/// Checks the first halves of the transforms of rows of `len`.
pub fn check_real_transform(len: usize, samples: &[f32], bins: &[Complex32]) -> Result<()> {
    check(&[[len, len / 2 + 1]], samples, bins)
}

/// Checks a full convolution as a product of polynomials, at one point of the unit circle.
pub fn check_convolution(signal: &[f32], taps: &[f32], result: &[f32]) -> Result<()> {
    ensure!(result.len() == signal.len() + taps.len() - 1, "the convolution has {} results", result.len());
    let at = |values: &[f32]| {
        values.iter().zip(powers(Complex64::cis(1.0))).map(|(&x, z)| z * f64::from(x)).sum::<Complex64>()
    };
    let norm = |values: &[f32]| values.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>().sqrt();
    let error = (at(result) - at(signal) * at(taps)).norm() / (norm(signal) * norm(taps));
    ensure!(error < TOLERANCE, "the convolution is wrong: its relative error is {error:.1e}");
    Ok(())
}
