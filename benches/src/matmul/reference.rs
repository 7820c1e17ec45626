//! A check of a product on the host that stays quick at full size.

use anyhow::{Result, ensure};

use crate::common::random;

/// Estimates the relative error of all of `c = a * b`, by multiplying both sides by a random vector in `f64`.
pub(super) fn product_error([_, k, n]: [usize; 3], a: &[f32], b: &[f32], c: &[f32]) -> f64 {
    let times = |matrix: &[f32], vector: &[f64]| -> Vec<f64> {
        matrix.chunks(vector.len()).map(|row| row.iter().zip(vector).map(|(&x, y)| f64::from(x) * y).sum()).collect()
    };
    let vector: Vec<_> = random(n, 99).into_iter().map(f64::from).collect();
    let (exact, got) = (times(a, &times(b, &vector)), times(c, &vector));
    let norm = |values: &mut dyn Iterator<Item = f64>| values.map(|x| x * x).sum::<f64>().sqrt();
    // Against the size that such a product has on average, since a single one may cancel to almost nothing.
    let typical =
        norm(&mut a.iter().map(|&x| x.into())) * norm(&mut b.iter().map(|&x| x.into())) / (3.0 * k as f64).sqrt();
    norm(&mut exact.iter().zip(&got).map(|(exact, got)| exact - got)) / typical
}

/// Checks all of `c = a * b`, and returns the relative error.
pub fn check_product(sizes: [usize; 3], a: &[f32], b: &[f32], c: &[f32]) -> Result<f64> {
    let error = product_error(sizes, a, b, c);
    ensure!(error < 2e-5, "the product is wrong: its relative error is {error:.1e}");
    Ok(error)
}

/// The relative error that `k` random products have when they are added in order in `f32`, with a margin for chance.
pub(super) fn plain_error(k: usize) -> f64 {
    (1.9e-8 * (k as f64).sqrt()).max(5e-7)
}
