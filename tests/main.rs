//! The whole suite, through the public API. `cargo xtask test` runs it on each rig; see docs/testing.md.

#[macro_use]
mod harness;

#[macro_use]
mod arrays;
#[cfg(target_family = "wasm")]
mod browser;
mod buffers;
mod convolution;
mod devices;
mod expressions;
mod faults;
mod fft;
mod filters;
mod frames;
mod guest;
mod kernels;
mod launches;
mod matmul;
mod model;
#[cfg(not(target_family = "wasm"))]
mod native;
mod offload;
mod ordering;
mod plans;
mod profiler;
#[cfg(not(target_family = "wasm"))]
mod resnet;
mod shard;
mod stencil;
mod streams;
mod transfers;
#[cfg(not(target_family = "wasm"))]
mod translation;
mod tuning;
