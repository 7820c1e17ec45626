//! Convolution by way of spectra.

use std::ops::Range;

use compute_core::{Error, Result};
use num_complex::Complex;

use super::axes::{blocks, cut, pad};
use super::line::{Direction, Line};
use super::plan::{Form, Output};
use super::{inverse_of_real, of_complex, of_real, tuning};
use crate::view::{Shape, View, checked_len, len};
use crate::{Array, Expr, Inexact, Pad, Part, Select};

const OPERATION: &str = "fft_convolve";

/// Which part of a convolution is wanted along each axis, for `n` samples and `k` taps. The names are SciPy's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// All `n + k - 1` results.
    Full,
    /// The `n` in the middle.
    Same,
    /// The `|n - k| + 1` for which one input lies wholly inside the other.
    Valid,
}

impl Extent {
    fn of(self, samples: usize, taps: usize) -> Range<usize> {
        match self {
            Self::Full => 0..samples + taps - 1,
            Self::Same => (taps - 1) / 2..(taps - 1) / 2 + samples,
            Self::Valid => samples.min(taps) - 1..samples.max(taps),
        }
    }
}

/// A convolution whose inputs have as many axes as each other.
struct Convolution<S> {
    signal: Expr<S>,
    taps: Expr<S>,
    shape: Shape,
    taps_shape: Shape,
    /// The wanted part of the full result along each axis.
    kept: Vec<Range<usize>>,
}

impl<S: Inexact<Real = T>, T: Part> Expr<S>
where
    Complex<T>: Inexact,
{
    /// The convolution with `taps`, as SciPy's `fftconvolve` gives it.
    ///
    /// Taps with fewer axes line up with the last ones, so 1-D taps filter each row. Taps that lie along one axis take a
    /// long signal in blocks.
    ///
    /// ```
    /// # use kernels::{Array, Extent};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let signal = Array::from_slice(&gpu, [4], &[1.0f32, 2.0, 4.0, 8.0])?;
    /// let taps = Array::from_slice(&gpu, [2], &[1.0, -1.0])?;
    /// let steps = signal.fft_convolve(&taps, Extent::Valid)?;
    /// assert_eq!(steps.round().eval()?.read().wait()?, [1.0, 2.0, 4.0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn fft_convolve(&self, taps: impl Into<Self>, extent: Extent) -> Result<Array<S>> {
        let taps = taps.into();
        let ((gpu, shape), (taps_gpu, given)) = (self.place(OPERATION)?, taps.place(OPERATION)?);
        gpu.check_same(taps_gpu, OPERATION, "the array of taps")?;
        let refuse =
            |why| Err(Error::Invalid(format!("{OPERATION}: cannot convolve {shape:?} with taps of {given:?}: {why}")));
        if shape.is_empty() || given.len() > shape.len() {
            return refuse("the signal needs an axis, and as many as the taps have");
        }
        if shape.contains(&0) || given.contains(&0) {
            return refuse("an axis has length 0");
        }
        let taps_shape: Shape =
            std::iter::repeat_n(1, shape.len() - given.len()).chain(given.iter().copied()).collect();
        let sizes = || shape.iter().copied().zip(taps_shape.iter().copied());
        if extent == Extent::Valid && sizes().any(|(n, k)| 1 < n && n < k) && sizes().any(|(n, k)| 1 < k && k < n) {
            return refuse("for a valid part, one must be at least as large as the other along every axis");
        }
        S::TYPE.bytes(gpu.capabilities(), OPERATION, &shape)?;
        S::TYPE.bytes(gpu.capabilities(), OPERATION, &given)?;
        let kept: Vec<_> = sizes().map(|(n, k)| extent.of(n, k)).collect();
        S::TYPE.bytes(gpu.capabilities(), OPERATION, &kept.iter().map(Range::len).collect::<Shape>())?;

        let axes: Vec<_> = (0..shape.len()).filter(|&axis| taps_shape[axis] > 1).collect();
        let job = Convolution { signal: self.clone(), taps: taps.broadcast_to(&taps_shape)?, shape, taps_shape, kept };
        match axes[..] {
            [] => (job.signal * job.taps).eval(),
            // The longer of two lines is the one to take in blocks.
            [axis]
                if job.shape[axis] < job.taps_shape[axis]
                    && len(&job.shape) == job.shape[axis] as u64
                    && job.shape[axis] > 1 =>
            {
                let Convolution { signal, taps, shape, taps_shape, kept } = job;
                Convolution { signal: taps, taps: signal, shape: taps_shape, taps_shape: shape, kept }.in_blocks(axis)
            }
            [axis] => job.in_blocks(axis),
            _ => job.at_once(&axes),
        }
    }
}

