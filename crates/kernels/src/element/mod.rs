//! The types that arrays hold, and which operations each has.

mod types;

use std::fmt::Debug;

use compute_core::{Pod, f16};
use num_complex::{Complex32, Complex64};
pub(crate) use types::Type;

/// The type of an array's elements.
///
/// Every device has `f32`, `f16`, `i32`, `u32`, `u8`, `bool` and `Complex<f32>`. `i64` and `u64` need the feature
/// `SHADER_INT64`, and `f64` and `Complex<f64>` need that and `SHADER_F64`.
pub trait Element: Copy + Default + Debug + PartialEq + Send + Sync + bytemuck::NoUninit + sealed::Sealed {
    /// What a buffer holds of it: `u8` for `bool`, and else the type itself.
    type Stored: Pod + Send + Sync;
    /// The type of sums and products: `u32` for `bool` and `u8`, `f32` for `f16`, and else the type itself.
    type Sum: Number;
    /// The type of means: `f64` for 64-bit integers, `f32` for other integers, `bool` and `f16`, and else the type
    /// itself.
    type Mean: Inexact;
    /// The type of magnitudes: that of the parts for a complex number, and else the type itself.
    type Real: Ordered;
}

/// An element with arithmetic: any but `bool`.
pub trait Number: Element {}

/// An element that can be compared by size: any but the complex ones.
pub trait Ordered: Element<Real = Self> {}

/// An element with `& | ^ !`: the integers and `bool`.
pub trait Bits: Ordered {}

/// `u8`, `i32`, `u32`, `i64` and `u64`.
pub trait Integer: Number + Bits {}

/// A real or complex floating-point element.
pub trait Inexact: Number {}

/// `f16`, `f32` and `f64`.
pub trait Float: Inexact + Ordered {
    /// The nearest value to `x`.
    fn from_f64(x: f64) -> Self;
}

/// `f32` and `f64`: the floats that can be the parts of a complex element.
pub trait Part: Float {}

pub(crate) mod sealed {
    pub trait Sealed {
        const TYPE: super::Type;
    }
}

/// The elements that a buffer's contents stand for.
pub(crate) fn from_stored<T: Element>(stored: Vec<T::Stored>) -> Vec<T> {
    let mut stored: Box<dyn std::any::Any> = Box::new(stored);
    if T::TYPE == Type::Bool
        && let Some(bytes) = stored.downcast_mut::<Vec<u8>>()
    {
        stored = Box::new(std::mem::take(bytes).into_iter().map(|byte| byte != 0).collect::<Vec<_>>());
    }
    *stored.downcast().expect("every other element is stored as itself")
}

macro_rules! elements {
    ($($type:ty = $variant:ident, $stored:ty, $sum:ty, $mean:ty, $real:ty: $($trait:ident)*;)*) => {$(
        impl Element for $type {
            type Stored = $stored;
            type Sum = $sum;
            type Mean = $mean;
            type Real = $real;
        }

        impl sealed::Sealed for $type {
            const TYPE: Type = Type::$variant;
        }

        $(impl $trait for $type {})*
    )*};
}

elements! {
    bool = Bool, u8, u32, f32, bool: Ordered Bits;
    u8 = U8, u8, u32, f32, u8: Number Ordered Bits Integer;
    i32 = I32, i32, i32, f32, i32: Number Ordered Bits Integer;
    u32 = U32, u32, u32, f32, u32: Number Ordered Bits Integer;
    i64 = I64, i64, i64, f64, i64: Number Ordered Bits Integer;
    u64 = U64, u64, u64, f64, u64: Number Ordered Bits Integer;
    f16 = F16, f16, f32, f32, f16: Number Ordered Inexact;
    f32 = F32, f32, f32, f32, f32: Number Ordered Inexact Part;
    f64 = F64, f64, f64, f64, f64: Number Ordered Inexact Part;
    Complex32 = C32, Complex32, Complex32, Complex32, f32: Number Inexact;
    Complex64 = C64, Complex64, Complex64, Complex64, f64: Number Inexact;
}

impl Float for f16 {
    fn from_f64(x: f64) -> Self {
        Self::from_f64(x)
    }
}

impl Float for f32 {
    fn from_f64(x: f64) -> Self {
        x as Self
    }
}

impl Float for f64 {
    fn from_f64(x: f64) -> Self {
        x
    }
}
