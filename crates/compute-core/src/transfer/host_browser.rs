//! Copies to and from mapped memory, in a browser. It lies outside wasm's own, and wgpu's views of it would copy it all
//! once more on the way out and twice more on the way in.

use js_sys::Uint8Array;

use crate::Result;
use crate::profile::Span;
use crate::queue::unreachable_device;

/// Fills `to` from `view`, from its byte `skip` on.
pub(crate) fn read(to: &mut [u8], view: &wgpu::BufferView, skip: usize) {
    view.as_uint8array().subarray(skip as u32, (skip + to.len()) as u32).copy_to(to);
}

/// Copies `data` into a mapped buffer, zeroes the rest of its first `bytes`, and runs `beside`.
pub(crate) fn write(
    to: &wgpu::Buffer,
    bytes: usize,
    data: &[u8],
    copying: Option<Span>,
    beside: &mut dyn FnMut(),
) -> Result<()> {
    let mapped = to.as_webgpu().and_then(|to| to.get_mapped_range_with_u32_and_u32(0, bytes as u32).ok());
    let mapped = Uint8Array::new(&mapped.ok_or_else(unreachable_device)?.into());
    mapped.fill(0, data.len() as u32, bytes as u32).subarray(0, data.len() as u32).copy_from(data);
    drop(copying);
    beside();
    Ok(())
}
