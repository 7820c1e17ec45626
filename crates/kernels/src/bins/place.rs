//! Putting values at computed places.

use compute_core::plan::{Plan, PlanBuilder, Shader, Source};
use compute_core::{Gpu, Result};

use crate::access::{self, Access, Buffers, Fused, Leaf, Space};
use crate::dispatch::{spread, workgroup_size};
use crate::element::Type;
use crate::map::fuse;
use crate::template::{context, render};
use crate::view::len;
use crate::{Array, Element, Expr};

/// Sets the elements of `target` that have the row-major `numbers` to `values`. Numbers past its end are skipped, and no
/// other may occur twice. Neither expression may hold `target`.
pub(super) fn place<T: Element>(
    operation: &'static str,
    target: &mut Array<T>,
    numbers: &Expr<u32>,
    values: &Expr<T>,
) -> Result<()> {
    let (fused, bindings) = fuse(operation, &[numbers.node.clone(), values.stored()], 1)?;
    let (gpu, job) = (&bindings.gpu, Job { operation, fused, ty: T::TYPE, room: target.len() as u32 });
    bindings.update(operation, &gpu.program(&job, |_| job.plan(gpu))?, target)
}

#[derive(Hash)]
struct Job {
    operation: &'static str,
    fused: Fused,
    ty: Type,
    room: u32,
}

#[derive(Hash)]
struct PlaceShader {
    access: Access,
    workgroup_size: u32,
}

impl Source for PlaceShader {
    const LABEL: &str = "place";

    fn wgsl(&self) -> Result<String> {
        render("bins/place.wgsl", context! { workgroup_size => self.workgroup_size, ..self.access.context(1)? })
    }
}

impl Job {
    fn plan(&self, gpu: &Gpu) -> Result<Plan> {
        let (&Self { operation, ref fused, ty, room }, capabilities) = (self, gpu.capabilities());
        let Fused { code, shape, leaves, .. } = fused;
        code.check(gpu, operation)?;
        ty.bytes(capabilities, operation, shape)?;
        let mut buffers = Buffers::reading(operation, capabilities, fused);
        let target = Leaf::scattered(buffers.add(PlanBuilder::update, u64::from(room) * u64::from(ty.size())), ty);
        let (count, lanes) = (len(shape) as u32, workgroup_size(capabilities, 256, 1));
        if count == 0 {
            return Ok(buffers.plan.build());
        }
        let space = Space::new(shape, &[], &(0..shape.len()).collect::<Vec<_>>(), leaves, &[target]);
        let (access, bound) = buffers.bind(&space, code.clone(), 0..code.arguments(), 1)?;
        let shader = Shader::new(PlaceShader { access, workgroup_size: lanes });
        let one = bound.step(shader, &[count, room, 0, 0], lanes.into());
        buffers.plan.repeat(1, spread(capabilities, &one, count.div_ceil(lanes)));
        // SAFETY: a lane checks its position before it loads, and the number before it stores.
        Ok(unsafe { access::finish(buffers.plan, code) })
    }
}
