//! Arrays on the device.

use std::fmt;
use std::sync::Arc;

use compute_core::{Buffer, Error, Gpu, IntoSlice, IntoSliceMut, Pending, Result, Slice, SliceMut};
use smallvec::SmallVec;

use crate::Element;

pub(crate) type Shape = SmallVec<[usize; 4]>;

/// An n-dimensional, row-major array in device memory. It is a value: clones share the memory and copy nothing.
///
/// ```
/// use compute_core::Gpu;
/// use kernels::Array;
///
/// let gpu = Gpu::open().wait()?;
/// let a = Array::from_slice(&gpu, [2, 2], &[1, 2, 3, 4])?;
/// let b = (&a * &a + 1).eval()?;
/// assert_eq!(b.shape(), [2, 2]);
/// assert_eq!(b.read().wait()?, [2, 5, 10, 17]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Array<T> {
    pub(crate) buffer: Arc<Buffer<T>>,
    pub(crate) shape: Shape,
}

/// The number of elements in `shape`, or an error from `operation` if `gpu` cannot hold them in one array.
pub(crate) fn checked_len<T>(gpu: &Gpu, operation: &str, shape: &[usize]) -> Result<usize> {
    let len = shape.iter().fold(1u128, |len, &size| len.saturating_mul(size as u128));
    gpu.capabilities().buffer_bytes::<T>(operation, len).map(|_| len as usize)
}

/// An error from `operation`, unless its argument `what`, of `len` elements, fills `shape` exactly.
pub(crate) fn check_len<T>(gpu: &Gpu, operation: &str, what: &str, len: usize, shape: &[usize]) -> Result<()> {
    match checked_len::<T>(gpu, operation, shape)? {
        needed if needed == len => Ok(()),
        needed => Err(Error::Invalid(format!(
            "{operation}: {what} has {len} elements, but the shape {shape:?} needs {needed}"
        ))),
    }
}

impl<T: Element> Array<T> {
    /// Uploads `data`, in row-major order, as an array of `shape`.
    pub fn from_slice(gpu: &Gpu, shape: impl AsRef<[usize]>, data: &[T]) -> Result<Self> {
        check_len::<T>(gpu, "from_slice", "the data", data.len(), shape.as_ref())?;
        Ok(Self::new(shape.as_ref(), gpu.upload(data)?))
    }

    /// Gives `buffer` a shape, with no copy.
    pub fn from_buffer(shape: impl AsRef<[usize]>, buffer: Buffer<T>) -> Result<Self> {
        check_len::<T>(buffer.gpu(), "from_buffer", "the buffer", buffer.len(), shape.as_ref())?;
        Ok(Self::new(shape.as_ref(), buffer))
    }

    /// An array of zeros.
    pub fn zeros(gpu: &Gpu, shape: impl AsRef<[usize]>) -> Result<Self> {
        Ok(Self::new(shape.as_ref(), gpu.zeros(checked_len::<T>(gpu, "zeros", shape.as_ref())?)?))
    }

    /// A new array whose elements are all written by `fill`.
    pub(crate) fn filled_by(
        gpu: &Gpu,
        operation: &str,
        shape: &[usize],
        fill: impl FnOnce(&mut Buffer<T>) -> Result<()>,
    ) -> Result<Self> {
        let mut buffer = gpu.empty(checked_len::<T>(gpu, operation, shape)?)?;
        fill(&mut buffer)?;
        Ok(Self::new(shape, buffer))
    }

    fn new(shape: &[usize], buffer: Buffer<T>) -> Self {
        Self { buffer: Arc::new(buffer), shape: Shape::from_slice(shape) }
    }

    /// The size along each axis. An array of rank 0 has none, and holds one element.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.buffer.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        self.buffer.gpu()
    }

    /// The elements in row-major order, as an input for calls that take buffers.
    pub fn buffer(&self) -> &Buffer<T> {
        &self.buffer
    }

    /// Copies the elements to the host, in row-major order.
    pub fn read(&self) -> Pending<'static, Vec<T>> {
        self.buffer.read()
    }

    /// As [`read`](Self::read), into `host`, which must be as long.
    pub fn read_into<'h>(&self, host: &'h mut [T]) -> Pending<'h, ()> {
        self.buffer.read_into(host)
    }

    /// The elements in row-major order. They are copied only if a clone or an expression still refers to them.
    pub fn into_buffer(self) -> Result<Buffer<T>> {
        Arc::try_unwrap(self.buffer).or_else(|shared| shared.slice(..)?.to_buffer())
    }
}

impl<'a, T: Element> IntoSlice<'a, T> for &'a Array<T> {
    fn into_slice(self) -> Result<Slice<'a, T>> {
        self.buffer.slice(..)
    }
}

/// An array is a value, so one that a clone or an expression still refers to is copied first.
impl<'a, T: Element> IntoSliceMut<'a, T> for &'a mut Array<T> {
    fn into_slice_mut(self) -> Result<SliceMut<'a, T>> {
        if Arc::get_mut(&mut self.buffer).is_none() {
            self.buffer = Arc::new(self.buffer.slice(..)?.to_buffer()?);
        }
        Arc::get_mut(&mut self.buffer).expect("it has one owner now").slice_mut(..)
    }
}

impl<T: Element> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array<{}>{:?}", T::WGSL, self.shape())
    }
}
