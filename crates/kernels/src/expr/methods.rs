//! The element-by-element methods. They mean what Rust's methods of the same names do; `docs/numbers.md` has their errors.

use num_complex::Complex;

use super::node::{self, call, convert};
use super::{Expr, Operand};
use crate::element::Type;
use crate::{Element, Float, Inexact, Integer, Number, Ordered, Part};

/// Methods that call the function of their own name, on operands of one type, for a result of `$result`.
macro_rules! methods {
    ($result:ty: $($(#[$doc:meta])* $name:ident($($operand:ident),*);)*) => {$(
        $(#[$doc])*
        pub fn $name(&self $(, $operand: impl Operand<T>)*) -> Expr<$result> {
            let operands = [self.node.clone() $(, $operand.into_expr().node)*];
            Expr::new(convert(stringify!($name), Type::of::<$result>().computed(), operands))
        }
    )*};
}

impl<T: Element> Expr<T> {
    /// Converts as Rust's `as` does: integers wrap, and a float is cut toward zero and held to an integer's range, with
    /// 0 for NaN. Any number but zero is `true`. A complex number gives its real part.
    pub fn cast<U: Element>(&self) -> Expr<U> {
        Expr::new(node::cast(self.node.clone(), U::TYPE))
    }

    methods! {
        bool:
        /// `self == other`. NaN equals nothing.
        equal(other);
        /// `self != other`.
        not_equal(other);
    }
}

impl Expr<bool> {
    /// `yes` where this is true, and `no` elsewhere. Both are computed everywhere.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let x = Array::from_slice(&gpu, [2], &[-2.0f32, 3.0])?;
    /// assert_eq!(x.less(0.0).select(&x * 0.5, &x).eval()?.read().wait()?, [-1.0, 3.0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn select<T: Element>(&self, yes: impl Into<Expr<T>>, no: impl Operand<T>) -> Expr<T> {
        Expr::new(node::select(self.node.clone(), yes.into().node, no.into_expr().node))
    }
}

impl<T: Ordered> Expr<T> {
    methods! {
        bool:
        /// `self < other`.
        less(other);
        /// `self <= other`.
        less_equal(other);
    }

    /// `self > other`.
    pub fn greater(&self, other: impl Operand<T>) -> Expr<bool> {
        other.into_expr().less(self)
    }

    /// `self >= other`.
    pub fn greater_equal(&self, other: impl Operand<T>) -> Expr<bool> {
        other.into_expr().less_equal(self)
    }

    methods! {
        T:
        /// The smaller of the two, or NaN if either is.
        minimum(other);
        /// The larger of the two, or NaN if either is.
        maximum(other);
    }

    /// Held between `low` and `high`. It is `high` if that is the smaller, and NaN if any of the three is.
    pub fn clamp(&self, low: impl Operand<T>, high: impl Operand<T>) -> Self {
        self.maximum(low).minimum(high)
    }
}

impl<T: Number> Expr<T> {
    methods! {
        T::Real:
        /// The magnitude. That of the least signed integer wraps to itself.
        abs();
    }
}

impl<T: Number + Ordered> Expr<T> {
    methods! {
        T:
        /// -1 or 1 by the sign. It is 0 for an integer 0, and NaN for NaN.
        signum();
        /// The remainder that is never negative.
        rem_euclid(divisor);
        /// The quotient that goes with [`rem_euclid`](Self::rem_euclid).
        div_euclid(divisor);
    }
}

impl<T: Integer> Expr<T> {
    methods! {
        T:
        /// The sum, held to the type's range.
        saturating_add(other);
        /// The difference, held to the type's range.
        saturating_sub(other);
        /// The product, held to the type's range.
        saturating_mul(other);
    }

    methods! {
        u32:
        /// The bits that are set.
        count_ones();
        /// The zeros above the highest bit that is set.
        leading_zeros();
        /// The zeros below the lowest bit that is set.
        trailing_zeros();
    }

    /// To the power `exponent`, wrapping.
    pub fn pow(&self, exponent: impl Operand<u32>) -> Self {
        Self::new(call("pow", [self.node.clone(), exponent.into_expr().node]))
    }
}

impl<T: Inexact> Expr<T> {
    methods! {
        T:
        /// The square root.
        sqrt();
        /// `e` to this power.
        exp();
        /// The natural logarithm.
        ln();
    }

    /// `1 / self`.
    pub fn recip(&self) -> Self {
        Expr::from(1.0f32).cast::<T>() / self
    }

    /// To a whole power, by repeated squaring.
    pub fn powi(&self, exponent: impl Operand<i32>) -> Self {
        Self::new(call("powi", [self.node.clone(), exponent.into_expr().node]))
    }
}

/// `f64` has those of these that `docs/numbers.md` lists. Any other is an error when it is evaluated.
impl<T: Float> Expr<T> {
    methods! {
        bool:
        /// Whether it is NaN.
        is_nan();
        /// Whether it is infinite.
        is_infinite();
        /// Whether it is neither NaN nor infinite.
        is_finite();
        /// Whether its sign bit is set, as that of -0 is.
        is_sign_negative();
    }

    methods! {
        T:
        /// Rounded down.
        floor();
        /// Rounded up.
        ceil();
        /// Rounded toward zero.
        trunc();
        /// Rounded to the nearest whole number, and away from zero when halfway.
        round();
        /// Rounded to the nearest whole number, and to the even one when halfway.
        round_ties_even();
        /// `self - self.trunc()`.
        fract();
        /// This magnitude with the sign of `sign`.
        copysign(sign);
        /// `self * factor + addend`, with one rounding where the device fuses them.
        mul_add(factor, addend);
        /// The cube root.
        cbrt();
        /// The length of `(self, other)`, with no overflow on the way.
        hypot(other);
        /// To the power `exponent`.
        powf(exponent);
        /// 2 to this power.
        exp2();
        /// `self.exp() - 1`, accurate near zero.
        exp_m1();
        /// `(1 + self).ln()`, accurate near zero.
        ln_1p();
        /// The logarithm to base 2.
        log2();
        /// The logarithm to base 10.
        log10();
        /// The sine of an angle in radians.
        sin();
        /// The cosine of an angle in radians.
        cos();
        /// The tangent of an angle in radians.
        tan();
        /// The arcsine.
        asin();
        /// The arccosine.
        acos();
        /// The arctangent.
        atan();
        /// The angle of the point `(x, self)`.
        atan2(x);
        /// The hyperbolic sine.
        sinh();
        /// The hyperbolic cosine.
        cosh();
        /// The hyperbolic tangent.
        tanh();
        /// The inverse of [`sinh`](Self::sinh).
        asinh();
        /// The inverse of [`cosh`](Self::cosh).
        acosh();
        /// The inverse of [`tanh`](Self::tanh).
        atanh();
        /// The error function.
        erf();
    }
}

impl<T: Part> Expr<Complex<T>>
where
    Complex<T>: Element,
{
    /// The complex numbers with these parts.
    pub fn complex(re: impl Into<Expr<T>>, im: impl Operand<T>) -> Self {
        Self::new(convert("complex", Type::of::<Complex<T>>(), [re.into().node, im.into_expr().node]))
    }

    fn part(&self, name: &'static str) -> Expr<T> {
        Expr::new(convert(name, T::TYPE, [self.node.clone()]))
    }

    /// The real part.
    pub fn re(&self) -> Expr<T> {
        self.part("re")
    }

    /// The imaginary part.
    pub fn im(&self) -> Expr<T> {
        self.part("im")
    }

    /// The angle to the positive real axis.
    pub fn arg(&self) -> Expr<T> {
        self.part("arg")
    }

    /// The square of the magnitude.
    pub fn norm_sqr(&self) -> Expr<T> {
        self.part("norm_sqr")
    }

    /// The conjugate.
    pub fn conj(&self) -> Self {
        Self::new(call("conj", [self.node.clone()]))
    }
}
