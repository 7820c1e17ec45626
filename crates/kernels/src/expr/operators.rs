//! Rust's operators on arrays, expressions and scalars.

use std::ops::{
    Add, AddAssign, BitAnd, BitOr, BitXor, Div, DivAssign, Mul, MulAssign, Neg, Not, Rem, Shl, Shr, Sub, SubAssign,
};

use compute_core::f16;
use num_complex::{Complex32, Complex64};

use super::node::call;
use super::{Expr, Operand};
use crate::{Array, Bits, Integer, Number, Ordered, Sharded};

/// Calls `$macro` for each type that stands for an array of `$element`.
macro_rules! for_operands {
    ($macro:ident, $element:ty, $($rest:tt)*) => {
        $macro!(Expr<$element>, $($rest)*);
        $macro!(&Expr<$element>, $($rest)*);
        $macro!(Array<$element>, $($rest)*);
        $macro!(&Array<$element>, $($rest)*);
        $macro!(Sharded<$element>, $($rest)*);
        $macro!(&Sharded<$element>, $($rest)*);
    };
}

macro_rules! on_the_left {
    ($operand:ty, $trait:ident, $method:ident, $name:literal, $($bound:ident)*) => {
        impl<T: $($bound +)*, R: Operand<T>> $trait<R> for $operand {
            type Output = Expr<T>;

            fn $method(self, right: R) -> Expr<T> {
                Expr::new(call($name, [Expr::<T>::from(self).node, right.into_expr().node]))
            }
        }
    };
}

macro_rules! after_a_scalar {
    ($operand:ty, $scalar:ty, $element:ty, $trait:ident, $method:ident) => {
        impl $trait<$operand> for $scalar {
            type Output = Expr<$element>;

            #[inline]
            fn $method(self, right: $operand) -> Expr<$element> {
                Operand::<$element>::into_expr(self).$method(right)
            }
        }
    };
}

/// Each operator, with the elements that have it, and the scalars that may stand on its left beside each.
macro_rules! binary {
    ($($bound:ident)*: $scalars:tt;) => {};
    ($($bound:ident)*: [$($scalar:ty => $element:ty),*]; $trait:ident $method:ident $name:literal $($rest:tt)*) => {
        for_operands!(on_the_left, T, $trait, $method, $name, $($bound)*);
        $(for_operands!(after_a_scalar, $element, $scalar, $element, $trait, $method);)*
        binary!($($bound)*: [$($scalar => $element),*]; $($rest)*);
    };
}

binary! {
    Number: [
        u8 => u8, i32 => i32, u32 => u32, i64 => i64, u64 => u64, f16 => f16, f32 => f16, f32 => f32, f64 => f64,
        Complex32 => Complex32, f32 => Complex32, Complex64 => Complex64, f64 => Complex64
    ];
    Add add "add" Sub sub "subtract" Mul mul "multiply" Div div "divide"
}

binary! {
    Number Ordered: [u8 => u8, i32 => i32, u32 => u32, i64 => i64, u64 => u64, f16 => f16, f32 => f16, f32 => f32, f64 => f64];
    Rem rem "remainder"
}

binary! {
    Bits: [bool => bool, u8 => u8, i32 => i32, u32 => u32, i64 => i64, u64 => u64];
    BitAnd bitand "and" BitOr bitor "or" BitXor bitxor "xor"
}

binary! {
    Integer: [u8 => u8, i32 => i32, u32 => u32, i64 => i64, u64 => u64];
    Shl shl "shift_left" Shr shr "shift_right"
}

macro_rules! after_a_complex_scalar {
    ($operand:ty, $complex:ty, $($trait:ident $method:ident)*) => {$(
        impl $trait<$operand> for $complex {
            type Output = Expr<$complex>;

            #[inline]
            fn $method(self, right: $operand) -> Expr<$complex> {
                Expr::from(self).$method(right)
            }
        }
    )*};
}

for_operands!(after_a_complex_scalar, f32, Complex32, Add add Sub sub Mul mul Div div);
for_operands!(after_a_complex_scalar, f64, Complex64, Add add Sub sub Mul mul Div div);

macro_rules! assigning {
    ($($trait:ident $method:ident $operator:tt)*) => {$(
        impl<T: Number, R: Operand<T>> $trait<R> for Expr<T> {
            fn $method(&mut self, right: R) {
                *self = &*self $operator right;
            }
        }
    )*};
}

assigning!(AddAssign add_assign + SubAssign sub_assign - MulAssign mul_assign * DivAssign div_assign /);

macro_rules! unary {
    ($operand:ty, $trait:ident, $method:ident, $name:literal, $($bound:ident)*) => {
        impl<T: $($bound +)*> $trait for $operand {
            type Output = Expr<T>;

            fn $method(self) -> Expr<T> {
                Expr::new(call($name, [Expr::<T>::from(self).node]))
            }
        }
    };
}

for_operands!(unary, T, Neg, neg, "negate", Number Neg);
for_operands!(unary, T, Not, not, "not", Bits);
