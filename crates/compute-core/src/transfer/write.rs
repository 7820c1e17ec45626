//! From the host to the device.

use super::{SMALL_BYTES, copy, moving};
use crate::profile::Kind;
use crate::queue::{Command, Load, Region, Route, Staged};
use crate::{Gpu, Result};

/// Queues a copy of `data` to `to`. If `padded`, the rest of its last word is nobody's, and is zeroed.
pub(crate) fn write(gpu: &Gpu, to: Region, data: &[u8], padded: bool) -> Result<()> {
    gpu.queue().probe().uploads(data);
    // A part of a word at either end goes by way of a buffer of its own.
    let head = data.len().min(to.offset.wrapping_neg() as usize % 4);
    let end = if padded { data.len() } else { head + (data.len() - head) / 4 * 4 };
    let ends = [0..head, end..data.len()].into_iter().filter(|range| !range.is_empty());
    let ends: Vec<_> = ends.map(|range| Ok((gpu.upload(&data[range.clone()])?, range))).collect::<Result<_>>()?;

    let mut is_touched = false;
    let mut record = || {
        let chunk_bytes = gpu.queue().chunk_bytes as usize;
        for (data, start) in data[head..end].chunks(chunk_bytes).zip((head..).step_by(chunk_bytes)) {
            if is_touched {
                gpu.queue().start_chunks();
            }
            let bytes = data.len().next_multiple_of(4) as u64;
            write_words(gpu, Region { offset: to.offset + start as u64, bytes, ..to.clone() }, data, is_touched)?;
            is_touched = true;
        }
        for (buffer, range) in &ends {
            let _hidden = gpu.hidden_copy("the ends of an unaligned write");
            copy(gpu, buffer.storage.region(0, range.len() as u64), to.part(range.start as u64, range.len() as u64))?;
            is_touched = true;
        }
        Ok(())
    };
    let result: Result<()> = record();
    if let (Err(error), true) = (&result, is_touched) {
        to.memory.fault.get_or_init(|| error.clone());
    }
    result
}

fn write_words(gpu: &Gpu, to: Region, data: &[u8], continues: bool) -> Result<()> {
    let (queue, load) = (gpu.queue(), Load { continues, ..moving(to.bytes) });
    if to.bytes <= SMALL_BYTES {
        return queue.record(Load { data: to.bytes, ..load }, |batch| {
            let from = Staged::Shared(batch.put(data, to.bytes, wgpu::COPY_BUFFER_ALIGNMENT));
            batch.commands.push(Command::Write { from, to });
        });
    }
    let chunk = queue.lease(&queue.pools.upload, to.bytes)?;
    chunk.block().fill(gpu.device(), data, queue.probe().span(Kind::Upload, "upload"), &mut || ())?;
    queue.push(
        Load { chunks: chunk.block().size, ..load },
        Command::Write { from: Staged::Chunk(chunk, Route::Copy), to },
    )
}
