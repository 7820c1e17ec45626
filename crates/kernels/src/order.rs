//! Ordering the plans' short lists. Each instance of the standard library's sorts and trees takes a while to build.

use std::cmp::Ordering;

/// Sorts `numbers`, and keeps the order of those that `compare` equal.
pub(crate) fn sort_by(numbers: &mut [usize], compare: &dyn Fn(usize, usize) -> Ordering) {
    numbers.sort_by(|&a, &b| compare(a, b));
}

/// The few different values among `items`, in order.
pub(crate) fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if let Err(place) = distinct.binary_search(&item) {
            distinct.insert(place, item);
        }
    }
    distinct
}
