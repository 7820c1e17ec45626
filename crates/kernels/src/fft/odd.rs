//! Real signals of a long odd length, which has no pairs of samples to take together.
//!
//! The signal is a matrix whose columns take a short real transform, and whose rows then take a complex one. Half of
//! those rows mirror the others, and are left out. Bin `q * short + h` ends up at `[q, h]`.

use compute_core::Result;
use num_complex::Complex;

use super::line::{Direction, Line};
use super::{axes, real};
use crate::expr::node;
use crate::view::Layout;
use crate::{Array, Expr, Inexact, Part};

/// Each position's coordinates in the matrix of `sizes` that takes the place of the `line`'s axis.
fn coordinates<T: Part>(line: &Line<T>, sizes: [usize; 2]) -> [Expr<u32>; 2] {
    let mut shape = vec![1; line.shape.len() - line.axis + 1];
    shape[..2].copy_from_slice(&sizes);
    [0, 1].map(|axis| Expr::new(node::index(&line.gpu, Layout::coordinate(&shape, axis))))
}

/// `z` where `condition` holds, and its conjugate elsewhere.
fn conjugate_unless<T: Part>(condition: Expr<bool>, z: Expr<Complex<T>>) -> Expr<Complex<T>>
where
    Complex<T>: Inexact,
{
    condition.select(&z, z.conj())
}

impl<T: Part> Line<T>
where
    Complex<T>: Inexact,
{
    /// The bins up to half the sampling rate of its real parts. `short` divides its length.
    pub(super) fn odd_bins(&self, short: usize) -> Result<Array<Complex<T>>> {
        let (operation, axis, len) = (self.operation, self.axis, self.len());
        let (long, half) = (len / short, short / 2 + 1);
        let matrix = axes::blocks(&self.values.re(), self.shape.len(), axis, long, long)?;
        let columns = real::forward(operation, &axes::swap(&matrix, self.shape.len() + 1, axis)?, axis + 1, short)?;
        let [m, h] = coordinates(self, [long, half]);
        let rows = self.with(columns * self.roots(len, len, m * h)?)?.spectrum(Direction::Forward)?;

        let mut shape = self.shape.clone();
        shape[axis] = long * half;
        let (short, half, long) = (short as u32, half as u32, long as u32);
        let place = |bin: Expr<u32>| &bin / short * half + bin % short;
        let [bin] = Expr::coordinates(&self.gpu, [len / 2 + 1])?;
        let kept = |bin: &Expr<u32>| (bin % short).less(half);
        let found = rows.reshape(shape)?.take(place(kept(&bin).select(&bin, long * short - &bin)), axis)?;
        conjugate_unless(kept(&self.counter(len / 2 + 1)), found).eval()
    }

    /// The `len` samples that have these bins up to half the sampling rate. `short` divides `len`.
    pub(super) fn odd_samples(self, len: usize, short: usize) -> Result<Array<T>> {
        let (operation, axis, mut shape) = (self.operation, self.axis, self.shape.clone());
        let sizes = [len / short, short / 2 + 1];
        let bin = |[q, h]: [Expr<u32>; 2]| q * short as u32 + h;
        let wanted = bin(Expr::coordinates(&self.gpu, sizes)?);
        let values = self.counter(self.len()).equal(0).select(self.values.re().cast::<Complex<T>>(), &self.values);
        let found = values.take(wanted.minimum(len as u32 - &wanted), axis)?;
        let rows = self.with(conjugate_unless(bin(coordinates(&self, sizes)).less(self.len() as u32), found))?;
        let [m, h] = coordinates(&self, sizes);
        let twiddles = self.roots(len, len, m * h)?.conj();
        drop((self, values));

        let columns = axes::swap(&(rows.spectrum(Direction::Inverse)? * twiddles), shape.len() + 1, axis)?;
        shape[axis] = len;
        Self::new(operation, columns, axis)?.samples(short)?.reshape(shape)
    }
}
