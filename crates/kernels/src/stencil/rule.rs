//! A stencil's expression, checked and measured.

use std::sync::Arc;

use compute_core::{Error, Result};
use minijinja::{Value, context};

use super::tuning::{MAX_OPERATIONS, MAX_REACH};
use crate::Expr;
use crate::expr::Flat;
use crate::expr::code::Code;
use crate::expr::node::Input;

/// The most cells that a rule reads. Drivers take more than linear time to compile them.
const MAX_CELLS: usize = 1024;

/// How many cells a window extends from its own, each way.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Reach {
    pub up: u32,
    pub down: u32,
    pub left: u32,
    pub right: u32,
}

#[derive(Debug, Hash)]
pub(super) struct Rule {
    pub code: Code,
    /// The offset of each of the code's inputs.
    pub taps: Vec<[i32; 2]>,
    pub reach: Reach,
}

impl Rule {
    /// The rule of `expr`, and its scalars.
    pub fn new(expr: &Expr<f32>) -> Result<(Arc<Self>, Arc<[u32]>)> {
        let flat = Flat::new("stencil", [&expr.node], MAX_OPERATIONS)?;
        let tap = |input: &&Input| match **input {
            Input::Tap(offset) if offset.iter().all(|cells| cells.unsigned_abs() <= MAX_REACH) => Ok(offset),
            Input::Tap(offset) => {
                Err(Error::Limit(format!("stencil: the offset {offset:?} reaches past the limit of {MAX_REACH} cells")))
            }
            _ => {
                Err(Error::Invalid("stencil: the rule holds an array; it can read only its window and scalars".into()))
            }
        };
        let taps: Vec<_> = flat.inputs.iter().map(tap).collect::<Result<_>>()?;
        if taps.len() > MAX_CELLS {
            return Err(Error::Limit(format!(
                "stencil: the rule reads {} cells, past the limit of {MAX_CELLS}",
                taps.len()
            )));
        }
        let furthest = |axis: usize, sign: i32| taps.iter().map(|tap| tap[axis] * sign).fold(0, i32::max) as u32;
        let reach = Reach { up: furthest(0, -1), down: furthest(0, 1), left: furthest(1, -1), right: furthest(1, 1) };
        Ok((Arc::new(Self { code: flat.code, taps, reach }), flat.arguments[..].into()))
    }

    /// The rule that changes nothing.
    pub fn identity() -> Result<Arc<Self>> {
        Ok(Self::new(&Expr::tap([0, 0]))?.0)
    }

    pub fn operations(&self) -> u32 {
        self.code.cost().max(1)
    }

    /// What both kernels' templates take of a rule.
    pub fn context(&self) -> Result<Value> {
        let Reach { up, down, left, right } = self.reach;
        Ok(context! { expression => self.code.emit()?, reach => context! { up, down, left, right } })
    }
}
