//! A module as WGSL that a browser takes too.

use naga::back::wgsl::{WriterFlags, write_string};
use naga::proc::IndexableLength;
use naga::valid::ModuleInfo;
use naga::{ArraySize, Expression, Function, Module, Type, TypeInner};

use crate::{Error, Result};

/// naga brackets every operation, and Chrome's parser stops at 128 levels, those of statements included.
const MAX_BRACKETS: u8 = 4;

pub(super) fn wgsl(mut module: Module, info: &ModuleInfo) -> Result<String> {
    fix_array_sizes(&mut module);
    module.functions.iter_mut().for_each(|(_, function)| cut_chains(function));
    let mut text =
        write_string(&module, info, WriterFlags::empty()).map_err(|error| Error::Shader(error.to_string()))?;
    // naga forgets the directive for a type that only a conversion has.
    for (name, directive) in [("f16", "enable f16;\n"), ("f64", "enable wgpu_f64;\n")] {
        if !text.contains(directive) && text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
        {
            text.insert_str(0, directive);
        }
    }
    Ok(text)
}

/// Puts numbers in place of the overrides that size arrays. naga writes such an array without its element type.
fn fix_array_sizes(module: &mut Module) {
    for handle in module.types.iter().map(|(handle, _)| handle).collect::<Vec<_>>() {
        if let TypeInner::Array { base, size: size @ ArraySize::Pending(_), stride } = module.types[handle].inner
            && let Ok(IndexableLength::Known(len)) = size.resolve(module.to_ctx())
            && let Some(len) = std::num::NonZeroU32::new(len)
        {
            // No two types may be equal. The name keeps this one apart, and is not written.
            let name = Some(format!("lanework_{}", handle.index()));
            let inner = TypeInner::Array { base, size: ArraySize::Constant(len), stride };
            module.types.replace(handle, Type { name, inner });
        }
    }
}

/// Names a value every so often along a chain of operators, which makes naga write it as a `let`.
fn cut_chains(function: &mut Function) {
    // An expression comes after its operands.
    let mut depths: Vec<u8> = Vec::with_capacity(function.expressions.len());
    for (handle, expression) in function.expressions.iter() {
        let depth = match expression {
            Expression::Binary { left, right, .. } => 1 + depths[left.index()].max(depths[right.index()]),
            _ => 0,
        };
        if depth == MAX_BRACKETS {
            function.named_expressions.entry(handle).or_insert_with(|| "part".into());
        }
        depths.push(depth % MAX_BRACKETS);
    }
}
