//! Typed buffers.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use bytemuck::Pod;

use crate::{Gpu, IntoSlice, Pending, Result, Slice, SliceMut, Storage};

/// Elements of `T` in device memory. It has one owner, and is written through `&mut`.
///
/// Dropping it hands its memory to the next allocation; work that is already queued on it is not disturbed.
///
/// ```
/// # let gpu = compute_core::Gpu::open().wait()?;
/// let mut bytes = gpu.zeros::<u8>(6)?;
/// bytes.slice_mut(1..4)?.write(&[1, 2, 3])?;
/// bytes.slice_mut(5..)?.fill(9)?;
/// assert_eq!(bytes.slice(2..)?.read().wait()?, [2, 3, 0, 9]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[repr(transparent)]
pub struct Buffer<T> {
    pub(crate) storage: Storage,
    element: PhantomData<fn() -> T>,
}

impl Gpu {
    /// A buffer that holds a copy of `data`. The slice is free to change as soon as this returns.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::allocate(self, "upload", data.len())?;
        buffer.write(data)?;
        Ok(buffer)
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::allocate(self, "zeros", len)?;
        crate::transfer::clear(self, buffer.storage.words())?;
        Ok(buffer)
    }

    /// A buffer of `len` elements for a kernel to fill. Until then it holds what this `Gpu` last left in that memory.
    pub fn empty<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate(self, "empty", len)
    }
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(storage: Storage) -> Self {
        const { assert!(size_of::<T>() > 0, "a buffer's elements must have a size") };
        Self { storage, element: PhantomData }
    }

    fn allocate(gpu: &Gpu, operation: &str, len: usize) -> Result<Self> {
        Storage::allocate(gpu, gpu.capabilities().buffer_bytes::<T>(operation, len as u128)?).map(Self::new)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.storage.bytes() as usize / size_of::<T>()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        self.storage.gpu()
    }

    /// A range of the elements, to read or to give to a kernel. It may start and end at any byte.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        Slice::whole(&self.storage).slice(range)
    }

    /// A range of the elements, to write or to give to a kernel. It may start and end at any byte.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        SliceMut::whole(&mut self.storage).slice_mut(range)
    }

    /// Replaces the contents by `data`, which must be as long. Kernels launched earlier see the old contents.
    pub fn write(&mut self, data: &[T]) -> Result<()> {
        SliceMut::whole(&mut self.storage).write(data)
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        SliceMut::whole(&mut self.storage).fill(value)
    }

    /// Replaces the contents by those of `source`, which must be as long, without leaving the device.
    pub fn copy_from<'s>(&mut self, source: impl IntoSlice<'s, T>) -> Result<()> {
        SliceMut::whole(&mut self.storage).copy_from(source)
    }

    /// Copies the contents to the host, as they are after all calls made so far, whatever happens to the buffer later.
    pub fn read(&self) -> Pending<'static, Vec<T>>
    where
        T: wgpu::WasmNotSend,
    {
        Slice::whole(&self.storage).read()
    }

    /// As [`read`](Self::read), into `host`, which must be as long. It is faster for large buffers, as the system need
    /// not find new pages. After an error, `host` may hold a part of the data.
    pub fn read_into<'h>(&self, host: &'h mut [T]) -> Pending<'h, ()> {
        Slice::whole(&self.storage).read_into(host)
    }

    /// The bytes, as the input of a [plan](crate::plan).
    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// The bytes, as the output of a [plan](crate::plan).
    pub fn storage_mut(&mut self) -> &mut Storage {
        &mut self.storage
    }

    /// The bytes, with no element type.
    pub fn into_storage(self) -> Storage {
        self.storage
    }
}

impl Storage {
    /// The bytes as elements of `T`.
    pub fn into_buffer<T: Pod>(self) -> Buffer<T> {
        Buffer::new(self)
    }

    /// The bytes as elements of `T`, to read.
    pub fn as_buffer<T: Pod>(&self) -> &Buffer<T> {
        // SAFETY: a buffer is a transparent wrapper of its storage.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    /// The bytes as elements of `T`, to write.
    pub fn as_buffer_mut<T: Pod>(&mut self) -> &mut Buffer<T> {
        // SAFETY: a buffer is a transparent wrapper of its storage.
        unsafe { &mut *std::ptr::from_mut(self).cast() }
    }
}

impl<T: Pod> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>[{}]", std::any::type_name::<T>(), self.len())
    }
}
