//! The shapes and arguments that each kind of operation is tried on.

use fastrand::Rng;

#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    /// One to four axes. The arguments are an axis, and a number from 1 to its size.
    Any,
    /// As `Any`, with at least two axes.
    Grid,
    /// One axis. The arguments are 0, and a number from 1 to its size and at most 2²⁰.
    Line,
    /// As `Any`, for an operation whose result or scratch is larger. Half of them have sizes made of small primes.
    Signal,
    /// `[rows, inner]` or `[batch, rows, inner]`, and the product's columns.
    Product,
    /// `[batch, channels, height, width]`, and the filters, their side, the stride, and 1 for a group to each channel.
    Layer,
    /// `[height, width, channels]`, and an odd side of a window.
    Image,
}

/// About 2 to this `power`. A third are powers of two.
fn about(rng: &mut Rng, power: f64) -> usize {
    (if rng.u8(..3) == 0 { power.floor() } else { power }).exp2().max(1.0) as usize
}

/// A number from 1 to `most`, as likely in each doubling.
fn up_to(rng: &mut Rng, most: usize) -> usize {
    let power = rng.f64() * (most as f64).log2();
    about(rng, power)
}

/// `rank` sizes whose product is about 2 to this `power`.
fn sizes(rng: &mut Rng, rank: usize, power: f64) -> Vec<usize> {
    let shares: Vec<_> = (0..rank).map(|_| rng.f64() + 0.05).collect();
    let (mut left, mut shape) = (power, Vec::new());
    for (axis, share) in shares.iter().enumerate() {
        let size = about(rng, left * share / shares[axis..].iter().sum::<f64>());
        left -= (size as f64).log2();
        shape.push(size);
    }
    shape
}

fn is_smooth(mut size: usize) -> bool {
    for prime in [2, 3, 5, 7] {
        while size.is_multiple_of(prime) {
            size /= prime;
        }
    }
    size == 1
}

impl Form {
    /// How many doublings smaller than others its inputs must stay, for its results to fit.
    pub fn growth(self) -> f64 {
        match self {
            Self::Any | Self::Grid | Self::Line => 0.0,
            Self::Signal | Self::Product | Self::Layer | Self::Image => 2.0,
        }
    }

    /// A shape of about 2 to this `power` elements, and arguments for it.
    pub fn draw(self, rng: &mut Rng, power: f64) -> (Vec<usize>, Vec<usize>) {
        match self {
            Self::Any | Self::Grid | Self::Line | Self::Signal => {
                let ranks = match self {
                    Self::Line => &[1][..],
                    Self::Grid => &[2, 2, 3],
                    _ => &[1, 2, 2, 2, 3, 3, 4],
                };
                let rank = ranks[rng.usize(..ranks.len())];
                let mut shape = sizes(rng, rank, power);
                if matches!(self, Self::Signal) && rng.bool() {
                    shape.iter_mut().for_each(|size| *size = (1..=*size).rfind(|&size| is_smooth(size)).unwrap_or(1));
                }
                let axis = if rng.bool() { rank - 1 } else { rng.usize(..rank) };
                let number = up_to(rng, shape[axis].min(1 << 20));
                (shape, vec![axis, number])
            }
            Self::Product => {
                let rank = rng.usize(2..4);
                let shape = sizes(rng, rank, power);
                let columns = up_to(rng, (2 * shape[rank - 1]).min(2 * shape[rank - 2]).min(4096));
                (shape, vec![columns])
            }
            Self::Layer => {
                let channels = up_to(rng, ((power / 3.0).exp2() as usize).clamp(1, 512));
                let batch = up_to(rng, ((power / 4.0).exp2() as usize).max(1));
                let side = (power - ((channels * batch) as f64).log2()) / 2.0;
                let shape = vec![batch, channels, about(rng, side).max(2), about(rng, side).max(2)];
                let (filters, window) = (up_to(rng, 4 * channels), [1, 3, 3, 3, 5, 7][rng.usize(..6)]);
                (shape, vec![filters, window, rng.usize(1..3), usize::from(rng.u8(..4) == 0)])
            }
            Self::Image => {
                let channels = [1, 1, 3, 4][rng.usize(..4)];
                let side = (power - (channels as f64).log2()) / 2.0;
                (vec![about(rng, side - 0.3), about(rng, side + 0.3), channels], vec![3 + 2 * rng.usize(..4)])
            }
        }
    }

    /// Whether it could have drawn as many sizes and arguments, and the arguments fit the shape.
    pub fn allows(self, shape: &[usize], arguments: &[usize]) -> bool {
        let is_drawn = match (self, shape.len(), arguments) {
            (Self::Any | Self::Signal, rank @ 1.., &[axis, number])
            | (Self::Grid, rank @ 2.., &[axis, number])
            | (Self::Line, rank @ 1, &[axis, number]) => axis < rank && (1..=shape[axis]).contains(&number),
            (Self::Product, 2 | 3, [_]) | (Self::Layer, 4, [_, _, _, 0 | 1]) | (Self::Image, 3, [1..=99]) => true,
            _ => false,
        };
        is_drawn && !shape.contains(&0)
    }
}
