//! The passes of a sort of 32-bit words, which every other sort is made of.

use compute_core::{Result, Storage};

use super::plan::{Job, Kernel};
use super::tuning::{DIGIT_BITS, Tile};
use crate::access::{Bindings, Fused, kernel_bindings};
use crate::element::Type;
use crate::expr::node::{self, Input, Term};
use crate::map::{evaluate_one, fuse_cheap};
use crate::view::{Layout, Shape, View};
use crate::{Array, s};

/// How words are ordered.
#[derive(Clone, Copy)]
pub(super) struct Radix {
    pub operation: &'static str,
    pub axis: usize,
    /// The low bits that can differ.
    pub bits: u32,
    pub is_float: bool,
    /// A word's key is its exclusive-or with this.
    pub flip: u32,
}

const BOTH: &[&str] = &["word", "value"];

impl Radix {
    /// Sorts `roots`, which are the `u32` words and perhaps their values, and not empty. It gives the last `kept`.
    pub fn sort(&self, mut roots: Vec<Term>, kept: usize) -> Result<Vec<View>> {
        let (all, mut first_bit) = (&BOTH[..roots.len()], 0);
        loop {
            let (fused, mut bindings) = fuse_cheap(self.operation, &roots, 2, Tile::FUSED_COST)?;
            let is_short = fused.shape[self.axis] <= Tile::new(bindings.gpu.capabilities()).len() as usize;
            let end_bit = if is_short { self.bits } else { self.bits.min(first_bit + DIGIT_BITS) };
            let filler = if self.is_float { u32::MAX } else { !self.flip };
            bindings.arguments.extend([first_bit, end_bit.next_multiple_of(4), self.flip, filler]);

            let is_last = end_bit == self.bits;
            let written = if is_last { &all[all.len() - kept..] } else { all };
            let views = self.pass(&fused, bindings, written, is_short)?;
            if is_last {
                return Ok(views);
            }
            (roots, first_bit) = (views.into_iter().map(|view| node::input(Input::View(view))).collect(), end_bit);
        }
    }

    fn pass(
        &self,
        fused: &Fused,
        mut bindings: Bindings,
        written: &'static [&'static str],
        is_short: bool,
    ) -> Result<Vec<View>> {
        let (&Self { operation, axis, .. }, gpu) = (self, &bindings.gpu.clone());
        let job = |kernel| Job {
            operation,
            fused: fused.clone(),
            axis,
            kernel,
            float_bits: if self.is_float { self.bits } else { 0 },
        };
        let run = |bindings: &Bindings, job: Job, shape: &[usize], count: usize| -> Result<Vec<Storage>> {
            let program = gpu.program(&job, |_| job.plan(gpu))?;
            let mut outputs: Vec<_> =
                (0..count).map(|_| Type::U32.allocate(gpu, operation, shape)).collect::<Result<_>>()?;
            bindings.run(&program, &mut outputs.iter_mut().collect::<Vec<_>>())?;
            Ok(outputs)
        };
        if !is_short {
            let shape = job(Kernel::Count).counts(Tile::new(gpu.capabilities()));
            let counts = run(&bindings, job(Kernel::Count), &shape, 1)?.swap_remove(0);
            let within_digit = Array::<u32>::new(View::dense(counts, Type::U32, &shape)).cumsum(1)?;
            let smaller_digits = within_digit.slice(s![.., -1..])?.scan(2).exclusive().sum()?;
            bindings.buffers.push(evaluate_one(operation, &(within_digit + smaller_digits).node)?.storage);
        }

        // A device with few bindings moves the words and the values in two runs.
        let room = (kernel_bindings(gpu.capabilities()) as usize)
            .saturating_sub(bindings.buffers.len() + usize::from(fused.code.reports()));
        let mut outputs = Vec::new();
        for written in written.chunks(room.max(1)) {
            let kernel = if is_short { Kernel::Lines(written) } else { Kernel::Move(written) };
            outputs.extend(run(&bindings, job(kernel), &fused.shape, written.len())?);
        }
        let mut others = Shape::clone(&fused.shape);
        let count = others.remove(axis);
        let lines = Layout::dense(&others);
        let layout = Layout::of(lines.axes().map(|(size, stride)| (size, stride * count as i64)), 0)
            .splice(axis..axis, [(count, 1)]);
        Ok(outputs
            .into_iter()
            .map(|storage| View { storage: storage.into(), ty: Type::U32, layout: layout.clone() })
            .collect())
    }
}
