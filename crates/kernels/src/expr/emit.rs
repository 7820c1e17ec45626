//! The emitter: one WGSL `let` for each instruction. The shaders' side of this is `shaders/expression.wgsl`.

use minijinja::context;

use super::Operator;
use super::code::{Code, Instruction, Value};

fn name(value: Value) -> String {
    match value {
        Value::Input(i) => format!("x{i}"),
        Value::Scalar(i) => format!("s{i}"),
        Value::Result(i) => format!("v{i}"),
    }
}

fn line(i: usize, instruction: &Instruction, element: &str) -> String {
    let operand = |n: usize| name(instruction.operands[n]);
    let infix = |symbol| format!("{} {symbol} {}", operand(0), operand(1));
    let value = match instruction.operator {
        Operator::Identity => operand(0),
        Operator::Negate => format!("-{}", operand(0)),
        Operator::Add => infix('+'),
        Operator::Subtract => infix('-'),
        Operator::Multiply => infix('*'),
        Operator::Divide if element == "f32" => infix('/'),
        Operator::Divide => format!("quotient({}, {})", operand(0), operand(1)),
    };
    format!("let v{i} = {value};")
}

impl Code {
    /// What a skeleton's template takes as its `expression`.
    pub fn emit(&self, element: &str) -> minijinja::Value {
        let lines: Vec<_> =
            self.instructions.iter().enumerate().map(|(i, instruction)| line(i, instruction, element)).collect();
        context! { lines, scalars => self.scalars }
    }
}
