//! The expression tree. Operators build it, [`code`] flattens it, and [`emit`] turns that into WGSL.

pub(crate) mod code;
mod emit;
mod operators;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use compute_core::wgpu::WasmNotSendSync;
use compute_core::{Buffer, Storage};
use smallvec::SmallVec;

use crate::array::Shape;
use crate::{Array, Element};

/// A computation on arrays and scalars that has not run yet.
///
/// `+ - * /` build one, and so does unary `-` on signed types. [`eval`](Self::eval) runs it as one kernel. It means
/// what its arrays held when it was built, and a part that is used twice is computed once.
///
/// Integers wrap. Integer division rounds toward zero, and dividing by zero gives the dividend.
#[derive(Clone)]
#[must_use = "an expression does nothing until it is evaluated"]
pub struct Expr<T> {
    node: Arc<Node>,
    element: PhantomData<T>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Identity,
    Negate,
    Add,
    Subtract,
    Multiply,
    Divide,
}

/// A buffer of any element type.
pub(crate) trait AnyBuffer: WasmNotSendSync {
    fn storage(&self) -> &Storage;
}

impl<T: Element> AnyBuffer for Buffer<T> {
    fn storage(&self) -> &Storage {
        Buffer::storage(self)
    }
}

/// A leaf whose value differs from element to element.
pub(crate) enum Input {
    Array(Arc<dyn AnyBuffer>, Shape),
    /// A stencil's cell at this offset.
    Tap([i32; 2]),
}

enum Node {
    Input(Input),
    Scalar(u32),
    Apply { operator: Operator, operands: SmallVec<[Arc<Node>; 2]>, depth: usize },
}

impl Node {
    fn depth(&self) -> usize {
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

impl<T: Element> Expr<T> {
    fn new(node: Node) -> Self {
        Self { node: Arc::new(node), element: PhantomData }
    }

    pub(crate) fn tap(offset: [i32; 2]) -> Self {
        Self::new(Node::Input(Input::Tap(offset)))
    }

    fn apply<const N: usize>(operator: Operator, operands: [Self; N]) -> Self {
        let depth = operands.iter().map(|operand| operand.node.depth() + 1).max().unwrap_or(0);
        Self::new(Node::Apply { operator, operands: operands.into_iter().map(|operand| operand.node).collect(), depth })
    }
}

impl<T: Element> From<T> for Expr<T> {
    fn from(scalar: T) -> Self {
        Self::new(Node::Scalar(scalar.word()))
    }
}

impl<T: Element> From<Array<T>> for Expr<T> {
    fn from(array: Array<T>) -> Self {
        Self::new(Node::Input(Input::Array(array.buffer, array.shape)))
    }
}

impl<T: Element> From<&Array<T>> for Expr<T> {
    fn from(array: &Array<T>) -> Self {
        array.clone().into()
    }
}

impl<T: Element> From<&Expr<T>> for Expr<T> {
    fn from(expr: &Expr<T>) -> Self {
        expr.clone()
    }
}

impl<T: Element> fmt::Debug for Expr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expr<{}> of depth {}", T::WGSL, self.node.depth())
    }
}
