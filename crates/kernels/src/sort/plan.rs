//! One kernel of a sort of 32-bit words, and a device, to steps.

use compute_core::plan::{Plan, PlanBuilder, Shader, Source, Step, Word, Work};
use compute_core::{Gpu, Result};
use minijinja::context;

use super::tuning::{DIGIT_BITS, Tile};
use crate::access::{self, Access, Buffers, Fused, Leaf, Space};
use crate::dispatch::spread;
use crate::element::Type;
use crate::template::render;
use crate::view::len;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kernel {
    /// Writes how often each digit occurs in each tile.
    Count,
    /// Takes those counts, scanned, as its last input, and moves the elements. It writes the words, the values or both.
    Move(&'static [&'static str]),
    /// The whole sort, where a tile holds a line.
    Lines(&'static [&'static str]),
}

/// All that a kernel's plan depends on. The code gives each element's word, and perhaps a value that goes with it.
#[derive(Hash)]
pub(super) struct Job {
    pub operation: &'static str,
    pub fused: Fused,
    pub axis: usize,
    pub kernel: Kernel,
    /// The width of a word that is a float, or 0.
    pub float_bits: u32,
}

/// The words at the end of a run's arguments: the first bit, the end of the bits, the flip and the filler.
const ARGUMENTS: usize = 4;

#[derive(Hash)]
struct SortShader {
    access: Access,
    kernel: Kernel,
    float_bits: u32,
    tile: Tile,
}

impl Source for SortShader {
    const LABEL: &str = "sort";

    fn wgsl(&self) -> Result<String> {
        let (path, written, first) = match self.kernel {
            Kernel::Count => ("sort/count.wgsl", &[][..], 1),
            Kernel::Move(written) => ("sort/main.wgsl", written, 2),
            Kernel::Lines(written) => ("sort/main.wgsl", written, 1),
        };
        let context = context! {
            written => written.to_vec(),
            whole_lines => matches!(self.kernel, Kernel::Lines(_)),
            float_bits => self.float_bits,
            workgroup_size => self.tile.lanes,
            held => self.tile.held,
            ..self.access.context(first)?
        };
        render(path, context)
    }
}

impl Job {
    /// The shape of the counts: lines, tiles and digits.
    pub fn counts(&self, tile: Tile) -> [usize; 3] {
        let count = self.fused.shape[self.axis];
        [len(&self.fused.shape) as usize / count, count.div_ceil(tile.len() as usize), 1 << DIGIT_BITS]
    }

    /// The outputs hold one line after the other. The shape must not be empty.
    pub fn plan(&self, gpu: &Gpu) -> Result<Plan> {
        let (&Self { operation, ref fused, kernel, float_bits, .. }, capabilities) = (self, gpu.capabilities());
        let (Fused { code, shape, leaves, .. }, tile) = (fused, Tile::new(capabilities));
        code.check(gpu, operation)?;
        let bytes = |shape| Type::U32.bytes(capabilities, operation, shape);
        let counts = self.counts(tile);
        let (words, [lines, tiles, _], count) =
            (bytes(shape)?, counts.map(|size| size as u32), shape[self.axis] as u32);

        let mut buffers = Buffers::reading(operation, capabilities, fused);
        let (ends, tallies, written) = match kernel {
            Kernel::Count => (None, Some(buffers.plan.output(bytes(&counts)?)), 0),
            Kernel::Move(written) => (Some(buffers.plan.input(bytes(&counts)?)), None, written.len()),
            Kernel::Lines(written) => (None, None, written.len()),
        };
        let targets: Vec<_> =
            (0..written).map(|_| Leaf::scattered(buffers.add(PlanBuilder::output, words), Type::U32)).collect();
        let others: Vec<_> = (0..shape.len()).filter(|&axis| axis != self.axis).collect();
        let space = Space::new(shape, &others, &[self.axis], leaves, &targets);
        let (access, bound) = buffers.bind(&space, code.clone(), 0..code.arguments(), 1)?;

        let team = count.min(tile.len()).div_ceil(tile.held).next_power_of_two();
        let arguments = (0..ARGUMENTS).map(|i| Word::Argument(code.arguments() + i));
        let ranking = if matches!(kernel, Kernel::Lines(_)) { 400 } else { 100 };
        let one = Step {
            shader: Shader::new(SortShader { access, kernel, float_bits, tile }),
            params: [team, lines, count, tiles]
                .map(Word::Fixed)
                .into_iter()
                .chain(arguments)
                .chain(bound.params)
                .collect(),
            reads: ends.into_iter().chain(bound.reads).collect(),
            writes: bound.writes.into_iter().chain(tallies).collect(),
            grid: [1; 3],
            work: Work { operations: bound.work.operations + ranking, ..bound.work }.times(tile.len().into()),
        };
        buffers.plan.repeat(1, spread(capabilities, &one, (lines * tiles).div_ceil(tile.lanes / team)));
        // SAFETY: loads are clamped to their line, and so are the places that the counts give. A tile's places are a
        // permutation whatever its keys are, and all that is read of the shelf has been written a barrier before.
        Ok(unsafe { access::finish(buffers.plan, code) })
    }
}
