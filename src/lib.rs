#![doc = include_str!("../README.md")]

pub use compute_core::*;
pub use kernels::*;

/// What most programs need: `use lanework::prelude::*;`.
pub mod prelude {
    pub use compute_core::{Buffer, Gpu, Kernel};
    pub use kernels::{Array, Boundary, Expr, Matmul, Stencil, VectorAdd};
}
