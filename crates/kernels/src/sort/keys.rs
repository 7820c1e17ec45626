//! Keys of any type, to the words that a radix sort orders. They carry their type as a value, so this is built once.

use compute_core::{Gpu, Result};

use super::radix::Radix;
use super::sort_key;
use crate::element::Type;
use crate::expr::node::{self, Checked, Term, cast, scalar, test};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::view::{Layout, Shape, axis_size, checked_coordinate, len};
use crate::{Array, Expr};

#[derive(Clone)]
pub(super) struct Keys {
    /// As an array would hold them.
    pub term: Term,
    pub axis: usize,
    pub is_descending: bool,
    /// The low bits that can be set, if those are not all.
    pub bits: Option<u32>,
    /// Whether the keys are known to have only those.
    pub is_trusted: bool,
}

impl Keys {
    pub fn place(&self, operation: &'static str) -> Result<(&Gpu, Shape)> {
        let (gpu, shape) = Flat::new(operation, [&self.term], MAX_OPERATIONS)?.place(operation)?;
        axis_size(operation, &shape, self.axis).map(|_| (gpu, shape))
    }

    fn radix(&self, operation: &'static str, bits: u32, is_signed: bool, is_float: bool) -> Radix {
        let flip = (u32::from(is_signed) << 31) ^ if self.is_descending { u32::MAX } else { 0 };
        Radix { operation, axis: self.axis, bits, is_float, flip, is_frugal: false }
    }

    /// The keys as integers with the same order in this direction, and checked against their bound.
    pub fn rank(&self) -> Term {
        let keys = self.term.clone();
        let last = match (self.term.ty().computed(), self.bits) {
            _ if self.is_trusted => return keys,
            (_, Some(bits @ 32..)) => {
                let keys = Expr::<u64>::new(cast(keys, Type::U64));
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
    pub fn words(&self, operation: &'static str) -> (Term, Radix) {
        let ty = self.term.ty();
        let whole = if ty == Type::Bool { 1 } else { 8 * ty.size() };
        if let Some(bits) = self.bits {
            let keys = cast(self.rank(), if whole == 64 && bits <= 32 { Type::U32 } else { ty });
            return (keys, self.radix(operation, bits, false, false));
        }
        let is_signed = matches!(ty, Type::I32 | Type::I64);
        let is_float = matches!(ty.computed(), Type::F32 | Type::F64);
        (self.term.clone(), self.radix(operation, whole, is_signed, is_float))
    }

    /// For each place in the sorted order, the position along the axis of the key that goes there.
    pub fn order(&self, operation: &'static str) -> Result<Array<u32>> {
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
        let (bits, is_signed) = self.bits.map_or((32, self.term.ty() != Type::U64), |bits| (bits - 32, false));
        let roots = vec![high.node, Expr::from(order).node];
        Ok(Array::new(self.radix(operation, bits, is_signed, false).sort(roots, 1)?.swap_remove(0)))
    }
}
