//! An expression as a straight list of instructions. It holds no sizes, scalars or buffers, so it can key a cache.

use std::collections::HashMap;
use std::sync::Arc;

use compute_core::{Error, Result};
use smallvec::{SmallVec, smallvec};

use super::{Expr, Input, Node, Operator};

/// What an instruction reads, by its number among its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Input(u32),
    Scalar(u32),
    Result(u32),
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Instruction {
    pub operator: Operator,
    pub operands: SmallVec<[Value; 2]>,
}

/// Instructions, each after those that it reads. The last gives the expression's value.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Code {
    pub instructions: Vec<Instruction>,
    pub scalars: u32,
}

impl Code {
    pub fn push(&mut self, operator: Operator, operands: SmallVec<[Value; 2]>) -> Value {
        self.instructions.push(Instruction { operator, operands });
        Value::Result(self.instructions.len() as u32 - 1)
    }
}

/// An expression's code, and the leaves that it reads.
#[derive(Default)]
pub(crate) struct Flat<'a> {
    pub code: Code,
    pub inputs: SmallVec<[&'a Input; 4]>,
    pub scalars: SmallVec<[u32; 4]>,
}

/// What makes two nodes one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Node(*const Node),
    Buffer(*const ()),
    Tap([i32; 2]),
}

fn identity(node: &Arc<Node>) -> Option<Identity> {
    match &**node {
        Node::Input(Input::Array(buffer, _)) => Some(Identity::Buffer(Arc::as_ptr(buffer).cast())),
        Node::Input(Input::Tap(offset)) => Some(Identity::Tap(*offset)),
        // A node with one owner cannot be met twice.
        _ => (Arc::strong_count(node) > 1).then_some(Identity::Node(Arc::as_ptr(node))),
    }
}

/// The deeper operand goes first, which keeps few results alive at a time.
fn right_goes_first(operands: &[Arc<Node>]) -> bool {
    matches!(operands, [left, right] if right.depth() > left.depth())
}

impl<T> Expr<T> {
    /// Flattens the tree, or gives an error from `operation` if it has more than `limit` operations.
    pub(crate) fn flatten(&self, operation: &str, limit: usize) -> Result<Flat<'_>> {
        let mut flat = Flat::default();
        let mut known = HashMap::new();
        let mut values = SmallVec::<[Value; 8]>::new();
        // A node is taken up twice: to queue its operands, and when their values are on top of `values`.
        let mut tasks: SmallVec<[_; 8]> = smallvec![(&self.node, false)];
        while let Some((node, is_ready)) = tasks.pop() {
            let identity = identity(node);
            if let Some(&value) = identity.and_then(|identity| known.get(&identity)) {
                values.push(value);
                continue;
            }
            let value = match &**node {
                Node::Input(input) => {
                    flat.inputs.push(input);
                    Value::Input(flat.inputs.len() as u32 - 1)
                }
                Node::Scalar(word) => {
                    flat.scalars.push(*word);
                    Value::Scalar(flat.scalars.len() as u32 - 1)
                }
                Node::Apply { depth, .. } if *depth > limit || flat.code.instructions.len() == limit => {
                    return Err(Error::Limit(format!("{operation}: the expression has more than {limit} operations")));
                }
                Node::Apply { operands, .. } if !is_ready => {
                    tasks.push((node, true));
                    let start = tasks.len();
                    tasks.extend(operands.iter().map(|operand| (operand, false)));
                    if !right_goes_first(operands) {
                        tasks[start..].reverse();
                    }
                    continue;
                }
                Node::Apply { operator, operands, .. } => {
                    let mut read: SmallVec<_> = values.drain(values.len() - operands.len()..).collect();
                    if right_goes_first(operands) {
                        read.reverse();
                    }
                    flat.code.push(*operator, read)
                }
            };
            known.extend(identity.map(|identity| (identity, value)));
            values.push(value);
        }
        if flat.code.instructions.is_empty() {
            flat.code.push(Operator::Identity, values.into_iter().collect());
        }
        flat.code.scalars = flat.scalars.len() as u32;
        Ok(flat)
    }
}
