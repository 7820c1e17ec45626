//! A user's WGSL function as a node.

use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;

use compute_core::plan::UserFunction;
use compute_core::{Error, Result};

use super::node::{self, Operator, Shared, Term};
use super::{Expr, Operand};
use crate::Element;
use crate::element::Type;

/// A WGSL function of your own, from one to six elements to one, that fuses into expressions like any other.
///
/// `F` is its signature in Rust's types. In the WGSL, `u8` is `u32`, `f16` is `f32`, and a complex number is a `vec2`.
/// The source may hold other functions, constants and structs, under any names. It runs with all of wgpu's checks.
///
/// ```
/// # use kernels::{Array, Function};
/// # let gpu = compute_core::Gpu::open().wait()?;
/// let gcd = Function::<fn(u32, u32) -> u32>::new(
///     "gcd",
///     "fn gcd(a: u32, b: u32) -> u32 {
///          var pair = vec2(a, b);
///          while pair.y != 0 { pair = vec2(pair.y, pair.x % pair.y); }
///          return pair.x;
///      }",
/// )?;
/// let n = Array::from_slice(&gpu, [3], &[8, 9, 35])?;
/// assert_eq!((gcd.call(&n, 12) + 1).eval()?.read().wait()?, [5, 4, 2]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Function<F> {
    function: Arc<UserFunction>,
    signature: PhantomData<F>,
}

/// The type that a function has for an element of `ty`.
fn passed(ty: Type) -> Type {
    if ty == Type::U8 { Type::U32 } else { ty.computed() }
}

impl<F> Function<F> {
    #[track_caller]
    fn with_types(name: &str, source: &str, parameters: &[Type], result: Type) -> Result<Self> {
        let caller = Location::caller();
        let function =
            UserFunction::new(name, source, &format!("<WGSL from {} line {}>", caller.file(), caller.line()))?;
        let parameters: Vec<_> = parameters.iter().map(|&ty| passed(ty).register()).collect();
        let wanted = format!("fn({}) -> {}", parameters.join(", "), passed(result).register());
        if function.signature() != wanted {
            return Err(Error::Invalid(format!(
                "function `{name}`: it is {}, and should be {wanted}",
                function.signature()
            )));
        }
        Ok(Self { function: Arc::new(function), signature: PhantomData })
    }

    fn apply(&self, result: Type, operands: &[Term]) -> Term {
        let operator = Operator::User(Shared(self.function.clone()));
        node::cast(
            node::apply(operator, passed(result), operands.iter().cloned().map(node::widened)),
            result.computed(),
        )
    }
}

macro_rules! signatures {
    ($($($operand:ident: $type:ident)*;)*) => {$(
        impl<$($type: Element,)* R: Element> Function<fn($($type),*) -> R> {
            /// Checks `source`, and finds the function `name` in it.
            #[track_caller]
            pub fn new(name: &str, source: &str) -> Result<Self> {
                Self::with_types(name, source, &[$($type::TYPE),*], R::TYPE)
            }

            /// The function of each position's elements.
            pub fn call(&self, $($operand: impl Operand<$type>),*) -> Expr<R> {
                Expr::new(self.apply(R::TYPE, &[$($operand.into_expr().node),*]))
            }
        }
    )*};
}

signatures! {
    a: A;
    a: A b: B;
    a: A b: B c: C;
    a: A b: B c: C d: D;
    a: A b: B c: C d: D e: E;
    a: A b: B c: C d: D e: E f: F;
}
