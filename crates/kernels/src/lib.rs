//! Lanework's algorithms: [`Array`]s, fused [`Expr`]essions, [`Matmul`] and [`Stencil`]s.
//!
//! Each has a short call on arrays for the usual case, and a builder that compiles ahead of use, takes options, shows
//! its WGSL and runs on plain buffers.

// wgpu's handles are neither `Send` nor `Sync` in a browser, and one source serves both targets.
#![cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]

mod array;
mod dispatch;
mod element;
mod expr;
mod fast_paths;
mod map;
mod matmul;
mod stencil;
mod template;

pub use array::Array;
pub use element::Element;
pub use expr::Expr;
pub use fast_paths::FastPaths;
pub use map::{VectorAdd, VectorAddBuilder};
pub use matmul::{Matmul, MatmulBuilder, Tile};
pub use stencil::{Boundary, Stencil, StencilBuilder, StencilKernel, Window};