impl<S: Inexact<Real = T>, T: Part> Convolution<S>
where
    Complex<T>: Inexact,
{
    /// Overlap-save. Real taps keep real and imaginary parts apart, so one complex block takes two real ones.
    fn in_blocks(&self, axis: usize) -> Result<Array<S>> {
        let (rank, kept, overlap) = (self.shape.len(), &self.kept[axis], self.taps_shape[axis] - 1);
        let (together, form) = if S::TYPE.is_complex() { (1, Form::Complex) } else { (2, Form::Halves) };
        let taps = Line::<T>::new(OPERATION, self.taps.cast(), axis)?;
        let block = tuning::block(taps.gpu.capabilities(), Line::<T>::TYPE, overlap + 1, kept.len().div_ceil(together));
        let step = block - overlap;
        let made = kept.len().next_multiple_of(together * step);
        let spectrum = taps.extended(block)?.spectrum(Direction::Forward)?;

        let after = (kept.start + made).saturating_sub(self.shape[axis]);
        let padded = pad(&self.signal, rank, axis, [overlap, after], Pad::Constant(S::default()))?;
        let blocks = blocks(&cut(&padded, axis, kept.start..kept.start + made + overlap)?, rank, axis, block, step)?;
        let blocks = if S::TYPE.is_complex() { blocks.cast() } else { super::real::pairs(&blocks.cast::<T>(), axis)? };
        let filtered = Line::new(OPERATION, blocks, axis + 1)?
            .filter(&spectrum.view().storage, Output { kept: overlap..block, form })?;

        let mut shape = self.shape.clone();
        shape[axis] = made;
        Array::new(filtered)
            .reshape(shape)?
            .slice((0..=axis).map(|i| (..self.kept[i].len()).into()).collect::<Vec<Select>>())
    }

    /// One transform of each input over all the `axes`, padded so that nothing wraps around into the wanted part.
    fn at_once(&self, axes: &[usize]) -> Result<Array<S>> {
        let mut sizes = self.shape.clone();
        for &axis in axes {
            let (n, k, kept) = (self.shape[axis], self.taps_shape[axis], &self.kept[axis]);
            sizes[axis] = tuning::padded((n + k - 1 - kept.start).max(kept.end).max(k));
        }
        checked_len(OPERATION, &sizes)?;
        let padded = |x: &Expr<S>, shape: &[usize]| {
            let widths =
                (0..shape.len()).map(|axis| [0, if axes.contains(&axis) { sizes[axis] - shape[axis] } else { 0 }]);
            x.pad(widths.collect::<Vec<_>>(), Pad::Constant(S::default()))
        };
        let (signal, taps) = (padded(&self.signal, &self.shape)?, padded(&self.taps, &self.taps_shape)?);
        let whole: View = if S::TYPE.is_complex() {
            let spectrum = |x: Expr<S>| of_complex::<T>(OPERATION, x.cast(), axes, Direction::Forward);
            of_complex(OPERATION, spectrum(signal)? * spectrum(taps)?, axes, Direction::Inverse)?.view().clone()
        } else {
            let spectrum = |x: Expr<S>| of_real::<T>(OPERATION, &x.cast(), axes);
            inverse_of_real(OPERATION, spectrum(signal)? * spectrum(taps)?, axes, sizes[axes[axes.len() - 1]])?
                .view()
                .clone()
        };
        Array::new(whole).slice(self.kept.iter().cloned().map(Select::from).collect::<Vec<_>>())
    }
}
