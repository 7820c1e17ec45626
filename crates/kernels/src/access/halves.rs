//! The device's own conversions of `f16`, which take a few instructions where the portable ones take a dozen. WGSL lets them
//! flush subnormal numbers, round either way and lose infinity, so they are used only after a trial.

use compute_core::wgpu::DeviceType;
use compute_core::{Gpu, Result};

use crate::Expr;
use crate::expr::code::Code;
use crate::expr::node::{self, Operator};

/// Waits for the trial, and so for all work before it.
fn passes(gpu: &Gpu) -> Result<bool> {
    // A software device gains less than the trial costs, and a guest may not wait for it.
    if gpu.capabilities().device_type == DeviceType::Cpu || gpu.is_guest() {
        return Ok(false);
    }
    let [halves] = Expr::coordinates(gpu, [1 << 16])?;
    let are_alike = Expr::<bool>::new(node::test("converts_alike", [halves.node])).eval()?;
    Ok(!are_alike.read().wait()?.contains(&false))
}

/// `code` with the conversions of `gpu`, if they give the same bits.
pub(super) fn converting_on(gpu: &Gpu, mut code: Code) -> Code {
    for instruction in &mut code.instructions {
        let own = match instruction.operator {
            Operator::Named("widen") => "unpack",
            Operator::Named("narrow") => "pack",
            _ => continue,
        };
        // What keeps the trial from running is reported by the call that wanted it.
        if !gpu.passes_trial("f16", || passes(gpu)).unwrap_or(false) {
            break;
        }
        instruction.operator = Operator::Named(own);
    }
    code
}
