//! The kernels of a compaction: one counts what each part keeps, and the other moves it.

use compute_core::plan::{Plan, PlanBuilder, Shader, Source};
use compute_core::{Gpu, Result};

use super::tuning::{self, HELD};
use crate::access::{self, Access, Buffers, Fused, Leaf, RUN_COST, Space};
use crate::dispatch::{spread, workgroup_size};
use crate::element::Type;
use crate::expr::node::Term;
use crate::map::{fuse_cheap, settled};
use crate::template::{context, render};
use crate::view::{Layout, View, len};

/// The `values` where `mask` is true, in row-major order with zeros after them, and how many they are.
pub(super) fn keep(operation: &'static str, mask: &Term, values: Term) -> Result<(View, View)> {
    let ty = values.ty();
    let (fused, bindings) = fuse_cheap(operation, &[settled(operation, mask)?, values], 2, RUN_COST)?;
    let (gpu, shape, job) = (&bindings.gpu, [len(&fused.shape) as usize], Job { operation, fused, ty });
    let program = gpu.program(&job, |_| job.plan(gpu))?;
    let words = program.plan().output_bytes().last().unwrap_or(0) as usize / 4;
    let (mut kept, mut counts) = (ty.allocate(gpu, operation, &shape)?, Type::U32.allocate(gpu, operation, &[words])?);
    bindings.run(&program, &mut [&mut kept, &mut counts])?;
    Ok((View::dense(kept, ty, &shape), View { storage: counts.into(), ty: Type::U32, layout: Layout::default() }))
}

/// The code gives whether an element is kept, and the element, which is of `ty`.
#[derive(Hash)]
struct Job {
    operation: &'static str,
    fused: Fused,
    ty: Type,
}

#[derive(Hash)]
struct KeepShader {
    access: Access,
    only_counts: bool,
    held: u32,
    workgroup_size: u32,
}

impl Source for KeepShader {
    const LABEL: &str = "compact";

    fn wgsl(&self) -> Result<String> {
        let Self { only_counts, held, workgroup_size, .. } = *self;
        render("scan/keep.wgsl", context! { only_counts, held, workgroup_size, ..self.access.context(1)? })
    }
}

impl Job {
    fn plan(&self, gpu: &Gpu) -> Result<Plan> {
        let (&Self { operation, ref fused, ty }, capabilities) = (self, gpu.capabilities());
        let Fused { code, shape, leaves, .. } = fused;
        code.check(gpu, operation)?;
        let mut buffers = Buffers::reading(operation, capabilities, fused);
        let output = buffers.add(PlanBuilder::output, ty.bytes(capabilities, operation, shape)?);
        let (count, target) = (len(shape) as u32, [Leaf::scattered(output, ty)]);
        if count == 0 {
            let counts = buffers.plan.output(4);
            buffers.plan.zero(counts);
            return Ok(buffers.plan.build());
        }
        let axes: Vec<_> = (0..shape.len()).collect();
        let space = |targets| Space::new(shape, &[], &axes, leaves, targets);
        let width = space(&target).width(code.cost(), 4);
        let held = tuning::held(capabilities, code.cost().saturating_mul(width), HELD);
        let lanes = workgroup_size(capabilities, 256, held * width * ty.size().max(4) + 16);
        let tiles = count.div_ceil(lanes * held * width);
        let turns = tuning::turns(capabilities, tiles, 1);
        let parts = tiles.div_ceil(turns);
        let counts = buffers.plan.output(4 + 4 * u64::from(parts));

        for only_counts in (parts > 1).then_some(true).into_iter().chain([false]) {
            let space = space(if only_counts { &[] } else { &target });
            let (access, mut bound) = buffers.bind(&space, code.clone(), 0..code.arguments(), width)?;
            if !only_counts && ty.size() < 4 {
                buffers.plan.zero(bound.writes[0]);
            }
            bound.writes.push(counts);
            let shader = Shader::new(KeepShader { access, only_counts, held, workgroup_size: lanes });
            let one = bound.step(shader, &[count, parts, turns, 0], (lanes * held * turns).into());
            buffers.plan.repeat(1, spread(capabilities, &one, parts));
        }
        // SAFETY: runs are clamped before they are loaded, and numbers before they are stored at. A tile keeps no more than
        // it holds, and what is used of workgroup memory has been written a barrier before. Every loop counts up to a bound.
        Ok(unsafe { access::finish(buffers.plan, code) })
    }
}
