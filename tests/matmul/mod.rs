//! Matmul, against `f64` on the host.
//!
//! A software driver takes about a second for each kernel, so a quick run reaches each branch of the templates once,
//! with small tiles. A thorough one combines them, and plans as for a large card.

mod epilogues;
pub mod host;
mod shapes;
mod units;
