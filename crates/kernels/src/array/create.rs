//! New arrays.

use bytemuck::{bytes_of, pod_read_unaligned};
use compute_core::plan::Plan;
use compute_core::{Buffer, Error, Gpu, Result, f16};

use super::{check_len, checked_len};
use crate::element::Type;
use crate::expr::node;
use crate::view::View;
use crate::{Array, Element, Expr, Float, Number, Ordered};

/// A real number of any element type, with nothing lost.
enum Real {
    Whole(i128),
    Float(f64),
}

impl Real {
    fn of<T: Number + Ordered>(value: T) -> Self {
        let bytes = bytes_of(&value);
        match T::TYPE {
            Type::F16 => Self::Float(pod_read_unaligned::<f16>(bytes).into()),
            Type::F32 => Self::Float(pod_read_unaligned::<f32>(bytes).into()),
            Type::F64 => Self::Float(pod_read_unaligned(bytes)),
            Type::I32 => Self::Whole(pod_read_unaligned::<i32>(bytes).into()),
            Type::I64 => Self::Whole(pod_read_unaligned::<i64>(bytes).into()),
            _ => Self::Whole(bytes.iter().rfold(0, |high, &byte| high << 8 | i128::from(byte))),
        }
    }

    fn to_f64(&self) -> f64 {
        match *self {
            Self::Whole(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }
}

impl<T: Element> Array<T> {
    /// Uploads `data`, in row-major order, as an array of `shape`.
    pub fn from_slice(gpu: &Gpu, shape: impl AsRef<[usize]>, data: &[T]) -> Result<Self> {
        check_len::<T>(gpu, "from_slice", "the data", data.len(), shape.as_ref())?;
        Ok(Self::dense(shape.as_ref(), gpu.upload(bytemuck::cast_slice(data))?))
    }

    fn dense(shape: &[usize], buffer: Buffer<T::Stored>) -> Self {
        Self::new(View::dense(buffer.into_storage(), T::TYPE, shape))
    }

    /// A new array whose elements are all written by `fill`.
    pub(crate) fn filled_by(
        gpu: &Gpu,
        operation: &str,
        shape: &[usize],
        fill: impl FnOnce(&mut Buffer<T::Stored>) -> Result<()>,
    ) -> Result<Self> {
        let mut buffer = T::TYPE.allocate(gpu, operation, shape)?.into_buffer();
        fill(&mut buffer)?;
        Ok(Self::dense(shape, buffer))
    }

    /// An array of zeros.
    pub fn zeros(gpu: &Gpu, shape: impl AsRef<[usize]>) -> Result<Self> {
        #[derive(Hash)]
        struct Zeros(u64);
        // A plan clears a small buffer without ending the pass that the kernels around it share.
        Self::filled_by(gpu, "zeros", shape.as_ref(), |buffer| {
            let bytes = buffer.storage().bytes();
            let program = gpu.program(&Zeros(bytes), |_| {
                let mut plan = Plan::builder("zeros");
                let output = plan.output(bytes);
                plan.zero(output);
                Ok(plan.build())
            })?;
            gpu.run(&program, &[], &mut [buffer.storage_mut()], &[])
        })
    }

    /// An array with `value` everywhere.
    pub fn full(gpu: &Gpu, shape: impl AsRef<[usize]>, value: T) -> Result<Self> {
        Self::computed(gpu, "full", shape.as_ref(), value.into())
    }

    pub(super) fn computed(gpu: &Gpu, operation: &'static str, shape: &[usize], value: Expr<T>) -> Result<Self> {
        crate::map::evaluate_over(operation, gpu, shape, &value.into_stored()).map(Self::new)
    }

    /// The `[n, n]` matrix with ones on its diagonal and zeros elsewhere.
    pub fn identity(gpu: &Gpu, n: usize) -> Result<Self> {
        checked_len::<T>(gpu, "identity", &[n, n])?;
        let [row, column] = Expr::coordinates(gpu, [n, n])?;
        Self::computed(gpu, "identity", &[n, n], row.equal(column).cast())
    }
}

impl<T: Element<Stored = T> + compute_core::Pod> Array<T> {
    /// Gives `buffer` a shape, with no copy.
    pub fn from_buffer(shape: impl AsRef<[usize]>, buffer: Buffer<T>) -> Result<Self> {
        check_len::<T>(buffer.gpu(), "from_buffer", "the buffer", buffer.len(), shape.as_ref())?;
        Ok(Self::dense(shape.as_ref(), buffer))
    }
}

impl<T: Number + Ordered> Array<T> {
    /// `start`, `start + step` and so on, up to but without `stop`.
    pub fn arange(gpu: &Gpu, start: T, stop: T, step: T) -> Result<Self> {
        let len = match [start, stop, step].map(Real::of) {
            [Real::Whole(start), Real::Whole(stop), Real::Whole(step)] if step != 0 => {
                ((stop - start + step - step.signum()) / step) as f64
            }
            numbers => {
                let [start, stop, step] = numbers.map(|number| number.to_f64());
                let (steps, digits) =
                    ((stop - start) / step, [11, 24, 53][T::TYPE.size().ilog2().saturating_sub(1) as usize]);
                // A step such as 0.01 is not exact. One that reaches `stop` but for rounding does not count.
                let rounding = 2.0 * (start.abs() + stop.abs()) / step.abs() * 0.5f64.powi(digits);
                (steps - rounding.min(0.5)).ceil()
            }
        };
        if !len.is_finite() {
            return Err(Error::Invalid(format!("arange: steps of {step:?} never lead from {start:?} to {stop:?}")));
        }
        let shape = [checked_len::<T>(gpu, "arange", &[len as usize])?];
        let [i] = Expr::coordinates(gpu, shape)?;
        Self::computed(gpu, "arange", &shape, unrounded::<T>(i) * step + start)
    }
}

impl<T: Float> Array<T> {
    /// `len` evenly spaced numbers, of which the first is `start` and the last `stop`.
    pub fn linspace(gpu: &Gpu, start: T, stop: T, len: usize) -> Result<Self> {
        let shape = [checked_len::<T>(gpu, "linspace", &[len])?];
        let gaps = len.max(2) as u32 - 1;
        let step = Real::of(stop).to_f64() / f64::from(gaps) - Real::of(start).to_f64() / f64::from(gaps);
        let step = Expr::<T>::new(if T::TYPE == Type::F64 { node::scalar(step) } else { node::scalar(step as f32) });
        // Each half is measured from its own end.
        let [i] = Expr::coordinates(gpu, shape)?;
        let (up, down) =
            (unrounded::<T>(i.clone()) * &step + start, Expr::from(stop) - unrounded::<T>(gaps - &i) * step);
        Self::computed(gpu, "linspace", &shape, i.less_equal(gaps / 2).select(up, down))
    }
}

/// `count` in the type that `T` is computed in.
fn unrounded<T: Element>(count: Expr<u32>) -> Expr<T> {
    Expr::new(node::cast(count.node, T::TYPE.computed()))
}
