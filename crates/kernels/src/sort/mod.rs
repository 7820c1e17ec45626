//! Stable sorts along an axis.

mod first;
mod plan;
mod radix;
mod tuning;

use compute_core::{Error, Gpu, Result};
use radix::Radix;
pub(crate) use tuning::knobs;

use crate::element::Type;
use crate::expr::node::{self, Checked, Term, cast, convert, scalar, test};
use crate::view::{Layout, Shape, View, axis_size, checked_coordinate, len};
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

    fn place(&self, operation: &'static str) -> Result<(&Gpu, Shape)> {
        let (gpu, shape) = self.keys.place(operation)?;
        axis_size(operation, &shape, self.axis).map(|_| (gpu, shape))
    }

    fn radix(&self, operation: &'static str, bits: u32, is_signed: bool, is_float: bool) -> Radix {
        let flip = (u32::from(is_signed) << 31) ^ if self.is_descending { u32::MAX } else { 0 };
        Radix { operation, axis: self.axis, bits, is_float, flip, is_frugal: false }
    }

    /// The keys as integers with the same order in this direction, and checked against their bound.
    fn rank(&self) -> Term {
        let keys = self.keys.stored();
        let last = match (T::TYPE.computed(), self.bits) {
            _ if self.is_trusted => return keys,
            (_, Some(bits @ 32..)) => {
                let keys = self.keys.cast::<u64>();
                let high = Expr::<u32>::new(checked_coordinate(Checked::Key, (&keys >> 32).node, 1 << (bits - 32)));
                return ((high.cast::<u64>() << 32) | (keys & u64::from(u32::MAX))).node;
            }
            (_, Some(bits)) => return checked_coordinate(Checked::Key, keys, 1 << bits),
            (Type::F32, _) if self.is_descending => scalar(i32::MIN),
            (Type::F64, _) if self.is_descending => scalar(i64::MIN),
            _ => return sort_key(keys),
        };
        node::select(test("is_nan", [keys.clone()]), last, sort_key(keys))
    }

    /// The keys in no more words than they need, and how those are ordered.
    fn words(&self, operation: &'static str) -> (Term, Radix) {
        let whole = if T::TYPE == Type::Bool { 1 } else { 8 * T::TYPE.size() };
        if let Some(bits) = self.bits {
            let keys = cast(self.rank(), if whole == 64 && bits <= 32 { Type::U32 } else { T::TYPE });
            return (keys, self.radix(operation, bits, false, false));
        }
        let is_signed = matches!(T::TYPE, Type::I32 | Type::I64);
        let is_float = matches!(T::TYPE.computed(), Type::F32 | Type::F64);
        (self.keys.stored(), self.radix(operation, whole, is_signed, is_float))
    }

    /// The sorted keys.
    pub fn sort(&self) -> Result<Array<T>> {
        let (gpu, shape) = self.place("sort")?;
        if len(&shape) == 0 {
            return Array::zeros(gpu, shape);
        }
        let (words, radix) = self.words("sort");
        widen(radix.sort(vec![words], 1)?.swap_remove(0))
    }

    /// For each place in the sorted order, the position along the axis of the key that goes there.
    pub fn argsort(&self) -> Result<Array<u32>> {
        self.order("argsort")
    }

    fn order(&self, operation: &'static str) -> Result<Array<u32>> {
        let (gpu, shape) = self.place(operation)?;
        if len(&shape) == 0 {
            return Array::zeros(gpu, shape);
        }
        let positions = node::index(gpu, Layout::coordinate(&shape, self.axis));
        if let (words, radix @ Radix { bits: ..=32, .. }) = self.words(operation) {
            // The keys are no part of the result, so both of their copies are scratch.
            let radix = Radix { is_frugal: true, ..radix };
            return Ok(Array::new(radix.sort(vec![words, positions], 1)?.swap_remove(0)));
        }
        // By the low half of each key, and then by the high half, which takes less memory than whole keys would.
        let key = Expr::<u64>::new(cast(self.rank(), Type::U64));
        let low = self.radix(operation, 32, false, false).sort(vec![key.cast::<u32>().node, positions], 1)?;
        let order = Array::<u32>::new(low.into_iter().next().expect("one is kept"));
        let high = Expr::from((key >> 32).cast::<u32>().pick(&order, self.axis)?.eval()?);
        let (bits, is_signed) = self.bits.map_or((32, T::TYPE != Type::U64), |bits| (bits - 32, false));
        let roots = vec![high.node, Expr::from(order).node];
        Ok(Array::new(self.radix(operation, bits, is_signed, false).sort(roots, 1)?.swap_remove(0)))
    }

    /// The sorted keys, and `values`, which has their shape, moved as they were.
    pub fn sort_by_key<V: Element>(&self, values: impl Into<Expr<V>>) -> Result<(Array<T>, Array<V>)> {
        const OPERATION: &str = "sort_by_key";
        let ((_, shape), values) = (self.place(OPERATION)?, values.into());
        let others = values.place(OPERATION)?.1;
        if others != shape {
            return Err(Error::Invalid(format!(
                "{OPERATION}: the keys have the shape {shape:?}, and the values {others:?}"
            )));
        }
        let (words, radix) = self.words(OPERATION);
        if V::TYPE.size() <= 4 && len(&shape) > 0 {
            let mut sorted = radix.sort(vec![words, values.stored()], 2)?;
            let values = Array::new(sorted.swap_remove(1));
            return Ok((widen(sorted.swap_remove(0))?, values));
        }
        let order = self.order(OPERATION)?;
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
