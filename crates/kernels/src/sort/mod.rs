//! Stable sorts along an axis.

mod first;
mod keys;
mod plan;
mod radix;
mod tuning;

use compute_core::{Error, Result};
use keys::Keys;
pub(crate) use tuning::knobs;

use crate::element::Type;
use crate::expr::node::{Term, convert};
use crate::view::{View, len};
use crate::{Array, Element, Expr, Integer, Ordered};

/// Keys and the axis to sort them along; see [`Expr::sorting`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Sorting<T: Element> {
    keys: Expr<T>,
    axis: usize,
    is_descending: bool,
    bits: Option<u32>,
    /// Whether the keys are known to have only those.
    is_trusted: bool,
}

/// The integer by which `x` sorts.
pub(crate) fn sort_key(x: Term) -> Term {
    match x.ty().computed() {
        Type::F32 => convert("sort_key", Type::I32, [x]),
        Type::F64 => convert("sort_key", Type::I64, [x]),
        Type::Bool => convert("sort_key", Type::U32, [x]),
        _ => x,
    }
}

/// Sorted keys, which may have travelled as a narrower type.
fn widen<T: Element>(keys: View) -> Result<Array<T>> {
    if keys.ty == T::TYPE { Ok(Array::new(keys)) } else { Array::<u32>::new(keys).cast().eval() }
}

impl<T: Integer> Sorting<T> {
    /// Promises that every key is from 0 to below 2 to the power `bits`, which saves a pass over memory for each 8 that
    /// the type has more. A key that is not is an error when the result is read.
    pub fn key_bits(self, bits: u32) -> Self {
        Self { bits: Some(bits.max(1)).filter(|&bits| bits < 8 * T::TYPE.size()), ..self }
    }

    /// As [`key_bits`](Self::key_bits), for keys that need no check.
    pub(crate) fn known_bits(self, bits: u32) -> Self {
        Self { is_trusted: true, ..self.key_bits(bits) }
    }
}

impl<T: Ordered> Sorting<T> {
    /// Puts the largest first. Equal keys still keep their order, and NaN is still last.
    pub fn descending(self) -> Self {
        Self { is_descending: true, ..self }
    }

    fn keys(&self) -> Keys {
        let Self { axis, is_descending, bits, is_trusted, .. } = *self;
        Keys { term: self.keys.stored(), axis, is_descending, bits, is_trusted }
    }

    /// The sorted keys.
    pub fn sort(&self) -> Result<Array<T>> {
        let keys = self.keys();
        let (gpu, shape) = keys.place("sort")?;
        if len(&shape) == 0 {
            return Array::zeros(gpu, shape);
        }
        let (words, radix) = keys.words("sort");
        widen(radix.sort(vec![words], 1)?.swap_remove(0))
    }

    /// For each place in the sorted order, the position along the axis of the key that goes there.
    pub fn argsort(&self) -> Result<Array<u32>> {
        self.keys().order("argsort")
    }

    /// The sorted keys, and `values`, which has their shape, moved as they were.
    pub fn sort_by_key<V: Element>(&self, values: impl Into<Expr<V>>) -> Result<(Array<T>, Array<V>)> {
        const OPERATION: &str = "sort_by_key";
        let (keys, values) = (self.keys(), values.into());
        let (shape, others) = (keys.place(OPERATION)?.1, values.place(OPERATION)?.1);
        if others != shape {
            return Err(Error::Invalid(format!(
                "{OPERATION}: the keys have the shape {shape:?}, and the values {others:?}"
            )));
        }
        let (words, radix) = keys.words(OPERATION);
        if V::TYPE.size() <= 4 && len(&shape) > 0 {
            let mut sorted = radix.sort(vec![words, values.stored()], 2)?;
            let values = Array::new(sorted.swap_remove(1));
            return Ok((widen(sorted.swap_remove(0))?, values));
        }
        let order = keys.order(OPERATION)?;
        Ok((self.keys.pick(&order, self.axis)?.eval()?, values.pick(&order, self.axis)?.eval()?))
    }
}

impl<T: Ordered> Expr<T> {
    /// Chooses `axis` for a sort. Every sort is stable, has both zeros equal, and puts NaN last.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let cells = Array::from_slice(&gpu, [4], &[2u32, 0, 2, 1])?;
    /// assert_eq!(cells.sorting(0).descending().key_bits(2).argsort()?.read().wait()?, [0, 2, 3, 1]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn sorting(&self, axis: usize) -> Sorting<T> {
        Sorting { keys: self.clone(), axis, is_descending: false, bits: None, is_trusted: false }
    }

    /// In rising order along `axis`.
    pub fn sort(&self, axis: usize) -> Result<Array<T>> {
        self.sorting(axis).sort()
    }

    /// The positions along `axis` that would put it in rising order.
    pub fn argsort(&self, axis: usize) -> Result<Array<u32>> {
        self.sorting(axis).argsort()
    }

    /// These keys in rising order along `axis`, and `values`, which has their shape, moved as they were.
    pub fn sort_by_key<V: Element>(&self, values: impl Into<Expr<V>>, axis: usize) -> Result<(Array<T>, Array<V>)> {
        self.sorting(axis).sort_by_key(values)
    }

    /// The `k` largest along `axis`, the largest first, and their positions. NaN counts as the smallest.
    pub fn top_k(&self, k: usize, axis: usize) -> Result<(Array<T>, Array<u32>)> {
        self.sorting(axis).descending().first(k)
    }
}
