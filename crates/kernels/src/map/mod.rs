//! Element-by-element kernels: evaluating an expression, and vector add.

mod plan;
mod split;
mod tuning;

use std::marker::PhantomData;

use compute_core::plan::Program;
use compute_core::{Buffer, Error, Gpu, Result};
use smallvec::{SmallVec, smallvec};

use crate::expr::code::{Code, Value};
use crate::expr::{Input, Operator};
use crate::template::first_wgsl;
use crate::{Array, Element, Expr};
use plan::Map;
pub(crate) use tuning::kernel_bindings;

impl<T: Element> Expr<T> {
    /// Computes the expression into a new array.
    ///
    /// Its arrays must have one shape, except that one of rank 0 counts as a scalar. Up to 256 operations on as many
    /// arrays as the device can bind are one kernel, and more are split. More than 100,000 operations are an error.
    pub fn eval(&self) -> Result<Array<T>> {
        let flat = self.flatten("eval", tuning::MAX_OPERATIONS)?;
        let arrays = flat.inputs.iter().map(|input| match input {
            Input::Array(buffer, shape) => Ok((buffer.storage(), &shape[..])),
            Input::Tap(_) => Err(Error::Invalid("eval: a window's cell has a value only inside its stencil".into())),
        });
        let arrays: SmallVec<[_; 4]> = arrays.collect::<Result<_>>()?;
        let Some(&(first, shape)) = arrays.iter().find(|(_, shape)| !shape.is_empty()).or(arrays.first()) else {
            return Err(Error::Invalid("eval: the expression holds no array, so it has no shape and no device".into()));
        };
        if let Some((_, other)) = arrays.iter().find(|(_, other)| !other.is_empty() && *other != shape) {
            return Err(Error::Invalid(format!(
                "eval: cannot combine the shapes {shape:?} and {other:?}: they differ"
            )));
        }

        let gpu = first.gpu();
        let inputs: SmallVec<[_; 4]> = arrays.iter().map(|&(storage, _)| storage).collect();
        let map = Map {
            operation: "eval",
            element: T::WGSL,
            is_scalar: arrays.iter().map(|(_, shape)| shape.is_empty()).collect(),
            code: flat.code,
            bytes: first.bytes(),
            workgroup_size: None,
        };
        let program = map.program(gpu)?;
        Array::filled_by(gpu, "eval", shape, |out| gpu.run(&program, &inputs, &mut [out.storage_mut()], &flat.scalars))
    }
}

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

impl<T: Element> VectorAddBuilder<T> {
    /// Sets the invocations in a workgroup. Each adds four elements.
    pub fn workgroup_size(self, invocations: u32) -> Self {
        Self { workgroup_size: Some(invocations), ..self }
    }

    /// Compiles the kernel for `gpu`.
    pub fn build(self, gpu: &Gpu) -> Result<VectorAdd<T>> {
        Ok(VectorAdd { gpu: gpu.clone(), sample: self.program(gpu, size_of::<T>() as u64)?, options: self })
    }

    fn program(&self, gpu: &Gpu, bytes: u64) -> Result<Program> {
        let mut code = Code::default();
        code.push(Operator::Add, smallvec![Value::Input(0), Value::Input(1)]);
        let (is_scalar, workgroup_size) = (smallvec![false; 2], self.workgroup_size);
        Map { operation: "vector add", element: T::WGSL, code, is_scalar, bytes, workgroup_size }.program(gpu)
    }
}

impl<T: Element> VectorAdd<T> {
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
        let program = self.options.program(&self.gpu, out.storage().bytes())?;
        self.gpu.run(&program, &[a.storage(), b.storage()], &mut [out.storage_mut()], &[])
    }
}
