//! From the host to the device.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::{SMALL_BYTES, cost, whole};
use crate::queue::{Command, Load, Staged, unreachable_device};
use crate::{Result, Storage, platform, scope};

/// Queues a copy of `data` over all of `storage`.
pub(crate) fn write(storage: &Storage, data: &[u8]) -> Result<()> {
    let (queue, region) = (storage.gpu().queue(), whole(storage));
    for (data, start) in data.chunks(queue.chunk_bytes as usize).zip((0..).step_by(queue.chunk_bytes as usize)) {
        let to = region.part(start, queue.chunk_bytes);
        let load = Load { cost: cost(to.bytes), ..Load::default() };
        if to.bytes <= SMALL_BYTES {
            queue.record(Load { data: to.bytes, ..load }, |batch| {
                let from = Staged::Shared(batch.put(data, to.bytes, wgpu::COPY_BUFFER_ALIGNMENT));
                batch.commands.push(Command::Write { from, to });
            })?;
        } else {
            let chunk = queue.lease(&queue.pools.upload, to.bytes)?;
            let block = chunk.block();
            block.mapped.store(false, SeqCst);
            let mut view = block.raw.get_mapped_range_mut(..to.bytes).map_err(|_| unreachable_device())?;
            platform::copy(view.slice(..data.len()), data);
            drop(view);
            drop(scope::watch(&queue.device, || block.raw.unmap()));
            queue.record(Load { chunks: to.bytes, ..load }, |batch| {
                batch.commands.push(Command::Write { from: Staged::Chunk(Arc::new(chunk)), to });
            })?;
        }
    }
    Ok(())
}

/// Queues zeroing all of `storage`.
pub(crate) fn clear(storage: &Storage) -> Result<()> {
    let region = whole(storage);
    if region.bytes == 0 {
        return Ok(());
    }
    let load = Load { cost: cost(region.bytes), ..Load::default() };
    storage.gpu().queue().record(load, |batch| batch.commands.push(Command::Clear(region)))
}
