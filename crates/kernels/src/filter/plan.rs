//! One pass with a window of any size, on `f32`: `shaders/filter/window.wgsl`.

use compute_core::plan::{Plan, Program, Shader, Source, Step, Word, Work};
use compute_core::{Capabilities, Gpu, Result};
use minijinja::context;

use super::pass::{Combine, Pass};
use crate::dispatch::spread;
use crate::stencil::boundary::Boundaries;
use crate::stencil::expression::Grid;
use crate::stencil::system::Edge;
use crate::template::render;
use crate::{Array, Boundary, Edges, Expr, Field};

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
    window: [u32; 2],
    centre: [u32; 2],
}

impl Job {
    fn plan(&self, capabilities: &Capabilities) -> Plan {
        let (samples, cells) = (self.shape.iter().product::<u32>(), u64::from(self.window[0] * self.window[1]));
        let mut plan = Plan::builder("filter");
        let reads = vec![plan.input(4 * u64::from(samples)), plan.input(4 * cells)];
        let writes = vec![plan.output(4 * u64::from(samples))];
        let sizes = self.shape.into_iter().chain(self.window).chain(self.centre).map(Word::Fixed);
        let params = sizes.chain([Word::Argument(0)]).collect();
        let work = Work { bytes: 8, operations: 16 * cells }.times(self.kernel.workgroup_size.into());
        let one = Step { shader: Shader::new(self.kernel), params, reads, writes, grid: [1; 3], work };
        plan.repeat(1, spread(capabilities, &one, samples.div_ceil(self.kernel.workgroup_size)));
        // SAFETY: an invocation past the samples returns, every load is folded into the image or known to be in it, and
        // the loops are bound by the window, whose weights fill their buffer.
        unsafe { plan.build_unchecked() }
    }
}

/// The kernel of `pass`, which is no median, for an image of `shape`.
pub(super) fn compile(gpu: &Gpu, pass: &Pass, boundary: Boundary, shape: &[usize]) -> Result<Program> {
    let workgroup_size = gpu.capabilities().max_workgroup_size().min(256);
    let job = Job {
        kernel: Window { combine: pass.combine, edge: Edge::of(boundary), workgroup_size },
        shape: std::array::from_fn(|axis| shape[axis] as u32),
        window: pass.shape.map(|size| size as u32),
        centre: pass.centre.map(|cell| cell as u32),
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
    let (image, weights, mut result) =
        (image.contiguous()?, gpu.upload(&pass.weights)?, gpu.empty::<f32>(image.len())?);
    gpu.run(&program, &[&image.view().storage, weights.storage()], &mut [result.storage_mut()], &[outside.to_bits()])?;
    Array::from_buffer(shape, result)
}
