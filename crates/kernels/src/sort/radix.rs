//! The passes of a sort of 32- or 64-bit words, which every other sort is made of.

use compute_core::{Result, Storage};
use smallvec::SmallVec;

use super::plan::{Job, Kernel};
use super::tuning::{Pass, Tile};
use crate::access::{Bindings, kernel_bindings};
use crate::element::Type;
use crate::expr::node::{self, Input, Operator, Term, cast, convert};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::map::{fuse_cheap, settled};
use crate::reduce::state::Reduction;
use crate::scan::{Form, scan};
use crate::view::{Layout, Shape, View, len};

/// How words are ordered.
#[derive(Clone, Copy)]
pub(super) struct Radix {
    pub operation: &'static str,
    pub axis: usize,
    /// The low bits that can differ.
    pub bits: u32,
    pub is_float: bool,
    /// A word's key is its exclusive-or with this, whose last bit is repeated for one of 64 bits.
    pub flip: u32,
    /// Whether a pass moves the values and then the words, which takes longer but one buffer less.
    pub is_frugal: bool,
}

const BOTH: &[&str] = &["word", "value"];

/// The bits of an element.
fn word(element: &Term) -> Term {
    match element.ty() {
        Type::F16 => node::apply(Operator::Identity, Type::U32, [element.clone()]),
        Type::F32 => convert("bits", Type::U32, [element.clone()]),
        Type::F64 => convert("long_bits", Type::U64, [element.clone()]),
        Type::I64 | Type::U64 => cast(element.clone(), Type::U64),
        _ => cast(element.clone(), Type::U32),
    }
}

impl Radix {
    /// Sorts `roots`, which are the keys and perhaps their values of at most four bytes each, and not empty.
    /// It gives the last `kept`.
    pub fn sort(&self, mut roots: Vec<Term>, kept: usize) -> Result<Vec<View>> {
        let all = &BOTH[..roots.len()];
        let types: SmallVec<[_; 2]> = roots.iter().map(|root| root.ty()).collect();
        let (gpu, shape) = Flat::new(self.operation, &roots, MAX_OPERATIONS)?.place(self.operation)?;
        let gpu = &gpu.clone();
        types.iter().try_for_each(|ty| ty.bytes(gpu.capabilities(), self.operation, &shape).map(drop))?;
        let (&Self { operation, axis, bits, .. }, capabilities) = (self, gpu.capabilities());
        let (lines, count) = (len(&shape) / shape[axis] as u64, shape[axis] as u32);
        let tile = Tile::new(capabilities, lines, count);
        let passes = tile.passes(capabilities, lines, count, bits);
        if let (Pass::Digit { .. }, _) = passes[0] {
            // One kernel counts the keys and another moves them.
            roots[0] = settled(operation, &roots[0])?;
        }
        let run = |roots: &[Term], (pass, done), written| {
            let words: SmallVec<[_; 2]> = roots.iter().map(word).collect();
            let (fused, mut bindings) = fuse_cheap(operation, &words, 2, Tile::FUSED_COST)?;
            let (float_bits, filler) = if self.is_float { (bits, u32::MAX) } else { (0, !self.flip) };
            bindings.arguments.extend([done, bits, self.flip, filler]);
            let job =
                Job { operation, fused, axis, tile, pass, kernel: Kernel::Count, types: types.clone(), float_bits };
            run_pass(job, bindings, written)
        };
        for (i, &pass) in passes[..passes.len() - 1].iter().enumerate() {
            let views = if self.is_frugal && i > 0 {
                let values = run(&roots, pass, &BOTH[1..])?;
                roots.truncate(1);
                [run(&roots, pass, &BOTH[..1])?, values].concat()
            } else {
                run(&roots, pass, all)?
            };
            roots = views.into_iter().map(|view| node::input(Input::View(view))).collect();
        }
        run(&roots, passes[passes.len() - 1], &all[all.len() - kept..])
    }
}

/// One pass over memory. It begins with `job`, which counts, if the pass is for a digit.
fn run_pass(mut job: Job, mut bindings: Bindings, written: &'static [&'static str]) -> Result<Vec<View>> {
    let (&Job { operation, axis, .. }, gpu) = (&job, &bindings.gpu.clone());
    if let Some(shape) = job.counts() {
        let mut counts = bindings.make(operation, &gpu.program(&job, |_| job.plan(gpu))?, Type::U32, &shape)?;
        if let Pass::Digit { is_scanned: true, .. } = job.pass {
            counts =
                scan(operation, &[node::input(Input::View(counts))], 1, Reduction::Sum, Form::Exclusive, Type::U32)?;
        }
        bindings.buffers.push(counts.storage);
    }

    // A device with few bindings moves the words and the values in two runs.
    let room = (kernel_bindings(gpu.capabilities()) as usize)
        .saturating_sub(bindings.buffers.len() + usize::from(job.fused.code.reports()));
    let allocate = |name: &&str| job.type_of(name).allocate(gpu, operation, &job.fused.shape);
    let mut outputs: Vec<_> = written.iter().map(allocate).collect::<Result<_>>()?;
    for (written, outputs) in written.chunks(room.max(1)).zip(outputs.chunks_mut(room.max(1))) {
        job.kernel = Kernel::Move(written);
        bindings.run(&gpu.program(&job, |_| job.plan(gpu))?, &mut outputs.iter_mut().collect::<Vec<_>>())?;
    }
    let mut others = Shape::clone(&job.fused.shape);
    let count = others.remove(axis);
    let lines = Layout::dense(&others);
    let layout = Layout::of(lines.axes().map(|(size, stride)| (size, stride * count as i64)), 0)
        .splice(axis..axis, [(count, 1)]);
    let view =
        |(storage, name): (Storage, _)| View { storage: storage.into(), ty: job.type_of(name), layout: layout.clone() };
    Ok(outputs.into_iter().zip(written.iter().copied()).map(view).collect())
}
