//! Bluestein's method, for a length with a large prime factor: its transform is a convolution with a chirp, and that can
//! be padded to any length.

use std::sync::Arc;

use compute_core::{Result, Storage};
use num_complex::{Complex, Complex64};

use super::axes::cut;
use super::line::{Direction, Line};
use super::plan::{Form, Method, Output};
use super::tables::{root, upload};
use super::tuning;
use crate::element::Type;
use crate::view::View;
use crate::{Array, Expr, Inexact, Part};

#[derive(Hash)]
struct Chirp {
    ty: Type,
    len: usize,
}

impl<T: Part> Line<T>
where
    Complex<T>: Inexact,
{
    pub(super) fn bluestein(self, direction: Direction, output: Output) -> Result<View> {
        let (size, capabilities) = (self.len(), self.gpu.capabilities());
        let padded = tuning::padded(2 * size - 1);
        let divisor = if direction == Direction::Inverse { size as u64 } else { 1 };
        if tuning::filters_in_one_pass(capabilities, Self::TYPE, padded) {
            let (table, pass) =
                (self.chirp(padded)?, self.pass(padded, Method::Chirp, direction, divisor * padded as u64, output));
            return pass.run(self.values.node, Some(&table));
        }

        let (_, shape) = Output::all(padded, Form::Complex).array(Self::TYPE, &self.shape, self.axis);
        let operation =
            format!("{}: a length of {size} is padded to {padded} for its large prime factor", self.operation);
        for shape in [&shape[..], &[padded + size]] {
            Self::TYPE.bytes(capabilities, &operation, shape)?;
        }
        let table = self.chirp(padded)?;
        let chirp = self.factors(&table, padded, size);
        let turned = |z: Expr<Complex<T>>| if direction == Direction::Inverse { z.conj() } else { z };
        let signal = self.with(turned(self.values.clone()) * &chirp)?.extended(padded)?;
        let filtered = Array::new(signal.filter(&table, Output::all(padded, Form::Complex))?);
        let result = turned(cut(&filtered, self.axis, ..size)? * chirp);
        self.with(super::scaled(&result, 1.0 / divisor as f64))?.finish(output)
    }

    /// The spectrum of the conjugate chirp, wrapped around to a length of `padded`, and then the chirp exp(-πi n² / len).
    fn chirp(&self, padded: usize) -> Result<Arc<Storage>> {
        let (gpu, len) = (&self.gpu, self.len());
        gpu.constant(&Chirp { ty: Self::TYPE, len }, || {
            let chirp: Vec<_> = (0..len as u64).map(|n| root(n * n, 2 * len as u64)).collect();
            let wrapped = (0..padded).map(|n| chirp.get(n.min(padded - n)).map_or(Complex64::ZERO, Complex64::conj));
            let wrapped = Array::new(View::dense(upload(gpu, Self::TYPE, wrapped)?, Self::TYPE, &[padded]));
            let spectrum = Self::new(self.operation, wrapped.into(), 0)?.spectrum(Direction::Forward)?;

            let (spectrum, chirp) = (&spectrum.view().storage, upload(gpu, Self::TYPE, chirp.into_iter())?);
            let mut table = Self::TYPE.allocate(gpu, self.operation, &[padded + len])?.into_buffer::<u8>();
            let middle = spectrum.bytes() as usize;
            table.slice_mut(..middle)?.copy_from(spectrum.as_buffer::<u8>())?;
            table.slice_mut(middle..)?.copy_from(chirp.as_buffer::<u8>())?;
            Ok(table.into_storage())
        })
    }
}
