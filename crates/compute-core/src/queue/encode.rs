//! Turns a batch into wgpu commands.

use std::num::NonZeroU64;
use std::sync::Arc;

use smallvec::SmallVec;

use super::batch::{Batch, STAMP_BYTES};
use super::timer::{Queries, Timing};
use super::{Command, Dispatch, Grid, Queue, Region, Route, Staged};
use crate::cache::KeyWord;
use crate::memory::Block;
use crate::pipeline::Pipeline;

/// A buffer, an offset and a size.
type Range<'a> = (&'a wgpu::Buffer, u64, u64);

fn range(region: &Region) -> Range<'_> {
    (region.raw(), region.offset, region.bytes)
}

/// The wgpu commands of `batch`, for one submission, or for one a group if the host has to time them. `data` holds the
/// batch's data by the time that they run.
pub(super) fn encode(
    queue: &Queue,
    data: &Block,
    receipt: &wgpu::Buffer,
    batch: &Batch,
    is_stamped: bool,
    timing: Option<&Timing>,
) -> Vec<wgpu::CommandBuffer> {
    let begin = || queue.device.create_command_encoder(&Default::default());
    let stamps_at = timing.and_then(|timing| timing.stamps_at);
    let queries = stamps_at.map(|_| queue.timeline.timer.queries(&queue.device));
    let mut encoder =
        Encoder { queue, data, receipt, queries, next_query: 0, pass: None, pipeline: None, raw: begin() };
    let (mut parts, whole) = (Vec::new(), 0..batch.commands.len());
    encoder.timestamp();
    for group in timing.map_or(std::slice::from_ref(&whole), |timing| &timing.sharing.groups) {
        if group.start > 0 && queries.is_none() {
            if let Some(at) = timing.and_then(|timing| timing.proofs_at) {
                encoder.stamp(at + STAMP_BYTES * parts.len() as u64);
            }
            parts.push(std::mem::replace(encoder.outside_pass(), begin()).finish());
        }
        batch.commands[group.clone()].iter().for_each(|command| encoder.command(command));
        encoder.timestamp();
    }
    if let Some((Queries { set, resolved, .. }, at)) = queries.zip(stamps_at) {
        let (count, bytes) = (encoder.next_query, 8 * u64::from(encoder.next_query));
        encoder.outside_pass().resolve_query_set(set, 0..count, resolved, 0);
        encoder.copy((resolved, 0, bytes), (receipt, at, bytes));
    }
    for command in &batch.commands {
        if let Command::Verify { status, at, .. } = command {
            encoder.copy(range(status), (receipt, *at, status.bytes));
        }
    }
    if is_stamped {
        encoder.stamp(0);
    }
    encoder.pass = None;
    parts.push(encoder.raw.finish());
    parts
}

struct Encoder<'a> {
    queue: &'a Queue,
    data: &'a Block,
    receipt: &'a wgpu::Buffer,
    queries: Option<&'a Queries>,
    next_query: u32,
    /// Dispatches in a row share a pass.
    pass: Option<wgpu::ComputePass<'static>>,
    /// The one that the pass has. Setting it again would be one more call into a browser.
    pipeline: Option<*const Pipeline>,
    raw: wgpu::CommandEncoder,
}

