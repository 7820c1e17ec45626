//! One pass with a window of any size, on `f32`: `shaders/filter/window.wgsl`.

use compute_core::plan::{Plan, Program, Shader, Source, Step, Word, Work};
use compute_core::{Capabilities, Gpu, Result};

use super::pass::{Combine, Pass};
use crate::dispatch::spread;
use crate::stencil::boundary::Boundaries;
use crate::stencil::expression::Grid;
use crate::stencil::system::Edge;
use crate::template::{context, render};
use crate::{Array, Boundary, Edges, Expr, Field};

/// The samples of one invocation.
const SAMPLES: u32 = 4;

#[derive(Clone, Copy, Hash)]
struct Window {
    combine: Combine,
    edge: Edge,
    workgroup_size: u32,
}

impl Source for Window {
    const LABEL: &str = "filter";

    fn wgsl(&self) -> Result<String> {
        let context = context! {
            pick => match self.combine {
                Combine::Least => Some("minimum_f32"),
                Combine::Greatest => Some("maximum_f32"),
                _ => None,
            },
            fold => self.edge.fold(),
            has_constant => matches!(self.edge, Edge::Constant(_)),
            samples => SAMPLES,
            workgroup_size => self.workgroup_size,
        };
        render("filter/window.wgsl", context)
    }
}

#[derive(Hash)]
struct Job {
    kernel: Window,
    /// Frames, height, width and channels.
    shape: [u32; 4],
    /// The rows and columns that the window reaches before its pixel, and after it.
    reach: [[u32; 2]; 2],
    taps: u32,
}

impl Job {
    fn plan(&self, capabilities: &Capabilities) -> Plan {
        let (samples, each) = (self.shape.iter().product::<u32>(), SAMPLES * self.kernel.workgroup_size);
        let mut plan = Plan::builder("filter");
        let reads = vec![plan.input(4 * u64::from(samples)), plan.input(16 * u64::from(self.taps))];
        let writes = vec![plan.output(4 * u64::from(samples))];
        let sizes = self.shape.into_iter().chain(self.reach.into_iter().flatten()).chain([self.taps]).map(Word::Fixed);
        let params = sizes.chain([0, 1].map(Word::Argument)).collect();
        let work = Work { bytes: 8, operations: 16 * u64::from(self.taps) }.times(each.into());
        let one = Step { shader: Shader::new(self.kernel), params, reads, writes, grid: [1; 3], work };
        plan.repeat(1, spread(capabilities, &one, samples.div_ceil(each)));
        // SAFETY: samples are clamped to the image, and the loops are bound by the taps, which fill their buffer. `run`
        // makes those from the same window as `reach`, so a load is folded into the image or known to be in it.
        unsafe { plan.build_unchecked() }
    }
}

/// The kernel of `pass`, which is no median, for an image of `shape`.
pub(super) fn compile(gpu: &Gpu, pass: &Pass, boundary: Boundary, shape: &[usize]) -> Result<Program> {
    let workgroup_size = gpu.capabilities().max_workgroup_size().min(256);
    let job = Job {
        kernel: Window { combine: pass.combine, edge: Edge::of(boundary), workgroup_size },
        shape: std::array::from_fn(|axis| shape[axis] as u32),
        reach: [pass.centre, [0, 1].map(|axis| pass.shape[axis] - 1 - pass.centre[axis])]
            .map(|side| side.map(|cells| cells as u32)),
        taps: pass.taps().count() as u32,
    };
    gpu.program(&job, |capabilities| Ok(job.plan(capabilities)))
}

/// `pass` over `image`, which has samples and four axes.
pub(super) fn run(pass: &Pass, boundary: Boundary, image: &Array<f32>) -> Result<Array<f32>> {
    let (gpu, shape) = (image.gpu(), image.shape());
    if pass.combine == Combine::Median {
        // No loop computes it, and it has few taps.
        let (field, boundaries) = (Field::<f32>::new("the image"), Boundaries(vec![(Edges::all(), boundary)]));
        let grid = Grid { gpu, shape, boundaries: &boundaries };
        let sample = |([down, right], _): ([i32; 2], f32)| {
            grid.shifted(&field.named, image.stored(), &[0, down, right, 0]).map(Expr::<f32>::new)
        };
        return pass.pick(pass.taps().map(sample).collect::<Result<_>>()?).eval();
    }
    let program = compile(gpu, pass, boundary, shape)?;
    let outside = if let Boundary::Constant(value) = boundary { value as f32 } else { 0.0 };
    let start = match pass.combine {
        Combine::Least => f32::INFINITY,
        Combine::Greatest => f32::NEG_INFINITY,
        _ => 0.0,
    };
    let tap = |([down, right], weight): ([i32; 2], f32)| {
        let distance = (i64::from(down) * shape[2] as i64 + i64::from(right)) * shape[3] as i64;
        [down as u32, right as u32, distance as u32, weight.to_bits()]
    };
    let (image, taps) = (
        image.copied("a view as a buffer", Array::contiguous)?,
        gpu.upload(&pass.taps().map(tap).collect::<Vec<_>>())?,
    );
    let (mut result, arguments) = (gpu.empty::<f32>(image.len())?, [start, outside].map(f32::to_bits));
    gpu.run(&program, &[&image.view().storage, taps.storage()], &mut [result.storage_mut()], &arguments)?;
    Array::from_buffer(shape, result)
}
