//! Scans, sorts, compaction and bins, against the standard library.

mod bins;
mod scans;
mod sorts;

use fastrand::Rng;
use lanework::prelude::*;
use lanework::wgpu::DeviceType;
use lanework::{Element, Result};

use crate::harness::{Outcome, effort};

/// Runs `work` again and again, a thousand times in a thorough run on a real card, and fails if a result differs.
/// None may be NaN or -0, so that equal values have the same bits.
async fn repeats<T: Element>(gpu: &Gpu, work: impl Fn() -> Result<Array<T>>) -> Outcome {
    let (first, mut differs) = (work()?, Array::full(gpu, [], false)?);
    for _ in 0..effort(1, if gpu.info().device_type == DeviceType::Cpu { 3 } else { 1000 }) {
        let again = work()?.not_equal(&first).any()?;
        differs.update(|differs| differs | again)?;
    }
    assert!(!differs.item().await?, "{first:?} differs from run to run");
    Ok(())
}

/// Lengths on either side of each size at which a kernel starts another lane, team, tile or part, up to `most`.
fn lengths(most: usize) -> Vec<usize> {
    let steps = (0..24).flat_map(|power| [1 << power, 3 << power]).flat_map(|step: usize| [step - 1, step, step + 1]);
    steps.filter(|len| (1..=most).contains(len)).collect()
}

/// Random, sorted, reversed, constant or few-valued numbers, by `kind`.
fn numbers(rng: &mut Rng, kind: usize, len: usize) -> Vec<u32> {
    let few = [0, u32::MAX, rng.u32(..), rng.u32(..)];
    let mut numbers: Vec<_> =
        (0..len).map(|_| [rng.u32(..), few[1 + kind % 3], few[rng.usize(..4)]][(kind % 5).saturating_sub(2)]).collect();
    match kind % 5 {
        1 => numbers.sort_unstable(),
        2 => numbers.sort_unstable_by(|a, b| b.cmp(a)),
        _ => {}
    }
    numbers
}

/// A shape and an axis of it, which is short, long, first or last.
fn shape_and_axis(rng: &mut Rng, case: usize) -> (Vec<usize>, usize) {
    let long = rng.usize(4200..9000);
    match case % 4 {
        0 => (vec![rng.usize(1..4), long], 1),
        1 => (vec![long, rng.usize(2..10)], 0),
        2 => (vec![rng.usize(1..300), rng.usize(1..70)], 1),
        _ => (vec![rng.usize(1..6), rng.usize(1..90), rng.usize(1..12) * rng.usize(1..5)], rng.usize(..2)),
    }
}