impl Encoder<'_> {
    fn command(&mut self, command: &Command) {
        let (data, receipt) = (&self.data.raw, self.receipt);
        match command {
            Command::Dispatch(dispatch) => self.dispatch(dispatch),
            Command::Clear(to) => self.outside_pass().clear_buffer(to.raw(), to.offset, Some(to.bytes)),
            Command::Copy { from, to } => self.copy(range(from), range(to)),
            Command::Write { from: Staged::Shared(at), to } => self.copy((data, *at, to.bytes), range(to)),
            Command::Write { from: Staged::Chunk(chunk, route), to } => {
                self.carry(route, (&chunk.block().raw, 0, to.bytes), range(to))
            }
            Command::Read { from, to: Staged::Shared(at), .. } => self.copy(range(from), (receipt, *at, from.bytes)),
            Command::Verify { .. } => {}
            Command::Read { from, to: Staged::Chunk(chunk, route), .. } => {
                self.carry(route, range(from), (&chunk.block().raw, 0, from.bytes))
            }
            Command::Texture { texture, rows, pitch, fault } => {
                let (offset, size) = (rows.offset, texture.size());
                let layout = wgpu::TexelCopyBufferLayout {
                    offset,
                    bytes_per_row: Some(*pitch),
                    rows_per_image: Some(size.height),
                };
                let (buffer, texels) =
                    (wgpu::TexelCopyBufferInfo { buffer: rows.raw(), layout }, texture.as_image_copy());
                match fault {
                    Some(_) => self.outside_pass().copy_buffer_to_texture(buffer, texels, size),
                    None => self.outside_pass().copy_texture_to_buffer(texels, buffer, size),
                }
            }
        }
    }

    /// Has the batch's serial number written to its receipt.
    fn stamp(&mut self, at: u64) {
        self.copy((&self.data.raw, 0, STAMP_BYTES), (self.receipt, at, STAMP_BYTES));
    }

    /// Has the time written at which all commands so far have ended, if the batch has timestamps.
    fn timestamp(&mut self) {
        let Some(Queries { set, are_inline, .. }) = self.queries else { return };
        match &mut self.pass {
            Some(pass) if *are_inline => pass.write_timestamp(set, self.next_query),
            None if *are_inline => self.raw.write_timestamp(set, self.next_query),
            _ => {
                self.pass();
                self.pass = None;
            }
        }
        self.next_query += 1;
    }

    fn pass(&mut self) -> &mut wgpu::ComputePass<'static> {
        self.pass.get_or_insert_with(|| {
            self.pipeline = None;
            let at_its_end = self.queries.filter(|queries| !queries.are_inline);
            let timestamp_writes = at_its_end.map(|queries| wgpu::ComputePassTimestampWrites {
                query_set: &queries.set,
                beginning_of_pass_write_index: None,
                end_of_pass_write_index: Some(self.next_query),
            });
            self.raw
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes })
                .forget_lifetime()
        })
    }

    fn bind(
        &mut self,
        pipeline: &Pipeline,
        group: &wgpu::BindGroup,
        offsets: &[u32],
    ) -> &mut wgpu::ComputePass<'static> {
        self.pass();
        if self.pipeline.replace(pipeline) != Some(pipeline) {
            self.pass().set_pipeline(&pipeline.raw);
        }
        let pass = self.pass();
        pass.set_bind_group(0, group, offsets);
        pass
    }

    fn outside_pass(&mut self) -> &mut wgpu::CommandEncoder {
        self.pass = None;
        &mut self.raw
    }

    fn copy(&mut self, from: Range, to: Range) {
        self.outside_pass().copy_buffer_to_buffer(from.0, from.1, to.0, to.1, from.2);
    }

    fn carry(&mut self, route: &Route, from: Range, to: Range) {
        match route {
            Route::Copy => self.copy(from, to),
            Route::Ferry(pipeline, groups) => {
                let group = bind_group(&self.queue.device, pipeline, [from, to].into_iter());
                self.bind(pipeline, &group, &[]).dispatch_workgroups(*groups, 1, 1);
            }
            Route::InPlace => {}
        }
    }

    fn dispatch(&mut self, Dispatch { pipeline, storage, uniforms, grid, .. }: &Dispatch) {
        let (device, data) = (&self.queue.device, &self.data.raw);
        if let Grid::Indirect(region) = grid {
            let launch = region.part(16, u64::MAX);
            self.copy(range(&launch), (data, uniforms[0].into(), launch.bytes));
        }
        let (dynamic, fixed) = uniforms.split_at(pipeline.dynamic_uniforms);
        let offsets = dynamic.iter().map(|_| 0).chain(fixed.iter().map(|&offset| offset.into()));
        let regions =
            storage.iter().flat_map(|region| [Arc::as_ptr(&region.memory.block) as u64, region.offset, region.bytes]);
        let key = [Arc::as_ptr(pipeline) as u64, std::ptr::from_ref(self.data) as u64]
            .into_iter()
            .chain(fixed.iter().map(|&offset| offset.into()))
            .chain(regions);
        let group = self.queue.groups.get_or_make(key.map(KeyWord).collect(), pipeline, || {
            let uniforms = offsets.zip(&pipeline.signature.uniforms).map(|(offset, &size)| (data, offset, size));
            bind_group(device, pipeline, uniforms.chain(storage.iter().map(range)))
        });
        let pass = self.bind(pipeline, &group, dynamic);
        match grid {
            Grid::Direct([x, y, z]) => pass.dispatch_workgroups(*x, *y, *z),
            Grid::Indirect(region) => pass.dispatch_workgroups_indirect(region.raw(), region.offset),
        }
    }
}

fn bind_group<'a>(
    device: &wgpu::Device,
    pipeline: &Pipeline,
    ranges: impl Iterator<Item = Range<'a>>,
) -> wgpu::BindGroup {
    let entry = |((buffer, offset, size), binding)| wgpu::BindGroupEntry {
        binding,
        resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size: NonZeroU64::new(size) }),
    };
    let entries: SmallVec<[_; 8]> = ranges.zip(0..).map(entry).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &pipeline.layout, entries: &entries })
}
