//! One kernel of a sort of words, and a device, to steps.

use compute_core::plan::{Plan, PlanBuilder, Shader, Source, Word};
use compute_core::{Gpu, Result};
use smallvec::SmallVec;

use super::tuning::{DIGIT_BITS, Pass, Tile, WAYS};
use crate::access::{self, Access, Buffers, Fused, Leaf, Space};
use crate::dispatch::spread;
use crate::element::Type;
use crate::template::{context, render};
use crate::view::len;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kernel {
    /// Writes how often each digit occurs in each part.
    Count,
    /// Moves the elements, and writes the words, the values or both. In a pass for a digit, its last input is the counts.
    Move(&'static [&'static str]),
}

/// All that a kernel's plan depends on. The code gives each element's word, and perhaps a value that goes with it.
#[derive(Hash)]
pub(super) struct Job {
    pub operation: &'static str,
    pub fused: Fused,
    pub axis: usize,
    pub tile: Tile,
    pub pass: Pass,
    pub kernel: Kernel,
    /// What the words, and the values, are stored as.
    pub types: SmallVec<[Type; 2]>,
    /// The width of a word that is a float, or 0.
    pub float_bits: u32,
}

/// The words at the end of a run's arguments: what is done, the bits, the flip and the filler.
const ARGUMENTS: usize = 4;

#[derive(Hash)]
struct SortShader {
    access: Access,
    path: &'static str,
    written: &'static [&'static str],
    first_binding: usize,
    float_bits: u32,
    tile: Tile,
    is_scanned: bool,
}

impl Source for SortShader {
    const LABEL: &str = "sort";

    fn wgsl(&self) -> Result<String> {
        let Self { path, written, float_bits, is_scanned, tile: Tile { lanes, held }, .. } = *self;
        let access = self.access.context(self.first_binding)?;
        render(
            path,
            context! { written => written.to_vec(), float_bits, is_scanned, workgroup_size => lanes, held, ways => WAYS, ..access },
        )
    }
}

impl Job {
    /// The shape of the counts, which is the lines by their digits and parts. Only a pass for a digit has any.
    pub fn counts(&self) -> Option<[usize; 2]> {
        let (Pass::Digit { tiles, .. }, (lines, count)) = (self.pass, self.lines()) else { return None };
        Some([lines as usize, (count.div_ceil(tiles * self.tile.len()) as usize) << DIGIT_BITS])
    }

    /// Of the output with this `name`.
    pub fn type_of(&self, name: &str) -> Type {
        self.types[usize::from(name == "value")]
    }

    /// How many lines there are, and their length.
    fn lines(&self) -> (u32, u32) {
        let count = self.fused.shape[self.axis] as u32;
        (len(&self.fused.shape) as u32 / count, count)
    }

    /// The outputs hold one line after the other. The shape must not be empty.
    pub fn plan(&self, gpu: &Gpu) -> Result<Plan> {
        let (&Self { operation, ref fused, tile, kernel, float_bits, .. }, capabilities) = (self, gpu.capabilities());
        let Fused { code, shape, leaves, .. } = fused;
        code.check(gpu, operation)?;
        let (lines, count) = self.lines();
        let counts = self.counts().map(|shape| Type::U32.bytes(capabilities, operation, &shape)).transpose()?;

        let mut buffers = Buffers::reading(operation, capabilities, fused);
        let (starts, tallies, written) = match kernel {
            Kernel::Count => (None, counts.map(|bytes| buffers.plan.output(bytes)), &[][..]),
            Kernel::Move(written) => (counts.map(|bytes| buffers.plan.input(bytes)), None, written),
        };
        let target = |name: &&str| {
            // Each of these is an unsigned integer in a register.
            let ty = [Type::U8, Type::F16, Type::U32, Type::U64][self.type_of(name).size().ilog2() as usize];
            Leaf::scattered(buffers.add(PlanBuilder::output, len(shape) * u64::from(ty.size())), ty)
        };
        let targets: Vec<_> = written.iter().map(target).collect();
        let others: Vec<_> = (0..shape.len()).filter(|&axis| axis != self.axis).collect();
        let space = Space::new(shape, &others, &[self.axis], leaves, &targets);
        let width = if kernel == Kernel::Count { space.width(code.cost(), 4) } else { 1 };
        let (access, mut bound) = buffers.bind(&space, code.clone(), 0..code.arguments(), width)?;

        // With the operations that ordering takes for each element.
        let (path, tiles, part, ordering) = match (self.pass, kernel) {
            (Pass::Short(lines), _) => ("sort/short.wgsl", lines, count, 4 * count.min(32) + count),
            (Pass::Lines(lines), _) => ("sort/lines.wgsl", lines, tile.len(), 200),
            (Pass::Merge, _) => ("sort/merge.wgsl", 1, tile.lanes, 500),
            (Pass::Digit { tiles, .. }, Kernel::Count) => ("sort/count.wgsl", tiles, tiles * tile.len(), 5),
            (Pass::Digit { tiles, .. }, _) => ("sort/move.wgsl", tiles, tiles * tile.len(), 50),
        };
        let parts = count.div_ceil(part);
        let groups = if counts.is_some() { lines * parts } else { (lines * parts).div_ceil(tiles) };
        bound.work.operations += u64::from(ordering * width);
        let arguments = (0..ARGUMENTS).map(|i| Word::Argument(code.arguments() + i));
        let first_binding = 1 + usize::from(starts.is_some());
        let is_scanned = matches!(self.pass, Pass::Digit { is_scanned: true, .. });
        bound.params.splice(0..0, arguments);
        bound.reads.splice(0..0, starts);
        bound.writes.extend(tallies);
        let shader = Shader::new(SortShader { access, path, written, first_binding, float_bits, tile, is_scanned });
        let runs = len(shape).div_ceil(u64::from(groups) * u64::from(width));
        let one = bound.step(shader, &[lines, count, parts, tiles], runs);
        buffers.plan.repeat(1, spread(capabilities, &one, groups));
        // SAFETY: loads are clamped to their line, and so are the places that counts and searches give. A tile's places are a
        // permutation whatever its keys are, and all that is read of the shelf has been written a barrier before.
        Ok(unsafe { access::finish(buffers.plan, code) })
    }
}
