//! Random numbers.

use std::ops::Range;

use compute_core::plan::{Plan, Shader, Source, Step, Word, Work};
use compute_core::wgpu::Features;
use compute_core::{Capabilities, Error, Gpu, Result};

use crate::dispatch::spread;
use crate::element::Type;
use crate::template::{context, render};
use crate::view::{View, len};
use crate::{Array, Element, Part};

/// A generator of random arrays: Philox4x32-10, which turns a key and a counter into four words.
///
/// Each call takes the next counters, so a seed and a sequence of calls give the same [`bits`](Self::bits),
/// [`integers`](Self::integers) and [`uniform`](Self::uniform) numbers on every device. It is not for cryptography.
///
/// ```
/// # use kernels::Random;
/// # let gpu = compute_core::Gpu::open().wait()?;
/// let mut random = Random::new(&gpu, 7);
/// let (x, y) = (random.uniform::<f32>([100_000])?, random.uniform::<f32>([100_000])?);
/// let pi = 4.0 * x.hypot(&y).less(1.0).mean()?.item().wait()?;
/// assert!((pi - 3.14).abs() < 0.03);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Random {
    gpu: Gpu,
    key: u64,
    counter: u128,
}

#[derive(Clone, Copy, Hash)]
struct Draw {
    /// The method's name.
    kind: &'static str,
    ty: Type,
    /// The elements from one counter.
    each: u32,
    /// Whether the device multiplies to 64 bits.
    wide: bool,
    workgroup_size: u32,
}

impl Source for Draw {
    const LABEL: &str = "random";

    fn wgsl(&self) -> Result<String> {
        let Self { kind, ty, each, wide, workgroup_size } = *self;
        render("random.wgsl", context! { kind, type => ty.suffix(), each, wide, workgroup_size })
    }
}

impl Draw {
    fn plan(self, capabilities: &Capabilities, bytes: u64, counters: u32) -> Plan {
        let mut plan = Plan::builder(self.kind);
        let one = Step {
            shader: Shader::new(self),
            params: (0..8).map(Word::Argument).chain([Word::Fixed(counters)]).collect(),
            reads: Vec::new(),
            writes: vec![plan.output(bytes)],
            grid: [1; 3],
            work: Work { bytes: 16, operations: 400 }.times(self.workgroup_size.into()),
        };
        plan.repeat(1, spread(capabilities, &one, counters.div_ceil(self.workgroup_size)));
        // SAFETY: the kernel stores at most 16 bytes for each counter that the array needs, which the padding allows.
        unsafe { plan.build_unchecked() }
    }
}

impl Random {
    /// A generator whose key is `seed`, at counter 0.
    pub fn new(gpu: &Gpu, seed: u64) -> Self {
        Self { gpu: gpu.clone(), key: seed, counter: 0 }
    }

    /// The next counter. With the seed, it is the whole state.
    pub fn counter(&self) -> u128 {
        self.counter
    }

    /// Goes on from `counter`. Counters far apart give independent streams from one seed.
    #[must_use]
    pub fn at(self, counter: u128) -> Self {
        Self { counter, ..self }
    }

    /// Philox's own words, four to a counter.
    pub fn bits(&mut self, shape: impl AsRef<[usize]>) -> Result<Array<u32>> {
        self.draw("bits", shape.as_ref(), 4, [0; 2])
    }

    /// Integers in `range`, each from 64 bits, so that none is favoured by more than one part in 2³².
    pub fn integers(&mut self, shape: impl AsRef<[usize]>, range: Range<i32>) -> Result<Array<i32>> {
        if range.is_empty() {
            return Err(Error::Invalid(format!("integers: the range {range:?} is empty")));
        }
        self.draw("integers", shape.as_ref(), 2, [range.start as u32, range.end.abs_diff(range.start)])
    }

    /// Uniform from 0 up to but without 1: multiples of 2⁻²⁴ for `f32`, and of 2⁻⁵³ for `f64`.
    pub fn uniform<T: Part>(&mut self, shape: impl AsRef<[usize]>) -> Result<Array<T>> {
        self.draw("uniform", shape.as_ref(), 16 / T::TYPE.size(), [0; 2])
    }

    /// Normal with mean 0 and variance 1, by Box and Muller's method. Devices differ in the last bits.
    pub fn normal<T: Part>(&mut self, shape: impl AsRef<[usize]>) -> Result<Array<T>> {
        self.draw("normal", shape.as_ref(), 16 / T::TYPE.size(), [0; 2])
    }

    fn draw<T: Element>(
        &mut self,
        kind: &'static str,
        shape: &[usize],
        each: u32,
        range: [u32; 2],
    ) -> Result<Array<T>> {
        let (mut storage, capabilities) = (T::TYPE.allocate(&self.gpu, kind, shape)?, self.gpu.capabilities());
        let (bytes, counters) = (storage.bytes(), (len(shape) as u32).div_ceil(each));
        let wide = capabilities.features.contains(Features::SHADER_INT64);
        let draw = Draw { kind, ty: T::TYPE, each, wide, workgroup_size: capabilities.max_workgroup_size().min(256) };
        let program = self.gpu.program(&(draw, bytes), |_| Ok(draw.plan(capabilities, bytes, counters)))?;
        let counter = [0, 32, 64, 96].map(|shift| (self.counter >> shift) as u32);
        let arguments = [&counter[..], &[self.key as u32, (self.key >> 32) as u32], &range].concat();
        self.gpu.run(&program, &[], &mut [&mut storage], &arguments)?;
        self.counter = self.counter.wrapping_add(counters.into());
        Ok(Array::new(View::dense(storage, T::TYPE, shape)))
    }
}
