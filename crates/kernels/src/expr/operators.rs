//! Rust's operators on arrays, expressions and scalars.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Expr, Operator};
use crate::{Array, Element};

/// Calls `$macro` for each type that stands for an array of `$element`.
macro_rules! for_operands {
    ($macro:ident, $element:ty, $($rest:tt)*) => {
        $macro!(Expr<$element>, $($rest)*);
        $macro!(&Expr<$element>, $($rest)*);
        $macro!(Array<$element>, $($rest)*);
        $macro!(&Array<$element>, $($rest)*);
    };
}

macro_rules! on_the_left {
    ($operand:ty, $trait:ident, $method:ident, $operator:ident) => {
        impl<T: Element, R: Into<Expr<T>>> $trait<R> for $operand {
            type Output = Expr<T>;

            fn $method(self, right: R) -> Expr<T> {
                Expr::apply(Operator::$operator, [self.into(), right.into()])
            }
        }
    };
}

macro_rules! after_a_scalar {
    ($operand:ty, $scalar:ty, $trait:ident, $method:ident) => {
        impl $trait<$operand> for $scalar {
            type Output = Expr<$scalar>;

            fn $method(self, right: $operand) -> Expr<$scalar> {
                Expr::from(self).$method(right)
            }
        }
    };
}

macro_rules! binary {
    ($($trait:ident, $method:ident, $operator:ident;)*) => {$(
        for_operands!(on_the_left, T, $trait, $method, $operator);
        for_operands!(after_a_scalar, f32, f32, $trait, $method);
        for_operands!(after_a_scalar, i32, i32, $trait, $method);
        for_operands!(after_a_scalar, u32, u32, $trait, $method);
    )*};
}

binary! {
    Add, add, Add;
    Sub, sub, Subtract;
    Mul, mul, Multiply;
    Div, div, Divide;
}

macro_rules! negate {
    ($operand:ty,) => {
        impl<T: Element + Neg> Neg for $operand {
            type Output = Expr<T>;

            fn neg(self) -> Expr<T> {
                Expr::apply(Operator::Negate, [self.into()])
            }
        }
    };
}

for_operands!(negate, T,);
