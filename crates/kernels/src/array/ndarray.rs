//! To and from the `ndarray` crate.

use compute_core::{Gpu, Pending, Result};
use ndarray::{ArrayD, ArrayRef, Dimension};

use super::checked_len;
use crate::{Array, Element};

impl<T: Element> Array<T> {
    /// Uploads an array or view of the `ndarray` crate, in any layout. This needs the feature `ndarray`.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let a = Array::from_ndarray(&gpu, &ndarray::array![[1, 2], [3, 4]].t())?;
    /// assert_eq!((a * 2).eval()?.to_ndarray().wait()?, ndarray::array![[2, 6], [4, 8]].into_dyn());
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn from_ndarray<D: Dimension>(gpu: &Gpu, host: &ArrayRef<T, D>) -> Result<Self> {
        checked_len::<T>(gpu, "from_ndarray", host.shape())?;
        let in_order = host.as_standard_layout();
        Self::from_slice(gpu, host.shape(), in_order.as_slice().expect("the standard layout is one slice"))
    }

    /// Copies it to the host as an array of the `ndarray` crate. This needs the feature `ndarray`.
    pub fn to_ndarray(&self) -> Pending<'static, ArrayD<T>> {
        let shape = self.shape().to_vec();
        self.read().map(|elements| ArrayD::from_shape_vec(shape, elements).expect("the elements fill the shape"))
    }
}
