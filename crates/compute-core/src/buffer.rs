//! Typed buffers.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;

use crate::{Error, Gpu, Pending, Result, Storage, transfer};

/// Elements of `T` in device memory. It has one owner, and is written through `&mut`.
///
/// Dropping it hands its memory to the next allocation; work that is already queued on it is not disturbed.
pub struct Buffer<T> {
    storage: Storage,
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
        let mut buffer = Buffer::allocate(self, "zeros", len)?;
        buffer.storage.overwrite(transfer::clear)?;
        Ok(buffer)
    }

    /// A buffer of `len` elements for a kernel to fill. Until then it holds what this `Gpu` last left in that memory.
    pub fn empty<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate(self, "empty", len)
    }
}

impl<T: Pod> Buffer<T> {
    fn allocate(gpu: &Gpu, operation: &str, len: usize) -> Result<Self> {
        const { assert!(size_of::<T>() > 0, "a buffer's elements must have a size") };
        let bytes = gpu.capabilities().buffer_bytes::<T>(operation, len as u128)?;
        Ok(Self { storage: Storage::allocate(gpu, bytes)?, element: PhantomData })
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

    /// Replaces the contents by `data`, which must be as long. Kernels launched earlier see the old contents.
    pub fn write(&mut self, data: &[T]) -> Result<()> {
        if data.len() != self.len() {
            return Err(Error::Invalid(format!("write: {} elements given for a buffer of {}", data.len(), self.len())));
        }
        self.storage.overwrite(|storage| transfer::write(storage, bytemuck::cast_slice(data)))
    }

    /// Copies the contents to the host, as they are after all calls made so far, whatever happens to the buffer later.
    pub fn read(&self) -> Pending<'static, Vec<T>>
    where
        T: wgpu::WasmNotSend,
    {
        let (download, len) = (transfer::Download::start(&self.storage), self.len());
        Pending::on(self.gpu(), async move {
            let mut host = bytemuck::try_zeroed_vec(len)
                .map_err(|()| Error::OutOfMemory(format!("read: the host has no room for {len} elements")))?;
            download?.finish(bytemuck::cast_slice_mut(&mut host)).await?;
            Ok(host)
        })
    }

    /// The bytes, as the input of a [plan](crate::plan).
    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// The bytes, as the output of a [plan](crate::plan).
    pub fn storage_mut(&mut self) -> &mut Storage {
        &mut self.storage
    }
}

impl<T: Pod> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>[{}]", std::any::type_name::<T>(), self.len())
    }
}
