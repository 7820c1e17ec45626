//! A filter as one step of a stencil, with a stage for each pass. Only the first field is loaded, and the last stored.

use std::sync::OnceLock;

use compute_core::plan::{Plan, Program};
use compute_core::{Gpu, Result, Storage};

use super::pass::{Combine, Pass};
use super::{Sample, to_sample};
use crate::element::Type;
use crate::stencil::boundary::Boundaries;
use crate::stencil::fused::MAX_TAPS;
use crate::stencil::lower::Lowering;
use crate::stencil::plan::Target;
use crate::stencil::run::{Order, Run};
use crate::stencil::system::Edge;
use crate::view::{Layout, View};
use crate::{Boundary, Edges, Expr, Field};

/// No fused kernel holds a window that reaches further.
const MAX_REACH: usize = 512;

/// The stages so far.
struct Chain<'a> {
    lowering: Lowering<'a>,
    channels: i32,
}

impl Chain<'_> {
    /// A field that holds `value`, and is the result if it `is_last`.
    fn stage<T: Sample>(&mut self, value: Expr<T>, is_last: bool) -> Result<Field<T>> {
        let field = Field::new("a pass");
        self.lowering.declare(&field.named, None, is_last.then_some(0))?;
        self.lowering.stage(&vec![(field.named.clone(), value.stored())], MAX_REACH as u32)?;
        Ok(field)
    }

    /// The value of the last of `passes` over `field`, each of which makes it by `combine`.
    fn passes<T: Sample>(
        &mut self,
        passes: &[Pass],
        mut field: Field<T>,
        combine: fn(&Pass, Vec<Expr<T>>) -> Expr<T>,
    ) -> Result<Expr<T>> {
        let channels = self.channels;
        let value = |pass: &Pass, field: &Field<T>| {
            combine(pass, pass.taps().map(|([down, right], _)| field.at([0, down, right * channels])).collect())
        };
        let (last, earlier) = passes.split_last().expect("a filter has a pass");
        for pass in earlier {
            field = self.stage(value(pass, &field), false)?;
        }
        Ok(value(last, &field))
    }
}

/// The kernel's arguments for each pair of types, once they are known. No image changes them.
#[derive(Clone, Debug, Default)]
pub(super) struct Arguments([[OnceLock<Vec<u32>>; 2]; 2]);

/// All that the kernel's plan depends on, which is found far sooner than the stencil is built.
#[derive(Hash)]
struct Outline {
    /// How each pass combines its taps, and where those are.
    passes: Vec<(Combine, Vec<[i32; 2]>)>,
    edge: Edge,
    has_fraction: bool,
    types: [Type; 2],
    image: (Layout, u64, usize),
}

/// A filter on an image that has samples.
pub(super) struct Fusion<'a> {
    pub gpu: &'a Gpu,
    pub passes: &'a [Pass],
    pub boundary: Boundary,
    /// Where the image lies in a buffer of `bytes`: in frames, rows, and the samples of a row, `channels` to a pixel.
    pub layout: &'a Layout,
    pub bytes: u64,
    pub channels: usize,
}

impl Fusion<'_> {
    fn has_fraction(&self) -> bool {
        matches!(self.boundary, Boundary::Constant(value) if value.fract() != 0.0)
    }

    /// The one kernel from `T` to `U`, if the passes fit one.
    pub fn compile<T: Sample, U: Sample>(&self) -> Result<Option<Program>> {
        let fits = |pass: &Pass| {
            pass.taps().count() <= MAX_TAPS
                && pass.shape[0].max(pass.shape[1].saturating_mul(self.channels)) <= MAX_REACH
        };
        if !self.passes.iter().all(fits) {
            return Ok(None);
        }
        let outline = Outline {
            passes: self.passes.iter().map(|pass| (pass.combine, pass.taps().map(|(at, _)| at).collect())).collect(),
            edge: Edge::of(self.boundary),
            has_fraction: self.has_fraction(),
            types: [T::TYPE, U::TYPE],
            image: (self.layout.clone(), self.bytes, self.channels),
        };
        // The cache remembers that no kernel holds it, with a plan that does nothing.
        let program = self.gpu.program(&outline, |capabilities| {
            let plan = self.stencil::<T, U>()?.job.fused_plan(capabilities)?;
            Ok(plan.unwrap_or_else(|| Plan::builder("filter").build()))
        })?;
        Ok(Some(program).filter(|program| program.plan().steps().next().is_some()))
    }

    /// Runs what [`compile`](Self::compile) gave on `image`, into a new array of `shape`.
    pub fn run<T: Sample, U: Sample>(
        &self,
        program: &Program,
        known: &Arguments,
        image: &Storage,
        shape: &[usize],
    ) -> Result<View> {
        let known = &known.0[usize::from(T::TYPE == Type::U8)][usize::from(U::TYPE == Type::U8)];
        let arguments = match known.get() {
            Some(arguments) => arguments,
            None => self.stencil::<T, U>().map(|run| known.get_or_init(|| run.arguments))?,
        };
        let mut result = U::TYPE.allocate(self.gpu, "filter", shape)?;
        self.gpu.run(program, &[image], &mut [&mut result], arguments)?;
        Ok(View::dense(result, U::TYPE, shape))
    }

    fn stencil<T: Sample, U: Sample>(&self) -> Result<Run> {
        let Self { passes, boundary, .. } = *self;
        // A constant is put in place of each tap that leaves the image. The other modes only move the loads: a pass along
        // one axis of an image that is folded along the other gives the folded result.
        let (of_taps, of_loads) = match boundary {
            Boundary::Constant(_) => (boundary, Boundary::Periodic),
            _ => (Boundary::Periodic, boundary),
        };
        let boundaries = Boundaries(vec![(Edges::all(), of_taps)]);
        let mut chain =
            Chain { lowering: Lowering::new(&self.layout.shape, &boundaries), channels: self.channels as i32 };
        chain.lowering.system.outside = Edge::of(of_loads);
        chain.lowering.system.channels = self.channels as u32;

        let input = Field::<T>::new("the image");
        chain.lowering.declare(&input.named, Some(0), None)?;
        // Picking needs no floats, unless a constant or the result is one.
        let is_sum = passes[0].combine == Combine::Sum;
        if !is_sum && T::TYPE == U::TYPE && !self.has_fraction() {
            let value = chain.passes(passes, input, Pass::pick)?;
            chain.stage(value, true)?;
        } else {
            let floats = chain.stage(input.at([0; 3]).cast::<f32>(), false)?;
            let value = chain.passes(passes, floats, if is_sum { Pass::sum } else { Pass::pick })?;
            chain.stage(to_sample::<U>(value), true)?;
        }

        let (state, options) = ((T::TYPE, self.layout, self.bytes), Default::default());
        let order =
            Order { operation: "filter", state, steps: 1, first_step: 0, probes: &[], target: Target::Exact, options };
        Run::new(self.gpu, chain.lowering, order)
    }
}
