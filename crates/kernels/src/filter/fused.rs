//! A filter as one step of a stencil, with a stage for each pass. Only the first field is loaded, and the last stored.

use compute_core::plan::Program;
use compute_core::{Error, Gpu, Result};

use super::pass::{Combine, Pass};
use super::{Sample, to_sample};
use crate::stencil::boundary::Boundaries;
use crate::stencil::fused::MAX_TAPS;
use crate::stencil::lower::Lowering;
use crate::stencil::plan::Target;
use crate::stencil::run::{Order, Run};
use crate::stencil::system::Edge;
use crate::view::Layout;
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

/// The one kernel of `passes` from `T` to `U`, if they fit one. The image has samples, and lies in a buffer of `bytes` as
/// `layout` says: in frames, rows, and the samples of a row, `channels` to a pixel.
pub(super) fn compile<T: Sample, U: Sample>(
    gpu: &Gpu,
    passes: &[Pass],
    boundary: Boundary,
    (layout, bytes): (&Layout, u64),
    channels: usize,
) -> Result<Option<(Run, Program)>> {
    let fits = |pass: &Pass| {
        pass.taps().count() <= MAX_TAPS && pass.shape[0].max(pass.shape[1].saturating_mul(channels)) <= MAX_REACH
    };
    if !passes.iter().all(fits) {
        return Ok(None);
    }
    // A constant is put in place of each tap that leaves the image. The other modes only move the loads: a pass along
    // one axis of an image that is folded along the other gives the folded result.
    let (of_taps, of_loads) = match boundary {
        Boundary::Constant(_) => (boundary, Boundary::Periodic),
        _ => (Boundary::Periodic, boundary),
    };
    let boundaries = Boundaries(vec![(Edges::all(), of_taps)]);
    let mut chain = Chain { lowering: Lowering::new(&layout.shape, &boundaries), channels: channels as i32 };
    chain.lowering.system.outside = Edge::of(of_loads);
    chain.lowering.system.channels = channels as u32;

    let input = Field::<T>::new("the image");
    chain.lowering.declare(&input.named, Some(0), None)?;
    // Picking needs no floats, unless a constant or the result is one.
    let is_sum = passes[0].combine == Combine::Sum;
    if !is_sum && T::TYPE == U::TYPE && !matches!(boundary, Boundary::Constant(value) if value.fract() != 0.0) {
        let value = chain.passes(passes, input, Pass::pick)?;
        chain.stage(value, true)?;
    } else {
        let floats = chain.stage(input.at([0; 3]).cast::<f32>(), false)?;
        let value = chain.passes(passes, floats, if is_sum { Pass::sum } else { Pass::pick })?;
        chain.stage(to_sample::<U>(value), true)?;
    }

    let (state, options) = ((T::TYPE, layout, bytes), Default::default());
    let order =
        Order { operation: "filter", state, steps: 1, first_step: 0, probes: &[], target: Target::Roomy, options };
    let run = Run::new(gpu, chain.lowering, order)?;
    let mut fits = true;
    let program = gpu.program(&run.job, |capabilities| {
        let plan = run.job.fused_plan(capabilities)?;
        fits = plan.is_some();
        plan.ok_or_else(|| Error::Limit("filter: no fused kernel holds it".into()))
    });
    if fits { Ok(Some((run, program?))) } else { Ok(None) }
}
