//! Arrays that are cut into slabs, over buffers, GPUs and ranks.
//!
//! [`slabs`] says which rows lie on which of the [`devices`]. An operation runs the ordinary one on each slab, and
//! [`transfer`] brings rows to where they are wanted. Stencils are in `stencil/sharded`.

mod across;
mod combine;
mod create;
mod devices;
mod expression;
pub(crate) mod parts;
pub(crate) mod ranks;
mod read;
mod reduce;
pub(crate) mod rows;
mod slabs;
mod spread;
pub(crate) mod transfer;
mod transport;
mod weights;

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use compute_core::Result;

pub use self::devices::Devices;
pub use self::expression::ShardedExpr;
use self::parts::{Parts, Placement};
pub use self::slabs::Slabs;
pub use self::transport::Transport;
use crate::expr::node::{self, Input, Node};
use crate::view::len;
use crate::{Array, Element, Expr};

/// An array that is cut into [`Slabs`] of rows, each in a buffer of its own on one of some [`Devices`], or else is
/// *replicated*: whole on each of them. The manual's page `docs/sharding.md` has the whole of it.
///
/// It is a value, as an [`Array`] is, and stands in the same expressions, which [`Expr::sharded`] runs. A call that
/// moves rows between devices is a future that does so as it is awaited. Every rank awaits those in the same order.
///
/// ```
/// use kernels::{Devices, Sharded};
///
/// let gpu = compute_core::Gpu::open().wait()?;
/// let slabs = Devices::new([&gpu])?.slabs(3, 2)?;
/// let a = Sharded::from_slice(&slabs, [3, 2], &[1, 2, 3, 4, 5, 6])?;
/// let b = (&a * 10 + a.max().wait()?).sharded().eval()?;
/// assert_eq!(b.read_rows(1..3).wait()?, [36, 46, 56, 66]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Sharded<T> {
    /// Always a single leaf.
    expr: Expr<T>,
}

impl<T: Element> Sharded<T> {
    pub(crate) fn new(parts: Parts) -> Self {
        Self { expr: Expr::new(node::input(Input::Sharded(Arc::new(parts)))) }
    }

    pub(crate) fn parts(&self) -> &Arc<Parts> {
        let Node::Input(Input::Sharded(parts)) = &*self.expr.node else { unreachable!("it is a leaf") };
        parts
    }

    pub(crate) fn placement(&self) -> &Placement {
        &self.parts().placement
    }

    /// Takes its slabs out, to change them in place.
    pub(crate) fn lend(&mut self) -> Loan<'_, T> {
        let parts = Parts::clone(self.parts());
        *self = Self::new(Parts { views: Vec::new(), ..parts.clone() });
        Loan { home: self, parts, is_whole: true }
    }

    /// The size along each axis, of all slabs together.
    pub fn shape(&self) -> &[usize] {
        &self.placement().shape
    }

    /// The number of elements.
    pub fn len(&self) -> u64 {
        len(self.shape())
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The axis that is cut, unless it is replicated. That is the first, but the second in the state of a
    /// [stencil of several fields](crate::Stencil::of), and wherever broadcasting or a reduction moves it to.
    pub fn axis(&self) -> Option<usize> {
        self.placement().axis
    }

    /// How it is cut, unless it is replicated.
    pub fn slabs(&self) -> Option<&Slabs> {
        self.axis().map(|_| &self.placement().slabs)
    }

    /// The devices that hold it.
    pub fn devices(&self) -> &Devices {
        &self.placement().slabs.devices
    }

    /// This rank's slabs, each with its rows. Nothing is copied. Of a replicated array they are its copies.
    pub fn local_slabs(&self) -> Result<Vec<(Range<usize>, Array<T>)>> {
        let parts = self.parts().check("local_slabs")?;
        Ok(self
            .placement()
            .local()
            .map(|(slab, _)| (self.rows_of(slab), Array::new(parts.view(slab).clone())))
            .collect())
    }

    fn rows_of(&self, slab: usize) -> Range<usize> {
        self.slabs().map_or(0..self.shape().first().map_or(1, |&rows| rows), |slabs| slabs.list[slab].rows.clone())
    }

    /// Each element's own coordinate along `axis`, in the whole array.
    pub fn coordinate(&self, axis: usize) -> Result<Expr<u32>> {
        Expr::coordinate_in(self.devices().gpu(), self.shape(), axis)
    }
}

/// The slabs of an array, while they are changed. Dropping it gives them back, unless only some have been.
pub(crate) struct Loan<'a, T: Element> {
    home: &'a mut Sharded<T>,
    pub parts: Parts,
    pub is_whole: bool,
}

impl<T: Element> Drop for Loan<'_, T> {
    fn drop(&mut self) {
        if self.is_whole {
            *self.home = Sharded::new(self.parts.clone());
        }
    }
}

impl<T> Deref for Sharded<T> {
    type Target = Expr<T>;

    fn deref(&self) -> &Expr<T> {
        &self.expr
    }
}

impl<T: Element> From<Sharded<T>> for Expr<T> {
    fn from(array: Sharded<T>) -> Self {
        array.expr
    }
}

impl<T: Element> From<&Sharded<T>> for Expr<T> {
    fn from(array: &Sharded<T>) -> Self {
        array.expr.clone()
    }
}

impl<T: Element> fmt::Debug for Sharded<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sharded<{}>{:?}", T::TYPE, self.shape())?;
        match self.slabs() {
            Some(slabs) => write!(f, " in {} slabs", slabs.list.len()),
            None => f.write_str(", replicated"),
        }
    }
}
