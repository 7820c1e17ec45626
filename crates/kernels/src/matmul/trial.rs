//! The one small product by which a device's matrix units earn trust.

use compute_core::{Gpu, MatrixUnits, Result};

/// A browser has no matrix units, and could not wait for them.
#[cfg(target_family = "wasm")]
pub(super) fn passes(_: &Gpu, _: MatrixUnits) -> Result<bool> {
    Ok(false)
}

/// Waits for the product, and so for all work before it.
///
/// It spans several tiles and slabs, with one operand loaded in runs and the other transposed and by elements. The
/// elements are small integers, so every order of summation gives exactly the same.
#[cfg(not(target_family = "wasm"))]
pub(super) fn passes(gpu: &Gpu, units: MatrixUnits) -> Result<bool> {
    use compute_core::f16;

    use super::job::{Choices, Job};
    use crate::element::Type;
    use crate::view::Layout;

    let [m, k, n] = [70, 72, 68];
    let a = |row: usize, i: usize| ((row * 5 + i * 3) % 17) as f32 - 8.0;
    let b = |i: usize, column: usize| ((column * 7 + i * i) % 13) as f32 - 6.0;
    let upload = |len: usize, element: &dyn Fn(usize) -> f32| {
        gpu.upload(&(0..len).map(element).map(f16::from_f32).collect::<Vec<_>>())
    };
    let (left, right) =
        (upload(m * k, &|at| a(at / k, at % k))?, upload(n * (k + 1), &|at| b(at % (k + 1), at / (k + 1)))?);

    let (in_a, in_b) = (Layout::dense(&[m, k]), Layout::of([(k, 1), (n, k as i64 + 1)], 0));
    let job = Job::new("matmul", Type::F16, (&in_a, left.storage().bytes()), (&in_b, right.storage().bytes()))?;
    let job = Job { units: Some(units), choices: Choices { tile: None, parts: Some(1) }, ..job };
    if !super::tuning::fits_units(&job, gpu.capabilities()) {
        return Ok(false);
    }
    let mut product = gpu.zeros::<f32>(m * n)?;
    gpu.run(&job.program(gpu)?, &[left.storage(), right.storage()], &mut [product.storage_mut()], &[])?;
    let exact = (0..m * n).map(|at| (0..k).map(|i| a(at / n, i) * b(i, at % n)).sum::<f32>());
    Ok(exact.eq(product.read().wait()?))
}
