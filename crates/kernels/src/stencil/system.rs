//! A stencil as the kernels see it. It holds no sizes, scalars or buffers, so it can key a cache.
//!
//! Every grid has three axes here. One of lower rank gets leading axes of size 1.

use super::Boundary;
use super::stage::Stage;
use crate::element::Type;
use crate::expr::code::Code;
use crate::order::distinct;
use crate::template::{Value, context, list};

/// The last axis, along which cells are next to each other in memory.
pub(crate) const X: usize = 2;

/// Something for the low and the high side of each axis.
pub(crate) type Sides<T> = [[T; 2]; 3];

/// Each axis with each of its sides, the last axis first.
pub(crate) fn sides() -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..3).rev().flat_map(|axis| [(axis, 0), (axis, 1)])
}

/// A [`Boundary`](super::Boundary) with its constant taken out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Edge {
    Fixed,
    Periodic,
    Nearest,
    Reflect,
    Mirror,
    /// The value starts at this word of the scalars.
    Constant(u32),
}

impl Edge {
    /// `boundary`, with a constant taken to be the first scalar.
    pub fn of(boundary: Boundary) -> Self {
        match boundary {
            Boundary::Fixed => Self::Fixed,
            Boundary::Periodic => Self::Periodic,
            Boundary::Nearest => Self::Nearest,
            Boundary::Reflect => Self::Reflect,
            Boundary::Mirror => Self::Mirror,
            Boundary::Constant(_) => Self::Constant(0),
        }
    }

    /// The function in `shaders/stencil/fold.wgsl` that brings a position on this side into the grid.
    pub fn fold(self) -> &'static str {
        match self {
            Self::Periodic => "fold_periodic",
            Self::Fixed | Self::Nearest | Self::Constant(_) => "fold_nearest",
            Self::Reflect => "fold_reflect",
            Self::Mirror => "fold_mirror",
        }
    }
}

/// A field's cell at an offset from the one that is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tap {
    pub field: usize,
    pub offset: [i32; 3],
}

impl Tap {
    /// How many cells it lies toward `side` of `axis`. It is negative if it lies the other way.
    pub fn toward(&self, axis: usize, side: usize) -> i32 {
        self.offset[axis] * [-1, 1][side]
    }
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct FieldUse {
    pub element: Type,
    pub edges: Sides<Edge>,
    /// Which view it is read from, and its number among that view's fields.
    pub source: Option<[usize; 2]>,
    /// Its number among the fields that a pass writes.
    pub target: Option<usize>,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct System {
    pub fields: Vec<FieldUse>,
    pub stages: Vec<Stage>,
    /// Words of all stages' scalars and all boundaries' constants.
    pub scalars: u32,
    /// Where a fused kernel loads cells outside the grid from. Anything but a ring is right only for a single step.
    pub outside: Edge,
    /// How many cells along the last axis make a pixel, which `outside` moves whole.
    pub channels: u32,
}

impl System {
    /// The fields that a pass writes, in order.
    pub fn stored(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.fields.len()).filter(|&field| self.fields[field].target.is_some())
    }

    /// The type of those fields.
    pub fn element(&self) -> Type {
        self.fields[self.stored().next().expect("a system writes a field")].element
    }

    pub fn taps(&self) -> impl Iterator<Item = &Tap> {
        self.stages.iter().flat_map(|stage| &stage.taps)
    }

    pub fn user_functions(&self) -> impl Iterator<Item = &compute_core::plan::UserFunction> {
        self.stages.iter().flat_map(|stage| stage.code.user_functions())
    }

    /// The code of a stage that needs a status word, if any does.
    pub fn reporting(&self) -> Option<&Code> {
        self.stages.iter().map(|stage| &stage.code).find(|code| code.reports())
    }

    pub fn reaches_along(&self, axis: usize) -> bool {
        self.taps().any(|tap| tap.offset[axis] != 0)
    }

    /// The operations of one step of one cell.
    pub fn operations(&self) -> u32 {
        self.stages.iter().map(|stage| stage.operations).sum()
    }

    /// The bytes that a pass reads and writes for one cell.
    pub fn moved_bytes(&self) -> u32 {
        let times = |field: &FieldUse| u32::from(field.source.is_some()) + u32::from(field.target.is_some());
        self.fields.iter().map(|field| field.element.size() * times(field)).sum()
    }

    /// What `shaders/stencil/grid.wgsl` takes of the fields.
    pub fn context(&self) -> Value {
        let field = |field: &FieldUse| {
            let (view, index) = field.source.map(|[view, index]| (view, index)).unzip();
            context! { type => field.element.cell_context(), view, index, target => field.target }
        };
        let functions = distinct(self.user_functions().map(|function| function.wgsl()));
        context! {
            fields => list(self.fields.iter().map(field)),
            stored => list(self.stored()),
            element => self.element().cell_context(),
            reports => self.reporting().is_some(),
            all_stages => context! { arguments => self.scalars, functions },
        }
    }
}
