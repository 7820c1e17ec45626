//! The emitter: one WGSL `let` for each instruction. The shaders' side of this is `shaders/expression.wgsl`.

use std::collections::BTreeMap;

use compute_core::wgpu::DeviceType;
use compute_core::{Capabilities, Error, Gpu, Result};
use minijinja::context;

use super::code::{Code, Instruction, Value};
use super::node::{Operator, Shared};
use crate::access::RUN_COST;
use crate::element::Type;
use crate::library;
use crate::template::fill;

fn name(value: Value) -> String {
    match value {
        Value::Input(i) => format!("x{i}"),
        Value::Scalar(i) => format!("s{i}"),
        Value::Result(i) => format!("v{i}"),
    }
}

/// WGSL's own form of the function `name`. The library has one for each type on which that would be wrong.
fn built_in(name: &str, x: &[String], result: Type) -> Option<String> {
    let infix = |symbol| format!("{} {symbol} {}", x[0], x[1]);
    Some(match name {
        "add" => infix("+"),
        "subtract" => infix("-"),
        "multiply" => infix("*"),
        "divide" => infix("/"),
        "and" => infix("&"),
        "or" => infix("|"),
        "xor" => infix("^"),
        "equal" => infix("=="),
        "not_equal" => infix("!="),
        "less" => infix("<"),
        "less_equal" => infix("<="),
        "negate" => format!("-{}", x[0]),
        "re" => format!("{}.x", x[0]),
        "im" => format!("{}.y", x[0]),
        "complex" => format!("{}({}, {})", result.register(), x[0], x[1]),
        "mul_add" => format!("fma({})", x.join(", ")),
        "bits" => format!("bitcast<u32>({})", x[0]),
        "trunc" => format!("trunc({})", x[0]),
        "round_ties_even" => format!("round({})", x[0]),
        _ => return None,
    })
}

impl Code {
    /// The function of the library that `instruction` calls, if it has one.
    fn library_function(&self, instruction: &Instruction) -> Option<&'static library::Function> {
        let of = self.type_of(*instruction.operands.first()?).suffix();
        match instruction.operator {
            Operator::Named(name) => library::find(&format!("{name}_{of}")),
            Operator::Cast => library::find(&format!("{}_from_{of}", instruction.ty.suffix())),
            _ => None,
        }
    }

    /// The WGSL for the value of `instruction`, or the name of the function that its type lacks.
    fn text(&self, instruction: &Instruction, look_up: &str) -> Result<String, &'static str> {
        let x: Vec<_> = instruction.operands.iter().map(|&operand| name(operand)).collect();
        if let Some(function) = self.library_function(instruction) {
            return Ok(format!("{}({})", function.name, x.join(", ")));
        }
        Ok(match &instruction.operator {
            Operator::Identity => x[0].clone(),
            Operator::Named(name) => built_in(name, &x, instruction.ty).ok_or(*name)?,
            Operator::Cast => format!("{}({})", instruction.ty.register(), x[0]),
            Operator::Select => format!("select({}, {}, {})", x[2], x[1], x[0]),
            Operator::Load => format!("{look_up}_{}(min({}, {}))", x[0], x[1], x[2]),
            Operator::Search { .. } => unreachable!("a search is several statements"),
            Operator::Check(_) => format!("checked({}, {}, is_live)", x[0], x[1]),
            Operator::User(Shared(function)) => format!("{}({})", function.alias(), x.join(", ")),
        })
    }

    /// Roughly the machine instructions that `instruction` takes.
    pub fn cost_of(&self, instruction: &Instruction) -> u32 {
        match &instruction.operator {
            Operator::User(Shared(function)) if function.has_loop() => function.operations().max(RUN_COST + 1),
            Operator::User(Shared(function)) => function.operations(),
            Operator::Search { halvings, .. } => 10 * (u32::from(*halvings) + 1),
            _ => self.library_function(instruction).map_or(1, |function| function.cost),
        }
    }

    /// Roughly the machine instructions for one element.
    pub fn cost(&self) -> u32 {
        self.instructions.iter().fold(0, |cost, instruction| cost.saturating_add(self.cost_of(instruction)))
    }

    /// How often one invocation may compute it. A software driver may end all of an invocation's loops after 65,535
    /// turns together, without a word. The library's take up to 200, and a user's get all there are.
    pub fn most_calls(&self, capabilities: &Capabilities) -> u32 {
        let loops = self
            .instructions
            .iter()
            .filter(|each| self.library_function(each).is_some_and(|function| function.has_loop));
        match (capabilities.device_type, loops.count() as u32) {
            (DeviceType::Cpu, _) if self.user_functions().any(|function| function.has_loop()) => 1,
            (DeviceType::Cpu, loops @ 1..) => 300 / loops,
            _ => u32::MAX,
        }
    }

    /// An error from `operation` unless `gpu` has all of its types, and each type has its functions.
    pub fn check(&self, gpu: &Gpu, operation: &str) -> Result<()> {
        self.types().try_for_each(|ty| ty.check(gpu.capabilities(), operation))?;
        self.distinct_functions().values().try_for_each(|function| function.check(gpu))?;
        self.lines(operation, "").map(drop)
    }

    fn distinct_functions(&self) -> BTreeMap<&str, &compute_core::plan::UserFunction> {
        self.user_functions().map(|function| (function.alias(), function)).collect()
    }

    fn lines(&self, operation: &str, look_up: &str) -> Result<Vec<String>> {
        let line = |(i, instruction): (usize, &Instruction)| {
            if let (&Operator::Search { halvings, is_right }, &[table, key, len]) =
                (&instruction.operator, &instruction.operands[..])
            {
                let names =
                    context! { table => format!("{look_up}_{}", name(table)), key => name(key), len => name(len) };
                let (result, ty) = (format!("v{i}"), self.type_of(table).context());
                return fill("bins/search.wgsl", context! { result, halvings, is_right, type => ty, ..names });
            }
            self.text(instruction, look_up).map(|text| format!("let v{i} = {text};")).map_err(|name| {
                let ty = self.type_of(instruction.operands[0]);
                Error::Invalid(format!("{operation}: {ty} has no `{name}` on the GPU; cast to 32 bits first"))
            })
        };
        self.instructions.iter().enumerate().map(line).collect()
    }

    /// What a skeleton's template takes as its `expression`.
    pub fn emit(&self) -> Result<minijinja::Value> {
        self.emit_from(0, "look_up")
    }

    /// As [`emit`](Self::emit), in a kernel whose scalars hold this code's from word `first` on, and whose functions for
    /// its tables have names that start with `look_up`.
    pub fn emit_from(&self, first: usize, look_up: &str) -> Result<minijinja::Value> {
        let scalar = |(ty, words): (&Type, std::ops::Range<usize>)| context! { type => ty.context(), word => first + words.start };
        let output = |&value: &Value| context! { name => name(value), type => self.type_of(value).context() };
        Ok(context! {
            lines => self.lines("expression", look_up)?,
            inputs => self.inputs.iter().map(|ty| ty.context()).collect::<minijinja::Value>(),
            scalars => self.scalars.iter().zip(self.scalar_words()).map(scalar).collect::<minijinja::Value>(),
            arguments => self.arguments(),
            outputs => self.outputs.iter().map(output).collect::<minijinja::Value>(),
            functions => self.distinct_functions().values().map(|function| function.wgsl()).collect::<minijinja::Value>(),
            reports => self.reports(),
        })
    }
}
