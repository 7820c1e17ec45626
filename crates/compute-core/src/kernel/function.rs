//! A user's WGSL function, made fit to be part of another shader.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use naga::valid::ShaderStages;
use naga::{Handle, Module, Type, TypeInner};
use wgpu::Features;

use super::flow::Flow;
use super::{depth, listed, print};
use crate::platform::with_deep_stack;
use crate::wgsl::Text;
use crate::{Error, Gpu, Result, driver_faults};

/// The levels of nesting that are left to the shader around a function.
const NESTING_AROUND: usize = 8;

/// A user's WGSL function with all that it calls, checked and written out afresh under names of its own.
///
/// It can reach nothing but its arguments, and cannot change the meaning of the text around it. A plan that includes
/// one must keep its run-time checks.
#[derive(Debug, Hash)]
pub struct UserFunction {
    name: String,
    alias: String,
    wgsl: String,
    signature: String,
    operations: u32,
    has_loop: bool,
    nesting: usize,
}

impl UserFunction {
    /// Finds the function `name` in `source`, which errors call `file`.
    pub fn new(name: &str, source: &str, file: &str) -> Result<Self> {
        // Windows editors may start a file with a byte-order mark.
        let text = Text { file, source: source.trim_start_matches('\u{feff}') };
        with_deep_stack(|| Self::translate(name, text))?.map_err(|error| error.within(&format!("function `{name}`")))
    }

    fn translate(name: &str, text: Text) -> Result<Self> {
        depth::check(text.source)?;
        let mut module = text.parse()?;
        let info = text.validate(&module, Features::all())?;
        let flows = Flow::of_functions(&module);
        let is_pure =
            module.global_variables.is_empty() && module.overrides.is_empty() && module.entry_points.is_empty();
        let suits_compute = module
            .functions
            .iter()
            .all(|(handle, _)| info[handle].available_stages.contains(ShaderStages::COMPUTE) && !info[handle].may_kill);
        if !is_pure || !suits_compute || flows.iter().any(|flow| flow.is_collective) {
            return Err(Error::Invalid(
                "its source may hold functions, constants and types, but no global `var`, `override`, entry point, \
                 barrier, subgroup operation or anything of a fragment shader's"
                    .into(),
            ));
        }
        let names = || module.functions.iter().filter_map(|(_, function)| function.name.as_deref());
        let Some((handle, function)) = module.functions.iter().find(|(_, f)| f.name.as_deref() == Some(name)) else {
            return Err(Error::Invalid(format!("the source has no such function; it has {}", listed(names()))));
        };
        let spell = |ty| spell(&module, ty);
        let parameters: Vec<_> = function.arguments.iter().map(|argument| spell(argument.ty)).collect();
        let result = function.result.as_ref().map_or("()".into(), |result| spell(result.ty));
        let operations = module.functions.iter().map(|(_, function)| function.expressions.len() as u32).sum();

        let prefix = format!("user{:x}_", BuildHasherDefault::<DefaultHasher>::default().hash_one((name, text.source)));
        rename(&mut module, &prefix);
        let wgsl = print::wgsl(module, &info)?;
        Ok(Self {
            name: name.into(),
            alias: format!("{prefix}{}f", handle.index()),
            wgsl,
            signature: format!("fn({}) -> {result}", parameters.join(", ")),
            operations,
            has_loop: flows[handle.index()].has_loop,
            nesting: flows[handle.index()].nesting,
        })
    }

    /// Its name in [`wgsl`](Self::wgsl).
    pub fn alias(&self) -> &str {
        &self.alias
    }

    /// Its declarations, after any `enable` directives that they need, a line each.
    pub fn wgsl(&self) -> &str {
        &self.wgsl
    }

    /// Such as `fn(f32, vec2<f32>) -> bool`.
    pub fn signature(&self) -> &str {
        &self.signature
    }

    /// Roughly what a call costs, with each loop taken once.
    pub fn operations(&self) -> u32 {
        self.operations
    }

    /// Whether it, or a function that it calls, has a loop.
    pub fn has_loop(&self) -> bool {
        self.has_loop
    }

    /// An error unless `gpu` can run it.
    pub fn check(&self, gpu: &Gpu) -> Result<()> {
        let (text, limit) = (Text { file: &self.name, source: &self.wgsl }, driver_faults::max_nesting(gpu.info()));
        let check = || match limit - NESTING_AROUND {
            limit if self.nesting > limit => Err(Error::Limit(format!(
                "{} levels of nested branches and loops, past this device's limit of {limit}",
                self.nesting
            ))),
            _ => text.validate(&text.parse()?, gpu.capabilities().features).map(drop),
        };
        with_deep_stack(check)?.map_err(|error| error.within(&format!("function `{}`", self.name)))
    }
}

fn spell(module: &Module, ty: Handle<Type>) -> String {
    naga::common::wgsl::TypeContext::type_to_string(&module.to_ctx(), ty)
}

/// The names end in a letter, as naga would add to one that ends in a digit.
fn rename(module: &mut Module, prefix: &str) {
    for (handle, function) in module.functions.iter_mut() {
        function.name = Some(format!("{prefix}{}f", handle.index()));
    }
    for (handle, constant) in module.constants.iter_mut() {
        constant.name = Some(format!("{prefix}{}c", handle.index()));
    }
    let is_declared = |handle: &Handle<Type>| !module.special_types.predeclared_types.values().any(|ty| ty == handle);
    let structs =
        module.types.iter().filter(|(handle, ty)| matches!(ty.inner, TypeInner::Struct { .. }) && is_declared(handle));
    for (handle, inner) in structs.map(|(handle, ty)| (handle, ty.inner.clone())).collect::<Vec<_>>() {
        module.types.replace(handle, Type { name: Some(format!("{prefix}{}t", handle.index())), inner });
    }
}
