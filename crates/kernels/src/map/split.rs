//! Cuts code that is too long or too wide for one kernel into parts.

use std::collections::HashMap;

use crate::expr::code::{Code, Value};

/// Consecutive instructions that make one kernel.
pub(super) struct Part {
    /// With its values numbered afresh.
    pub code: Code,
    /// What its inputs are in the whole: inputs, or results of earlier parts.
    pub inputs: Vec<Value>,
    /// What its scalars are in the whole.
    pub scalars: Vec<u32>,
    /// The results that outlive it, by their number in the part and in the whole.
    pub outputs: Vec<(u32, u32)>,
    /// The results of earlier parts that no later one reads.
    pub spent: Vec<u32>,
}

/// Parts of at most `max_operations` instructions and `max_bindings` buffers, which is 3 or more.
pub(super) fn split(code: &Code, max_operations: usize, max_bindings: usize) -> Vec<Part> {
    // The last instruction's result is read by the caller, after them all.
    let mut last_use = vec![usize::MAX; code.instructions.len()];
    for (i, instruction) in code.instructions.iter().enumerate() {
        for operand in &instruction.operands {
            if let Value::Result(result) = operand {
                last_use[*result as usize] = i;
            }
        }
    }
    let (mut parts, mut start) = (Vec::new(), 0);
    while start < code.instructions.len() {
        let end = furthest_end(code, &last_use, start, max_operations, max_bindings);
        parts.push(extract(code, &last_use, start, end));
        start = end;
    }
    parts
}

fn is_from_outside(value: Value, start: usize) -> bool {
    match value {
        Value::Input(_) => true,
        Value::Scalar(_) => false,
        Value::Result(result) => (result as usize) < start,
    }
}

fn furthest_end(code: &Code, last_use: &[usize], start: usize, max_operations: usize, max_bindings: usize) -> usize {
    let (mut inputs, mut alive, mut end) = (Vec::new(), Vec::new(), start + 1);
    for (i, instruction) in code.instructions.iter().enumerate().skip(start).take(max_operations) {
        for &operand in &instruction.operands {
            if is_from_outside(operand, start) && !inputs.contains(&operand) {
                inputs.push(operand);
            }
        }
        if inputs.len() >= max_bindings {
            break;
        }
        alive.push(i);
        alive.retain(|&result| last_use[result] > i);
        if inputs.len() + alive.len() <= max_bindings {
            end = i + 1;
        }
    }
    end
}

fn extract(code: &Code, last_use: &[usize], start: usize, end: usize) -> Part {
    let mut part =
        Part { code: Code::default(), inputs: Vec::new(), scalars: Vec::new(), outputs: Vec::new(), spent: Vec::new() };
    let mut renamed = HashMap::new();
    for (i, instruction) in code.instructions.iter().enumerate().take(end).skip(start) {
        let rename = |&operand: &Value| {
            *renamed.entry(operand).or_insert_with(|| match operand {
                Value::Scalar(scalar) => {
                    part.scalars.push(scalar);
                    Value::Scalar(part.scalars.len() as u32 - 1)
                }
                Value::Result(result) if !is_from_outside(operand, start) => Value::Result(result - start as u32),
                _ => {
                    part.inputs.push(operand);
                    Value::Input(part.inputs.len() as u32 - 1)
                }
            })
        };
        let operands = instruction.operands.iter().map(rename).collect();
        part.code.push(instruction.operator, operands);
        if last_use[i] >= end {
            part.outputs.push(((i - start) as u32, i as u32));
        }
    }
    part.code.scalars = part.scalars.len() as u32;
    for input in &part.inputs {
        if let Value::Result(result) = *input
            && last_use[result as usize] < end
        {
            part.spent.push(result);
        }
    }
    part
}
