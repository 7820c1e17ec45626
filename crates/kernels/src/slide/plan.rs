//! A sliding window and a device, to steps.

use compute_core::plan::{Plan, PlanBuilder, Shader, Source, Step, Work};
use compute_core::{Gpu, Result};

use super::{Fold, Slide, Task, tuning};
use crate::access::{self, Access, Buffers, Fused, Leaf, Space};
use crate::dispatch::{spread, workgroup_size};
use crate::element::Type;
use crate::order::sort_by;
use crate::template::{context, render};
use crate::view::len;

#[derive(Hash)]
struct SlideShader {
    access: Access,
    /// That of a pooling.
    fold: Option<Fold>,
    /// The types of a convolution's operands, of what is combined, and of the result.
    types: [Type; 3],
    /// Those of an invocation, if it convolves.
    filters: usize,
    columns: usize,
    /// The rows that an invocation loads, counted from its first.
    lines: Vec<usize>,
    /// For each of its windows, the numbers of the lines in it.
    windows: Vec<Vec<usize>>,
    workgroup_size: u32,
}

impl Source for SlideShader {
    const LABEL: &str = "slide";

    fn wgsl(&self) -> Result<String> {
        let Self { types: [factor, value, output], filters, columns, workgroup_size, .. } = *self;
        let context = context! {
            filters, columns, workgroup_size,
            fold => self.fold.map(|fold| format!("{fold:?}")),
            factor => factor.context(),
            value => value.context(),
            output => output.suffix(),
            rows => self.windows[0].len(),
            lines => self.lines,
            windows => self.windows,
            ..self.access.context(if filters == 0 { 1 } else { 3 })?
        };
        render("slide.wgsl", context)
    }
}

/// The positions of `fused` as planes, whose rows and columns stay two axes whatever their strides.
fn planes(Fused { shape, leaves, .. }: &Fused, target: Leaf) -> Space {
    let (rank, targets) = (shape.len(), [target]);
    let mut space = Space::new(shape, &Vec::from_iter(0..rank - 2), &[], leaves, &targets);
    let inner = space.outer..space.outer + 1;
    space.sizes.splice(inner.clone(), shape[rank - 2..].iter().copied());
    for (merged, leaf) in space.leaves.iter_mut().chain(&mut space.targets).zip(leaves.iter().chain(&targets)) {
        merged.layout = merged.layout.splice(inner.clone(), leaf.layout.stretched(shape).axes().skip(rank - 2));
    }
    space
}

impl Slide {
    pub(super) fn plan(&self, gpu: &Gpu) -> Result<Plan> {
        let (Self { operation, walk, fused, output, shape, .. }, capabilities) = (self, gpu.capabilities());
        let (code, results) = (&fused.code, len(shape));
        code.check(gpu, operation)?;
        let (fold, operands) = match &self.task {
            Task::Pool(fold) => (Some(*fold), None),
            Task::Convolve(operands) => (None, Some(operands)),
        };
        let mut buffers = Buffers::new(operation, capabilities);
        let mut reads: Vec<_> = operands.map_or(Vec::new(), |both| both.bytes.map(|n| buffers.plan.input(n)).into());
        buffers.read(fused);
        let target = buffers.add(PlanBuilder::output, output.bytes(capabilities, operation, shape)?);
        if results == 0 {
            return Ok(buffers.plan.build());
        }
        let space = planes(fused, Leaf::scattered(target, *output));
        let (access, bound) = buffers.bind(&space, code.clone(), 0..code.arguments(), 1)?;
        reads.extend(&bound.reads);

        let (&[height, width], [rows, columns]) = (shape.last_chunk().expect("it has planes"), walk.window);
        let [depth, filters] =
            operands.map_or([1; 2], |both| [both.filters.shape[2] / (rows * columns), both.filters.shape[1]]);
        let [lane_rows, lane_filters] = tuning::block(capabilities, walk, [height, filters], results, code.cost());
        let (stacks, blocks) = (results as usize / (filters * height * width), height.div_ceil(lane_rows));
        let count = stacks * filters.div_ceil(lane_filters) * blocks * width;

        let window = |row: usize| (0..rows).map(move |tap| row * walk.stride[0] + tap * walk.dilation[0]);
        let mut lines = Vec::new();
        (0..lane_rows).for_each(|row| lines.extend(window(row)));
        sort_by(&mut lines, &|a, b| a.cmp(&b));
        lines.dedup();
        let number = |line| lines.partition_point(|&other| other < line);
        let windows = (0..lane_rows).map(|row| window(row).map(number).collect()).collect();

        // A stride or a dilation that does not fit is never taken. A negative stride in memory wraps.
        let sizes = [walk.image, [height, width], walk.stride, walk.padding, [count, blocks], [walk.dilation[1], 0]];
        let mut params: Vec<_> = sizes.as_flattened().iter().map(|&size| size as i64).collect();
        if let Some(super::Operands { images, filters: weights, .. }) = operands {
            params.extend([weights.shape[0] as i64, depth as i64, filters as i64, images.offset]);
            params.extend(images.strides.iter().chain(&weights.strides).chain([&weights.offset]));
        }

        let (made, loads) = ((lane_rows * lane_filters) as u64, (depth * columns * lines.len()) as u64);
        let computed = if operands.is_some() { made } else { loads };
        let work = Work {
            bytes: bound.work.bytes * made + 4 * (depth * lines.len() * walk.stride[1].min(columns)) as u64,
            operations: bound.work.operations * computed + 8 * loads + 2 * made * (depth * rows * columns) as u64,
        };
        let value = operands.map_or(code.type_of(code.outputs[0]), |both| both.ty.computed());
        let workgroup_size = workgroup_size(capabilities, tuning::WORKGROUP_SIZE, 1);
        let shader = SlideShader {
            access,
            fold,
            types: [operands.map_or(value, |both| both.ty), value, *output],
            filters: operands.map_or(0, |_| lane_filters),
            columns,
            lines,
            windows,
            workgroup_size,
        };
        let own = Vec::from_iter(params.into_iter().map(|number| number as u32));
        let one = Step { reads, work: work.times(workgroup_size.into()), ..bound.step(Shader::new(shader), &own, 1) };
        buffers.plan.repeat(1, spread(capabilities, &one, (count as u32).div_ceil(workgroup_size)));
        // SAFETY: an invocation past `count` leaves, rows, columns and filters are clamped before a load and tested before
        // a store, and the loops are bound by the window and the depth. There is no workgroup memory.
        Ok(unsafe { access::finish(buffers.plan, code) })
    }
}
