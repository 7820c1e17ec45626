//! Bluestein's method, for a length with a large prime factor: its transform is a convolution with a chirp, and that can
//! be padded to any length.

use std::sync::Arc;

use compute_core::{Result, Storage, Tuning};
use num_complex::{Complex, Complex64};

use super::ahead::{Ahead, compile_together};
use super::axes::cut;
use super::line::{Direction, Line};
use super::plan::{Form, Method, Output};
use super::tables::{root, upload};
use super::tuning;
use crate::element::Type;
use crate::expr::node::call;
use crate::map::evaluate_one;
use crate::view::View;
use crate::{Array, Expr, Inexact, Part};

/// The host takes longer to pad an expression deeper than this than the device takes to store so few values.
const SHALLOW: usize = 4;
const FEW_VALUES: u64 = 1 << 20;

#[derive(Hash)]
struct Chirp {
    ty: Type,
    len: usize,
    /// The last bits of its spectrum depend on it.
    tuning: Tuning,
}

impl<T: Part> Line<T>
where
    Complex<T>: Inexact,
{
    pub(super) fn bluestein(mut self, direction: Direction, output: Output) -> Result<View> {
        let (size, gpu) = (self.len(), self.gpu.clone());
        let capabilities = gpu.capabilities();
        let padded = tuning::padded(2 * size - 1);
        let divisor = if direction == Direction::Inverse { size as u64 } else { 1 };
        if tuning::filters_in_one_pass(capabilities, Self::TYPE, padded) {
            let pass = self.pass(padded, Method::Chirp, direction, divisor * padded as u64, output);
            compile_together(&self.gpu, &(Self::TYPE, padded, self.shape.len() - self.axis), || {
                let own = (pass.clone(), self.values.node.clone(), Some(self.blank_table(padded)?));
                Ok(self.ahead_of_chirp(padded)?.into_iter().chain([own]).collect())
            })?;
            let table = self.chirp(padded, Self::chirp_on_host)?;
            return pass.run(self.values.node, Some(&table));
        }

        let (_, shape) = Output::all(padded, Form::Complex).array(Self::TYPE, &self.shape, self.axis);
        let operation =
            format!("{}: a length of {size} is padded to {padded} for its large prime factor", self.operation);
        for shape in [&shape[..], &[padded + size]] {
            Self::TYPE.bytes(capabilities, &operation, shape)?;
        }
        if self.values.node.depth() > SHALLOW && crate::view::len(&self.shape) <= FEW_VALUES {
            self.values = Array::<Complex<T>>::new(evaluate_one(self.operation, &self.values.node)?).into();
        }
        let turned = |z: Expr<Complex<T>>| if direction == Direction::Inverse { z.conj() } else { z };
        let signal = |table: &Arc<Storage>| {
            self.with(turned(self.values.clone()) * self.factors(table, padded, size))?.extended(padded)
        };
        compile_together(&self.gpu, &(Self::TYPE, padded, self.shape.len() - self.axis), || {
            // The three transforms differ in their first passes, and that of the chirp has no batch.
            let (table, blank) = (self.blank_table(padded)?, self.blank(&shape)?);
            let product = self.with(&blank * self.factors(&table, 0, padded))?.ahead_of_spectrum(&blank).into_iter();
            let of_chirp = self.ahead_of_chirp(padded)?.into_iter().take(if shape.len() == 1 { 1 } else { usize::MAX });
            Ok(signal(&table)?.ahead_of_spectrum(&blank).into_iter().chain(product.take(1)).chain(of_chirp).collect())
        })?;
        let table = self.chirp(padded, Self::chirp_on_device)?;
        let filtered = Array::new(signal(&table)?.filter(&table, Output::all(padded, Form::Complex))?);
        let result = turned(cut(&filtered, self.axis, ..size)? * self.factors(&table, padded, size));
        self.with(super::scaled(&result, 1.0 / divisor as f64))?.finish(output)
    }

    fn blank_table(&self, padded: usize) -> Result<Arc<Storage>> {
        Ok(self.blank(&[padded + self.len()])?.view().storage.clone())
    }

    /// Its length is smooth.
    fn ahead_of_spectrum(&self, blank: &Array<Complex<T>>) -> Vec<Ahead> {
        let (lengths, output) = (self.passes(self.len()).unwrap_or_default(), Output::all(self.len(), Form::Complex));
        self.ahead(&self.chain(&lengths, Direction::Forward, output), blank)
    }

    fn ahead_of_chirp(&self, padded: usize) -> Result<Vec<Ahead>> {
        let blank = self.blank(&[padded])?;
        Ok(Self::new(self.operation, blank.conj(), 0)?.ahead_of_spectrum(&blank))
    }

    /// The spectrum of the conjugate chirp, and then the chirp exp(-πi n² / len). `wrapped` gives the chirp for n of both
    /// signs, wrapped around to a length of `padded`.
    fn chirp(&self, padded: usize, wrapped: fn(&Self, usize) -> Result<View>) -> Result<Arc<Storage>> {
        let (gpu, len, size) = (&self.gpu, self.len(), Self::TYPE.size() as usize);
        gpu.constant(&Chirp { ty: Self::TYPE, len, tuning: gpu.capabilities().tuning.clone() }, || {
            let mut table = Self::TYPE.allocate(gpu, self.operation, &[padded + len])?.into_buffer::<u8>();
            let wrapped = wrapped(self, padded)?;
            table.slice_mut(padded * size..)?.copy_from(wrapped.storage.as_buffer::<u8>().slice(..len * size)?)?;
            let conjugate = Array::<Complex<T>>::new(wrapped).conj();
            let spectrum = Self::new(self.operation, conjugate, 0)?.spectrum(Direction::Forward)?;
            table.slice_mut(..padded * size)?.copy_from(spectrum.view().storage.as_buffer::<u8>())?;
            Ok(table.into_storage())
        })
    }

    /// A short chirp is computed sooner than a kernel is compiled.
    fn chirp_on_host(&self, padded: usize) -> Result<View> {
        let len = self.len() as u64;
        let value = |n: u64| if n < len { root(n * n, 2 * len) } else { Complex64::ZERO };
        let values: Vec<_> = (0..padded).map(|n| value(n.min(padded - n) as u64)).collect();
        Ok(View::dense(upload(&self.gpu, Self::TYPE, &values)?, Self::TYPE, &[padded]))
    }

    /// A long one is a product from two short tables, by exact exponents.
    fn chirp_on_device(&self, padded: usize) -> Result<View> {
        let ([position], len) = (Expr::coordinates(&self.gpu, [padded])?, self.len());
        let n = position.minimum(padded as u32 - &position);
        let values = self.roots(2 * len, 2 * len, square_modulo(&n, 2 * len as u32))?;
        evaluate_one(self.operation, &n.less(len as u32).select(values, Complex::<T>::default()).node)
    }
}

/// `n`² modulo `period`, which is below 2³¹, with no 64-bit number.
fn square_modulo(n: &Expr<u32>, period: u32) -> Expr<u32> {
    let high = |a: &Expr<u32>, b: Expr<u32>| Expr::<u32>::new(call("multiply_high", [a.node.clone(), b.node]));
    // The upper word counts `weight` each. Shoup's estimate of that product's quotient is at most 1 too small.
    let (upper, weight) = (high(n, n.clone()), (1u64 << 32) % u64::from(period));
    let quotient = high(&upper, (((weight << 32) / u64::from(period)) as u32).into());
    ((upper * weight as u32 - quotient * period) % period + (n * n) % period) % period
}
