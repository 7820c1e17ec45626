//! Commands as plain data, and how a failure spreads through them.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::Error;
use crate::memory::{Fault, Lease, Memory};
use crate::pipeline::Pipeline;

/// Bytes of a buffer.
#[derive(Clone)]
pub(crate) struct Region {
    pub memory: Arc<Memory>,
    pub offset: u64,
    pub bytes: u64,
}

impl Region {
    /// At most `bytes` of this, from `start` on.
    pub fn part(&self, start: u64, bytes: u64) -> Self {
        Self { memory: self.memory.clone(), offset: self.offset + start, bytes: bytes.min(self.bytes - start) }
    }

    pub fn raw(&self) -> &wgpu::Buffer {
        &self.memory.block.raw
    }
}

pub(crate) struct Dispatch {
    pub pipeline: Arc<Pipeline>,
    pub storage: SmallVec<[Region; 3]>,
    /// Where each uniform is in the batch's data.
    pub uniforms: SmallVec<[u32; 4]>,
    pub grid: [u32; 3],
}

impl Dispatch {
    pub fn new(pipeline: Arc<Pipeline>, storage: SmallVec<[Region; 3]>, grid: [u32; 3]) -> Self {
        Self { pipeline, storage, uniforms: SmallVec::new(), grid }
    }
}

/// Where a transfer's bytes wait on the host's side.
#[derive(Clone)]
pub(crate) enum Staged {
    /// At this offset in the batch's data, or in its receipt.
    Shared(u64),
    /// At the start of a block of their own.
    Chunk(Arc<Lease>),
}

pub(crate) enum Command {
    Dispatch(Dispatch),
    Clear(Region),
    Copy { from: Region, to: Region },
    Write { from: Staged, to: Region },
    Read { from: Region, to: Staged, fault: Arc<Fault> },
}

impl Command {
    /// Marks what this command wrote, if its batch failed or it read something spoiled. Called in program order.
    pub fn spread(&self, failure: Option<&Error>) {
        let inherited = match self {
            Self::Dispatch(dispatch) => dispatch.storage.iter().find_map(|region| region.memory.fault.get()),
            Self::Copy { from, .. } | Self::Read { from, .. } => from.memory.fault.get(),
            Self::Clear(_) | Self::Write { .. } => None,
        };
        let Some(error) = inherited.or(failure) else { return };
        let spoil = |fault: &Fault| _ = fault.set(error.clone());
        match self {
            Self::Dispatch(Dispatch { storage, pipeline, .. }) => {
                let written = storage.iter().zip(&pipeline.signature.writes).filter(|(_, writes)| **writes);
                written.for_each(|(region, _)| spoil(&region.memory.fault));
            }
            Self::Clear(to) | Self::Copy { to, .. } | Self::Write { to, .. } => spoil(&to.memory.fault),
            Self::Read { fault, .. } => spoil(fault),
        }
    }
}
