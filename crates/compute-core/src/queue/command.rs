//! Commands as plain data, and how a failure spreads through them.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::memory::{Fault, Lease, Memory};
use crate::pipeline::Pipeline;
use crate::profile::Purpose;
use crate::{Error, Result};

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

    pub fn end(&self) -> u64 {
        self.offset + self.bytes
    }

    /// Whether a buffer copy can move exactly this.
    pub fn is_words(&self) -> bool {
        (self.offset | self.bytes).is_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT)
    }

    /// A region that holds this one and can be bound.
    pub fn words_from_zero(&self) -> Self {
        Self { memory: self.memory.clone(), offset: 0, bytes: self.end().next_multiple_of(4) }
    }

    pub fn raw(&self) -> &wgpu::Buffer {
        &self.memory.block.raw
    }

    /// An error from `operation` if `written` is the same wgpu buffer. Only importing one twice brings that about.
    pub fn check_apart(&self, written: &Self, operation: &str) -> Result<()> {
        if self.raw() == written.raw() {
            return Err(Error::Invalid(format!(
                "{operation}: the buffer that it writes is also another of its arguments"
            )));
        }
        Ok(())
    }
}

pub(crate) struct Dispatch {
    pub pipeline: Arc<Pipeline>,
    pub storage: SmallVec<[Region; 3]>,
    /// Where each uniform is in the batch's data.
    pub uniforms: SmallVec<[u32; 4]>,
    pub grid: Grid,
    pub purpose: Purpose,
}

pub(crate) enum Grid {
    Direct([u32; 3]),
    /// Written on the device: the workgroups along each axis, and from byte 16 on the first uniform.
    Indirect(Region),
}

impl Dispatch {
    pub fn new(pipeline: Arc<Pipeline>, storage: SmallVec<[Region; 3]>, grid: [u32; 3], purpose: Purpose) -> Self {
        Self { pipeline, storage, uniforms: SmallVec::new(), grid: Grid::Direct(grid), purpose }
    }
}

/// Where a transfer's bytes wait on the host's side.
#[derive(Clone)]
pub(crate) enum Staged {
    /// At this offset in the batch's data, or in its receipt.
    Shared(u64),
    /// At the start of a block of their own, which is mapped when the batch has run.
    Chunk(Arc<Lease>, Route),
}

/// How bytes get between a chunk and a buffer.
#[derive(Clone)]
pub(crate) enum Route {
    Copy,
    /// By this kernel, in this many workgroups.
    Ferry(Arc<Pipeline>, u32),
    /// The chunk is the buffer.
    InPlace,
}

/// Turns a word that a kernel left, and that is not zero, into its error.
pub(crate) type Complaint = Box<dyn Fn(u32) -> Error + Send + Sync>;

pub(crate) enum Command {
    Dispatch(Dispatch),
    Clear(Region),
    Copy {
        from: Region,
        to: Region,
    },
    Write {
        from: Staged,
        to: Region,
    },
    Read {
        from: Region,
        to: Staged,
        fault: Arc<Fault>,
    },
    /// Reads the word `status` to `at` in the receipt. Unless it is zero, it `spoils` some buffers.
    ///
    /// The read is put off until the batch's end, so that it ends no pass. The lease keeps the word from being reused.
    Verify {
        status: Region,
        _lease: Option<Arc<Lease>>,
        at: u64,
        spoils: Vec<Arc<Memory>>,
        complaint: Complaint,
    },
    /// Copies all of a texture's first level to or from rows that are `pitch` bytes apart. One that is
    /// written has a `fault`.
    Texture {
        texture: wgpu::Texture,
        rows: Region,
        pitch: u32,
        fault: Option<Arc<Fault>>,
    },
}

impl Command {
    /// Marks what this command wrote, if it read something spoiled or its batch failed. Called in program order.
    pub fn spread(&self, receipt: Result<&[u8], &Error>) {
        let verified;
        let own = match self {
            Self::Dispatch(Dispatch { pipeline, storage, grid, .. }) => {
                let grid = if let Grid::Indirect(region) = grid { Some(region) } else { None };
                pipeline.fault.get().or_else(|| storage.iter().chain(grid).find_map(|region| region.memory.fault.get()))
            }
            Self::Copy { from, .. } | Self::Read { from, .. } | Self::Texture { rows: from, .. } => {
                from.memory.fault.get()
            }
            Self::Verify { at, complaint, .. } => {
                let status = receipt.map_or(0, |receipt| bytemuck::pod_read_unaligned(&receipt[*at as usize..][..4]));
                verified = (status != 0).then(|| complaint(status));
                verified.as_ref()
            }
            Self::Clear(_) | Self::Write { .. } => None,
        };
        let Some(error) = own.or(receipt.err()) else { return };
        let spoil = |fault: &Fault| _ = fault.set(error.clone());
        match self {
            Self::Dispatch(Dispatch { storage, pipeline, .. }) => {
                let written = storage.iter().zip(&pipeline.signature.writes).filter(|(_, writes)| **writes);
                written.for_each(|(region, _)| spoil(&region.memory.fault));
            }
            Self::Clear(to)
            | Self::Copy { to, .. }
            | Self::Write { to, .. }
            | Self::Texture { rows: to, fault: None, .. } => spoil(&to.memory.fault),
            Self::Verify { spoils, .. } => spoils.iter().for_each(|memory| spoil(&memory.fault)),
            Self::Read { fault, .. } | Self::Texture { fault: Some(fault), .. } => spoil(fault),
        }
    }
}
