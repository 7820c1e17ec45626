//! A product as plain data: all that its plan depends on.

use compute_core::{Capabilities, Error, MatrixUnits, Result};
use smallvec::SmallVec;

use super::Tile;
use super::tiled::Tiling;
use crate::access::Fused;
use crate::element::Type;
use crate::view::Layout;

/// Leaves kernels room to count past the inner dimension's end.
const MAX_INNER: usize = 1 << 31;

/// The parts of a sum are added up in one go.
pub(super) const MAX_PARTS: u32 = 1 << 12;

/// One side of a product. Its lines are the rows of A, or the columns of B.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Operand {
    /// The size of its buffer.
    pub bytes: u64,
    pub offset: i64,
    /// The stride from a line to the next.
    pub line: i64,
    /// The stride along a line.
    pub inner: i64,
    /// The stride along each of the job's batch axes.
    pub batch: SmallVec<[i64; 4]>,
    /// From a split operand's high plane to its low one, and else 0.
    pub plane: i64,
    /// Makes its lines the patches of an image. `inner` is then the stride of the channels.
    pub image: Option<Image>,
}

/// Where a convolution's patches lie. Each pair is for rows, then columns.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Image {
    pub size: [u32; 2],
    pub strides: [i64; 2],
    pub step: [u32; 2],
    pub padding: [u32; 2],
    pub dilation: [u32; 2],
    pub filter: [u32; 2],
    pub output_width: u32,
    /// Those of a group, if a patch runs through them last. They then adjoin, in aligned runs of eight.
    pub channels: Option<u32>,
}

/// What a user may set in place of the plan's own choice.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Choices {
    pub tile: Option<Tile>,
    pub parts: Option<u32>,
}

impl Choices {
    pub(super) fn check(self, job: &Job, capabilities: &Capabilities) -> Result<()> {
        if let Some(parts) = self.parts.filter(|parts| !(1..=MAX_PARTS).contains(parts)) {
            return Err(Error::Invalid(format!("{}: {parts} parts, not from 1 to {MAX_PARTS}", job.operation)));
        }
        self.tile.map_or(Ok(()), |tile| {
            tile.check(job.operation).and_then(|()| Tiling::new(job, tile, capabilities).map(drop))
        })
    }
}

/// `[m, k]` by `[k, n]` for each of a batch, into a dense result.
#[derive(Clone, Hash)]
pub(crate) struct Job {
    pub operation: &'static str,
    pub ty: Type,
    pub m: u32,
    pub k: u32,
    pub n: u32,
    /// The batch's axes, innermost first. Those that run on in both operands are one.
    pub batch: SmallVec<[u32; 8]>,
    pub a: Operand,
    pub b: Operand,
    pub choices: Choices,
    /// The matrix units, if it is to use them.
    pub units: Option<MatrixUnits>,
    pub epilogue: Option<Fused>,
}

impl Job {
    /// The product of `[.., m, k]` and `[.., k, n]` with equal leading axes, each given with the size of its buffer.
    /// The result must be known to fit a buffer.
    pub fn new(operation: &'static str, ty: Type, a: (&Layout, u64), b: (&Layout, u64)) -> Result<Self> {
        let rank = a.0.shape.len() - 2;
        let [m, k, n] = [a.0.shape[rank], a.0.shape[rank + 1], b.0.shape[rank + 1]];
        if k > MAX_INNER {
            return Err(Error::Limit(format!("{operation}: an inner size of {k}, past the limit of {MAX_INNER}")));
        }
        let operand = |(layout, bytes): (&Layout, u64), line: usize, inner: usize| {
            let stride = |axis: usize| if layout.shape[axis] > 1 { layout.strides[axis] } else { 0 };
            let (offset, line, inner) = (layout.offset, stride(line), stride(inner));
            Operand { bytes, offset, line, inner, batch: SmallVec::new(), plane: 0, image: None }
        };
        let mut job = Self {
            operation,
            ty,
            m: m as u32,
            k: k as u32,
            n: n as u32,
            batch: SmallVec::new(),
            a: operand(a, rank, rank + 1),
            b: operand(b, rank + 1, rank),
            choices: Choices::default(),
            units: None,
            epilogue: None,
        };
        if !a.0.shape[..rank].contains(&0) && m.min(n) > 0 {
            for axis in (0..rank).rev().filter(|&axis| a.0.shape[axis] != 1) {
                job.add_axis(a.0.shape[axis] as u32, a.0.strides[axis], b.0.strides[axis]);
            }
        } else {
            job.m = 0;
        }
        Ok(job)
    }

    /// Adds the next batch axis outwards.
    fn add_axis(&mut self, size: u32, in_a: i64, in_b: i64) {
        let runs_on = |operand: &Operand, stride, inside: u32| {
            operand.batch.last().map(|last| last * i64::from(inside)) == Some(stride)
        };
        match self.batch.last_mut() {
            Some(last) if runs_on(&self.a, in_a, *last) && runs_on(&self.b, in_b, *last) => *last *= size,
            // Matrices that follow each other and share their B are one tall matrix.
            None if in_b == 0 && (self.m == 1 || in_a == self.a.line * i64::from(self.m)) => {
                self.a.line = if self.m == 1 { in_a } else { self.a.line };
                self.m *= size;
            }
            _ => {
                self.batch.push(size);
                self.a.batch.push(in_a);
                self.b.batch.push(in_b);
            }
        }
    }

    #[inline(never)]
    pub fn batches(&self) -> u32 {
        self.batch.iter().product()
    }

    /// The elements of the result.
    pub fn len(&self) -> u64 {
        u64::from(self.batches()) * u64::from(self.m) * u64::from(self.n)
    }

    /// The type of the sums.
    pub fn sum(&self) -> Type {
        self.ty.computed()
    }

    /// The type of the result.
    pub fn output(&self) -> Type {
        self.epilogue.as_ref().map_or(self.sum(), |Fused { code, .. }| code.type_of(code.outputs[0]))
    }

    /// Whether elements of the result share words, each of which one invocation must write.
    pub fn packs(&self) -> bool {
        self.output().size() < 4
    }

    /// The planes of an operand: two in the split mode.
    pub fn planes(&self) -> u32 {
        if self.a.plane == 0 { 1 } else { 2 }
    }

    /// Whether an element that is loaded serves so few sums that tiles would not pay.
    pub fn is_thin(&self) -> bool {
        self.m.min(self.n) <= 1 || self.m.saturating_mul(self.n) <= 32
    }
}

impl Operand {
    /// Whether it is patches in which each element is at another tap than the last.
    pub fn is_by_taps(&self) -> bool {
        self.image.as_ref().is_some_and(|image| image.channels.is_none())
    }

    /// Whether the elements of a line lie closer together than its lines do.
    pub fn lies_along_k(&self) -> bool {
        !self.is_by_taps() && (self.line == 0 || (self.inner != 0 && self.inner.abs() <= self.line.abs()))
    }

    /// Whether it can be read in aligned runs of `width` elements, along its lines if `along_k` and else across them.
    pub fn has_runs(&self, width: u32, along_k: bool) -> bool {
        let (minor, major) = if along_k { (self.inner, self.line) } else { (self.line, self.inner) };
        let mut starts = [self.offset, major].into_iter().chain(self.batch.iter().copied());
        !self.is_by_taps() && minor == 1 && starts.all(|start| start % i64::from(width) == 0)
    }
}
