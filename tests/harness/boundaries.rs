//! What lies outside a grid, for the host's references.

use lanework::Boundary;

/// The cell that position `at` on an axis of `size` stands for, or else the constant there.
pub fn fold(mut at: i64, size: usize, boundary: Boundary) -> Result<usize, f64> {
    let last = size as i64 - 1;
    while !(0..=last).contains(&at) {
        at = match boundary {
            Boundary::Constant(value) => return Err(value),
            Boundary::Periodic => at.rem_euclid(last + 1),
            Boundary::Reflect => (if at < 0 { -1 } else { 2 * last + 1 }) - at,
            Boundary::Mirror if last > 0 => (if at < 0 { 0 } else { 2 * last }) - at,
            _ => at.clamp(0, last),
        };
    }
    Ok(at as usize)
}
