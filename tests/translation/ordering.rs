//! Scans, sorts and counts that between them reach every line of their templates.

use lanework::prelude::*;
use lanework::{Complex, Side, f16};

use crate::harness::Outcome;

pub fn use_skeletons(gpu: &Gpu) -> Outcome {
    let (long, mut bytes) = (Array::<f32>::zeros(gpu, [1 << 16])?, Array::<u8>::zeros(gpu, [1 << 14, 4])?);
    let ids = Array::<u32>::zeros(gpu, [1 << 14])?;
    drop((long.scan(0).recurrence(0.5)?, ids.scan(0).exclusive().recurrence(2)?, long.unique()?));
    drop((bytes.cast::<f16>().argsort(1)?, bytes.bincount(256)?, ids.bincount(1 << 20)?));
    drop((ids.reshape([16, 1024])?.sort_by_key(ids.reshape([16, 1024])?, 1)?, bytes.cumsum(0)?, long.scan(0).max()?));
    let cumulative = long.cast::<Complex<f32>>().cumsum(0)?;
    drop(cumulative.segments(Array::<u32>::zeros(gpu, [1 << 16])?, 1)?.sum()?);
    drop((bytes.reshape([1 << 16])?.slice(s![1..])?.sum()?, long.searchsorted(0.0, Side::Left)?.eval()?));
    let (longer, halves) = (Array::<f32>::zeros(gpu, [1 << 23])?, long.cast::<f16>().eval()?);
    drop((bytes.compact(true)?, longer.sort_by_key(&longer, 0)?, halves.searchsorted(&halves, Side::Right)?.eval()?));
    drop(longer.slice(s![..1 << 18])?.sort(0)?);
    if gpu.capabilities().features.contains(lanework::wgpu::Features::SHADER_F64) {
        drop(long.cast::<f64>().sort(0)?);
    }
    drop(long.is_nan().eval()?.searchsorted(true, Side::Left)?.eval()?);
    long.clone().scatter_add(&ids, 1.0)?;
    ids.clone().scatter_add(&ids, 1)?;
    ids.clone().scatter(ids.cast::<i32>(), 1)?;
    bytes.clone().scatter(&ids, 1)?;
    bytes.assign(s![.., 1..], 1)?;
    bytes.scatter_add(&ids, 1)
}
