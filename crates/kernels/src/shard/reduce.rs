//! Reductions. Each slab is reduced where it lies. Across slabs, the first device combines their results pairwise in the
//! order of the rows, and sends the outcome to all, so that every rank gets the same bits.

use compute_core::{Error, Pending, Result};
use smallvec::smallvec;

use super::combine::{Partials, tree};
use super::parts::{Parts, Placement};
use super::rows::{Cut, as_row, from_row};
use super::spread::Spread;
use super::transfer::{Held, Transfer, Wanted};
use super::{Devices, Sharded, ShardedExpr};
use crate::element::Type;
use crate::expr::node::{self, Input, Term, call};
use crate::map::evaluate_one;
use crate::reduce::{Options, RealMean, squared};
use crate::view::{Shape, View, check_axes, len};
use crate::{Along, Array, Element, Expr, Number, Operand, Ordered};

/// A reduction of one slab.
type OfSlab<T> = fn(&Along<T>) -> Result<View>;

fn view<T: Element>(array: Result<Array<T>>) -> Result<View> {
    Ok(array?.view().clone())
}

/// How a reduction is made of those of the slabs.
struct Recipe<T: Element> {
    operation: &'static str,
    own: OfSlab<T>,
    helping: Option<OfSlab<T>>,
    combine: fn(&Partials) -> Term,
}

/// Moves whole arrays of one type and shape. `held` has each with its device, and `wanted` a device with an array's number.
async fn carry(
    operation: &'static str,
    devices: &Devices,
    (ty, shape): (Type, &[usize]),
    held: Vec<(usize, Option<View>)>,
    wanted: Vec<(usize, usize)>,
) -> Result<Vec<Option<View>>> {
    let shape = [&[held.len()], shape].concat();
    let hold = |(row, (device, view)): (usize, (usize, Option<View>))| Held {
        rows: row..row + 1,
        rank: devices.members[device].rank,
        view: view.as_ref().map(as_row),
    };
    let want = |(device, row): (usize, usize)| Wanted {
        member: devices.members[device].clone(),
        rows: smallvec![row..row + 1],
    };
    let held: Vec<_> = held.into_iter().enumerate().map(hold).collect();
    let wanted: Vec<_> = wanted.into_iter().map(want).collect();
    let cut = Cut { ty, shape: &shape, axis: 0 };
    let brought =
        Transfer { operation, transport: devices.transport.as_deref(), cut, held, wanted: &wanted }.run().await?;
    Ok(brought.into_iter().map(|view| view.map(from_row)).collect())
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

    fn reduce<R: Element>(&self, recipe: Recipe<T>) -> Pending<'static, Sharded<R>> {
        self.queue(recipe, R::TYPE).unwrap_or_else(Pending::failed).map(Sharded::new)
    }

    /// Queues the slabs' reductions, and gives the future of the rest.
    fn queue(
        &self,
        Recipe { operation, own, helping, combine }: Recipe<T>,
        ty: Type,
    ) -> Result<Pending<'static, Parts>> {
        let spread = Spread::new(operation, &self.expr.node)?;
        let Placement { shape, axis, slabs } = spread.placement.clone();
        let axes = self.options.axes.clone().unwrap_or_else(|| (0..shape.len()).collect());
        check_axes(operation, &shape, &axes)?;
        let kept = |axis| if axes.contains(&axis) { self.options.keep_dims.then_some(1) } else { Some(shape[axis]) };
        let result: Shape = (0..shape.len()).filter_map(kept).collect();
        let along =
            |slab, gpu: &_, options| Ok::<_, Error>(Along { expr: Expr::new(spread.term(slab, gpu)?), options });
        if axis.is_none_or(|axis| !axes.contains(&axis)) {
            let placement =
                Placement { shape: result, axis: axis.map(|axis| (0..axis).filter_map(kept).count()), slabs };
            let parts = placement.fill(operation, ty, |slab, gpu, _| own(&along(slab, gpu, self.options.clone())?))?;
            return Ok(Pending::new(async { Ok(parts) }));
        }

        let reduced: Shape = (0..shape.len()).map(|axis| if axes.contains(&axis) { shape[axis] } else { 1 }).collect();
        if operation.starts_with("arg") && len(&reduced) > 1 << 32 {
            return Err(Error::Limit(format!(
                "{operation}: {} elements for one result, whose positions are past the limit of a `u32`",
                len(&reduced)
            )));
        }
        let mut lists = Vec::new();
        for of_slab in [own].into_iter().chain(helping) {
            let mut list: Vec<_> = slabs.list.iter().map(|slab| (slab.device, None)).collect();
            for (slab, gpu) in spread.placement.local() {
                list[slab].1 = Some(of_slab(&along(slab, gpu, Options { ddof: 0, ..self.options.clone() })?)?);
            }
            lists.push(list);
        }
        let (devices, ddof) = (slabs.devices.clone(), self.options.ddof);
        let reduced = Placement { shape: reduced, axis, slabs };
        Ok(Pending::new(async move {
            devices.agree(operation, (&reduced, &result, T::TYPE)).await?;
            let mut terms = [Vec::new(), Vec::new()];
            for (terms, list) in terms.iter_mut().zip(lists) {
                let ty = list.iter().find_map(|(_, view)| view.as_ref()).expect("every rank has a slab").ty;
                let wanted = (0..list.len()).map(|slab| (0, slab)).collect();
                let views = carry(operation, &devices, (ty, &result), list, wanted).await?;
                terms.extend(views.into_iter().flatten().map(|view| node::input(Input::View(view))));
            }
            let [own, helping] = terms;
            let partials = (!own.is_empty()).then_some(Partials { own, helping, reduced, ddof });
            let outcome =
                partials.map(|partials| evaluate_one(operation, &node::stored(combine(&partials), ty))).transpose()?;
            let wanted = (0..devices.count()).map(|device| (device, 0)).collect();
            let views = carry(operation, &devices, (ty, &result), vec![(0, outcome)], wanted).await?;
            Ok(Parts { ty, placement: Placement { shape: result, axis: None, slabs: devices.copies() }, views })
        }))
    }
}

