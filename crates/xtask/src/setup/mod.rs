//! Installing what the commands need. Everything goes in the user's cache, except the system's packages and what
//! rustup adds to its toolchain.

pub mod bindgen;
pub mod browser;
pub mod cache;
pub mod conda;
pub mod dawn;
pub mod debian;
pub mod lavapipe;
pub mod mpi;
pub mod npm;
pub mod python;
pub mod rust;
pub mod swiftshader;
pub mod system;
pub mod wine;
