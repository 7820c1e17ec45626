//! Ranges of buffers, and the transfers on them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;

use crate::queue::Region;
use crate::transfer::{self, Download};
use crate::{Buffer, Error, Gpu, Pending, Result, Storage};

/// Some elements of a [`Buffer`], to read. See [`Buffer::slice`].
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    pub(crate) storage: &'a Storage,
    extent: Extent<T>,
}

/// Some elements of a [`Buffer`], to write. See [`Buffer::slice_mut`].
pub struct SliceMut<'a, T> {
    pub(crate) storage: &'a mut Storage,
    extent: Extent<T>,
}

/// What can be read as a [`Slice`]: one itself, a `&Buffer` or a `&Array`.
pub trait IntoSlice<'a, T> {
    /// All of its elements.
    fn into_slice(self) -> Result<Slice<'a, T>>;
}

/// What can be written as a [`SliceMut`]: one itself, a `&mut Buffer` or a `&mut Array`.
pub trait IntoSliceMut<'a, T> {
    /// All of its elements.
    fn into_slice_mut(self) -> Result<SliceMut<'a, T>>;
}

#[derive(Clone, Copy)]
struct Extent<T> {
    start: usize,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T> Extent<T> {
    fn whole(storage: &Storage) -> Self {
        Self { start: 0, len: storage.bytes() as usize / size_of::<T>(), element: PhantomData }
    }

    fn narrow(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&before) => before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            return Err(Error::Invalid(format!("slice: {start}..{end} is no range of {} elements", self.len)));
        }
        Ok(Self { start: self.start + start as usize, len: (end - start) as usize, ..self })
    }

    fn region(&self, storage: &Storage) -> Region {
        storage.region((self.start * size_of::<T>()) as u64, (self.len * size_of::<T>()) as u64)
    }

    fn check_len(&self, operation: &str, given: usize) -> Result<()> {
        if given == self.len {
            return Ok(());
        }
        Err(Error::Invalid(format!("{operation}: {given} elements given for a buffer or range of {}", self.len)))
    }
}

impl<'a, T: Pod> Slice<'a, T> {
    pub(crate) fn whole(storage: &'a Storage) -> Self {
        Self { storage, extent: Extent::whole(storage) }
    }

    pub(crate) fn region(&self) -> Region {
        self.extent.region(self.storage)
    }

    /// A range of these elements.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self { extent: self.extent.narrow(range)?, ..self })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.extent.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds them.
    pub fn gpu(&self) -> &'a Gpu {
        self.storage.gpu()
    }

    /// As [`Buffer::read`].
    pub fn read(&self) -> Pending<'static, Vec<T>>
    where
        T: wgpu::WasmNotSend,
    {
        let (download, len) = (Download::start(self.gpu(), self.region()), self.len());
        Pending::on(self.gpu(), async move {
            let mut host = bytemuck::try_zeroed_vec(len)
                .map_err(|()| Error::OutOfMemory(format!("read: the host has no room for {len} elements")))?;
            download?.finish(bytemuck::cast_slice_mut(&mut host)).await?;
            Ok(host)
        })
    }

    /// As [`Buffer::read_into`].
    pub fn read_into<'h>(&self, host: &'h mut [T]) -> Pending<'h, ()> {
        let download =
            self.extent.check_len("read_into", host.len()).and_then(|()| Download::start(self.gpu(), self.region()));
        let host = bytemuck::cast_slice_mut(host);
        Pending::on(self.gpu(), async move { download?.finish(host).await })
    }

    /// A new buffer that holds a copy of these elements.
    pub fn to_buffer(&self) -> Result<Buffer<T>> {
        let mut copy = self.gpu().empty(self.len())?;
        copy.copy_from(*self)?;
        Ok(copy)
    }
}

impl<'a, T: Pod> SliceMut<'a, T> {
    pub(crate) fn whole(storage: &'a mut Storage) -> Self {
        Self { extent: Extent::whole(storage), storage }
    }

    pub(crate) fn region(&self) -> Region {
        self.extent.region(self.storage)
    }

    /// A range of these elements.
    pub fn slice_mut(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self { extent: self.extent.narrow(range)?, ..self })
    }

    /// The same elements, to read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        Slice { storage: self.storage, extent: self.extent }
    }

    /// Runs `record`, which writes all of the region that it is given. Writing a whole buffer clears its fault.
    ///
    /// `record` makes its allocations before it queues anything, or spoils the region itself, so an error from it
    /// leaves the old contents whole.
    pub(crate) fn overwrite(&mut self, record: impl FnOnce(&Gpu, Region) -> Result<()>) -> Result<()> {
        let old = self.storage.memory.clone();
        if self.region().bytes == self.storage.bytes() {
            self.storage.renew();
        }
        let result = record(self.storage.gpu(), self.region());
        if result.is_err() && self.storage.memory.check().is_ok() {
            self.storage.memory = old;
        }
        result
    }

    /// As [`Buffer::write`].
    pub fn write(&mut self, data: &[T]) -> Result<()> {
        self.extent.check_len("write", data.len())?;
        let padded = self.region().end() == self.storage.bytes();
        self.overwrite(|gpu, to| transfer::write(gpu, to, bytemuck::cast_slice(data), padded))
    }

    /// As [`Buffer::fill`].
    pub fn fill(&mut self, value: T) -> Result<()> {
        let padded = self.region().end() == self.storage.bytes();
        self.overwrite(|gpu, to| transfer::fill(gpu, to, bytemuck::bytes_of(&value), padded))
    }

    /// As [`Buffer::copy_from`].
    pub fn copy_from<'s>(&mut self, source: impl IntoSlice<'s, T>) -> Result<()> {
        let source = source.into_slice()?;
        self.storage.gpu().check_same(source.gpu(), "copy_from", "the source")?;
        self.extent.check_len("copy_from", source.len())?;
        source.region().check_apart(&self.region(), "copy_from")?;
        self.overwrite(|gpu, to| transfer::copy(gpu, source.region(), to))
    }
}

impl<'a, T: Pod> IntoSlice<'a, T> for Slice<'a, T> {
    fn into_slice(self) -> Result<Self> {
        Ok(self)
    }
}

impl<'a, T: Pod> IntoSlice<'a, T> for &'a Buffer<T> {
    fn into_slice(self) -> Result<Slice<'a, T>> {
        Ok(Slice::whole(self.storage()))
    }
}

impl<'a, T: Pod> IntoSliceMut<'a, T> for SliceMut<'a, T> {
    fn into_slice_mut(self) -> Result<Self> {
        Ok(self)
    }
}

impl<'a, T: Pod> IntoSliceMut<'a, T> for &'a mut Buffer<T> {
    fn into_slice_mut(self) -> Result<SliceMut<'a, T>> {
        Ok(SliceMut::whole(self.storage_mut()))
    }
}

impl<T> fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Extent { start, len, .. } = self.extent;
        write!(f, "Slice<{}>[{start}..{}]", std::any::type_name::<T>(), start + len)
    }
}

impl<T: Pod> fmt::Debug for SliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}
