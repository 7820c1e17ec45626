//! Which frequency each bin has, and putting bins in the order of their frequencies.

use compute_core::{Error, Gpu, Result};

use super::axes::{cut, pad};
use crate::view::check_axes;
use crate::{Array, Element, Expr, Pad, Part};

impl<T: Element> Expr<T> {
    /// With the bin of frequency 0 moved to the middle of each of `axes`. Nothing is copied until it is evaluated.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let hertz = Array::<f32>::fftfreq(&gpu, 4, 0.125)?;
    /// assert_eq!(hertz.read().wait()?, [0.0, 2.0, -4.0, -2.0]);
    /// assert_eq!(hertz.fftshift([0])?.eval()?.read().wait()?, [-4.0, -2.0, 0.0, 2.0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn fftshift(&self, axes: impl AsRef<[usize]>) -> Result<Self> {
        self.rotate("fftshift", axes.as_ref(), |len| len / 2)
    }

    /// Undoes [`fftshift`](Self::fftshift), from which it differs for odd lengths.
    pub fn ifftshift(&self, axes: impl AsRef<[usize]>) -> Result<Self> {
        self.rotate("ifftshift", axes.as_ref(), |len| len.div_ceil(2))
    }

    /// With the last `moved(len)` elements of each of `axes` at its front.
    fn rotate(&self, operation: &str, axes: &[usize], moved: fn(usize) -> usize) -> Result<Self> {
        let (_, shape) = self.place(operation)?;
        check_axes(operation, &shape, axes)?;
        axes.iter().try_fold(self.clone(), |x, &axis| {
            cut(&pad(&x, shape.len(), axis, [moved(shape[axis]), 0], Pad::Wrap)?, axis, ..shape[axis])
        })
    }
}

impl<T: Part> Array<T> {
    /// The frequency of each bin of [`fft`](Expr::fft), for `len` samples that are `spacing` apart.
    pub fn fftfreq(gpu: &Gpu, len: usize, spacing: f64) -> Result<Self> {
        Self::frequencies("fftfreq", gpu, len, spacing, len, len.div_ceil(2))
    }

    /// The frequency of each bin of [`rfft`](Expr::rfft), for `len` samples that are `spacing` apart.
    pub fn rfftfreq(gpu: &Gpu, len: usize, spacing: f64) -> Result<Self> {
        Self::frequencies("rfftfreq", gpu, len, spacing, len / 2 + 1, len / 2 + 1)
    }

    /// Of `bins`, of which those from number `negative` on stand for negative frequencies.
    fn frequencies(operation: &str, gpu: &Gpu, len: usize, spacing: f64, bins: usize, negative: usize) -> Result<Self> {
        let step = 1.0 / (len as f64 * spacing);
        if !(step.is_finite() && spacing.is_finite()) {
            return Err(Error::Invalid(format!(
                "{operation}: a length of {len} and a spacing of {spacing} have no frequencies"
            )));
        }
        T::TYPE.bytes(gpu.capabilities(), operation, &[bins])?;
        let [bin] = Expr::coordinates(gpu, [bins])?;
        let signed = bin.less(negative as u32).select(&bin, &bin - len as u32).cast::<i32>();
        (signed.cast::<T>() * T::from_f64(step)).eval()
    }
}
