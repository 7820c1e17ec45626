//! One pass over memory: which views it reads and writes, and its steps.

use std::ops::Range;
use std::sync::Arc;

use compute_core::plan::{Plan, PlanBuilder, Program, Shader};
use compute_core::{Capabilities, Error, Gpu, Result, Storage};

use super::shader::{FftShader, Stored};
use super::tables::Twiddles;
use super::tuning::{self, Task, Tile};
use crate::access::{self, Bindings, Buffers, Fused, Leaf, Space, kernel_bindings};
use crate::dispatch::spread;
use crate::element::Type;
use crate::expr::node::{self, Input, Term};
use crate::map::evaluate_one;
use crate::view::{Layout, Shape, View, len};

/// The array that a transform's results become.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Form {
    Complex,
    /// Their real parts.
    Real,
    /// Each real part, followed by its imaginary part.
    Interleaved,
    /// All the real parts, and then all the imaginary ones.
    Halves,
    /// The spectrum of the real signal whose samples went in as pairs. It has one more bin.
    Untangled,
}

/// Which results are wanted, and how.
#[derive(Clone, Hash)]
pub(super) struct Output {
    pub kept: Range<usize>,
    pub form: Form,
}

impl Output {
    pub fn all(len: usize, form: Form) -> Self {
        Self { kept: 0..len, form }
    }

    /// The array's type and shape, after a transform of `ty` along `axis` of `shape`.
    pub fn array(&self, ty: Type, shape: &[usize], axis: usize) -> (Type, Shape) {
        let (ty, size) = match (self.form, self.kept.len()) {
            (Form::Complex, count) => (ty, count),
            (Form::Real, count) => (ty.real(), count),
            (Form::Interleaved | Form::Halves, count) => (ty.real(), 2 * count),
            (Form::Untangled, count) => (ty, count + 1),
        };
        let mut shape = Shape::from_slice(shape);
        shape[axis] = size;
        (ty, shape)
    }
}

/// What a pass does with its rows.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Method {
    /// Joins transforms of length `done`, which earlier passes have made. The first pass has 1.
    Join { done: usize },
    /// Transforms, multiplies by a spectrum, and transforms back.
    Filter,
    /// Bluestein's: filters the rows padded with zeros, and multiplies them by a chirp before and after.
    Chirp,
}

#[derive(Clone, Hash)]
pub(super) struct Pass {
    pub operation: &'static str,
    pub axis: usize,
    /// The length of its own transforms.
    pub len: usize,
    pub method: Method,
    pub is_inverse: bool,
    /// Whether its input is the bins of a real signal, which it makes into the one fewer of the samples as pairs.
    pub tangles: bool,
    /// What its results are divided by.
    pub divisor: u64,
    pub output: Output,
}

/// The most views in a fused expression. Each is loaded for all of a lane's values.
const FUSED_VIEWS: usize = 16;

/// Whether the first view in `leaves` that moves both ways has its neighbours in different rows of `space`.
fn runs_across(space: &Space, leaves: &[Leaf]) -> Option<bool> {
    let row = space.outer.checked_sub(1)?;
    let steps = |leaf: &Leaf| [row, space.outer].map(|axis| leaf.layout.strides[axis].abs());
    let moving = leaves.iter().filter(|leaf| !steps(leaf).contains(&0));
    moving.min_by_key(|leaf| !leaf.is_elements()).map(steps).map(|[across, along]| across < along)
}

impl Pass {
    /// Runs on the complex `input`, which is not empty. A filter takes its `factors`.
    pub fn run(&self, input: Term, factors: Option<&Arc<Storage>>) -> Result<View> {
        let (program, bindings, (ty, shape)) = self.compile(input, factors, evaluate_one)?;
        bindings.make(self.operation, &program, ty, &shape)
    }

