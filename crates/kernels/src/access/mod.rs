//! How a kernel gets at the views of an expression: which buffers it binds, and how it loads and stores each. The
//! shaders' side of this is `shaders/access.wgsl`.

pub(crate) mod complaint;
mod fused;
// A browser could not wait for the trial.
#[cfg(not(target_family = "wasm"))]
mod halves;
mod space;

use std::ops::Range;

use compute_core::plan::{Plan, PlanBuilder, Shader, Slot, Step, Word, Work};
use compute_core::{Capabilities, Error, Result};
pub(crate) use fused::{Bindings, Fused, Leaf, Source};
use space::Reach;
pub(crate) use space::Space;

use crate::element::Type;
use crate::expr::code::Code;
use crate::template::{Value, context, list};

/// The most operations in one kernel. Drivers take more than linear time to compile a long one, and by this length the
/// traffic between two kernels costs less than their arithmetic.
pub(crate) const KERNEL_OPERATIONS: usize = 256;

/// The same for their [cost](Code::cost), as a function such as `sin` is inlined at each call.
pub(crate) const KERNEL_COST: u32 = 4096;

/// The most views in one kernel. Each holds a register for each position of a run.
pub(crate) const KERNEL_VIEWS: usize = 64;

/// A run that costs more than this is bound by arithmetic, and a narrower one compiles faster.
pub(crate) const RUN_COST: u32 = 1024;

/// The most buffers in one kernel.
pub(crate) fn kernel_bindings(capabilities: &Capabilities) -> u32 {
    capabilities.limits.max_storage_buffers_per_shader_stage.min(24)
}

/// Finishes a plan whose kernels compute `code` through an [`Access`].
///
/// # Safety
///
/// The kernels may locate only positions inside their [`Space`], and their own indices, loops and workgroup memory must
/// be as [`PlanBuilder::build_unchecked`] asks.
pub(crate) unsafe fn finish(plan: PlanBuilder, code: &Code) -> Plan {
    if code.user_functions().next().is_some() {
        return plan.build();
    }
    // SAFETY: a layout keeps every position inside its buffer, a wide access is aligned and so ends in the padding at
    // the latest, and a table's index is clamped. The library's loops are bound by a number's bits.
    unsafe { plan.build_unchecked() }
}

#[derive(Clone, Hash)]
struct Binding {
    ty: Type,
    /// Whether it is bound as whole runs.
    is_wide: bool,
    is_written: bool,
}

/// What a kernel's text depends on.
#[derive(Clone, Hash)]
pub(crate) struct Access {
    code: Code,
    outer: usize,
    rank: usize,
    pub width: u32,
    is_staggered: bool,
    covers: bool,
    bindings: Vec<Binding>,
    /// For each input and output, with its binding's number as its buffer.
    loads: Vec<(Source, Reach)>,
    stores: Vec<(Source, Reach)>,
}

/// What a step takes for an [`Access`].
pub(crate) struct Bound {
    /// The end of its parameters.
    pub params: Vec<Word>,
    pub reads: Vec<Slot>,
    pub writes: Vec<Slot>,
    /// Of one run.
    pub work: Work,
}

impl Bound {
    /// The step of one workgroup that does so many `runs`, with its `own` parameters before these.
    pub fn step(&self, shader: Shader, own: &[u32], runs: u64) -> Step {
        Step {
            shader,
            params: own.iter().copied().map(Word::Fixed).chain(self.params.iter().copied()).collect(),
            reads: self.reads.clone(),
            writes: self.writes.clone(),
            grid: [1; 3],
            work: self.work.times(runs),
        }
    }
}

/// The buffers of a plan, by their numbers in its leaves.
pub(crate) struct Buffers<'a> {
    pub operation: &'static str,
    pub capabilities: &'a Capabilities,
    pub plan: PlanBuilder,
    slots: Vec<(Slot, u64)>,
}

impl<'a> Buffers<'a> {
    pub fn new(operation: &'static str, capabilities: &'a Capabilities) -> Self {
        Self { operation, capabilities, plan: Plan::builder(operation), slots: Vec::new() }
    }

    /// With the buffers of `fused` as its inputs.
    pub fn reading(operation: &'static str, capabilities: &'a Capabilities, fused: &Fused) -> Self {
        let mut buffers = Self::new(operation, capabilities);
        buffers.read(fused);
        buffers
    }

    /// Declares the buffers of `fused` as the next inputs.
    pub fn read(&mut self, fused: &Fused) {
        for &bytes in &fused.buffers {
            self.add(PlanBuilder::input, bytes);
        }
    }

    /// Declares the next buffer, with one of the plan's calls for that.
    pub fn add(&mut self, declare: fn(&mut PlanBuilder, u64) -> Slot, bytes: u64) -> usize {
        self.slots.push((declare(&mut self.plan, bytes), bytes));
        self.slots.len() - 1
    }

    /// Whether runs of `width` would be stored in `target` an element at a time.
    pub fn scatters(&self, space: &Space, target: &Leaf, width: u32) -> bool {
        target.buffer().is_some_and(|buffer| space.reach_to_write(target, width, self.slots[buffer].1) != Reach::Run)
    }

