//! Lanework's runtime: a [`Gpu`], typed [`Buffer`]s on it, your own [`Kernel`]s, [`Stream`]s, and the engine that runs
//! [`plan`]s.
//!
//! Calls take effect in program order and return before the GPU has done the work. Whatever waits for the GPU is a
//! [`Pending`] future, which finishes under any executor.
//!
//! ```
//! use compute_core::Gpu;
//!
//! let gpu = Gpu::open().wait()?;
//! let numbers = gpu.upload(&[1u32, 2, 3])?;
//! assert_eq!(numbers.read().wait()?, [1, 2, 3]);
//! # Ok::<(), compute_core::Error>(())
//! ```

// wgpu's handles are neither `Send` nor `Sync` in a browser, and one source serves both targets.
#![cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]

mod adapter;
mod background;
mod buffer;
mod builder;
mod cache;
mod capabilities;
mod constants;
mod driver_faults;
mod error;
mod gpu;
mod guest;
mod kernel;
mod matrix_units;
mod memory;
mod offload;
mod pending;
mod pipeline;
pub mod plan;
mod platform;
pub mod profile;
mod queue;
mod scope;
mod slice;
mod stream;
mod transfer;
mod tuning;
mod wgsl;

pub use adapter::{Adapter, adapters};
pub use buffer::Buffer;
pub use builder::GpuBuilder;
pub use bytemuck::{self, Pod};
pub use capabilities::Capabilities;
pub use error::{Error, Result};
pub use gpu::{Gpu, Stats};
pub use half::f16;
pub use kernel::{Args, Count, Kernel, KernelBuilder, inspect};
pub use matrix_units::MatrixUnits;
pub use memory::Storage;
pub use offload::{Bound, Calibration, Estimate, Job};
pub use pending::Pending;
pub use platform::Instant;
pub use slice::{IntoSlice, IntoSliceMut, Slice, SliceMut};
pub use stream::{Chunk, Chunks, Slices, Source, Stream};
pub use tuning::{Tuning, TuningFile};
pub use wgpu;
