//! The one sort of the plans' short lists. Each other instance of the standard library's takes a while to build.

use std::cmp::Ordering;

/// Sorts `numbers`, and keeps the order of those that `compare` equal.
pub(crate) fn sort_by(numbers: &mut [usize], compare: &dyn Fn(usize, usize) -> Ordering) {
    numbers.sort_by(|&a, &b| compare(a, b));
}
