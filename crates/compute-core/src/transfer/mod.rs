//! Moving bytes between the host and the device, and on the device.
//!
//! Every transfer is a command inside a batch, so it keeps its place in program order. Small ones share the batch's
//! own staging; large ones go through reused chunks.

mod device;
#[cfg_attr(not(target_family = "wasm"), path = "host_threads.rs")]
#[cfg_attr(target_family = "wasm", path = "host_browser.rs")]
pub(crate) mod host;
mod read;
mod write;

pub(crate) use device::{Rows, clear, clear_in_pass, copy, fill, splice};
pub(crate) use read::{Arrived, Download, Piece};
pub(crate) use write::write;

use crate::plan::Work;
use crate::queue::Load;

/// The most bytes of a transfer that shares its batch's staging.
const SMALL_BYTES: u64 = 32 << 10;

/// The load of moving `bytes`.
pub(crate) fn moving(bytes: u64) -> Load {
    Load { cost: Work { bytes, operations: 0 }.cost(), ..Load::default() }
}
