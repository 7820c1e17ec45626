//! Cuts code that is too long or too wide for one kernel into parts.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::access::{Fused, KERNEL_COST, KERNEL_OPERATIONS, KERNEL_VIEWS, Leaf};
use crate::expr::code::{Code, Instruction, Value};
use crate::expr::node::Operator;
use crate::order::sort_by;

/// Consecutive instructions that make one kernel.
#[derive(Default)]
pub(super) struct Part {
    /// With its values numbered afresh.
    pub code: Code,
    /// What its inputs are in the whole: inputs, or results of earlier parts.
    pub inputs: Vec<Value>,
    /// What its scalars are in the whole.
    pub scalars: Vec<u32>,
    /// What its outputs are in the whole: the results that outlive it.
    pub outputs: Vec<u32>,
    /// The results of earlier parts that no later one reads.
    pub spent: Vec<u32>,
}

pub(super) struct Splitter<'a> {
    /// Each output is the result of an instruction of its own, which nothing reads.
    pub code: Code,
    leaves: &'a [Leaf],
    last_use: Vec<usize>,
    max_bindings: usize,
}

#[derive(PartialEq)]
enum Binding {
    Buffer(usize),
    Result(u32),
    Status,
}

impl<'a> Splitter<'a> {
    pub fn new(fused: &'a Fused, max_bindings: usize) -> Self {
        let code = with_copies(&fused.code);
        let mut last_use = vec![usize::MAX; code.instructions.len()];
        for (i, instruction) in code.instructions.iter().enumerate() {
            for operand in &instruction.operands {
                if let Value::Result(result) = operand {
                    last_use[*result as usize] = i;
                }
            }
        }
        Self { code, leaves: &fused.leaves, last_use, max_bindings }
    }

    /// The instructions of each part.
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let from = |start| (start < self.code.instructions.len()).then(|| start..self.furthest_end(start));
        std::iter::successors(from(0), move |before| from(before.end))
    }

    fn furthest_end(&self, start: usize) -> usize {
        let (mut views, mut bindings, mut alive) = (Vec::new(), Vec::new(), Vec::new());
        let (mut cost, mut end) = (0u32, start + 1);
        let most = KERNEL_OPERATIONS + self.code.outputs.len().min(self.max_bindings);
        for (i, instruction) in self.code.instructions.iter().enumerate().skip(start).take(most) {
            let mut bind = |binding| bindings.extend((!bindings.contains(&binding)).then_some(binding));
            for &operand in instruction.operands.iter().filter(|&&operand| is_from_outside(operand, start)) {
                views.extend((!views.contains(&operand)).then_some(operand));
                match operand {
                    Value::Input(i) => {
                        self.leaves[i as usize].buffer().map(Binding::Buffer).into_iter().for_each(&mut bind)
                    }
                    Value::Result(result) => bind(Binding::Result(result)),
                    Value::Scalar(_) => {}
                }
            }
            if matches!(instruction.operator, Operator::Check(_)) {
                bind(Binding::Status);
            }
            cost = cost.saturating_add(self.code.cost_of(instruction));
            let is_copy = matches!(instruction.operator, Operator::Identity);
            if bindings.len() >= self.max_bindings
                || views.len() > KERNEL_VIEWS
                || (cost > KERNEL_COST && i > start && !is_copy)
            {
                break;
            }
            alive.push(i);
            alive.retain(|&result| self.last_use[result] > i);
            if bindings.len() + alive.len() <= self.max_bindings {
                end = i + 1;
            }
        }
        end
    }

    pub fn part(&self, Range { start, end }: Range<usize>) -> Part {
        let (mut part, mut renamed) = (Part::default(), FxHashMap::default());
        for (instruction, i) in self.code.instructions[start..end].iter().zip(start..) {
            let rename = |&operand: &Value| {
                *renamed.entry(operand).or_insert_with(|| match operand {
                    Value::Scalar(scalar) => {
                        part.scalars.push(scalar);
                        part.code.scalars.push(self.code.type_of(operand));
                        Value::Scalar(part.scalars.len() as u32 - 1)
                    }
                    Value::Result(result) if !is_from_outside(operand, start) => Value::Result(result - start as u32),
                    _ => {
                        part.inputs.push(operand);
                        part.code.inputs.push(self.code.type_of(operand));
                        Value::Input(part.inputs.len() as u32 - 1)
                    }
                })
            };
            let operands = instruction.operands.iter().map(rename).collect();
            let result = part.code.push(instruction.operator.clone(), instruction.ty, operands);
            if self.last_use[i] >= end {
                part.code.outputs.push(result);
                part.outputs.push(i as u32);
            }
        }
        for input in &part.inputs {
            if let Value::Result(result) = *input
                && self.last_use[result as usize] < end
            {
                part.spent.push(result);
            }
        }
        part
    }
}

/// `code` with a copy for each output, right after its value, so that the part that computes it also stores it.
fn with_copies(code: &Code) -> Code {
    let mut copied = Code { instructions: Default::default(), ..code.clone() };
    let ready = |&i: &usize| if let Value::Result(result) = code.outputs[i] { result as usize } else { usize::MAX };
    let mut outputs: Vec<_> = (0..code.outputs.len()).collect();
    sort_by(&mut outputs, &|a, b| ready(&a).cmp(&ready(&b)));
    let (mut outputs, mut results) = (outputs.into_iter().peekable(), Vec::new());
    let renamed = |results: &[Value], value| if let Value::Result(i) = value { results[i as usize] } else { value };
    for (number, instruction) in code.instructions.iter().map(Some).enumerate().chain([(usize::MAX, None)]) {
        if let Some(Instruction { operator, ty, operands }) = instruction {
            let operands = operands.iter().map(|&operand| renamed(&results, operand)).collect();
            results.push(copied.push(operator.clone(), *ty, operands));
        }
        while let Some(i) = outputs.next_if(|i| ready(i) == number) {
            let value = renamed(&results, code.outputs[i]);
            copied.outputs[i] = copied.push(Operator::Identity, code.type_of(code.outputs[i]), [value][..].into());
        }
    }
    copied
}

fn is_from_outside(value: Value, start: usize) -> bool {
    match value {
        Value::Input(_) => true,
        Value::Scalar(_) => false,
        Value::Result(result) => (result as usize) < start,
    }
}
