//! Where a stream's chunks come from.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use wgpu::WasmNotSend;

use crate::{Error, Result};

/// The input of a [`Stream`](crate::Stream): [`Slices`] or [`Chunks`].
pub trait Source {
    /// The type of the elements.
    type Element: Pod;
    /// What holds one chunk on the host.
    type Data: AsRef<[Self::Element]> + WasmNotSend;

    /// The next chunk, and which of its elements are no overlap.
    fn next_chunk(&mut self) -> Result<Option<(Self::Data, Range<usize>)>>;
}

/// A host slice, cut into chunks.
#[derive(Debug)]
pub struct Slices<'a, T> {
    data: &'a [T],
    next: usize,
    pub(super) chunk_len: usize,
    pub(super) overlap: [usize; 2],
}

impl<'a, T> Slices<'a, T> {
    pub(super) fn new(data: &'a [T], chunk_len: usize) -> Self {
        Self { data, next: 0, chunk_len, overlap: [0; 2] }
    }
}

impl<'a, T: Pod + Sync> Source for Slices<'a, T> {
    type Element = T;
    type Data = &'a [T];

    fn next_chunk(&mut self) -> Result<Option<(&'a [T], Range<usize>)>> {
        if self.chunk_len == 0 {
            return Err(Error::Invalid("stream: the chunk length is 0, and must be at least 1".into()));
        }
        let later = |at: usize, by: usize| at.saturating_add(by).min(self.data.len());
        let (start, end) = (self.next, later(self.next, self.chunk_len));
        let first = start.saturating_sub(self.overlap[0]);
        let data = &self.data[first..later(end, self.overlap[1])];
        self.next = end;
        Ok((start < end).then_some((data, start - first..end - first)))
    }
}

/// Chunks from an iterator.
#[derive(Debug)]
pub struct Chunks<I, T>(std::iter::Fuse<I>, PhantomData<fn() -> T>);

impl<I: Iterator, T> Chunks<I, T> {
    pub(super) fn new(chunks: I) -> Self {
        Self(chunks.fuse(), PhantomData)
    }
}

impl<T: Pod, I: Iterator<Item: AsRef<[T]> + WasmNotSend>> Source for Chunks<I, T> {
    type Element = T;
    type Data = I::Item;

    fn next_chunk(&mut self) -> Result<Option<(I::Item, Range<usize>)>> {
        Ok(self.0.next().map(|data| (0..data.as_ref().len(), data)).map(|(own, data)| (data, own)))
    }
}
