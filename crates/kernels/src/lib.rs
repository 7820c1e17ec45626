//! Lanework's algorithms: [`Array`]s, fused [`Expr`]essions and reductions, [`Random`] numbers, matmul, convolution and
//! pooling, Fourier transforms, scans, sorts and bins, [`Stencil`]s, image [`Filter`]s, and [`Sharded`] arrays.
//!
//! Each has a short call on arrays for the usual case, and those with options have a builder for them. [`VectorAdd`],
//! [`Matmul`] and [`StencilKernel`] are compiled ahead of use, and run on plain buffers.

// wgpu's handles are neither `Send` nor `Sync` in a browser, and one source serves both targets.
#![cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]

mod access;
mod array;
mod bins;
mod convolution;
mod dispatch;
mod element;
mod expr;
mod fast_paths;
mod fft;
mod filter;
mod library;
mod map;
mod matmul;
mod order;
mod pool;
mod random;
mod reduce;
mod scan;
mod shard;
mod slide;
mod sort;
mod stencil;
mod template;
pub mod tune;
mod view;

pub use array::Array;
pub use bins::{Segments, Side};
pub use convolution::Convolution;
pub use element::{Bits, Element, Float, Inexact, Integer, Number, Ordered, Part};
pub use expr::{Expr, Function, Operand};
pub use fast_paths::FastPaths;
pub use fft::Extent;
pub use filter::{Filter, Sample};
pub use map::{Eval, VectorAdd, VectorAddBuilder};
pub use matmul::{Factor, Matmul, MatmulBuilder, Precision, Product, Tile};
pub use num_complex::{self, Complex};
pub use pool::Pool;
pub use random::Random;
pub use reduce::Along;
pub use scan::{Compacted, Scan};
pub use shard::{Devices, Sharded, ShardedExpr, Slabs, Transport};
pub use sort::Sorting;
pub use stencil::{Boundary, Edges, Field, Stencil, StencilKernel, Team};
pub use tune::Tuner;
pub use view::{Pad, Select};