    /// Binds the views of `space` for `code`, whose scalars are the plan's `arguments`, in runs of `width`. An input in
    /// a buffer that is written must have the output's layout.
    pub fn bind(&mut self, space: &Space, code: Code, arguments: Range<usize>, width: u32) -> Result<(Access, Bound)> {
        let written: Vec<_> = space.targets.iter().filter_map(Leaf::buffer).collect();
        let mut order = Vec::new();
        for buffer in
            space.leaves.iter().filter_map(Leaf::buffer).filter(|b| !written.contains(b)).chain(written.clone())
        {
            order.extend((!order.contains(&buffer)).then_some(buffer));
        }
        let (count, limit) = (order.len() + usize::from(code.reports()), kernel_bindings(self.capabilities));
        if count > limit as usize {
            return Err(Error::Limit(format!(
                "{}: one operation needs {count} buffers, past this device's limit of {limit}",
                self.operation
            )));
        }

        let mut bindings = vec![Binding { ty: Type::U32, is_wide: false, is_written: false }; order.len()];
        let mut describe = |leaf: &Leaf| {
            let Some(buffer) = leaf.buffer() else { return (leaf.source, Reach::Each) };
            let (binding, is_written) =
                (order.iter().position(|&b| b == buffer).unwrap_or(0), written.contains(&buffer));
            let reach = if is_written {
                space.reach_to_write(leaf, width, self.slots[buffer].1)
            } else {
                space.reach(leaf, width)
            };
            bindings[binding] =
                Binding { ty: leaf.ty, is_wide: bindings[binding].is_wide || reach == Reach::Run, is_written };
            (if leaf.is_elements() { Source::Elements(binding) } else { Source::Table(binding) }, reach)
        };
        let loads: Vec<_> = space.leaves.iter().map(&mut describe).collect();
        let stores = space.targets.iter().map(describe).collect();

        // Each `Axes` is a number for each axis, then an offset, in whole quads. A negative stride wraps.
        let (rank, views) = (space.sizes.len(), || space.leaves.iter().chain(&space.targets));
        let mut params = Vec::new();
        let mut add_axes = |numbers: &[i64], offset: i64| {
            params.extend(numbers.iter().chain([&offset]).map(|&number| Word::Fixed(number as u32)));
            params.resize(params.len().next_multiple_of(4), Word::Fixed(0));
        };
        let mut add_sizes = |sizes: &[usize]| add_axes(&Vec::from_iter(sizes.iter().map(|&size| size as i64)), 0);
        add_sizes(&space.sizes);
        if let Some(covered) = &space.covered {
            add_sizes(&covered.corner);
            add_sizes(&covered.sizes);
        }
        for leaf in views() {
            add_axes(&leaf.layout.strides, leaf.layout.offset);
        }
        params.extend(arguments.map(Word::Argument));

        let (reads, writes) = order.split_at(order.len() - written.len());
        let slots = |buffers: &[usize]| buffers.iter().map(|&buffer| self.slots[buffer].0).collect::<Vec<_>>();
        let (reads, mut writes) = (slots(reads), slots(writes));
        writes.extend(code.reports().then(|| self.plan.status(complaint::of(&code))));
        let bytes = views().filter(|leaf| leaf.buffer().is_some()).map(|leaf| u64::from(leaf.ty.size())).sum();
        let work = Work { bytes, operations: code.cost().into() }.times(width.into());
        let (&Space { outer, is_staggered, .. }, covers) = (space, space.covered.is_some());
        let access = Access { code, outer, rank, width, is_staggered, covers, bindings, loads, stores };
        Ok((access, Bound { params, reads, writes, work }))
    }
}

impl Access {
    /// What `access.wgsl` takes. Its buffers are bound from number `first` on.
    pub fn context(&self, first: usize) -> Result<Value> {
        let binding = |&Binding { ty, is_wide, is_written }: &Binding| {
            // The words of a complex number are its parts.
            let words = (if is_wide { self.width } else { 1 } * ty.size()).div_ceil(ty.real().size().max(4));
            context! { type => ty.context(), words, is_wide, is_written }
        };
        let view = |&(source, reach): &(Source, Reach)| {
            let (reach, buffer) = match (source, reach) {
                (Source::Index, _) => ("index", 0),
                (Source::Given, _) => ("given", 0),
                (Source::Table(buffer), _) => ("table", buffer),
                (Source::Elements(buffer), Reach::Run) => ("run", buffer),
                (Source::Elements(buffer), Reach::Shifted) => ("shifted", buffer),
                (Source::Elements(buffer), Reach::Same) => ("same", buffer),
                (Source::Elements(buffer), Reach::Each) => ("each", buffer),
            };
            context! { reach, buffer }
        };
        let Self { outer, rank, width, is_staggered, covers, .. } = *self;
        Ok(context! {
            outer, rank, width, is_staggered, covers,
            first_binding => first,
            next_binding => first + self.bindings.len() + usize::from(self.code.reports()),
            buffers => list(self.bindings.iter().map(binding)),
            loads => list(self.loads.iter().map(view)),
            stores => list(self.stores.iter().map(view)),
            expression => self.code.emit()?,
        })
    }
}
