//! The emitter: one WGSL `let` for each instruction. The shaders' side of this is `shaders/expression.wgsl`.

use compute_core::plan::UserFunction;
use compute_core::wgpu::DeviceType;
use compute_core::{Capabilities, Error, Gpu, Result};
use rustc_hash::FxHashSet;

use super::code::{Code, Instruction, Value};
use super::node::{Operator, Shared};
use crate::access::RUN_COST;
use crate::element::Type;
use crate::library;
use crate::template::{self, context, list};

fn name(value: Value) -> String {
    match value {
        Value::Input(i) => format!("x{i}"),
        Value::Scalar(i) => format!("s{i}"),
        Value::Result(i) => format!("v{i}"),
    }
}

/// WGSL's own form of the function `name`: what stands before, between and after its operands. The library has a
/// function for each type on which that would be wrong.
fn built_in(name: &str) -> Option<[&'static str; 3]> {
    let (infix, call) = (|symbol| ["", symbol, ""], |start| [start, ", ", ")"]);
    Some(match name {
        "add" => infix(" + "),
        "subtract" => infix(" - "),
        "multiply" => infix(" * "),
        "divide" => infix(" / "),
        "and" => infix(" & "),
        "or" => infix(" | "),
        "xor" => infix(" ^ "),
        "equal" => infix(" == "),
        "not_equal" => infix(" != "),
        "less" => infix(" < "),
        "less_equal" => infix(" <= "),
        "negate" => ["-", "", ""],
        "re" => ["", "", ".x"],
        "im" => ["", "", ".y"],
        "complex" => call("vec2("),
        "mul_add" => call("fma("),
        "bits" => call("bitcast<u32>("),
        "long_bits" => call("bitcast<u64>("),
        "trunc" => call("trunc("),
        "round_ties_even" => call("round("),
        _ => return None,
    })
}

impl Code {
    /// The function of the library that `instruction` calls, if it has one.
    fn library_function(&self, instruction: &Instruction) -> Option<&'static library::Function> {
        let of = self.type_of(*instruction.operands.first()?).suffix();
        match instruction.operator {
            Operator::Named(name) => library::find(name, of),
            Operator::Cast => library::find(instruction.ty.suffix(), of),
            _ => None,
        }
    }

    /// WGSL's own form of the function `name` that `instruction` calls, or an error from `operation` if there is none.
    fn own_form(&self, operation: &str, instruction: &Instruction, name: &str) -> Result<[&'static str; 3]> {
        built_in(name).ok_or_else(|| {
            let ty = self.type_of(instruction.operands[0]);
            Error::Invalid(format!("{operation}: {ty} has no `{name}` on the GPU; cast to 32 bits first"))
        })
    }

    /// The WGSL that gives the value of `instruction` the name `result`.
    fn statement(&self, result: String, instruction: &Instruction, look_up: &str) -> Result<String> {
        let x: Vec<_> = instruction.operands.iter().map(|&operand| name(operand)).collect();
        if let Some(function) = self.library_function(instruction) {
            return Ok(format!("let {result} = {}({});", function.name, x.join(", ")));
        }
        let value = match &instruction.operator {
            Operator::Identity => x[0].clone(),
            Operator::Named(name) => {
                let [before, between, after] = self.own_form("expression", instruction, name)?;
                format!("{before}{}{after}", x.join(between))
            }
            Operator::Cast => format!("{}({})", instruction.ty.register(), x[0]),
            Operator::Select => format!("select({}, {}, {})", x[2], x[1], x[0]),
            Operator::Load => format!("{look_up}_{}(min({}, {}))", x[0], x[1], x[2]),
            &Operator::Search { halvings, is_right } => {
                let (table, of) = (format!("{look_up}_{}", x[0]), self.type_of(instruction.operands[0]).suffix());
                let key_of = library::find("sort_key", of).map_or("", |function| function.name);
                let context = context! { result, table, key => x[1], len => x[2], halvings, is_right, key_of };
                return template::fill("bins/search.wgsl", context);
            }
            Operator::Check(_) => format!("checked({}, {}, is_live)", x[0], x[1]),
            Operator::User(Shared(function)) => format!("{}({})", function.alias(), x.join(", ")),
        };
        Ok(format!("let {result} = {value};"))
    }

    /// Roughly the machine instructions that `instruction` takes.
    pub fn cost_of(&self, instruction: &Instruction) -> u32 {
        match &instruction.operator {
            Operator::User(Shared(function)) if function.has_loop() => function.operations().max(RUN_COST + 1),
            Operator::User(Shared(function)) => function.operations(),
            Operator::Search { halvings, .. } => 10 * (halvings + 1),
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
        let has_loop = |each: &&Instruction| self.library_function(each).is_some_and(|function| function.has_loop);
        if capabilities.device_type != DeviceType::Cpu {
            u32::MAX
        } else if self.user_functions().any(|function| function.has_loop()) {
            1
        } else {
            300u32.checked_div(self.instructions.iter().filter(has_loop).count() as u32).unwrap_or(u32::MAX)
        }
    }

    /// An error from `operation` unless `gpu` has all of its types, and each type has its functions.
    pub fn check(&self, gpu: &Gpu, operation: &str) -> Result<()> {
        self.types().try_for_each(|ty| ty.check(gpu.capabilities(), operation))?;
        self.distinct_functions().try_for_each(|function| function.check(gpu))?;
        self.instructions.iter().try_for_each(|instruction| match instruction.operator {
            Operator::Named(name) if self.library_function(instruction).is_none() => {
                self.own_form(operation, instruction, name).map(drop)
            }
            _ => Ok(()),
        })
    }

    fn distinct_functions(&self) -> impl Iterator<Item = &UserFunction> {
        let mut seen = FxHashSet::default();
        self.user_functions().filter(move |function| seen.insert(function.alias()))
    }

    /// What a skeleton's template takes as its `expression`.
    pub fn emit(&self) -> Result<template::Value> {
        self.emit_from(0, "look_up")
    }

    /// As [`emit`](Self::emit), in a kernel whose scalars hold this code's from word `first` on, and whose functions for
    /// its tables have names that start with `look_up`.
    pub fn emit_from(&self, first: usize, look_up: &str) -> Result<template::Value> {
        let scalar = |(ty, words): (&Type, std::ops::Range<usize>)| context! { type => ty.context(), word => first + words.start };
        let (results, mut lines): (Vec<_>, _) = (self.outputs.iter().copied().map(name).collect(), Vec::new());
        let output = |(&value, name): (&Value, &String)| context! { name, type => self.type_of(value).context() };
        for (i, instruction) in self.instructions.iter().enumerate() {
            lines.push(self.statement(format!("v{i}"), instruction, look_up)?);
        }
        // A skeleton may round to `f16` with the device's own instruction if this code is trusted with the opposite.
        let unpacks = |instruction: &Instruction| matches!(instruction.operator, Operator::Named("unpack"));
        Ok(context! {
            lines,
            inputs => list(self.inputs.iter().map(|ty| ty.context())),
            scalars => list(self.scalars.iter().zip(self.scalar_words()).map(scalar)),
            arguments => self.arguments(),
            outputs => list(self.outputs.iter().zip(&results).map(output)),
            results => results.join(", "),
            functions => list(self.distinct_functions().map(UserFunction::wgsl)),
            reports => self.reports(),
            narrow => if self.instructions.iter().any(unpacks) { "pack_f32" } else { "narrow_f32" },
        })
    }
}
