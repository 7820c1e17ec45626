//! The nodes of the tree. They carry their types as values, so that all but the thinnest layer is compiled once. What
//! makes a node is kept out of line, as it has hundreds of callers.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use compute_core::plan::UserFunction;
use compute_core::{Gpu, Storage};
use smallvec::SmallVec;

use crate::Element;
use crate::element::Type;
use crate::shard::parts::Parts;
use crate::stencil::field::Leaf;
use crate::view::{Layout, View};

pub(crate) type Term = Arc<Node>;
pub(crate) type Operands = SmallVec<[Term; 3]>;

pub(crate) enum Node {
    Input(Input),
    /// A value's bytes, and zeros after them.
    Scalar(Type, [u32; 4]),
    Apply {
        operator: Operator,
        ty: Type,
        operands: Operands,
        depth: usize,
    },
}

/// A leaf whose value is not the same everywhere.
#[derive(Clone)]
pub(crate) enum Input {
    View(View),
    /// The `u32` number that a layout gives each position, with no buffer behind it.
    Index(Gpu, Layout),
    /// A buffer for [`Operator::Load`] or [`Operator::Search`]. It has no value of its own.
    Table(Arc<Storage>, Type),
    /// A value that the skeleton supplies.
    Hole(Type),
    /// What only a stencil can give a value.
    Stencil(Leaf),
    /// The sum of a product, in its epilogue.
    Product(Type),
    /// What only each slab's own expression can give a value.
    Sharded(Arc<Parts>),
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Operator {
    Identity,
    /// The function of this name for the type of its first operand: one of the library's, or else one of WGSL's.
    Named(&'static str),
    Cast,
    /// Of a condition, the value if it holds, and the value if not.
    Select,
    /// Of a table, an element's number, and the last number that it has.
    Load,
    /// Of a sorted table, a sort key, and the table's length, which so many `halvings` bring down to 1.
    Search {
        halvings: u32,
        is_right: bool,
    },
    /// Of a coordinate and a size. It reports a coordinate that is too large, and clamps it.
    Check(Checked),
    User(Shared),
}

/// What a coordinate is to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Checked {
    Take,
    Scatter,
    Segment,
    Bin,
    Key,
}

/// A user's function, which a cache knows by its text.
#[derive(Clone, Debug)]
pub(crate) struct Shared(pub Arc<UserFunction>);

impl Hash for Shared {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.wgsl().hash(state);
        self.0.alias().hash(state);
    }
}

impl Input {
    pub fn ty(&self) -> Type {
        match self {
            Self::View(View { ty, .. }) | Self::Table(_, ty) | Self::Hole(ty) => *ty,
            Self::Index(..) => Type::U32,
            Self::Stencil(leaf) => leaf.ty(),
            Self::Product(ty) => *ty,
            Self::Sharded(parts) => parts.ty,
        }
    }

    pub fn layout(&self) -> Option<&Layout> {
        match self {
            Self::View(View { layout, .. }) | Self::Index(_, layout) => Some(layout),
            _ => None,
        }
    }

    pub fn with_layout(&self, layout: Layout) -> Self {
        match self {
            Self::View(view) => Self::View(View { storage: view.storage.clone(), ty: view.ty, layout }),
            Self::Index(gpu, _) => Self::Index(gpu.clone(), layout),
            other => other.clone(),
        }
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        match self {
            Self::View(View { storage, .. }) | Self::Table(storage, _) => Some(storage.gpu()),
            Self::Index(gpu, _) => Some(gpu),
            _ => None,
        }
    }
}

impl Node {
    pub fn ty(&self) -> Type {
        match self {
            Self::Input(input) => input.ty(),
            Self::Scalar(ty, _) | Self::Apply { ty, .. } => *ty,
        }
    }

    pub fn depth(&self) -> usize {
        if let Self::Apply { depth, .. } = self { *depth } else { 0 }
    }
}

/// Without recursion, so that a long chain cannot overflow the stack.
impl Drop for Node {
    fn drop(&mut self) {
        let Self::Apply { operands, .. } = self else { return };
        let mut orphans = std::mem::take(operands);
        while let Some(node) = orphans.pop() {
            if let Some(Self::Apply { operands, .. }) = &mut Arc::into_inner(node) {
                orphans.append(operands);
            }
        }
    }
}

#[inline(never)]
pub(crate) fn input(input: Input) -> Term {
    Arc::new(Node::Input(input))
}

#[inline(never)]
pub(crate) fn index(gpu: &Gpu, layout: Layout) -> Term {
    input(Input::Index(gpu.clone(), layout))
}

pub(crate) fn scalar<T: Element>(value: T) -> Term {
    let mut words = [0; 4];
    bytemuck::bytes_of_mut(&mut words)[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    bits(T::TYPE, words)
}

#[inline(never)]
fn bits(ty: Type, words: [u32; 4]) -> Term {
    Arc::new(Node::Scalar(ty, words))
}

pub(crate) fn apply(operator: Operator, ty: Type, operands: impl IntoIterator<Item = Term>) -> Term {
    let mut all = Operands::new();
    operands.into_iter().for_each(|operand| all.push(operand));
    applied(operator, ty, all)
}

#[inline(never)]
fn applied(operator: Operator, ty: Type, operands: Operands) -> Term {
    let depth = operands.iter().map(|operand| operand.depth() + 1).max().unwrap_or(0);
    Arc::new(Node::Apply { operator, ty, operands, depth })
}

/// `term` as arithmetic takes it.
#[inline(never)]
pub(crate) fn widened(term: Term) -> Term {
    if term.ty() == Type::F16 { apply(Operator::Named("widen"), Type::F32, [term]) } else { term }
}

/// `term` as an array of `ty` holds it.
#[inline(never)]
pub(crate) fn stored(term: Term, ty: Type) -> Term {
    if term.ty() == ty { term } else { apply(Operator::Named("narrow"), ty, [term]) }
}

/// The function `name`, with a result of `ty`.
pub(crate) fn convert<const N: usize>(name: &'static str, ty: Type, operands: [Term; N]) -> Term {
    apply(Operator::Named(name), ty, operands.map(widened))
}

/// The function `name`, with a result of its first operand's type.
pub(crate) fn call<const N: usize>(name: &'static str, operands: [Term; N]) -> Term {
    convert(name, operands[0].ty().computed(), operands)
}

pub(crate) fn test<const N: usize>(name: &'static str, operands: [Term; N]) -> Term {
    convert(name, Type::Bool, operands)
}

pub(crate) fn select(condition: Term, yes: Term, no: Term) -> Term {
    let [yes, no] = if yes.ty() == no.ty() { [yes, no] } else { [yes, no].map(widened) };
    apply(Operator::Select, yes.ty(), [condition, yes, no])
}

/// Rust's `as`. A complex number gives its real part, and any number but zero is `true`.
pub(crate) fn cast(term: Term, to: Type) -> Term {
    if term.ty() == to {
        return term;
    }
    let term = widened(term);
    let (from, zero) = (term.ty(), |ty| bits(ty, [0; 4]));
    let part = |name| cast(convert(name, from.real(), [term.clone()]), to.real());
    match (from.is_complex(), to.is_complex()) {
        _ if from == to => term,
        _ if to == Type::Bool => test("not_equal", [term, zero(from)]),
        (true, true) => convert("complex", to, [part("re"), part("im")]),
        (true, false) => part("re"),
        (false, true) => convert("complex", to, [cast(term, to.real()), zero(to.real())]),
        _ if to == Type::F16 => stored(cast(term, Type::F32), to),
        _ => apply(Operator::Cast, to, [term]),
    }
}
