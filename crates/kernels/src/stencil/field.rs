//! What a rule reads: fields, coordinates and the step's number.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use compute_core::Result;
use smallvec::SmallVec;

use super::Boundary;
use super::expression::fold_along;
use crate::element::Type;
use crate::expr::node::{self, Input, Term};
use crate::{Array, Element, Expr, Sharded};

/// One value in each cell of a grid, as a [`Stencil`](super::Stencil)'s rule sees it. Clones are the same field.
#[derive(Clone)]
pub struct Field<T> {
    pub(crate) named: Arc<Named>,
    element: PhantomData<T>,
}

/// A field, whatever its type. It is known by its address.
pub(crate) struct Named {
    pub name: String,
    pub ty: Type,
    /// Those of a coefficient: a view, or a sharded array.
    pub values: Option<Input>,
    /// [`fold_along`] for its type.
    pub fold_along: fn(Term, usize, i32, Boundary) -> Result<Term>,
}

/// An input of an expression that has a value only inside a stencil.
#[derive(Clone)]
pub(crate) enum Leaf {
    Tap(Arc<Named>, SmallVec<[i32; 3]>),
    Coordinate(usize),
    Step,
}

impl Leaf {
    pub fn ty(&self) -> Type {
        match self {
            Self::Tap(field, _) => field.ty,
            Self::Coordinate(_) => Type::I32,
            Self::Step => Type::U32,
        }
    }

    fn into_expr<T: Element>(self) -> Expr<T> {
        Expr::new(node::input(Input::Stencil(self)))
    }
}

impl<T: Element> Field<T> {
    /// A part of a stencil's state. Errors call it `name`.
    pub fn new(name: impl Into<String>) -> Self {
        Self::with(name.into(), None)
    }

    /// A field that rules only read, such as a material or a mask. `values` must broadcast to the grid's shape.
    ///
    /// A rule that reads an array only at the cell that it computes can also use the array as it is.
    pub fn coefficient(name: impl Into<String>, values: &Array<T>) -> Self {
        Self::with(name.into(), Some(Input::View(values.view().clone())))
    }

    /// As [`coefficient`](Self::coefficient), for a [sharded state](super::Stencil::run_sharded). `values` are cut as
    /// that is, or replicated.
    pub fn sharded_coefficient(name: impl Into<String>, values: &Sharded<T>) -> Self {
        Self::with(name.into(), Some(Input::Sharded(values.parts().clone())))
    }

    fn with(name: String, values: Option<Input>) -> Self {
        Self { named: Arc::new(Named { name, ty: T::TYPE, values, fold_along: fold_along::<T> }), element: PhantomData }
    }

    /// Its value at `offset` from the cell that is computed, as the last stage left it. The offset has a number from -32
    /// to 32 for each of the grid's axes.
    pub fn at(&self, offset: impl AsRef<[i32]>) -> Expr<T> {
        Leaf::Tap(self.named.clone(), offset.as_ref().into()).into_expr()
    }

    /// The coordinate along `axis` of the cell that is computed.
    pub fn coordinate(&self, axis: usize) -> Expr<i32> {
        Leaf::Coordinate(axis).into_expr()
    }

    /// The number of the step that is computed. It counts from [`starting_at`](super::Stencil::starting_at), and wraps.
    pub fn step(&self) -> Expr<u32> {
        Leaf::Step.into_expr()
    }
}

impl<T> fmt::Debug for Field<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.named.fmt(f)
    }
}

impl fmt::Debug for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Field<{}>({:?})", self.ty, self.name)
    }
}
