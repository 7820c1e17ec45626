//! Checks of work on arrays.

use std::fmt::Debug;

use anyhow::{Result, ensure};

/// Checks that `sum` is `a + b` exactly.
pub fn check_sum(a: &[f32], b: &[f32], sum: &[f32]) -> Result<()> {
    check_equal(sum, a.iter().zip(b).map(|(a, b)| a + b))
}

/// Checks that `found` is what is `exact`.
pub(crate) fn check_equal<T: PartialEq + Debug>(found: &[T], exact: impl IntoIterator<Item = T>) -> Result<()> {
    let mut len = 0;
    for exact in exact {
        if let Some(found) = found.get(len) {
            ensure!(*found == exact, "element {len} is {found:?}, not {exact:?}");
        }
        len += 1;
    }
    ensure!(found.len() == len, "{} elements, not {len}", found.len());
    Ok(())
}

/// Checks that each of `found` is within `tolerance` of what is `exact`.
pub(crate) fn check_close(found: &[f32], exact: impl ExactSizeIterator<Item = f64>, tolerance: f64) -> Result<()> {
    ensure!(found.len() == exact.len(), "{} elements, not {}", found.len(), exact.len());
    for (i, (&found, exact)) in found.iter().zip(exact).enumerate() {
        ensure!((f64::from(found) - exact).abs() <= tolerance, "element {i} is {found}, not {exact}");
    }
    Ok(())
}

/// Checks the sum of each column of a matrix of `width`, whose elements are from -1 to 1.
pub(crate) fn check_column_sums(matrix: &[f32], width: usize, found: &[f32]) -> Result<()> {
    let mut sums = vec![0.0; width];
    for row in matrix.chunks(width) {
        sums.iter_mut().zip(row).for_each(|(sum, &x)| *sum += f64::from(x));
    }
    check_close(found, sums.into_iter(), 2e-6 * ((matrix.len() / width) as f64).sqrt())
}

/// Checks the softmax of each row of a matrix of `width`, whose elements are from -1 to 1.
pub(crate) fn check_softmax(matrix: &[f32], width: usize, found: &[f32]) -> Result<()> {
    ensure!(found.len() == matrix.len(), "{} elements, not {}", found.len(), matrix.len());
    matrix.chunks(width).zip(found.chunks(width)).try_for_each(|(row, found)| {
        let powers: Vec<_> = row.iter().map(|&x| f64::from(x).exp()).collect();
        let total: f64 = powers.iter().sum();
        check_close(found, powers.iter().map(|power| power / total), 1e-5 / width as f64)
    })
}

/// Checks that the first four moments are those of a normal sample, within five of their standard errors.
pub(crate) fn check_normal(sample: &[f32]) -> Result<()> {
    let len = sample.len() as f64;
    for (power, exact, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (3, 0.0, 15.0), (4, 3.0, 96.0)] {
        let moment = sample.iter().map(|&x| f64::from(x).powi(power)).sum::<f64>() / len;
        ensure!((moment - exact).abs() <= 5.0 * (variance / len).sqrt(), "moment {power} is {moment}, not {exact}");
    }
    Ok(())
}
