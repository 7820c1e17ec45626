//! Reductions. Each slab is reduced where it lies, and if the axis that is cut goes, they are combined
//! [across](super::across) the slabs.

use compute_core::{Error, Pending, Result};

use super::across::{Across, Part};
use super::combine::tree;
use super::parts::{Parts, Placement};
use super::spread::Spread;
use super::{Sharded, ShardedExpr};
use crate::element::Type;
use crate::expr::node::call;
use crate::reduce::{RealMean, squared};
use crate::view::{Shape, View, check_axes, len};
use crate::{Along, Array, Element, Expr, Number, Operand, Ordered};

fn view<T: Element>(array: Result<Array<T>>) -> Result<View> {
    Ok(array?.view().clone())
}

impl<T: Element> ShardedExpr<T> {
    /// Chooses `axes` for a reduction. The result is cut as the input is, or replicated if that axis is among them.
    pub fn along(mut self, axes: impl AsRef<[usize]>) -> Self {
        self.options.axes = Some(axes.as_ref().into());
        self
    }

    /// As [`Along::keep_dims`].
    pub fn keep_dims(mut self) -> Self {
        self.options.keep_dims = true;
        self
    }

    /// As [`Along::ddof`].
    pub fn ddof(mut self, ddof: usize) -> Self {
        self.options.ddof = ddof;
        self
    }

    /// `parts` are as in [`Across`].
    fn reduce<R: Element>(&self, operation: &'static str, parts: Vec<Part<T>>) -> Pending<'static, Sharded<R>> {
        self.queue(operation, parts).unwrap_or_else(Pending::failed).map(Sharded::new)
    }

    fn queue(&self, operation: &'static str, parts: Vec<Part<T>>) -> Result<Pending<'static, Parts>> {
        let spread = Spread::new(operation, &self.expr.node)?;
        let Placement { shape, axis, slabs } = spread.placement.clone();
        let axes = self.options.axes.clone().unwrap_or_else(|| (0..shape.len()).collect());
        check_axes(operation, &shape, &axes)?;
        let kept = |axis| if axes.contains(&axis) { self.options.keep_dims.then_some(1) } else { Some(shape[axis]) };
        let result: Shape = (0..shape.len()).filter_map(kept).collect();
        let options = self.options.clone();
        if axis.is_none_or(|axis| !axes.contains(&axis)) {
            let placement =
                Placement { shape: result, axis: axis.map(|axis| (0..axis).filter_map(kept).count()), slabs };
            let parts = placement.fill(operation, parts[0].ty, |slab, gpu, _| {
                (parts[0].of_slab)(&Along { expr: Expr::new(spread.term(slab, gpu)?), options: options.clone() })
            })?;
            return Ok(Pending::new(async { Ok(parts) }));
        }

        let reduced: Shape = (0..shape.len()).map(|axis| if axes.contains(&axis) { shape[axis] } else { 1 }).collect();
        if operation.starts_with("arg") && len(&reduced) > 1 << 32 {
            return Err(Error::Limit(format!(
                "{operation}: {} elements for one result, whose positions are past the limit of a `u32`",
                len(&reduced)
            )));
        }
        let (term, reduced) = (self.expr.node.clone(), Placement { shape: reduced, axis, slabs });
        Ok(Pending::new(Across { operation, parts, term, options, reduced, result }.run()))
    }
}

/// The [`Part`] of type `$ty` that the method `$name` gives.
macro_rules! part {
    ($name:ident -> $ty:ty = $combine:expr) => {
        Part { ty: Type::of::<$ty>(), of_slab: |along| view(along.$name()), combine: $combine }
    };
}

/// Each reduction as a method of [`ShardedExpr`], and as one of [`Sharded`] over all axes. They are `#[inline]`, so that
/// those of `bool`, like the generic ones, are built only by a program that calls them.
macro_rules! reductions {
    ($($bound:ident)?, $element:ty: $($name:ident -> $result:ty = $combine:expr $(, with $helping:expr)?;)*) => {
        impl$(<T: $bound>)? ShardedExpr<$element> {$(
            #[doc = concat!("As [`Along::", stringify!($name), "`], over all axes unless some are [chosen](Self::along).")]
            #[inline]
            pub fn $name(&self) -> Pending<'static, Sharded<$result>> {
                self.reduce(stringify!($name), vec![part!($name -> $result = $combine) $(, $helping)?])
            }
        )*}

        impl$(<T: $bound>)? Sharded<$element> {$(
            #[doc = concat!("As [`Expr::", stringify!($name), "`]. The result is replicated.")]
            #[inline]
            pub fn $name(&self) -> Pending<'static, Sharded<$result>> {
                self.sharded().$name()
            }
        )*}
    };
}

reductions! {
    Element, T:
    sum -> T::Sum = |slabs| tree("add", &slabs.own);
    product -> T::Sum = |slabs| tree("multiply", &slabs.own);
    mean -> T::Mean = |slabs| slabs.mean(&slabs.own);
    variance -> RealMean<T> = |slabs| slabs.variance(slabs.own.iter().cloned()),
        with part!(centre -> T::Mean = |slabs| slabs.centre());
    std -> RealMean<T> = |slabs| call("sqrt", [slabs.variance(slabs.own.iter().cloned().map(squared))]),
        with part!(centre -> T::Mean = |slabs| slabs.centre());
    norm -> RealMean<T> = |slabs| call("sqrt", [tree("add", &slabs.own.iter().cloned().map(squared).collect::<Vec<_>>())]);
}

reductions! {
    Ordered, T:
    min -> T = |slabs| tree("minimum", &slabs.own);
    max -> T = |slabs| tree("maximum", &slabs.own);
    argmin -> u32 = |slabs| slabs.position("minimum"), with part!(min -> T = |slabs| tree("minimum", &slabs.helping));
    argmax -> u32 = |slabs| slabs.position("maximum"), with part!(max -> T = |slabs| tree("maximum", &slabs.helping));
}

reductions! {
    , bool:
    any -> bool = |slabs| tree("or", &slabs.own);
    all -> bool = |slabs| tree("and", &slabs.own);
}

impl<T: Number> ShardedExpr<T> {
    /// As [`Along::dot`], over all axes unless some are [chosen](Self::along).
    pub fn dot(&self, other: impl Operand<T>) -> Pending<'static, Sharded<T::Sum>> {
        let products = self.expr.cast::<T::Sum>() * other.into_expr().cast::<T::Sum>();
        let sum = part!(sum -> T::Sum = |slabs| tree("add", &slabs.own));
        ShardedExpr { expr: products, options: self.options.clone() }.reduce("dot", vec![sum])
    }
}

impl<T: Element> Sharded<T> {
    /// Chooses `axes` for a reduction; see [`ShardedExpr::along`].
    pub fn along(&self, axes: impl AsRef<[usize]>) -> ShardedExpr<T> {
        self.sharded().along(axes)
    }
}

impl<T: Number> Sharded<T> {
    /// The sum of the products with `other`, over all elements. The result is replicated.
    pub fn dot(&self, other: impl Operand<T>) -> Pending<'static, Sharded<T::Sum>> {
        self.sharded().dot(other)
    }
}
