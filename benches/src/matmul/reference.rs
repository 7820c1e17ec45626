//! Checks of products, which stay quick at full size.

use anyhow::{Result, ensure};

use crate::common::random;

/// Checks all of `c = a * b` by multiplying both sides by a random vector in `f64`, and returns the relative error.
pub fn check_product([_, k, n]: [usize; 3], a: &[f32], b: &[f32], c: &[f32]) -> Result<f64> {
    let times = |matrix: &[f32], vector: &[f64]| -> Vec<f64> {
        matrix.chunks(vector.len()).map(|row| row.iter().zip(vector).map(|(&x, y)| f64::from(x) * y).sum()).collect()
    };
    let vector: Vec<_> = random(n, 99).into_iter().map(f64::from).collect();
    let (exact, got) = (times(a, &times(b, &vector)), times(c, &vector));
    let norm = |values: &mut dyn Iterator<Item = f64>| values.map(|x| x * x).sum::<f64>().sqrt();
    // Against the size that such a product has on average, since a single one may cancel to almost nothing.
    let typical =
        norm(&mut a.iter().map(|&x| x.into())) * norm(&mut b.iter().map(|&x| x.into())) / (3.0 * k as f64).sqrt();
    let error = norm(&mut exact.iter().zip(&got).map(|(exact, got)| exact - got)) / typical;
    ensure!(error < 2e-5, "the product is wrong: its relative error is {error:.1e}");
    Ok(error)
}
