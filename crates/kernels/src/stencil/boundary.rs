//! What happens at a grid's edges.

use std::sync::Arc;

use compute_core::f16;

use super::Field;
use super::field::Named;
use crate::element::Type;

/// What lies outside a grid. The names are those of SciPy's `ndimage`, and the examples show `a b c` with two more
/// cells on each side.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Boundary {
    /// A cell whose rule would read past this side keeps its value. Other fields' rules see [`Nearest`](Self::Nearest).
    #[default]
    Fixed,
    /// `b c | a b c | a b`
    Periodic,
    /// `a a | a b c | c c`
    Nearest,
    /// `b a | a b c | c b`
    Reflect,
    /// `c b | a b c | b a`
    Mirror,
    /// `k k | a b c | k k`, with `k` converted to the field's type as by `as`. Where two meet in a corner, that of the
    /// earlier axis counts.
    Constant(f64),
}

/// Some of a grid's edges, for [`Stencil::boundary_at`](super::Stencil::boundary_at).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Edges {
    pub(super) field: Option<Arc<Named>>,
    pub(super) axis: Option<usize>,
    side: Option<usize>,
}

impl Edges {
    /// Both sides of every axis.
    pub fn all() -> Self {
        Self::default()
    }

    /// Both sides of `axis`.
    pub fn axis(axis: usize) -> Self {
        Self { axis: Some(axis), ..Self::all() }
    }

    /// The side of `axis` at which its coordinate is 0.
    pub fn low(axis: usize) -> Self {
        Self { side: Some(0), ..Self::axis(axis) }
    }

    /// The side of `axis` at which its coordinate is largest.
    pub fn high(axis: usize) -> Self {
        Self { side: Some(1), ..Self::axis(axis) }
    }

    /// The same edges of `field` alone, and not of every field and coefficient.
    pub fn of<T>(self, field: &Field<T>) -> Self {
        Self { field: Some(field.named.clone()), ..self }
    }
}

/// Boundaries in the order in which they were set.
#[derive(Clone, Debug, Default)]
pub(crate) struct Boundaries(pub Vec<(Edges, Boundary)>);

impl Boundaries {
    pub fn of(&self, field: &Arc<Named>, axis: usize, side: usize) -> Boundary {
        let covers = |(edges, _): &&(Edges, Boundary)| {
            edges.field.as_ref().is_none_or(|named| Arc::ptr_eq(named, field))
                && edges.axis.is_none_or(|named| named == axis)
                && edges.side.is_none_or(|named| named == side)
        };
        self.0.iter().rfind(covers).map_or(Boundary::default(), |&(_, boundary)| boundary)
    }
}

/// `value` as a scalar of `ty`.
pub(super) fn constant_words(ty: Type, value: f64) -> [u32; 4] {
    let bits = match ty {
        Type::Bool => u64::from(value != 0.0),
        Type::U8 => (value as u8).into(),
        Type::I32 => (value as i32).cast_unsigned().into(),
        Type::U32 => (value as u32).into(),
        Type::I64 => (value as i64).cast_unsigned(),
        Type::U64 => value as u64,
        Type::F16 => f16::from_f64(value).to_bits().into(),
        Type::F32 | Type::C32 => (value as f32).to_bits().into(),
        Type::F64 | Type::C64 => value.to_bits(),
    };
    [bits as u32, (bits >> 32) as u32, 0, 0]
}
