//! Fourier transforms. A call is cut into [`line`]s, one for each axis, and a line into the passes of [`plan`].

mod ahead;
mod axes;
mod bluestein;
mod convolve;
mod frequencies;
mod knobs;
mod line;
mod odd;
mod plan;
mod real;
mod shader;
mod tables;
mod tuning;

use compute_core::{Error, Gpu, Result};
pub use convolve::Extent;
pub(crate) use knobs::knobs;
use line::{Direction, Line};
use num_complex::Complex;

use crate::view::{Shape, check_axes};
use crate::{Array, Element, Expr, Inexact, Part};

/// The device and the shape of `x`, or an error from `operation` unless it can be transformed over `axes`.
fn check<'a, T: Element>(operation: &str, x: &'a Expr<T>, axes: &[usize]) -> Result<(&'a Gpu, Shape)> {
    let (gpu, shape) = x.place(operation)?;
    check_axes(operation, &shape, axes)?;
    if axes.is_empty() {
        return Err(Error::Invalid(format!("{operation}: no axis of the shape {shape:?} is named")));
    }
    if let Some(axis) = axes.iter().find(|&&axis| shape[axis] == 0) {
        return Err(Error::Invalid(format!("{operation}: axis {axis} of the shape {shape:?} has length 0")));
    }
    Ok((gpu, shape))
}

/// An error from `operation` if no result of `shape` fits the device, and else that result if it has no elements.
fn if_empty<T: Element>(gpu: &Gpu, operation: &str, shape: &[usize]) -> Result<Option<Array<T>>> {
    (T::TYPE.bytes(gpu.capabilities(), operation, shape)? == 0).then(|| Array::zeros(gpu, shape)).transpose()
}

/// The last `N` axes of `x`.
fn last_axes<const N: usize, T: Element>(operation: &str, x: &Expr<T>) -> Result<[usize; N]> {
    let (_, shape) = x.place(operation)?;
    let first = shape.len().checked_sub(N);
    let first =
        first.ok_or_else(|| Error::Invalid(format!("{operation}: the shape {shape:?} has fewer than {N} axes")))?;
    Ok(std::array::from_fn(|i| first + i))
}

fn scaled<T: Part>(z: &Expr<Complex<T>>, factor: f64) -> Expr<Complex<T>>
where
    Complex<T>: Inexact,
{
    Expr::complex(z.re() * T::from_f64(factor), z.im() * T::from_f64(factor))
}

fn of_complex<T: Part>(
    operation: &'static str,
    x: Expr<Complex<T>>,
    axes: &[usize],
    direction: Direction,
) -> Result<Array<Complex<T>>>
where
    Complex<T>: Inexact,
{
    let (gpu, shape) = check(operation, &x, axes)?;
    if let Some(empty) = if_empty(gpu, operation, &shape)? {
        return Ok(empty);
    }
    let (others, last) = axes.split_at(axes.len() - 1);
    Line::new(operation, x, last[0])?.spectrum_with(others, direction)
}

