//! Vector add on plain buffers.

use std::marker::PhantomData;

use compute_core::plan::Program;
use compute_core::{Buffer, Error, Gpu, Pod, Result};
use smallvec::smallvec;

use super::Map;
use crate::Number;
use crate::access::{Fused, Leaf};
use crate::expr::node::{self, Input};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::template::first_wgsl;

/// A compiled `out = a + b` on buffers of any length.
///
/// ```
/// use compute_core::Gpu;
/// use kernels::VectorAdd;
///
/// let gpu = Gpu::open().wait()?;
/// let add = VectorAdd::builder().workgroup_size(64).build(&gpu)?;
/// let (a, b) = (gpu.upload(&[1u32, 2])?, gpu.upload(&[10, 20])?);
/// let mut sum = gpu.empty(2)?;
/// add.run(&a, &b, &mut sum)?;
/// assert_eq!(sum.read().wait()?, [11, 22]);
/// assert!(add.wgsl()?.contains("x0 + x1"));
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct VectorAdd<T> {
    gpu: Gpu,
    options: VectorAddBuilder<T>,
    /// For one element. Other lengths need another plan, and share its pipeline.
    sample: Program,
}

/// The options of a [`VectorAdd`].
#[derive(Clone, Debug)]
#[must_use]
pub struct VectorAddBuilder<T> {
    workgroup_size: Option<u32>,
    element: PhantomData<T>,
}

impl<T: Number + Pod> VectorAddBuilder<T> {
    /// Sets the invocations in a workgroup. Each adds 16 bytes of elements.
    pub fn workgroup_size(self, invocations: u32) -> Self {
        Self { workgroup_size: Some(invocations), ..self }
    }

    /// Compiles the kernel for `gpu`.
    pub fn build(self, gpu: &Gpu) -> Result<VectorAdd<T>> {
        Ok(VectorAdd { gpu: gpu.clone(), sample: self.program(gpu, 1)?, options: self })
    }

    fn program(&self, gpu: &Gpu, len: usize) -> Result<Program> {
        const OPERATION: &str = "vector add";
        let sum = node::stored(node::call("add", [0, 1].map(|_| node::input(Input::Hole(T::TYPE)))), T::TYPE);
        let fused = Fused {
            code: Flat::new(OPERATION, [&sum], MAX_OPERATIONS)?.code,
            leaves: [0, 1].map(|buffer| Leaf::dense(buffer, T::TYPE, &[len])).into(),
            buffers: smallvec![(len * size_of::<T>()) as u64; 2],
            shape: smallvec![len],
        };
        Map { workgroup_size: self.workgroup_size, ..Map::new(OPERATION, fused) }.program(gpu)
    }
}

impl<T: Number + Pod> VectorAdd<T> {
    /// Starts from the default options.
    pub fn builder() -> VectorAddBuilder<T> {
        VectorAddBuilder { workgroup_size: None, element: PhantomData }
    }

    /// The kernel's source.
    pub fn wgsl(&self) -> Result<String> {
        first_wgsl(self.sample.plan())
    }

    /// Queues `out = a + b`. All three must be of one length.
    pub fn run(&self, a: &Buffer<T>, b: &Buffer<T>, out: &mut Buffer<T>) -> Result<()> {
        let lengths = [a.len(), b.len(), out.len()];
        if lengths != [out.len(); 3] {
            return Err(Error::Invalid(format!(
                "vector add: `a`, `b` and `out` have the lengths {lengths:?}, which differ"
            )));
        }
        let program = self.options.program(&self.gpu, out.len())?;
        self.gpu.run(&program, &[a.storage(), b.storage()], &mut [out.storage_mut()], &[])
    }
}
