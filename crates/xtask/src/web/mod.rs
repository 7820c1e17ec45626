//! `cargo xtask web`.

pub mod wasm;
