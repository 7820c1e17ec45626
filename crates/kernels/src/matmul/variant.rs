//! What the kernels of a product share: the choices that `job.wgsl` and `epilogue.wgsl` take, and the parameters.

use compute_core::Result;
use compute_core::plan::Word;

use super::job::{Job, Operand};
use super::loader::Reader;
use crate::access::Access;
use crate::element::Type;
use crate::template::{Value, context};

/// The longest inner dimension whose first slab is a good share of a product on the matrix units.
const SHORT: u32 = 512;

#[derive(Hash)]
pub(super) struct Variant {
    ty: Type,
    batch_axes: usize,
    store_width: u32,
    /// Whether the loads of a last, partial slab are made whatever they hold.
    is_eager: bool,
    epilogue: Option<Access>,
}

impl Variant {
    pub fn new(job: &Job, store_width: u32, epilogue: Option<Access>) -> Self {
        let is_eager = job.units.is_some() && job.planes() == 1 && job.k <= SHORT;
        Self { ty: job.ty, batch_axes: batch_axes(job), store_width, is_eager, epilogue }
    }

    /// For a kernel that binds so many `operands`.
    pub fn context(&self, operands: usize) -> Result<Value> {
        Ok(context! {
            sum => self.ty.computed().register(),
            halves => self.ty == Type::F16,
            batch_axes => self.batch_axes,
            is_eager => self.is_eager,
            c_width => self.store_width,
            fused => self.epilogue.is_some(),
            first_binding => operands + 1,
            ..self.epilogue.as_ref().map(|access| access.context(operands + 1)).transpose()?
        })
    }
}

/// A single product has an axis of size 1, so that it shares its kernel with batches.
fn batch_axes(job: &Job) -> usize {
    job.batch.len().max(1)
}

/// The stretch of the inner dimension that a dispatch adds up, and how its workgroups share it.
#[derive(Clone, Copy, Default)]
pub(super) struct Round {
    pub part: u32,
    pub k: [u32; 2],
    /// The members of a team, and the stride between them.
    pub team: [u32; 2],
}

/// `Params` of `job.wgsl`, from after its span to before the epilogue's.
pub(super) fn parameters(job: &Job, readers: [Reader; 2], Round { part, k, team }: Round) -> Vec<Word> {
    let [in_a, in_b] = readers.map(|reader| move |stride: i64| (stride / i64::from(reader.width)) as u32);
    let mut words = vec![job.m, job.n, job.batches(), part, k[0], k[1], team[0], team[1]];
    let strides = |operand: &Operand| [operand.offset, operand.line, operand.inner, operand.plane];
    words.extend(strides(&job.a).map(in_a).into_iter().chain(strides(&job.b).map(in_b)));
    for axis in 0..batch_axes(job) {
        let stride = |operand: &Operand| operand.batch.get(axis).copied().unwrap_or(0);
        words.extend([job.batch.get(axis).copied().unwrap_or(1), in_a(stride(&job.a)), in_b(stride(&job.b)), 0]);
    }
    if let Some(image) = &job.b.image {
        let strides = image.strides.map(in_b);
        words.extend([image.size, strides, image.step, image.padding, image.dilation].as_flattened());
        let period = image.channels.unwrap_or(image.filter[0].saturating_mul(image.filter[1]));
        words.extend([image.filter[1], period, image.output_width, 0, 0, 0]);
    }
    words.into_iter().map(Word::Fixed).collect()
}
