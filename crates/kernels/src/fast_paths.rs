//! Which variants of the algorithms a device gets.

use compute_core::Capabilities;

use crate::{Tile, access, stencil};

/// What the plans choose for large, typical jobs on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FastPaths {
    /// Whether a 5-point stencil exchanges cells by subgroup shuffles, and not through workgroup memory.
    pub stencil_shuffles: bool,
    /// The steps of a 5-point stencil in one pass over memory.
    pub stencil_steps_per_pass: u32,
    /// The tile of a large product, if any fits the device.
    pub matmul_tile: Option<Tile>,
    /// The most arrays that an expression reads in one kernel.
    pub fused_inputs: u32,
}

impl FastPaths {
    /// Asks the plans.
    pub fn of(capabilities: &Capabilities) -> Self {
        let (stencil_shuffles, stencil_steps_per_pass) = stencil::five_point_path(capabilities).unwrap_or((false, 1));
        let matmul_tile = crate::matmul::large_tile(capabilities);
        Self {
            stencil_shuffles,
            stencil_steps_per_pass,
            matmul_tile,
            fused_inputs: access::kernel_bindings(capabilities) - 1,
        }
    }
}
