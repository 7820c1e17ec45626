//! How the sweep's operations are written down.

use lanework::{Gpu, Result};

use super::Drawn;
use super::data::Work;
use super::forms::Form;

#[expect(non_camel_case_types, reason = "it is the type's name in a case")]
pub(super) type c64 = lanework::Complex<f32>;
#[expect(non_camel_case_types, reason = "it is the type's name in a case")]
pub(super) type c128 = lanework::Complex<f64>;

#[derive(Debug)]
pub(super) struct Operation {
    pub name: &'static str,
    pub form: Form,
    /// One for each element type, the usual one first.
    pub variants: &'static [Variant],
}

#[derive(Debug)]
pub(super) struct Variant {
    pub element: &'static str,
    pub bytes: usize,
    pub prepare: fn(&Gpu, &Drawn) -> Result<Work>,
}

/// A row is a name, a form, element types, what is prepared beforehand, and what is timed. It may use the type `T`,
/// the inputs, the first array, its shape, and the arguments.
macro_rules! table {
    (|$x:ident, $a:ident, $shape:ident, $n:ident| $($name:ident $form:ident $types:tt $({$($given:tt)*})? => $work:expr;)*) => {
        &[$(Operation {
            name: stringify!($name),
            form: Form::$form,
            variants: table!(@variants $types |$x, $a, $shape, $n| {$($($given)*)?} $work),
        }),*]
    };
    (@variants [$($type:ident)*] |$x:ident, $a:ident, $shape:ident, $n:ident| $given:tt $work:expr) => {
        &[$(Variant {
            element: stringify!($type),
            bytes: size_of::<$type>(),
            prepare: table!(@prepare $type |$x, $a, $shape, $n| $given $work),
        }),*]
    };
    (@prepare $type:ident |$x:ident, $a:ident, $shape:ident, $n:ident| {$($given:tt)*} $work:expr) => {
        |gpu, case| {
            type T = $type;
            let ($x, $shape, $n) = (Inputs { gpu, case }, case.shape.clone(), case.arguments.clone());
            let $a = $x.viewed::<T>(0)?;
            let _no_row_needs_all = (&$a, &$shape, &$n);
            $($given)*
            Ok(Box::new(move || Ok(Box::new($work?))))
        }
    };
}

/// Methods of single elements, of one array and of two. A number after a name is first added to its input.
macro_rules! functions {
    ($($types:tt $($one:ident $(($added:literal))?)*, $($two:ident)*;)*) => {
        table! { |x, a, shape, n|
            $($($one Any $types { $(let a = (&a + $added).eval()?;)? } => a.$one().eval();)*)*
            $($($two Any $types { let b = x.viewed::<T>(1)?; } => a.$two(&b).eval();)*)*
        }
    };
}

pub(super) use {functions, table};
