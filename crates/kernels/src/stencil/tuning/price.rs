//! What one step of one cell costs, in arithmetic instructions of a lane. The constants were fitted on an H100.

use compute_core::Capabilities;
use compute_core::wgpu::DeviceType;

use crate::stencil::fused::{Fused, Layout};
use crate::stencil::system::System;

const BYTE: f32 = 11.0;
/// Many multiplications merge with an addition.
const OPERATION: f32 = 0.7;
/// A shuffle, or an access to workgroup memory.
const TRANSFER: f32 = 4.0;
const BARRIER: f32 = 32.0;
/// A processor runs the lanes of a workgroup in turn, and saves all their registers at each barrier.
const BARRIER_IN_SOFTWARE: f32 = 1000.0;
/// A cell's share of a launch, in a grid of 512 × 512.
const LAUNCH: f32 = 340.0;
/// The rows of a band, on a grid that is large enough to matter.
const TYPICAL_BAND: f32 = 150.0;

/// The lanes that a core holds at once, when each keeps cells in this many registers and needs some 40 more.
pub(super) fn resident_lanes(registers: u32) -> u32 {
    match registers {
        ..=64 => 512,
        65..=124 => 384,
        _ => 256,
    }
}

/// What a pass spends on a cell that it writes, for memory and for arithmetic, in bands of `band` rows.
pub(super) fn of_pass(capabilities: &Capabilities, fused: &Fused, layout: &Layout, band: f32) -> [f32; 2] {
    let area = |[rows, columns]: [u32; 2]| (rows * columns) as f32;
    let overlap = area(layout.held()) / area(layout.written()) * (1.0 + layout.warm_up() as f32 / band);
    let barrier = if capabilities.device_type == DeviceType::Cpu { BARRIER_IN_SOFTWARE } else { BARRIER };
    let exchanges = TRANSFER * layout.transfers() as f32 + barrier * layout.barriers() as f32;
    let arithmetic = OPERATION * (fused.steps * fused.system.operations()) as f32 + exchanges / area(fused.team.cells);
    // The halo is read and not written.
    let writing = if fused.access.scatters() { 0.8 * fused.team.cells[1] as f32 } else { 1.0 };
    [BYTE * fused.system.moved_bytes() as f32 * (writing + overlap) / 2.0, arithmetic * overlap]
}

/// Over a run of `steps` steps, whose last pass may be short, if memory is `dearer` by this factor.
pub(super) fn fused(
    capabilities: &Capabilities,
    fused: &Fused,
    layout: &Layout,
    steps: u64,
    is_small: bool,
    dearer: f32,
) -> f32 {
    let [memory, arithmetic] = of_pass(capabilities, fused, layout, TYPICAL_BAND);
    // With few lanes on a core, or few rows in flight, fewer waits are hidden.
    let lanes = resident_lanes(layout.registers(&fused.system)).max(fused.workgroup_size());
    let stalls = (if lanes > 256 { 1.0 } else { 1.12 }) + 0.1 / fused.team.in_flight as f32;
    let pass = if is_small { LAUNCH + memory / 4.0 + arithmetic } else { both(dearer * memory, arithmetic) * stalls };
    pass * steps.div_ceil(fused.steps.into()) as f32 / steps as f32
}

pub(super) fn direct(system: &System, is_small: bool, dearer: f32) -> f32 {
    // Each tap has an address to compute, and each cell its coordinates.
    let addresses = 16 * system.taps().count() + 60 * system.stages.len();
    let (stages, arithmetic) = (system.stages.len() as f32, OPERATION * system.operations() as f32 + addresses as f32);
    both(dearer * stages * BYTE * system.moved_bytes() as f32, arithmetic)
        + if is_small { stages * LAUNCH } else { 0.0 }
}

/// Memory and arithmetic overlap, but not perfectly.
fn both(memory: f32, arithmetic: f32) -> f32 {
    memory.max(arithmetic) + 0.3 * memory.min(arithmetic)
}
