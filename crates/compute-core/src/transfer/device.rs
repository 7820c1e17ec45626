//! Copies and fills that stay on the device.

use smallvec::smallvec;

use super::moving;
use crate::pipeline::Pipeline;
use crate::profile::Purpose;
use crate::queue::{Command, Dispatch, Region};
use crate::{Gpu, Result};

/// Queues zeroing `to`, which is whole words.
pub(crate) fn clear(gpu: &Gpu, to: Region) -> Result<()> {
    if to.bytes == 0 {
        return Ok(());
    }
    gpu.queue().push(moving(to.bytes), Command::Clear(to))
}

/// As [`clear`], for a padded buffer that a kernel is about to use. All but a huge one is cleared by a kernel, which takes less
/// than ending the pass and starting another.
pub(crate) fn clear_in_pass(gpu: &Gpu, to: Region) -> Result<()> {
    if !(1..=1 << 26).contains(&to.bytes) {
        return clear(gpu, to);
    }
    let pipeline = Pipeline::of_runtime(gpu, "zero", shaders::runtime::ZERO, &[])?;
    let (grid, bytes) = ([groups_for(gpu, to.bytes), 1, 1], to.bytes);
    gpu.queue().dispatch(Dispatch::new(pipeline, smallvec![to], grid, Purpose::moving(bytes)), &[], moving(bytes).cost)
}

/// Workgroups of the runtime's size that give a lane 16 of `bytes`, or as many as the device allows.
fn groups_for(gpu: &Gpu, bytes: u64) -> u32 {
    let groups = bytes.div_ceil(16 * u64::from(Pipeline::runtime_workgroup_size(gpu)));
    groups.min(gpu.capabilities().limits.max_compute_workgroups_per_dimension.into()) as u32
}

/// Queues a copy between two regions of one length, in different buffers.
pub(crate) fn copy(gpu: &Gpu, from: Region, to: Region) -> Result<()> {
    if to.bytes == 0 {
        Ok(())
    } else if from.is_words() && to.is_words() {
        gpu.queue().push(moving(2 * to.bytes), Command::Copy { from, to })
    } else {
        splice(gpu, &from, &to, Rows { width: to.bytes, from_pitch: 0, to_pitch: to.bytes })
    }
}

/// Queues filling `to` with copies of `pattern`. If `padded`, the rest of its last word is nobody's.
pub(crate) fn fill(gpu: &Gpu, to: Region, pattern: &[u8], padded: bool) -> Result<()> {
    let words = Region { bytes: if padded { to.bytes.next_multiple_of(4) } else { to.bytes }, ..to.clone() };
    if to.bytes == 0 {
        return Ok(());
    } else if words.is_words() && pattern.iter().all(|&byte| byte == 0) {
        return clear(gpu, words);
    }
    // With a long row, few words straddle two.
    let row = gpu.upload(&pattern.repeat(if pattern.len() < 64 { 64 } else { 1 }))?;
    let width = row.storage.bytes();
    splice(gpu, &row.storage.words(), &to, Rows { width, from_pitch: 0, to_pitch: width })
}

/// The shape of a copy, in bytes.
pub(crate) struct Rows {
    pub width: u64,
    pub from_pitch: u64,
    pub to_pitch: u64,
}

/// Queues a copy of rows at any offsets, until `to` is full. It is a kernel, as buffer copies move whole words.
pub(crate) fn splice(gpu: &Gpu, from: &Region, to: &Region, rows: Rows) -> Result<()> {
    let pipeline = Pipeline::of_runtime(gpu, "splice", shaders::runtime::SPLICE, &[32])?;
    let (groups, size) = (u64::from(groups_for(gpu, to.bytes)), u64::from(Pipeline::runtime_workgroup_size(gpu)));
    let params = [from.offset, rows.from_pitch, rows.width, to.offset, rows.to_pitch, to.end(), groups * size];
    let dispatch = Dispatch::new(
        pipeline,
        smallvec![from.words_from_zero(), to.words_from_zero()],
        [groups as u32, 1, 1],
        Purpose::moving(2 * to.bytes),
    );
    gpu.queue().dispatch(dispatch, &[bytemuck::bytes_of(&params.map(|value| value as u32))], moving(2 * to.bytes).cost)
}
