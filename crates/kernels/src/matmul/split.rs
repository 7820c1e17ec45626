//! The split mode's first half: each `f32` operand, scaled, as two planes of `f16`. See `shaders/matmul/split.wgsl`.

use std::sync::Arc;

use compute_core::plan::{Plan, Program, Shader, Source, Step, Work};
use compute_core::{Capabilities, Gpu, Result, Storage};

use super::job::{Job, Operand};
use super::loader::Reader;
use super::variant::{Round, Variant, parameters};
use crate::Array;
use crate::dispatch::spread;
use crate::element::Type;
use crate::template::{context, render};
use crate::view::{Layout, View};

/// The halves in one load.
const EIGHT: u64 = 8;

/// How both operands of a product are split.
pub(super) struct Splitting([Split; 2]);

/// A job whose A is the operand to split, with no matrix repeated, and whose B is the planes.
#[derive(Hash)]
struct Split(Job);

#[derive(Hash)]
struct SplitShader {
    reader: Reader,
    invocations: u32,
    /// The neighbouring invocations that go along k.
    run: u32,
    variant: Variant,
}

impl Source for SplitShader {
    const LABEL: &str = "split f32";

    fn wgsl(&self) -> Result<String> {
        let (Self { invocations, run, .. }, a) = (self, self.reader.context("a"));
        render("matmul/split.wgsl", context! { a, b => false, invocations, run, ..self.variant.context(0)? })
    }
}

impl Splitting {
    /// The product of the planes of `job`, and how to make them. `None` if they would not fit the device's buffers.
    pub fn new(job: &Job, capabilities: &Capabilities) -> Option<(Job, Self)> {
        if job.k == 0 || job.is_thin() {
            return None;
        }
        let [a, b] = [Split::new(job, &job.a, job.m, capabilities)?, Split::new(job, &job.b, job.n, capabilities)?];
        Some((Job { ty: Type::F16, a: a.0.b.clone(), b: b.0.b.clone(), ..job.clone() }, Self([a, b])))
    }

    pub fn programs(&self, gpu: &Gpu) -> Result<Vec<Program>> {
        Ok(vec![self.0[0].program(gpu)?, self.0[1].program(gpu)?])
    }

    pub fn run(&self, operands: &[Arc<Storage>; 2]) -> Result<[Arc<Storage>; 2]> {
        Ok([self.0[0].run(&operands[0])?, self.0[1].run(&operands[1])?])
    }
}

impl Split {
    fn new(job: &Job, operand: &Operand, lines: u32, capabilities: &Capabilities) -> Option<Self> {
        let pitch = u64::from(lines).next_multiple_of(EIGHT);
        let plane = pitch.checked_mul(job.k.into())?;
        // Counted in halves, of which a scale takes two.
        let mut stride = plane.checked_add(pitch)?.checked_mul(2)?;

        let (mut sizes, mut batch) = (job.batch.clone(), operand.batch.clone());
        for (size, step) in sizes.iter_mut().zip(&mut batch) {
            (*size, *step) = if *step == 0 { (1, 0) } else { (*size, stride as i64) };
            stride = stride.checked_mul((*size).into())?;
        }
        let bytes = stride.checked_mul(2).filter(|&bytes| bytes <= capabilities.max_buffer_bytes())?;
        // The units load fastest what lies across its lines, on either side.
        let planes =
            Operand { bytes, offset: 0, line: 1, inner: pitch as i64, batch, plane: plane as i64, image: None };
        Some(Self(Job { m: lines, n: 0, batch: sizes, a: operand.clone(), b: planes, epilogue: None, ..job.clone() }))
    }

    fn program(&self, gpu: &Gpu) -> Result<Program> {
        gpu.program(self, |capabilities| Ok(self.plan(capabilities)))
    }

    fn plan(&self, capabilities: &Capabilities) -> Plan {
        let (job, mut plan) = (&self.0, Plan::builder(self.0.operation));
        let (reader, invocations) =
            (Reader::new(&job.a, 4, false), 1 << capabilities.max_workgroup_size().min(256).ilog2());
        let (readers, run) =
            ([reader, Reader::new(&job.b, EIGHT as u32, false)], if job.a.lies_along_k() { 8 } else { 1 });
        let one = Step {
            shader: Shader::new(SplitShader { reader, invocations, run, variant: Variant::new(job, 1, None) }),
            params: parameters(job, readers, Round { k: [0, job.k], ..Round::default() }),
            reads: vec![plan.input(job.a.bytes), plan.input(4 * u64::from(job.batches()) * u64::from(job.m))],
            writes: vec![plan.output(job.b.bytes)],
            grid: [1; 3],
            work: Work { bytes: 8 * EIGHT, operations: 16 * EIGHT }.times(invocations.into()),
        };
        let eights = u64::from(job.batches()) * u64::from(job.k.next_multiple_of(run)) * job.b.inner as u64 / EIGHT;
        plan.repeat(1, spread(capabilities, &one, eights.div_ceil(invocations.into()) as u32));
        // SAFETY: an invocation leaves unless its eight is inside the planes, and clamps its lines. There is no loop.
        unsafe { plan.build_unchecked() }
    }

    fn run(&self, storage: &Arc<Storage>) -> Result<Arc<Storage>> {
        let (Job { operation, m, k, batch, a, b, .. }, gpu) = (&self.0, storage.gpu());
        let batch = batch.iter().zip(&a.batch).rev().map(|(&size, &stride)| (size as usize, stride));
        let layout = Layout::of(batch.chain([(*m as usize, a.line), (*k as usize, a.inner)]), a.offset);
        let last = layout.shape.len() - 1;
        let largest =
            Array::<f32>::new(View { storage: storage.clone(), ty: Type::F32, layout }).abs().along([last]).max()?;

        let mut planes = Type::U8.allocate(gpu, operation, &[b.bytes as usize])?;
        gpu.run(&self.program(gpu)?, &[storage, &largest.view().storage], &mut [&mut planes], &[])?;
        Ok(Arc::new(planes))
    }
}
