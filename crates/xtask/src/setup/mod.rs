//! Installing what the commands need. Everything goes in the user's cache, except the system's Vulkan packages and
//! what rustup adds to its toolchain.

mod cache;
mod conda;
pub mod lavapipe;
pub mod python;
pub mod rust;
mod system;
