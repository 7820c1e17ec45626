//! What each slab does by itself: expressions, products, and a user's own calls.

use std::ops::Range;

use compute_core::{Error, Result};

use super::Sharded;
use super::parts::Placement;
use super::rows::with_rows;
use super::spread::Spread;
use crate::expr::node::{Input, Node};
use crate::map::evaluate_one;
use crate::reduce::Options;
use crate::{Array, Element, Expr, Factor, Operand};

/// An expression that holds [`Sharded`] arrays, to evaluate or to reduce. See [`Expr::sharded`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ShardedExpr<T: Element> {
    pub(super) expr: Expr<T>,
    pub(super) options: Options,
}

impl<T: Element> Expr<T> {
    /// Readies an expression that holds [`Sharded`] arrays to run on their slabs, which must line up.
    ///
    /// Scalars, coordinates and replicated arrays broadcast beside them. So does an [`Array`], if it is on the only
    /// `Gpu` of this rank.
    ///
    /// ```
    /// # use kernels::{Devices, Sharded};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let a = Sharded::from_slice(&Devices::new([&gpu])?.slabs(2, 2)?, [2, 2], &[1.0f32, 3.0, 2.0, 6.0])?;
    /// let centred = &a - a.along([0]).mean().wait()?;
    /// assert_eq!(centred.sharded().eval()?.read().wait()?, [-0.5, -1.5, 0.5, 1.5]);
    /// assert_eq!(centred.abs().sharded().sum().wait()?.item().wait()?, 4.0);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn sharded(&self) -> ShardedExpr<T> {
        ShardedExpr { expr: self.clone(), options: Options::default() }
    }
}

impl<T: Element> ShardedExpr<T> {
    /// Computes the expression into a new array on the same slabs, as [`Expr::eval`] does on each. If its arrays are
    /// all replicated, so is the result.
    pub fn eval(&self) -> Result<Sharded<T>> {
        Spread::new("eval", &self.expr.stored())?.evaluate().map(Sharded::new)
    }
}

impl<T: Element> Sharded<T> {
    /// A copy in new memory.
    pub fn eval(&self) -> Result<Self> {
        self.sharded().eval()
    }

    /// Replaces the elements by what `change` makes of them, as [`Array::update`] does on each slab.
    pub fn update<R: Operand<T>>(&mut self, change: impl FnOnce(Expr<T>) -> R) -> Result<()> {
        self.parts().check("update")?;
        let value = change(Expr::from(&*self)).into_expr().into_stored();
        let spread = Spread::onto("update", &value, self.placement().clone())?;
        let terms = self.placement().local().map(|(slab, gpu)| Ok((slab, spread.term(slab, gpu)?)));
        let terms: Vec<_> = terms.collect::<Result<_>>()?;
        // A slab is written in place only if nothing but its own term refers to it.
        drop(spread);
        drop(value);
        let mut loan = self.lend();
        for (slab, term) in terms {
            let mut array = Array::<T>::new(loan.parts.views[slab].take().expect("this rank has the slab"));
            let written = array.write("update", &[], term);
            loan.parts.views[slab] = Some(array.view().clone());
            written?;
            loan.is_whole = false;
        }
        loan.is_whole = true;
        Ok(())
    }

    /// The array whose slabs `change` makes from each of this one's and its rows. That serves any call that takes rows
    /// one by one. The axis that is cut must keep its place and its size.
    ///
    /// ```
    /// # use kernels::{Devices, Sharded};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let a = Sharded::from_slice(&Devices::new([&gpu])?.slabs(2, 2)?, [2, 2], &[1, 2, 3, 4])?;
    /// assert_eq!(a.map_slabs(|slab, _| slab.flip(1))?.read().wait()?, [2, 1, 4, 3]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn map_slabs<U: Element>(
        &self,
        mut change: impl FnMut(&Array<T>, Range<usize>) -> Result<Array<U>>,
    ) -> Result<Sharded<U>> {
        let parts = self.parts().check("map_slabs")?;
        let mut changed = |slab| Ok(change(&Array::new(parts.view(slab).clone()), self.rows_of(slab))?.view().clone());
        // The first tells the shape.
        let first = changed(self.placement().local().next().expect("every rank has a slab").0)?;
        let shape = match self.axis() {
            Some(axis) if axis < first.layout.shape.len() => with_rows(&first.layout.shape, axis, self.shape()[axis]),
            Some(axis) => {
                let shape = &first.layout.shape;
                return Err(Error::Invalid(format!("map_slabs: a slab of {shape:?} lacks axis {axis}, which is cut")));
            }
            None => first.layout.shape.clone(),
        };
        let mut first = Some(first);
        let placement = Placement { shape, ..self.placement().clone() };
        placement
            .fill("map_slabs", U::TYPE, |slab, _, _| first.take().map_or_else(|| changed(slab), Ok))
            .map(Sharded::new)
    }
}

impl<T: Factor> Sharded<T> {
    /// The matrix product with `other`, a replicated matrix or vector, on the same slabs. An [`Array`] will do if it
    /// is on the only `Gpu` of this rank.
    ///
    /// ```
    /// # use kernels::{Array, Devices, Sharded};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let devices = Devices::new([&gpu])?;
    /// let a = Sharded::from_slice(&devices.slabs(2, 2)?, [2, 2], &[3.0f32, 4.0, 5.0, 6.0])?;
    /// let x = Sharded::replicate(&devices, &Array::from_slice(&gpu, [2], &[1.0, 2.0])?).wait()?;
    /// assert_eq!(a.matmul(&x)?.read().wait()?, [11.0, 17.0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn matmul(&self, other: impl Into<Expr<T>>) -> Result<Self> {
        const OPERATION: &str = "matmul";
        let (parts, other) = (self.parts().check(OPERATION)?, other.into().into_stored());
        let right = Spread::replicated(OPERATION, &other, self.placement())?;
        let (a, b) = (self.shape(), &right.placement.shape[..]);
        let refuse = |why: &str| Err(Error::Invalid(format!("{OPERATION}: cannot multiply {a:?} by {b:?}: {why}")));
        let shape = match (a.split_last(), b) {
            (Some((_, outer)), _) if self.axis() == Some(outer.len()) => {
                return refuse("the inner axis is the one that is cut; `dot` sums along that");
            }
            (Some((k, _)), [inner] | [inner, _]) if k != inner => {
                return refuse(&format!("the inner sizes {k} and {inner} differ"));
            }
            (Some((_, outer)), [_] | [_, _]) => [outer, &b[1..]].concat(),
            _ => return refuse("the left needs an axis, and the right must be a matrix or a vector"),
        };
        let mut copies = vec![None; self.devices().count()];
        for (device, gpu) in right.placement.local() {
            let term = right.term(device, gpu)?;
            let view = if let Node::Input(Input::View(view)) = &*term {
                view.clone()
            } else {
                evaluate_one(OPERATION, &term)?
            };
            copies[device] = Some(Array::new(view));
        }
        let product = |slab: usize, _: &_, _: &_| {
            let right = copies[parts.placement.slabs.list[slab].device].as_ref().expect("this rank has the device");
            Ok(Array::<T>::new(parts.view(slab).clone()).matmul(right)?.view().clone())
        };
        Placement { shape: shape.into(), ..self.placement().clone() }.fill(OPERATION, T::TYPE, product).map(Self::new)
    }
}
