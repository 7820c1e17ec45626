//! Evaluating several expressions together.

use compute_core::Result;

use super::evaluate;
use crate::access::Fused;
use crate::expr::node::Term;
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::order::sort_by;
use crate::view::View;
use crate::{Array, Element, Expr};

/// A new array for each of `roots`, from one kernel for each of their shapes.
fn evaluate_all(roots: &[Term]) -> Result<impl Iterator<Item = View> + use<>> {
    let shape = |root| Ok(Flat::new("eval", [root], MAX_OPERATIONS)?.place("eval")?.1);
    let shapes: Vec<_> = roots.iter().map(shape).collect::<Result<_>>()?;
    let mut order: Vec<_> = (0..roots.len()).collect();
    sort_by(&mut order, &|a, b| shapes[a].cmp(&shapes[b]));
    let mut views = vec![None; roots.len()];
    for group in order.chunk_by(|&a, &b| shapes[a] == shapes[b]) {
        let (fused, bindings) = Fused::new("eval", group.iter().map(|&i| &roots[i]))?;
        group.iter().zip(evaluate("eval", fused, &bindings)?).for_each(|(&i, view)| views[i] = Some(view));
    }
    Ok(views.into_iter().flatten())
}

/// Several expressions from one kernel, which computes what they share once.
///
/// It is there for tuples of two to six, and for arrays and vectors of any length. Those of different shapes take a kernel each.
///
/// ```
/// # use kernels::{Array, Eval};
/// # let gpu = compute_core::Gpu::open().wait()?;
/// let n = Array::from_slice(&gpu, [2], &[7, 12])?;
/// let (half, is_even) = (&n / 2, (&n % 2).equal(0)).eval()?;
/// assert_eq!((half.read().wait()?, is_even.read().wait()?), (vec![3, 6], vec![false, true]));
/// # Ok::<(), compute_core::Error>(())
/// ```
pub trait Eval {
    /// An array in place of each expression.
    type Arrays;

    /// Computes them all.
    fn eval(self) -> Result<Self::Arrays>;
}

fn next<T: Element>(views: &mut impl Iterator<Item = View>) -> Array<T> {
    Array::new(views.next().expect("there is a view for each root"))
}

impl<T: Element, const N: usize> Eval for [Expr<T>; N] {
    type Arrays = [Array<T>; N];

    fn eval(self) -> Result<Self::Arrays> {
        let mut views = evaluate_all(&self.map(|expr| expr.stored()))?;
        Ok(std::array::from_fn(|_| next(&mut views)))
    }
}

impl<T: Element> Eval for Vec<Expr<T>> {
    type Arrays = Vec<Array<T>>;

    fn eval(self) -> Result<Self::Arrays> {
        Ok(evaluate_all(&self.iter().map(Expr::stored).collect::<Vec<_>>())?.map(Array::new).collect())
    }
}

macro_rules! tuples {
    ($($($type:ident $i:tt)*;)*) => {$(
        impl<$($type: Element),*> Eval for ($(Expr<$type>),*) {
            type Arrays = ($(Array<$type>),*);

            fn eval(self) -> Result<Self::Arrays> {
                let mut views = evaluate_all(&[$(self.$i.stored()),*])?;
                Ok(($(next::<$type>(&mut views)),*))
            }
        }
    )*};
}

tuples! {
    A 0 B 1;
    A 0 B 1 C 2;
    A 0 B 1 C 2 D 3;
    A 0 B 1 C 2 D 3 E 4;
    A 0 B 1 C 2 D 3 E 4 F 5;
}
