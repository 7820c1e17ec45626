//! An expression, parted into what a plan depends on and what only a run needs.

use std::sync::Arc;

use compute_core::plan::Program;
use compute_core::{Gpu, Result, Storage};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::element::Type;
use crate::expr::code::Code;
use crate::expr::node::{Input, Term};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::view::{Layout, Shape, View};
use crate::{Array, Element};

/// Where an input's values come from. Buffers go by their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Elements(usize),
    Table(usize),
    Index,
    /// The skeleton, which puts them in `given`.
    Given,
}

/// An input or an output, with no buffer in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Leaf {
    pub source: Source,
    pub ty: Type,
    pub layout: Layout,
}

impl Leaf {
    /// All of a buffer that holds `shape`.
    pub fn dense(buffer: usize, ty: Type, shape: &[usize]) -> Self {
        Self { source: Source::Elements(buffer), ty, layout: Layout::dense(shape) }
    }

    /// An output whose elements the skeleton puts by their numbers.
    pub fn scattered(buffer: usize, ty: Type) -> Self {
        Self { source: Source::Table(buffer), ty, layout: Layout::default() }
    }

    pub fn buffer(&self) -> Option<usize> {
        match self.source {
            Source::Elements(buffer) | Source::Table(buffer) => Some(buffer),
            Source::Index | Source::Given => None,
        }
    }

    pub fn is_elements(&self) -> bool {
        matches!(self.source, Source::Elements(_))
    }
}

#[derive(Clone, Hash)]
pub(crate) struct Fused {
    pub code: Code,
    /// For each of the code's inputs. Their layouts broadcast to `shape`.
    pub leaves: SmallVec<[Leaf; 2]>,
    /// The bytes of each buffer.
    pub buffers: SmallVec<[u64; 4]>,
    pub shape: Shape,
}

/// What a run of a [`Fused`] takes.
pub(crate) struct Bindings {
    pub gpu: Gpu,
    pub buffers: SmallVec<[Arc<Storage>; 4]>,
    pub arguments: SmallVec<[u32; 8]>,
}

/// Few buffers are found faster in a list than in a map.
const LISTED: usize = 8;

/// The least that memory serves.
const SECTOR_BYTES: i64 = 32;

impl Fused {
    /// Of `roots`, on their own device and over their own shape.
    pub fn new<'a>(operation: &str, roots: impl IntoIterator<Item = &'a Term>) -> Result<(Self, Bindings)> {
        let flat = Flat::new(operation, roots, MAX_OPERATIONS)?;
        let (gpu, shape) = flat.place(operation)?;
        Ok(Self::over(flat, gpu, shape))
    }

    /// Of `root`, over a `shape` to which it must broadcast. It need not hold any array.
    pub fn filling(operation: &str, root: &Term, gpu: &Gpu, shape: &[usize]) -> Result<(Self, Bindings)> {
        let flat = Flat::new(operation, [root], MAX_OPERATIONS)?;
        flat.gpu(operation)?;
        // As in NumPy, leading axes of size 1 are no obstacle.
        let own = flat.shape(operation)?;
        let extra = own.iter().take(own.len().saturating_sub(shape.len())).take_while(|&&size| size == 1).count();
        Layout::dense(&own[extra..]).broadcast_to(operation, shape)?;
        Ok(Self::over(flat, gpu, shape.into()))
    }

    /// Of `flat`, over a `shape` to which it broadcasts.
    pub fn over(flat: Flat, gpu: &Gpu, shape: Shape) -> (Self, Bindings) {
        let (mut buffers, mut numbers) = (SmallVec::<[Arc<Storage>; 4]>::new(), FxHashMap::default());
        let mut number = |storage: &Arc<Storage>| {
            let listed = buffers.iter().take(LISTED).position(|other| Arc::ptr_eq(other, storage));
            let number = match listed {
                None if buffers.len() >= LISTED => *numbers.entry(Arc::as_ptr(storage)).or_insert(buffers.len()),
                listed => listed.unwrap_or(buffers.len()),
            };
            buffers.extend((number == buffers.len()).then(|| storage.clone()));
            number
        };
        let leaf = |input: &&Input| {
            let source = match input {
                Input::View(view) => Source::Elements(number(&view.storage)),
                Input::Table(storage, _) => Source::Table(number(storage)),
                Input::Product(_) => Source::Given,
                _ => Source::Index,
            };
            Leaf { source, ty: input.ty(), layout: input.layout().cloned().unwrap_or_default() }
        };
        let leaves = flat.inputs.iter().map(leaf).collect();
        #[cfg(not(target_family = "wasm"))]
        let flat = Flat { code: super::halves::converting_on(gpu, flat.code), ..flat };
        let fused =
            Self { code: flat.code, leaves, buffers: buffers.iter().map(|buffer| buffer.bytes()).collect(), shape };
        (fused, Bindings { gpu: gpu.clone(), buffers, arguments: flat.arguments })
    }

    /// Whether a workgroup whose loads go along `axis`, and across the last other axis, may use one element of each sector
    /// of memory, where a map's tiles would use all.
    pub fn is_scattered(&self, axis: usize) -> bool {
        let Self { shape, leaves, .. } = self;
        let Some(across) = (0..shape.len()).rfind(|&other| other != axis && shape[other] > 1) else { return false };
        let is_scattered = |leaf: &Leaf| {
            let strides = leaf.layout.stretched(shape).strides;
            let is_near = |axis: usize| strides[axis].abs() * i64::from(leaf.ty.size()) < SECTOR_BYTES;
            !is_near(axis)
                && !is_near(across)
                && (0..across).any(|other| shape[other] > 1 && strides[other] != 0 && is_near(other))
        };
        leaves.iter().filter(|leaf| leaf.is_elements()).any(is_scattered)
    }
}

impl Bindings {
    /// Runs `program`, whose only output is a new array of `ty` and `shape`.
    pub fn make(&self, operation: &str, program: &Program, ty: Type, shape: &[usize]) -> Result<View> {
        let mut storage = ty.allocate(&self.gpu, operation, shape)?;
        self.run(program, &mut [&mut storage])?;
        Ok(View::dense(storage, ty, shape))
    }

    /// Runs `program`, which changes some elements of `target` and has no other output.
    pub fn update<T: Element>(&self, operation: &str, program: &Program, target: &mut Array<T>) -> Result<()> {
        self.run(program, &mut [target.for_update(operation, &self.gpu)?])
    }

    pub fn run(&self, program: &Program, outputs: &mut [&mut Storage]) -> Result<()> {
        let inputs: SmallVec<[_; 6]> = self.buffers.iter().map(|buffer| &**buffer).collect();
        self.gpu.run(program, &inputs, outputs, &self.arguments)
    }
}
