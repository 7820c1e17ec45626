//! One window, and what is made of the samples in it.

use compute_core::{Error, Result};

use super::invalid;
use crate::{Expr, Ordered};

/// The most cells in a window. A kernel has two loops over them, and some drivers stop at 65,535 turns in all.
const MAX_CELLS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Combine {
    Sum,
    Least,
    Greatest,
    /// Of nine.
    Median,
}

#[derive(Clone, Debug)]
pub(super) struct Pass {
    pub combine: Combine,
    pub shape: [usize; 2],
    /// The window's cell that lies on the pixel.
    pub centre: [usize; 2],
    /// Row-major. A sample under a 0 does not count, even if it is not finite.
    pub weights: Vec<f32>,
}

pub(super) fn check_window(shape: [usize; 2]) -> Result<usize> {
    match shape[0].saturating_mul(shape[1]) {
        0 => Err(invalid(format!("a window of {shape:?} is empty"))),
        cells @ ..=MAX_CELLS => Ok(cells),
        _ => Err(Error::Limit(format!("filter: a window of {shape:?} is past the limit of {MAX_CELLS} cells"))),
    }
}

impl Pass {
    pub fn new(combine: Combine, shape: [usize; 2], weights: Vec<f32>) -> Result<Self> {
        let cells = check_window(shape)?;
        if weights.len() != cells {
            return Err(invalid(format!(
                "{} values given for a window of {shape:?}, which has {cells}",
                weights.len()
            )));
        }
        if combine != Combine::Sum && !weights.contains(&1.0) {
            return Err(invalid("the footprint has no cell that is set".into()));
        }
        Ok(Self { combine, shape, centre: shape.map(|size| size / 2), weights })
    }

    fn line_shape(axis: usize, len: usize) -> [usize; 2] {
        if axis == 0 { [len, 1] } else { [1, len] }
    }

    /// A window that runs along `axis`.
    pub fn line(combine: Combine, axis: usize, weights: Vec<f32>) -> Result<Self> {
        Self::new(combine, Self::line_shape(axis, weights.len()), weights)
    }

    /// A line of `len` times the same `weight`.
    pub fn flat_line(combine: Combine, axis: usize, len: usize, weight: f32) -> Result<Self> {
        Self::line(combine, axis, vec![weight; check_window(Self::line_shape(axis, len))?])
    }

    /// Turned by half a circle about the pixel.
    pub fn reversed(mut self) -> Self {
        self.weights.reverse();
        Self { centre: [0, 1].map(|axis| self.shape[axis] - 1 - self.centre[axis]), ..self }
    }

    /// The cells that count, each as rows down and columns right of the pixel, and its weight.
    pub fn taps(&self) -> impl Iterator<Item = ([i32; 2], f32)> {
        let offset = |i: usize| [i / self.shape[1], i % self.shape[1]];
        let counted = self.weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
        counted.map(move |(i, &weight)| ([0, 1].map(|axis| offset(i)[axis] as i32 - self.centre[axis] as i32), weight))
    }

    /// The weighted sum of the `samples` at its taps.
    pub fn sum(&self, samples: Vec<Expr<f32>>) -> Expr<f32> {
        let terms = samples.into_iter().zip(self.taps()).map(|(sample, (_, weight))| sample * weight);
        terms.reduce(|sum, term| sum + term).unwrap_or_else(|| 0.0.into())
    }

    /// The one of the `samples` at its taps that a pass which is no sum picks.
    pub fn pick<T: Ordered>(&self, samples: Vec<Expr<T>>) -> Expr<T> {
        let extreme = |pick: fn(Expr<T>, Expr<T>) -> Expr<T>| samples.iter().cloned().reduce(pick);
        match self.combine {
            Combine::Least => extreme(|a, b| a.minimum(b)),
            Combine::Greatest => extreme(|a, b| a.maximum(b)),
            _ => Some(median(&samples)),
        }
        .expect("a footprint has a cell")
    }
}

fn sorted<T: Ordered>([a, b, c]: [&Expr<T>; 3]) -> [Expr<T>; 3] {
    let (low, high) = (a.minimum(b), a.maximum(b));
    [low.minimum(c), low.maximum(high.minimum(c)), high.maximum(c)]
}

/// Of 3 × 3 samples. With each column sorted, it is the middle one of the greatest low, the middle middle and the least
/// high. Neighbouring pixels share the columns' sorting.
fn median<T: Ordered>(samples: &[Expr<T>]) -> Expr<T> {
    let [a, b, c] = [0, 1, 2].map(|column| sorted([0, 3, 6].map(|row| &samples[row + column])));
    let rank = |rank: usize| sorted([&a[rank], &b[rank], &c[rank]]);
    let [_, middle, _] = sorted([&rank(0)[2], &rank(1)[1], &rank(2)[0]]);
    middle
}
