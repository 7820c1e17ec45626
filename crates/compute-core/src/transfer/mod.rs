//! Moving bytes between the host and the device.
//!
//! Every transfer is a copy inside a batch, so it keeps its place in program order. Small ones share the batch's own
//! staging; large ones go through reused chunks.

mod read;
mod write;

pub(crate) use read::Download;
pub(crate) use write::{clear, write};

use crate::Storage;
use crate::plan::Work;
use crate::queue::Region;

/// The most bytes of a transfer that shares its batch's staging.
const SMALL_BYTES: u64 = 32 << 10;

/// Copies move whole words. The bytes past a buffer's end are its own padding.
fn whole(storage: &Storage) -> Region {
    Region {
        memory: storage.memory.clone(),
        offset: 0,
        bytes: storage.bytes().next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT),
    }
}

fn cost(bytes: u64) -> u64 {
    Work { bytes, operations: 0 }.cost()
}