    /// What [`run`](Self::run) runs, on what, and the type and the shape of its output. An input that is no good as part
    /// of the kernel goes to `store` first.
    pub fn compile(
        &self,
        input: Term,
        factors: Option<&Arc<Storage>>,
        store: fn(&'static str, &Term) -> Result<View>,
    ) -> Result<(Program, Bindings, (Type, Shape))> {
        let (operation, ty) = (self.operation, input.ty());
        let (mut fused, mut bindings) = Fused::new(operation, [&input])?;
        if !self.takes(&fused, bindings.gpu.capabilities(), 2 + usize::from(factors.is_some())) {
            (fused, bindings) = Fused::new(operation, [&node::input(Input::View(store(operation, &input)?))])?;
        }
        let (gpu, (output_type, shape)) = (bindings.gpu.clone(), self.output.array(ty, &fused.shape, self.axis));
        let output = output_type.bytes(gpu.capabilities(), operation, &shape)?;

        let (space, stored) = self.space(&fused, ty, &shape);
        let stores_across = runs_across(&space, &space.targets).unwrap_or(false);
        let loads_across = runs_across(&space, &space.leaves).unwrap_or(stores_across);
        let task = Task { ty, len: self.len, is_filtered: factors.is_some(), loads_across, stores_across };
        let tile = super::knobs::tile(gpu.capabilities(), task).ok_or_else(|| {
            Error::Limit(format!("{operation}: this device's workgroups are too small for a length of {}", self.len))
        })?;
        let mixes = self.tangles || self.output.form == Form::Untangled;
        let twiddles = Twiddles::new(&tile, if mixes { self.size(&fused) } else { 0 }, self.done());
        bindings.buffers.push(twiddles.on(&gpu)?);
        bindings.buffers.extend(factors.cloned());

        let tables = bindings.buffers[fused.buffers.len()..].iter().map(|table| table.bytes()).collect();
        let job = Job { pass: self.clone(), fused, tile, tables, output };
        let program = gpu.program(&job, |_| job.plan(&gpu, &space, stored, &twiddles))?;
        Ok((program, bindings, (output_type, shape)))
    }

    fn done(&self) -> usize {
        if let Method::Join { done } = self.method { done } else { 1 }
    }

    /// The length of the whole transform.
    fn size(&self, fused: &Fused) -> usize {
        fused.shape[self.axis] - usize::from(self.tangles)
    }

    /// Whether `fused` should be part of its kernel, which binds `others` buffers more.
    fn takes(&self, fused: &Fused, capabilities: &Capabilities, others: usize) -> bool {
        let (code, copies) = (&fused.code, 1 + u32::from(self.tangles));
        fused.buffers.len() + usize::from(code.reports()) + others <= kernel_bindings(capabilities) as usize
            && code.cost() <= tuning::fused_cost(capabilities) / copies
            && code.most_calls(capabilities) / copies >= 32
            && fused.leaves.len() <= FUSED_VIEWS / copies as usize
            && !fused.is_scattered(self.axis)
    }

    /// The pass's rows, each along the one inner axis, and what it stores in its output of `shape`.
    ///
    /// The axis is taken as three: a row's values, the transforms that the pass makes, and the frequencies of those that
    /// it joins. The input has them in that order, and the output has the first two swapped.
    fn space(&self, fused: &Fused, ty: Type, shape: &[usize]) -> (Space, Stored) {
        let (axis, done) = (self.axis, self.done());
        let made = self.size(fused).div_ceil(self.len * done);
        // A row of one value has an axis too, as a real signal's spectrum is longer.
        let sizes = [made, done, self.len.max(2)];
        let split = |leaf: Leaf, steps: [usize; 3]| {
            let stride = leaf.layout.strides[axis];
            let axes = sizes.into_iter().zip(steps.map(|step| step as i64 * stride));
            Leaf { layout: leaf.layout.splice(axis..axis + 1, axes), ..leaf }
        };
        let source =
            |leaf: &Leaf| split(Leaf { layout: leaf.layout.stretched(&fused.shape), ..*leaf }, [done, 1, made * done]);
        let leaves: Vec<_> = fused.leaves.iter().map(source).collect();

        let (buffer, steps) = (fused.buffers.len(), [self.len * done, 1, done]);
        let (target, stored) = match self.output.form {
            Form::Complex | Form::Untangled => (split(Leaf::dense(buffer, ty, shape), steps), Stored::Complex),
            Form::Real => (split(Leaf::dense(buffer, ty.real(), shape), steps), Stored::Real),
            Form::Interleaved if len(&shape[axis + 1..]) == 1 => {
                let (_, pairs) = Output { form: Form::Complex, ..self.output.clone() }.array(ty, shape, axis);
                (split(Leaf::dense(buffer, ty, &pairs), steps), Stored::Complex)
            }
            Form::Interleaved | Form::Halves => {
                (split(Leaf::dense(buffer, ty.real(), shape), [2 * self.len * done, 2, 1]), Stored::Parts)
            }
        };
        let Layout { shape, .. } = target.layout.clone();
        let outer: Vec<_> = (0..shape.len()).filter(|&other| other != axis + 2).collect();
        (Space::new(&shape, &outer, &[axis + 2], &leaves, &[target]), stored)
    }
}

/// All that a pass's plan depends on.
#[derive(Hash)]
struct Job {
    pass: Pass,
    fused: Fused,
    tile: Tile,
    /// The bytes of the twiddles and of a filter's factors, and those of the output.
    tables: smallvec::SmallVec<[u64; 4]>,
    output: u64,
}

/// A uniform's 16 bytes for the complex number of `ty` with these `parts`.
fn quad(ty: Type, parts: [f64; 2]) -> [u32; 4] {
    if ty == Type::C64 { bytemuck::cast(parts) } else { bytemuck::cast([parts[0] as f32, parts[1] as f32, 0.0, 0.0]) }
}

impl Job {
    fn plan(&self, gpu: &Gpu, space: &Space, stored: Stored, twiddles: &Twiddles) -> Result<Plan> {
        let (Self { pass, fused: Fused { code, shape, .. }, tile, .. }, capabilities) = (self, gpu.capabilities());
        code.check(gpu, pass.operation)?;
        let mut buffers = Buffers::reading(pass.operation, capabilities, &self.fused);
        buffers.add(PlanBuilder::output, self.output);
        let tables: Vec<_> = self.tables.iter().map(|&bytes| buffers.plan.input(bytes)).collect();
        let (access, mut bound) = buffers.bind(space, code.clone(), 0..code.arguments(), 1)?;

        let (Output { kept, form }, is_chirped) = (&pass.output, pass.method == Method::Chirp);
        let (rows, size) = (len(&space.sizes[..space.outer]), pass.size(&self.fused));
        let (step, imaginary_offset) = if *form == Form::Interleaved { (2 * pass.done(), 1) } else { (1, kept.len()) };
        let (width, low_bits) = twiddles.joining.map_or((0, 0), |roots| (roots.len(), roots.low_bits()));
        let period = len(&shape[pass.axis + 1..]);
        let own = [rows as usize, kept.start, kept.len(), step, imaginary_offset, size, pass.done(), period as usize];
        let own = own.map(|word| word as u32).into_iter().chain([width as u32, low_bits, 0, 0]);
        let (sign, scale) = (if pass.is_inverse { -1.0 } else { 1.0 }, 1.0 / pass.divisor as f64);
        let own = own.chain(quad(tile.task.ty, [1.0, sign])).chain(quad(tile.task.ty, [scale, sign * scale]));

        let shader = FftShader {
            access,
            tile: tile.clone(),
            stored,
            joins: pass.done() > 1,
            tangles: pass.tangles,
            untangles: *form == Form::Untangled,
            is_chirped,
            is_cropped: is_chirped || kept.len() < size,
        };
        let butterflies = tile.stages().map(|stage| 5 * u64::from(stage.radix.ilog2() + 2)).sum::<u64>();
        bound.work.operations += butterflies;
        bound.reads.splice(0..0, tables);
        let one = bound.step(Shader::new(shader), &Vec::from_iter(own), (tile.rows * pass.len) as u64);
        buffers.plan.repeat(1, spread(capabilities, &one, rows.div_ceil(tile.rows as u64) as u32));
        // SAFETY: a lane clamps its row, its butterflies and a chirp's positions before it loads, and stores only what it
        // did not clamp and the output has. The tables are made from the same stages as the shader. There is no loop,
        // and each stage reads the very slots of the shelf that the one before wrote, a barrier earlier.
        Ok(unsafe { access::finish(buffers.plan, code) })
    }
}
