//! Streams: data of any size through a step on the GPU, with upload, compute and download overlapped.

mod link;
pub(crate) mod pump;
mod source;

use std::ops::Range;

use bytemuck::Pod;
pub use source::{Chunks, Slices, Source};
use wgpu::WasmNotSend;

use crate::transfer::Arrived;
use crate::{Buffer, Error, Gpu, Pending, Result};

/// A stream has several chunks at each stage, so they are small.
const MAX_DEFAULT_CHUNK_BYTES: u64 = 16 << 20;

/// A piece of a stream, on the device.
#[derive(Debug)]
#[non_exhaustive]
pub struct Chunk<T: Pod> {
    /// Its elements, with any overlap.
    pub buffer: Buffer<T>,
    /// Its number, from 0.
    pub index: usize,
    /// The elements of `buffer` that are its own, and no overlap.
    pub own: Range<usize>,
    /// Where its own elements start in the whole stream.
    pub start: u64,
}

/// Host data that is about to go through the GPU. See [`Gpu::stream`] and [`Gpu::stream_chunks`].
///
/// The step is called once for each chunk, in order. It may launch anything, keep state in buffers that it captures,
/// and return a buffer of any type and length. A few chunks are under way at a time, whatever the total size, so a
/// result arrives up to six chunks after its input was taken.
///
/// ```
/// use compute_core::{Gpu, Kernel};
///
/// let gpu = Gpu::open().wait()?;
/// let square = Kernel::new(&gpu, "
///     @group(0) @binding(0) var<storage> x: array<u32>;
///     @group(0) @binding(1) var<storage, read_write> y: array<u32>;
///     @compute @workgroup_size(64)
///     fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] = x[id.x] * x[id.x]; }")?;
///
/// let (numbers, mut squares) = ([1u32, 2, 3, 4, 5], [0u32; 5]);
/// gpu.stream(&numbers).chunk_len(2).run_into(&mut squares, |chunk| {
///     let mut y = gpu.empty(chunk.buffer.len())?;
///     square.args().input("x", &chunk.buffer).output("y", &mut y).launch(chunk.buffer.len())?;
///     Ok(y)
/// }).wait()?;
/// assert_eq!(squares, [1, 4, 9, 16, 25]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "a stream does nothing until it is run"]
pub struct Stream<S> {
    gpu: Gpu,
    pub(crate) source: S,
}

impl Gpu {
    /// Starts a stream over `data`, which is cut into chunks.
    pub fn stream<'a, T: Pod>(&self, data: &'a [T]) -> Stream<Slices<'a, T>> {
        Stream { gpu: self.clone(), source: Slices::new(data, self.default_chunk_len::<T>()) }
    }

    pub(crate) fn default_chunk_len<T>(&self) -> usize {
        let room = (self.capabilities().max_buffer_bytes() / 2).min(self.queue().pools.budget() / 16);
        let most = MAX_DEFAULT_CHUNK_BYTES.min(room) as usize / size_of::<T>().max(1);
        // Three times a power of two, so that chunks hold whole quads and RGB pixels.
        (most / 3).checked_ilog2().map_or(1, |doublings| 3 << doublings)
    }

    /// Starts a stream over `chunks`, such as frames as they are decoded. They may differ in length.
    pub fn stream_chunks<T: Pod, I: IntoIterator<Item: AsRef<[T]>>>(
        &self,
        chunks: I,
    ) -> Stream<Chunks<I::IntoIter, T>> {
        Stream { gpu: self.clone(), source: Chunks::new(chunks.into_iter()) }
    }
}

impl<T> Stream<Slices<'_, T>> {
    /// Sets the elements in a chunk, not counting overlap. The last may have fewer. The default is about 12 MiB, or
    /// less under a memory budget.
    pub fn chunk_len(mut self, len: usize) -> Self {
        self.source.chunk_len = len;
        self
    }

    /// Gives each chunk this many elements from before and after its own, as far as there are any.
    pub fn overlap(mut self, before: usize, after: usize) -> Self {
        self.source.overlap = [before, after];
        self
    }
}

impl<S: Source + WasmNotSend> Stream<S> {
    /// Runs `step` on each chunk, and shows `sink` each result, in order. The first error ends the stream, after
    /// the results of the chunks before it. Either closure can make one with [`Error::other`].
    pub fn run<'a, U: Pod>(
        self,
        step: impl FnMut(Chunk<S::Element>) -> Result<Buffer<U>> + WasmNotSend + 'a,
        mut sink: impl FnMut(&[U]) -> Result<()> + WasmNotSend + 'a,
    ) -> Pending<'a, ()>
    where
        S: 'a,
    {
        let show = move |result: Arrived, len: usize| {
            let bytes = &result.bytes()[..len * size_of::<U>()];
            // Mapped memory is aligned for any common type, so this seldom copies.
            match bytemuck::try_cast_slice(bytes) {
                Ok(elements) => sink(elements),
                Err(_) => sink(&bytemuck::pod_collect_to_vec(bytes)),
            }
        };
        Pending::on(&self.gpu.clone(), pump::run(self.gpu, self.source, step, show))
    }

    /// Runs `step` on each chunk, and puts the results one after another in `host`. It resolves to the number of
    /// elements written; having no room for a result is an error.
    pub fn run_into<'a, U: Pod + WasmNotSend>(
        self,
        host: &'a mut [U],
        step: impl FnMut(Chunk<S::Element>) -> Result<Buffer<U>> + WasmNotSend + 'a,
    ) -> Pending<'a, usize>
    where
        S: 'a,
    {
        Pending::on(&self.gpu.clone(), async move {
            let (room, mut written) = (host.len(), 0);
            let sink = |result: Arrived, len: usize| {
                let end = written + len;
                let full = || {
                    Error::Invalid(format!(
                        "stream: the results have reached {end} elements, and there is room for {room}"
                    ))
                };
                let to: &mut [u8] = bytemuck::cast_slice_mut(host.get_mut(written..end).ok_or_else(full)?);
                result.copy_to(to, 0);
                written = end;
                Ok(())
            };
            pump::run(self.gpu, self.source, step, sink).await?;
            Ok(written)
        })
    }
}
