//! Lanework's benchmark cases. Each calls the public API as a user would, and checks its result before it is timed.
//!
//! An area is a module with its table of cases and its references, which the examples use too. Its peers are in the
//! file of the same name in `benches/peers`.

pub mod arrays;
pub mod brighten;
mod case;
pub mod common;
pub mod convolution;
mod fft;
mod filters;
pub mod matmul;
mod ordering;
mod profiler;
mod runtime;
pub mod selftest;
pub mod sharding;
pub mod stencil;
#[cfg(not(target_family = "wasm"))]
pub mod sweep;
mod timing;

pub use case::{Case, Measurement};
pub use matmul::first_product;
pub use timing::median_of_five;

const AREAS: &[case::Area] = &[
    arrays::CASES,
    matmul::CASES,
    convolution::CASES,
    stencil::CASES,
    filters::CASES,
    fft::CASES,
    ordering::CASES,
    runtime::CASES,
    profiler::CASES,
    sharding::CASES,
];
