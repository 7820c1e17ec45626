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
    /// They are experimental in wgpu, and a driver that offers them may get them wrong. So the first call runs `trial`,
    /// which does some small job on them and tells whether it came out right, and later calls give the same answer. A
    /// shader that does not compile, or work that fails or does not fit, counts as wrong. Any other error leaves the
    /// question open.
    pub fn trusted_matrix_units(&self, trial: impl FnOnce(MatrixUnits) -> Result<bool>) -> Result<Option<MatrixUnits>> {
        let Some(units) = self.capabilities().matrix_units else { return Ok(None) };
        // The trial runs outside the lock, as it may call anything.
        let is_open = lock(&self.0.matrix_units_work).is_none();
        if is_open {
            let passed = match trial(units) {
                Err(Error::Shader(_) | Error::Fault(_) | Error::Limit(_)) => false,
                outcome => outcome?,
            };
            if !passed {
                log::warn!("the matrix units of {} failed their trial, and are not used", self.info().name);
            }
            lock(&self.0.matrix_units_work).get_or_insert(passed);
        }
        Ok((*lock(&self.0.matrix_units_work) == Some(true)).then_some(units))
    }
}
