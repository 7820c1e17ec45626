//! From trees to code, and back.

use std::sync::Arc;

use compute_core::{Error, Gpu, Result};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::code::{Code, Value};
use super::node::{self, Input, Node, Operands, Operator, Term};
use crate::element::Type;
use crate::view::{Shape, broadcast, checked_len};

/// The code of some trees, and the leaves that it reads.
#[derive(Default)]
pub(crate) struct Flat<'a> {
    pub code: Code,
    pub inputs: SmallVec<[&'a Input; 4]>,
    /// The words of the scalars.
    pub arguments: SmallVec<[u32; 8]>,
}

/// What makes two nodes one. A node with one owner cannot be met twice.
fn identity(node: &Term) -> Option<*const Node> {
    (Arc::strong_count(node) > 1).then_some(Arc::as_ptr(node))
}

/// The deepest operand goes first, which keeps few results alive at a time.
fn first(operands: &[Term]) -> usize {
    (0..operands.len()).rev().max_by_key(|&i| operands[i].depth()).unwrap_or(0)
}

impl<'a> Flat<'a> {
    /// Flattens `roots`, or gives an error from `operation` if they have more than `limit` operations.
    pub fn new(operation: &str, roots: impl IntoIterator<Item = &'a Term>, limit: usize) -> Result<Self> {
        let mut roots = roots.into_iter();
        Self::of(operation, &mut || roots.next(), limit)
    }

    fn of(operation: &str, next_root: &mut dyn FnMut() -> Option<&'a Term>, limit: usize) -> Result<Self> {
        let (mut flat, mut known) = (Self::default(), FxHashMap::default());
        let mut values = SmallVec::<[Value; 8]>::new();
        while let Some(root) = next_root() {
            // A node is taken up twice: to queue its operands, and when their values are on top of `values`.
            let mut tasks: SmallVec<[_; 8]> = smallvec![(root, false)];
            while let Some((node, is_ready)) = tasks.pop() {
                let identity = identity(node);
                if let Some(&value) = identity.and_then(|identity| known.get(&identity)) {
                    values.push(value);
                    continue;
                }
                let value = match &**node {
                    Node::Input(input) => {
                        flat.inputs.push(input);
                        flat.code.inputs.push(input.ty());
                        Value::Input(flat.inputs.len() as u32 - 1)
                    }
                    Node::Scalar(ty, words) => {
                        flat.arguments.extend_from_slice(&words[..ty.words() as usize]);
                        flat.code.scalars.push(*ty);
                        Value::Scalar(flat.code.scalars.len() as u32 - 1)
                    }
                    Node::Apply { depth, .. } if *depth > limit || flat.code.instructions.len() == limit => {
                        return Err(Error::Limit(format!(
                            "{operation}: the expression has more than {limit} operations"
                        )));
                    }
                    Node::Apply { operands, .. } if !is_ready => {
                        let (before, after) = operands.split_at(first(operands));
                        tasks.push((node, true));
                        tasks.extend(after.iter().chain(before).rev().map(|operand| (operand, false)));
                        continue;
                    }
                    Node::Apply { operator, ty, operands, .. } => {
                        let mut read: SmallVec<_> = values.drain(values.len() - operands.len()..).collect();
                        read.rotate_right(first(operands));
                        flat.code.push(operator.clone(), *ty, read)
                    }
                };
                known.extend(identity.map(|identity| (identity, value)));
                values.push(value);
            }
        }
        flat.code.outputs = values.into_iter().collect();
        Ok(flat)
    }

    fn refuse_slabs(&self, operation: &str) -> Result<()> {
        if self.inputs.iter().any(|input| matches!(input, Input::Sharded(_))) {
            return Err(Error::Invalid(format!(
                "{operation}: the expression holds a sharded array; `sharded()` evaluates or reduces it, and \
                 `map_slabs` takes any other call to each slab"
            )));
        }
        Ok(())
    }

    /// The shape to which its arrays broadcast.
    pub fn shape(&self, operation: &str) -> Result<Shape> {
        self.refuse_slabs(operation)?;
        let mut shape = Shape::new();
        for layout in self.inputs.iter().filter_map(|input| input.layout()) {
            broadcast(operation, &mut shape, &layout.shape)?;
        }
        checked_len(operation, &shape).map(|_| shape)
    }

    /// The device of its arrays, if it has any, or an error if it has a leaf that only a skeleton can fill.
    pub fn gpu(&self, operation: &str) -> Result<Option<&'a Gpu>> {
        if self.inputs.iter().any(|input| matches!(input, Input::Product(_))) {
            return Err(Error::Invalid(format!("{operation}: a product's sums have values only inside its epilogue")));
        }
        self.refuse_slabs(operation)?;
        if self.inputs.iter().any(|input| input.gpu().is_none()) {
            return Err(Error::Invalid(format!("{operation}: a window's cell has a value only inside its stencil")));
        }
        Ok(self.inputs.iter().find_map(|input| input.gpu()))
    }

    /// Its device and its shape.
    pub fn place(&self, operation: &str) -> Result<(&'a Gpu, Shape)> {
        let Some(gpu) = self.gpu(operation)? else {
            return Err(Error::Invalid(format!(
                "{operation}: the expression holds no array, so it has no shape and no device"
            )));
        };
        Ok((gpu, self.shape(operation)?))
    }

    /// The tree of its first output, with what `replace` gives in place of each input.
    pub fn rebuild(&self, replace: impl FnMut(&'a Input) -> Result<Term>) -> Result<Term> {
        Ok(self.rebuild_with(replace, node::apply)?.swap_remove(0))
    }

    /// As [`rebuild`](Self::rebuild), for all of its outputs together, and with what `apply` makes of each operation.
    pub fn rebuild_with(
        &self,
        mut replace: impl FnMut(&'a Input) -> Result<Term>,
        apply: impl Fn(Operator, Type, Operands) -> Term,
    ) -> Result<Vec<Term>> {
        self.trees(&mut replace, &apply)
    }

    fn trees(
        &self,
        replace: &mut dyn FnMut(&'a Input) -> Result<Term>,
        apply: &dyn Fn(Operator, Type, Operands) -> Term,
    ) -> Result<Vec<Term>> {
        let inputs: Vec<_> = self.inputs.iter().copied().map(replace).collect::<Result<_>>()?;
        let scalar = |(&ty, range): (_, std::ops::Range<usize>)| {
            let mut words = [0; 4];
            words[..range.len()].copy_from_slice(&self.arguments[range]);
            Arc::new(Node::Scalar(ty, words))
        };
        let scalars: Vec<_> = self.code.scalars.iter().zip(self.code.scalar_words()).map(scalar).collect();
        let find = |results: &[Term], value| match value {
            Value::Input(i) => inputs[i as usize].clone(),
            Value::Scalar(i) => scalars[i as usize].clone(),
            Value::Result(i) => results[i as usize].clone(),
        };
        let mut results = Vec::with_capacity(self.code.instructions.len());
        for instruction in &self.code.instructions {
            let operands = instruction.operands.iter().map(|&operand| find(&results, operand));
            results.push(apply(instruction.operator.clone(), instruction.ty, operands.collect()));
        }
        Ok(self.code.outputs.iter().map(|&output| find(&results, output)).collect())
    }
}
