#![doc = include_str!("../README.md")]

pub use compute_core::*;
pub use kernels::*;

/// What most programs need: `use lanework::prelude::*;`.
pub mod prelude {
    pub use compute_core::{Buffer, Gpu, Kernel};
    pub use kernels::{Array, Boundary, Eval, Expr, Field, Filter, Matmul, Pad, Random, Stencil, VectorAdd, s};
    pub use kernels::{Devices, Sharded};
}

/// The manual's examples are tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/arrays.md")]
#[doc = include_str!("../docs/fft.md")]
#[doc = include_str!("../docs/filters.md")]
#[doc = include_str!("../docs/from-cuda.md")]
#[doc = include_str!("../docs/kernels.md")]
#[doc = include_str!("../docs/matmul.md")]
#[doc = include_str!("../docs/ordering.md")]
#[doc = include_str!("../docs/profiling.md")]
#[doc = include_str!("../docs/runtime.md")]
#[doc = include_str!("../docs/sharding.md")]
#[doc = include_str!("../docs/stencils.md")]
#[doc = include_str!("../docs/tuning.md")]
struct Manual;
