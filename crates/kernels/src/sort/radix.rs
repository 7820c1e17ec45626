//! The passes of a sort of 32-bit words, which every other sort is made of.

use compute_core::{Result, Storage};

use super::plan::{Job, Kernel};
use super::tuning::{DIGIT_BITS, Tile};
use crate::access::{Bindings, kernel_bindings};
use crate::element::Type;
use crate::expr::node::{self, Input, Term};
use crate::map::fuse_cheap;
use crate::reduce::state::Reduction;
use crate::scan::{Form, scan};
use crate::view::{Layout, Shape, View};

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
            let float_bits = if self.is_float { self.bits } else { 0 };
            let job = Job { operation: self.operation, fused, axis: self.axis, kernel: Kernel::Count, float_bits };
            let counts = job.counts(bindings.gpu.capabilities());
            let end_bit = if counts.is_some() { self.bits.min(first_bit + DIGIT_BITS) } else { self.bits };
            let filler = if self.is_float { u32::MAX } else { !self.flip };
            bindings.arguments.extend([first_bit, end_bit, self.flip, filler]);

            let is_last = end_bit == self.bits;
            let written = if is_last { &all[all.len() - kept..] } else { all };
            let views = pass(job, bindings, counts, written)?;
            if is_last {
                return Ok(views);
            }
            (roots, first_bit) = (views.into_iter().map(|view| node::input(Input::View(view))).collect(), end_bit);
        }
    }
}

/// One pass over memory. It begins with `job`, which counts, if there are `counts`.
fn pass(
    mut job: Job,
    mut bindings: Bindings,
    counts: Option<[usize; 2]>,
    written: &'static [&'static str],
) -> Result<Vec<View>> {
    let (&Job { operation, axis, .. }, gpu) = (&job, &bindings.gpu.clone());
    let run = |bindings: &Bindings, job: &Job, shape: &[usize], count: usize| -> Result<Vec<Storage>> {
        let program = gpu.program(job, |_| job.plan(gpu))?;
        let mut outputs: Vec<_> =
            (0..count).map(|_| Type::U32.allocate(gpu, operation, shape)).collect::<Result<_>>()?;
        bindings.run(&program, &mut outputs.iter_mut().collect::<Vec<_>>())?;
        Ok(outputs)
    };
    if let Some(shape) = counts {
        let counts =
            node::input(Input::View(View::dense(run(&bindings, &job, &shape, 1)?.swap_remove(0), Type::U32, &shape)));
        bindings.buffers.push(scan(operation, &[counts], 1, Reduction::Sum, Form::Exclusive, Type::U32)?.storage);
    }

    // A device with few bindings moves the words and the values in two runs.
    let room = (kernel_bindings(gpu.capabilities()) as usize)
        .saturating_sub(bindings.buffers.len() + usize::from(job.fused.code.reports()));
    let mut outputs = Vec::new();
    for written in written.chunks(room.max(1)) {
        job.kernel = Kernel::Move(written);
        outputs.extend(run(&bindings, &job, &job.fused.shape, written.len())?);
    }
    let mut others = Shape::clone(&job.fused.shape);
    let count = others.remove(axis);
    let lines = Layout::dense(&others);
    let layout = Layout::of(lines.axes().map(|(size, stride)| (size, stride * count as i64)), 0)
        .splice(axis..axis, [(count, 1)]);
    Ok(outputs
        .into_iter()
        .map(|storage| View { storage: storage.into(), ty: Type::U32, layout: layout.clone() })
        .collect())
}
