//! Cooperative matrices: when they are asked for, and when they are trusted.

use wgpu::{AdapterInfo, CooperativeMatrixProperties, CooperativeScalarType, Features};

use crate::driver_faults::matrix_unit_widths;
use crate::platform::lock;
use crate::{Error, Gpu, Result};

/// What a kernel on the matrix units needs.
const FEATURES: Features =
    Features::EXPERIMENTAL_COOPERATIVE_MATRIX.union(Features::SHADER_F16).union(Features::SUBGROUP);

/// The sides of the fragments that WGSL can name, best first.
const SIZES: [u32; 2] = [16, 8];

/// A device's cooperative matrices, which multiply square fragments of `f16` into sums of `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MatrixUnits {
    /// The side of a fragment: 16 or 8.
    pub size: u32,
    /// The narrowest and the widest subgroup that may share a fragment: from 8 to 64.
    pub lanes: [u32; 2],
}

impl MatrixUnits {
    /// The units of an adapter that offers `features` and lists `shapes`, if kernels can use them.
    pub(crate) fn find(info: &AdapterInfo, features: Features, shapes: &[CooperativeMatrixProperties]) -> Option<Self> {
        let is_listed = |size: &u32| {
            shapes.iter().any(|shape| {
                [shape.m_size, shape.n_size, shape.k_size] == [*size; 3]
                    && (shape.ab_type, shape.cr_type) == (CooperativeScalarType::F16, CooperativeScalarType::F32)
                    && !shape.saturating_accumulation
            })
        };
        let (size, widths) = (SIZES.into_iter().find(is_listed)?, matrix_unit_widths(info)?);
        (features.contains(FEATURES) && *widths.start() >= 8 && *widths.end() <= 64)
            .then_some(Self { size, lanes: [*widths.start(), *widths.end()] })
    }
}

impl Gpu {
    /// The device's matrix units, if it has any and they have passed a trial.
    ///
    /// They are experimental in wgpu, and a driver that offers them may get them wrong. So `trial` does some small job on
    /// them, as in [`passes_trial`](Self::passes_trial).
    pub fn trusted_matrix_units(&self, trial: impl FnOnce(MatrixUnits) -> Result<bool>) -> Result<Option<MatrixUnits>> {
        let (Some(units), mut is_first) = (self.capabilities().matrix_units, false) else { return Ok(None) };
        let passed = self.passes_trial("matrix units", || {
            is_first = true;
            trial(units)
        })?;
        if is_first && !passed {
            log::warn!("the matrix units of {} failed their trial, and are not used", self.info().name);
        }
        Ok(passed.then_some(units))
    }

    /// Whether the device gets something right that nothing promises.
    ///
    /// The first call with this `name` runs `trial`, which tells, and later calls give the same answer. A shader that does
    /// not compile, or work that fails or does not fit, counts as wrong. Any other error leaves the question open.
    pub fn passes_trial(&self, name: &'static str, trial: impl FnOnce() -> Result<bool>) -> Result<bool> {
        let verdict = || lock(&self.0.trials).iter().find(|(tried, _)| *tried == name).map(|&(_, passed)| passed);
        if let Some(passed) = verdict() {
            return Ok(passed);
        }
        // The trial runs outside the lock, as it may call anything. Of several threads' verdicts, the first counts.
        let passed = match trial() {
            Err(Error::Shader(_) | Error::Fault(_) | Error::Limit(_)) => false,
            outcome => outcome?,
        };
        lock(&self.0.trials).push((name, passed));
        Ok(verdict() == Some(true))
    }
}
