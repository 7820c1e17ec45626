//! Turns a batch into wgpu commands.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::sync::Arc;

use smallvec::SmallVec;

use super::batch::{Batch, STAMP_BYTES};
use super::{Command, Dispatch, Staged};

/// A pipeline's address, then the address, offset and size of each block bound to it. The batch keeps them all alive.
type GroupKey = SmallVec<[u64; 10]>;

pub(super) struct Encoder<'a> {
    pub device: &'a wgpu::Device,
    /// Holds the batch's data by the time that its commands run.
    pub data: &'a wgpu::Buffer,
    pub receipt: &'a wgpu::Buffer,
}

impl Encoder<'_> {
    pub fn encode(&self, batch: &Batch) -> wgpu::CommandBuffer {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut groups = HashMap::new();
        for run in batch.commands.chunk_by(|a, b| matches!((a, b), (Command::Dispatch(_), Command::Dispatch(_)))) {
            match &run[0] {
                Command::Dispatch(_) => self.pass(&mut encoder, run, &mut groups),
                Command::Clear(to) => encoder.clear_buffer(to.raw(), to.offset, Some(to.bytes)),
                Command::Copy { from, to } => {
                    encoder.copy_buffer_to_buffer(from.raw(), from.offset, to.raw(), to.offset, to.bytes);
                }
                Command::Write { from, to } => {
                    let (staging, offset) = locate(from, self.data);
                    encoder.copy_buffer_to_buffer(staging, offset, to.raw(), to.offset, to.bytes);
                }
                Command::Read { from, to, .. } => {
                    let (staging, offset) = locate(to, self.receipt);
                    encoder.copy_buffer_to_buffer(from.raw(), from.offset, staging, offset, from.bytes);
                }
            }
        }
        encoder.copy_buffer_to_buffer(self.data, 0, self.receipt, 0, STAMP_BYTES);
        encoder.finish()
    }

    fn pass(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        run: &[Command],
        groups: &mut HashMap<GroupKey, wgpu::BindGroup>,
    ) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for command in run {
            let Command::Dispatch(dispatch) = command else { continue };
            let regions =
                dispatch.storage.iter().flat_map(|r| [Arc::as_ptr(&r.memory.block) as u64, r.offset, r.bytes]);
            let key = [Arc::as_ptr(&dispatch.pipeline) as u64].into_iter().chain(regions).collect();
            pass.set_pipeline(&dispatch.pipeline.raw);
            pass.set_bind_group(
                0,
                &*groups.entry(key).or_insert_with(|| self.bind_group(dispatch)),
                &dispatch.uniforms,
            );
            let [x, y, z] = dispatch.grid;
            pass.dispatch_workgroups(x, y, z);
        }
    }

    fn bind_group(&self, dispatch: &Dispatch) -> wgpu::BindGroup {
        let uniforms = dispatch.pipeline.signature.uniforms.iter().map(|&size| (self.data, 0, size));
        let storage = dispatch.storage.iter().map(|region| (region.raw(), region.offset, region.bytes));
        let entry = |((buffer, offset, size), binding)| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset,
                size: NonZeroU64::new(size),
            }),
        };
        let entries: SmallVec<[_; 8]> = uniforms.chain(storage).zip(0..).map(entry).collect();
        let layout = &dispatch.pipeline.layout;
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}

fn locate<'a>(staged: &'a Staged, shared: &'a wgpu::Buffer) -> (&'a wgpu::Buffer, u64) {
    match staged {
        Staged::Shared(offset) => (shared, *offset),
        Staged::Chunk(lease) => (&lease.block().raw, 0),
    }
}