fn of_real<T: Part>(operation: &'static str, x: &Expr<T>, axes: &[usize]) -> Result<Array<Complex<T>>>
where
    Complex<T>: Inexact,
{
    let ((gpu, mut shape), (others, last)) = (check(operation, x, axes)?, axes.split_at(axes.len() - 1));
    let (axis, len) = (last[0], shape[last[0]]);
    shape[axis] = len / 2 + 1;
    if let Some(empty) = if_empty(gpu, operation, &shape)? {
        return Ok(empty);
    }
    let bins = real::forward(operation, x, axis, len)?;
    if others.is_empty() { Ok(bins) } else { of_complex(operation, bins.into(), others, Direction::Forward) }
}

fn inverse_of_real<T: Part>(
    operation: &'static str,
    x: Expr<Complex<T>>,
    axes: &[usize],
    len: usize,
) -> Result<Array<T>>
where
    Complex<T>: Inexact,
{
    let ((gpu, mut shape), (others, last)) = (check(operation, &x, axes)?, axes.split_at(axes.len() - 1));
    let (axis, bins) = (last[0], shape[last[0]]);
    if len == 0 || len / 2 + 1 != bins {
        let fitting =
            if bins == 1 { "1".into() } else { format!("{} or {}", 2 * bins as u64 - 2, 2 * bins as u64 - 1) };
        return Err(Error::Invalid(format!(
            "{operation}: a length of {len} does not fit the {bins} bins along axis {axis} of {shape:?}; it must be {fitting}"
        )));
    }
    shape[axis] = len;
    if let Some(empty) = if_empty(gpu, operation, &shape)? {
        return Ok(empty);
    }
    let bins = if others.is_empty() { x } else { of_complex(operation, x, others, Direction::Inverse)?.into() };
    Line::new(operation, bins, axis)?.samples(len)
}

/// Fourier transforms of real or complex values in `f32` or `f64`, with NumPy's signs, scaling and order of bins. Each
/// takes any length, is batched over the other axes, and computes this expression in its first pass.
impl<S: Inexact<Real = T>, T: Part> Expr<S>
where
    Complex<T>: Inexact,
{
    /// The discrete Fourier transform along `axis`: bin `k` is the sum of `x[n] * exp(-2πi k n / len)`.
    ///
    /// ```
    /// # use kernels::{Array, Complex};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let x = Array::from_slice(&gpu, [4], &[0.0f32, 1.0, 0.0, 0.0])?;
    /// let bins = x.fft(0)?;
    /// assert_eq!(bins.read().wait()?, [Complex::ONE, -Complex::I, -Complex::ONE, Complex::I]);
    /// assert_eq!(bins.ifft(0)?.re().eval()?.read().wait()?, [0.0, 1.0, 0.0, 0.0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn fft(&self, axis: usize) -> Result<Array<Complex<T>>> {
        of_complex("fft", self.cast(), &[axis], Direction::Forward)
    }

    /// The inverse of [`fft`](Self::fft). It divides by the length.
    pub fn ifft(&self, axis: usize) -> Result<Array<Complex<T>>> {
        of_complex("ifft", self.cast(), &[axis], Direction::Inverse)
    }

    /// [`fft`](Self::fft) over the last two axes.
    pub fn fft2(&self) -> Result<Array<Complex<T>>> {
        of_complex("fft2", self.cast(), &last_axes::<2, _>("fft2", self)?, Direction::Forward)
    }

    /// The inverse of [`fft2`](Self::fft2).
    pub fn ifft2(&self) -> Result<Array<Complex<T>>> {
        of_complex("ifft2", self.cast(), &last_axes::<2, _>("ifft2", self)?, Direction::Inverse)
    }

    /// [`fft`](Self::fft) over the last three axes.
    pub fn fft3(&self) -> Result<Array<Complex<T>>> {
        of_complex("fft3", self.cast(), &last_axes::<3, _>("fft3", self)?, Direction::Forward)
    }

    /// The inverse of [`fft3`](Self::fft3).
    pub fn ifft3(&self) -> Result<Array<Complex<T>>> {
        of_complex("ifft3", self.cast(), &last_axes::<3, _>("ifft3", self)?, Direction::Inverse)
    }

    /// [`fft`](Self::fft) over each of `axes`.
    pub fn fftn(&self, axes: impl AsRef<[usize]>) -> Result<Array<Complex<T>>> {
        of_complex("fftn", self.cast(), axes.as_ref(), Direction::Forward)
    }

    /// The inverse of [`fftn`](Self::fftn).
    pub fn ifftn(&self, axes: impl AsRef<[usize]>) -> Result<Array<Complex<T>>> {
        of_complex("ifftn", self.cast(), axes.as_ref(), Direction::Inverse)
    }
}

/// Fourier transforms of real values, which leave out the bins that mirror others.
impl<T: Part> Expr<T>
where
    Complex<T>: Inexact,
{
    /// The first `len / 2 + 1` bins of [`fft`](Self::fft) along `axis`.
    ///
    /// ```
    /// # use kernels::{Array, Complex};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let bins = Array::from_slice(&gpu, [4], &[0.0f32, 1.0, 0.0, 0.0])?.rfft(0)?;
    /// assert_eq!(bins.read().wait()?, [Complex::ONE, -Complex::I, -Complex::ONE]);
    /// assert_eq!(bins.irfft(0, 4)?.read().wait()?, [0.0, 1.0, 0.0, 0.0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn rfft(&self, axis: usize) -> Result<Array<Complex<T>>> {
        of_real("rfft", self, &[axis])
    }

    /// [`rfftn`](Self::rfftn) over the last two axes.
    pub fn rfft2(&self) -> Result<Array<Complex<T>>> {
        of_real("rfft2", self, &last_axes::<2, _>("rfft2", self)?)
    }

    /// [`rfftn`](Self::rfftn) over the last three axes.
    pub fn rfft3(&self) -> Result<Array<Complex<T>>> {
        of_real("rfft3", self, &last_axes::<3, _>("rfft3", self)?)
    }

    /// [`rfft`](Self::rfft) along the last of `axes`, and [`fft`](Self::fft) over the others.
    pub fn rfftn(&self, axes: impl AsRef<[usize]>) -> Result<Array<Complex<T>>> {
        of_real("rfftn", self, axes.as_ref())
    }
}

/// The inverses of the real transforms. An even length has as many bins as the next odd one, so each is told the `len`
/// of its result along the last of its axes.
impl<T: Part> Expr<Complex<T>>
where
    Complex<T>: Inexact,
{
    /// The inverse of [`rfft`](Self::rfft). It ignores the imaginary parts that no real signal has: that of the first
    /// bin, and that of the last if `len` is even.
    pub fn irfft(&self, axis: usize, len: usize) -> Result<Array<T>> {
        inverse_of_real("irfft", self.clone(), &[axis], len)
    }

    /// The inverse of [`rfft2`](Self::rfft2).
    pub fn irfft2(&self, len: usize) -> Result<Array<T>> {
        inverse_of_real("irfft2", self.clone(), &last_axes::<2, _>("irfft2", self)?, len)
    }

    /// The inverse of [`rfft3`](Self::rfft3).
    pub fn irfft3(&self, len: usize) -> Result<Array<T>> {
        inverse_of_real("irfft3", self.clone(), &last_axes::<3, _>("irfft3", self)?, len)
    }

    /// The inverse of [`rfftn`](Self::rfftn).
    pub fn irfftn(&self, axes: impl AsRef<[usize]>, len: usize) -> Result<Array<T>> {
        inverse_of_real("irfftn", self.clone(), axes.as_ref(), len)
    }
}
