//! Checks of element-wise work.

use anyhow::{Result, ensure};

/// Checks that `sum` is `a + b` exactly.
pub fn check_sum(a: &[f32], b: &[f32], sum: &[f32]) -> Result<()> {
    ensure!(a.iter().zip(b).map(|(a, b)| a + b).eq(sum.iter().copied()), "the sum is wrong");
    Ok(())
}
