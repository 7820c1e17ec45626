//! Writing to an array that exists.

use std::sync::Arc;

use compute_core::Result;

use super::{Map, evaluate};
use crate::access::{Fused, Leaf, Source};
use crate::expr::node::Term;
use crate::{Array, Element, Expr, Operand, Select};

impl<T: Element> Array<T> {
    /// Replaces the elements by what `change` makes of them, which must broadcast to this shape.
    ///
    /// That takes no new memory, unless a clone or an expression still refers to the old elements, or the new ones are
    /// made from others than their own.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let mut a = Array::from_slice(&gpu, [2], &[1, 2])?;
    /// a.update(|a| &a * &a + 1)?;
    /// assert_eq!(a.read().wait()?, [2, 5]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn update<R: Operand<T>>(&mut self, change: impl FnOnce(Expr<T>) -> R) -> Result<()> {
        self.try_update(|old| Ok(change(old)))
    }

    /// As [`update`](Self::update), for a `change` that can fail, as one that takes a view or a reduction can.
    pub fn try_update<R: Operand<T>>(&mut self, change: impl FnOnce(Expr<T>) -> Result<R>) -> Result<()> {
        let value = change(Expr::from(&*self))?.into_expr().into_stored();
        self.write("update", &[], value)
    }

    /// Sets the part that `selection` picks to `value`, which must broadcast to it, and means what its arrays held when
    /// it was built. If a clone or another expression still refers to this array's memory, the array is copied first.
    ///
    /// ```
    /// # use kernels::{Array, s};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let mut a = Array::arange(&gpu, 0, 5, 1)?;
    /// a.assign(s![1..], a.slice(s![..-1])? * 10)?;
    /// a.assign(s![0], 7)?;
    /// assert_eq!(a.read().wait()?, [7, 0, 10, 20, 30]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn assign(&mut self, selection: impl AsRef<[Select]>, value: impl Operand<T>) -> Result<()> {
        self.write("assign", selection.as_ref(), value.into_expr().into_stored())
    }

    pub(crate) fn write(&mut self, operation: &'static str, selection: &[Select], value: Term) -> Result<()> {
        let mut target = self.view().layout.slice(operation, selection)?;
        let (mut fused, mut bindings) = Fused::filling(operation, &value, self.gpu(), &target.shape)?;
        drop(value);

        let mut own = bindings.buffers.iter().position(|buffer| Arc::ptr_eq(buffer, &self.view().storage));
        let is_sole = self.is_sole_owner(usize::from(own.is_some())) && !self.view().layout.may_overlap();
        let reads_others = fused.leaves.iter().filter(|leaf| own.is_some() && leaf.buffer() == own).any(|leaf| {
            let moves = |((size, a), (_, b)): ((usize, i64), (usize, i64))| size > 1 && a != b;
            let layout = leaf.layout.stretched(&target.shape);
            !leaf.is_elements() || layout.offset != target.offset || layout.axes().zip(target.axes()).any(moves)
        });
        if target.shape[..] == *self.shape() && selection.iter().all(Select::is_forward) {
            if is_sole && own.is_none() && self.view().is_dense() {
                return bindings.run(&Map::new(operation, fused).program(&bindings.gpu)?, &mut [self.storage_mut()]);
            }
            if !is_sole || own.is_none() || reads_others {
                *self = Self::new(evaluate(operation, fused, &bindings)?.swap_remove(0));
                return Ok(());
            }
        } else if !is_sole {
            *self = self.copied("copy on write", |shared| shared.eval())?;
            (target, own) = (self.view().layout.slice(operation, selection)?, None);
        } else if reads_others {
            let value = self.copied("an overlapping assignment", |_| evaluate(operation, fused, &bindings));
            let value = Self::new(value?.swap_remove(0));
            drop(bindings);
            return self.write(operation, selection, Expr::from(value).node);
        }

        let buffer = own.inspect(|&own| drop(bindings.buffers.remove(own))).unwrap_or_else(|| {
            fused.buffers.push(self.view().storage.bytes());
            fused.buffers.len() - 1
        });
        let within = Some(Leaf { source: Source::Elements(buffer), ty: T::TYPE, layout: target });
        let program = Map { within, ..Map::new(operation, fused) }.program(&bindings.gpu)?;
        bindings.run(&program, &mut [self.storage_mut()])
    }
}
