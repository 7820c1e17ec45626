//! Scans, sorts and counts that between them reach every line of their templates.

use lanework::f16;
use lanework::prelude::*;

use crate::harness::Outcome;

pub fn use_skeletons(gpu: &Gpu) -> Outcome {
    let (long, mut bytes) = (Array::<f32>::zeros(gpu, [1 << 16])?, Array::<u8>::zeros(gpu, [1 << 14, 4])?);
    let ids = Array::<u32>::zeros(gpu, [1 << 14])?;
    drop((long.scan(0).recurrence(0.5)?, ids.scan(0).exclusive().recurrence(2)?, long.unique()?));
    drop((bytes.cast::<f16>().argsort(1)?, bytes.bincount(256)?, ids.bincount(1 << 20)?));
    bytes.scatter_add(&ids, 1)
}
