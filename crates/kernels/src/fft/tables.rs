//! Roots of unity, computed on the host in `f64` and kept on the device.

use std::f64::consts::FRAC_PI_2;
use std::hash::Hash;
use std::sync::Arc;

use compute_core::{Gpu, Result, Storage};
use num_complex::{Complex32, Complex64};

use super::tuning::Tile;
use crate::element::Type;

/// exp(-2πi `k` / `n`). It is exact at each quarter turn, and measured from the nearest one.
pub(super) fn root(k: u64, n: u64) -> Complex64 {
    let quarters = 4 * (k % n);
    let nearest = (quarters + n / 2) / n;
    let (sin, cos) = ((quarters as f64 - (nearest * n) as f64) / n as f64 * FRAC_PI_2).sin_cos();
    let (re, im) = [(cos, -sin), (-sin, -cos), (-cos, sin), (sin, cos)][nearest as usize % 4];
    Complex64::new(re, im)
}

/// `values` as complex numbers of `ty`.
pub(super) fn upload(gpu: &Gpu, ty: Type, values: &[Complex64]) -> Result<Storage> {
    if ty == Type::C64 {
        return Ok(gpu.upload(values)?.into_storage());
    }
    let narrow: Vec<_> = values.iter().map(|z| Complex32::new(z.re as f32, z.im as f32)).collect();
    Ok(gpu.upload(&narrow)?.into_storage())
}

/// The roots of `n`, for exponents below `count`, as products from two short tables: one for an exponent's low bits, and
/// one for the rest.
#[derive(Clone, Copy, Hash)]
pub(super) struct TwoLevel {
    pub n: u64,
    pub count: u64,
}

impl TwoLevel {
    pub fn low_bits(self) -> u32 {
        self.count.ilog2().div_ceil(2)
    }

    pub fn len(self) -> u64 {
        (1 << self.low_bits()) + self.count.div_ceil(1 << self.low_bits())
    }

    /// Both tables, with each exponent taken `times` over.
    pub fn values(self, times: u64) -> Vec<Complex64> {
        let low = 1 << self.low_bits();
        (0..self.len()).map(|i| root(times * if i < low { i } else { (i - low) * low }, self.n)).collect()
    }
}

/// What a pass's table of twiddles holds: those of each stage, then those that untangle a real signal, and then those
/// that join the transforms of earlier passes.
#[derive(Hash)]
pub(super) struct Twiddles {
    ty: Type,
    len: usize,
    /// The radix of each stage, and the length that it joins.
    stages: smallvec::SmallVec<[(usize, usize); 8]>,
    /// The pairs of samples of the real signal, if there is one.
    pairs: usize,
    pub joining: Option<TwoLevel>,
}

impl Twiddles {
    /// For a pass that follows transforms of length `done`.
    pub fn new(tile: &Tile, pairs: usize, done: usize) -> Self {
        let (ty, len) = (tile.task.ty, tile.task.len);
        let joining = (done > 1).then_some(TwoLevel { n: (done * len) as u64, count: done as u64 });
        Self { ty, len, stages: tile.stages().map(|stage| (stage.radix, stage.done)).collect(), pairs, joining }
    }

    /// Where the twiddles of each stage start, and then where the last ones end.
    pub fn starts(&self) -> Vec<usize> {
        let ends = self.stages.iter().scan(0, |end, (radix, done)| {
            *end += (radix - 1) * done;
            Some(*end)
        });
        [0].into_iter().chain(ends).collect()
    }

    pub fn on(&self, gpu: &Gpu) -> Result<Arc<Storage>> {
        gpu.constant(self, || upload(gpu, self.ty, &self.values()))
    }

    fn values(&self) -> Vec<Complex64> {
        let (pairs, mut values) = (self.pairs as u64, Vec::new());
        for &(radix, done) in &self.stages {
            values.extend(
                (0..(radix - 1) * done).map(|i| root(((i / done + 1) * (i % done)) as u64, (radix * done) as u64)),
            );
        }
        values.extend((0..pairs).map(|k| root(2 * k + pairs, 4 * pairs)));
        if let Some(roots) = self.joining {
            (0..self.len as u64).for_each(|n| values.append(&mut roots.values(n)));
        }
        values
    }
}