/// Each reduction as a method of [`ShardedExpr`], and as one of [`Sharded`] over all axes.
macro_rules! reductions {
    ($($bound:ident)?, $element:ty: $($name:ident $(with $helping:ident)? -> $result:ty = $combine:expr;)*) => {
        impl$(<T: $bound>)? ShardedExpr<$element> {$(
            #[doc = concat!("As [`Along::", stringify!($name), "`], over all axes unless some are [chosen](Self::along).")]
            pub fn $name(&self) -> Pending<'static, Sharded<$result>> {
                let helping: &[OfSlab<$element>] = &[$(|along| view(along.$helping()))?];
                let (operation, helping) = (stringify!($name), helping.first().copied());
                self.reduce(Recipe { operation, own: |along| view(along.$name()), helping, combine: $combine })
            }
        )*}

        impl$(<T: $bound>)? Sharded<$element> {$(
            #[doc = concat!("As [`Expr::", stringify!($name), "`]. The result is replicated.")]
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
    variance with mean -> RealMean<T> = |slabs| slabs.variance(slabs.own.iter().cloned());
    std with mean -> RealMean<T> = |slabs| call("sqrt", [slabs.variance(slabs.own.iter().cloned().map(squared))]);
    norm -> RealMean<T> = |slabs| call("sqrt", [tree("add", &slabs.own.iter().cloned().map(squared).collect::<Vec<_>>())]);
}

reductions! {
    Ordered, T:
    min -> T = |slabs| tree("minimum", &slabs.own);
    max -> T = |slabs| tree("maximum", &slabs.own);
    argmin with min -> u32 = |slabs| slabs.position("minimum");
    argmax with max -> u32 = |slabs| slabs.position("maximum");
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
        let recipe = Recipe::<T::Sum> {
            operation: "dot",
            own: |along| view(along.sum()),
            helping: None,
            combine: |slabs| tree("add", &slabs.own),
        };
        ShardedExpr { expr: products, options: self.options.clone() }.reduce(recipe)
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
