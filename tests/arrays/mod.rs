//! Arrays, their views and their expressions.

#[macro_use]
pub mod host;

mod creation;
mod floats;
mod functions;
mod gathers;
mod hooks;
mod integers;
mod interpreter;
mod random;
mod reductions;
mod statistics;
mod views;
mod writes;
