//! Positions in a grid and outside it, for the host's references.

use lanework::Boundary;

/// The coordinates of element number `index` of `shape`.
pub fn coordinates(shape: &[usize], mut index: usize) -> Vec<usize> {
    let mut at = shape.to_vec();
    for size in at.iter_mut().rev() {
        (index, *size) = (index / *size, index % *size);
    }
    at
}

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
