//! The smallest browser program on Lanework. `cargo xtask web --check` runs it and holds it to a size.

#![cfg(target_family = "wasm")]

#[cfg(feature = "kernel")]
mod kernel;
mod square;
