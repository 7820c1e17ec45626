//! An expression as a straight list of instructions. It holds no sizes, scalars or buffers, so it can key a cache.

use compute_core::plan::UserFunction;
use smallvec::SmallVec;

use super::node::{Checked, Operator, Shared};
use crate::element::Type;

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
    pub ty: Type,
    pub operands: SmallVec<[Value; 3]>,
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Code {
    /// Each comes after those that it reads.
    pub instructions: SmallVec<[Instruction; 2]>,
    pub inputs: SmallVec<[Type; 8]>,
    /// They are a kernel's arguments, one after the other.
    pub scalars: SmallVec<[Type; 8]>,
    pub outputs: SmallVec<[Value; 3]>,
}

impl Code {
    pub fn push(&mut self, operator: Operator, ty: Type, operands: SmallVec<[Value; 3]>) -> Value {
        self.instructions.push(Instruction { operator, ty, operands });
        Value::Result(self.instructions.len() as u32 - 1)
    }

    #[inline(never)]
    pub fn type_of(&self, value: Value) -> Type {
        match value {
            Value::Input(i) => self.inputs[i as usize],
            Value::Scalar(i) => self.scalars[i as usize],
            Value::Result(i) => self.instructions[i as usize].ty,
        }
    }

    /// Every type that it touches.
    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.inputs
            .iter()
            .chain(&self.scalars)
            .copied()
            .chain(self.instructions.iter().map(|instruction| instruction.ty))
    }

    /// The arguments that hold each scalar.
    pub fn scalar_words(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.scalars.iter().scan(0, |end, ty| Some(std::mem::replace(end, *end + ty.words() as usize)..*end))
    }

    pub fn arguments(&self) -> usize {
        self.scalar_words().last().map_or(0, |words| words.end)
    }

    /// Whether it may compute a float, whose last bits are then the compiler's choice.
    pub fn rounds(&self) -> bool {
        self.instructions.iter().any(|instruction| match instruction.operator {
            Operator::User(_) => true,
            Operator::Named(name) if name != "widen" => matches!(instruction.ty.real(), Type::F32 | Type::F64),
            _ => false,
        })
    }

    /// The number of the input to which a load from a table adds what it computes of its address.
    pub fn base_of(&self, load: &Instruction) -> Option<usize> {
        let mut address = *load.operands.get(1).filter(|_| matches!(load.operator, Operator::Load))?;
        loop {
            match address {
                Value::Input(i) => return Some(i as usize),
                Value::Result(i) if matches!(self.instructions[i as usize].operator, Operator::Named("add")) => {
                    address = self.instructions[i as usize].operands[0];
                }
                _ => return None,
            }
        }
    }

    /// Whether it needs a status word.
    pub fn reports(&self) -> bool {
        self.checks().next().is_some()
    }

    pub fn checks(&self) -> impl Iterator<Item = Checked> {
        self.instructions.iter().filter_map(|instruction| match instruction.operator {
            Operator::Check(checked) => Some(checked),
            _ => None,
        })
    }

    /// The users' functions that it calls. With any, its kernel keeps its run-time checks.
    pub fn user_functions(&self) -> impl Iterator<Item = &UserFunction> {
        self.instructions.iter().filter_map(|instruction| match &instruction.operator {
            Operator::User(Shared(function)) => Some(&**function),
            _ => None,
        })
    }
}
