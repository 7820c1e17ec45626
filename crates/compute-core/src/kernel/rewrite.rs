//! Wraps a user's entry point in `shaders/runtime/launch.wgsl`, and renumbers its bindings.
//!
//! The wrapper is parsed with the user's source, and calls an empty function. naga's tree of the entry point then takes
//! that function's place, so the user's text is never edited.

use naga::{BuiltIn, Module, ResourceBinding, TypeInner};
use rustc_hash::FxHashMap;

use super::reflect::{Interface, Role, built_ins};
use crate::wgsl::Text;
use crate::{Error, Result};

pub(super) const ENTRY_POINT: &str = "lanework_main";

/// The built-ins that a launch in parts leaves as they are.
const UNCHANGED: [(BuiltIn, &str); 5] = [
    (BuiltIn::LocalInvocationIndex, "local_invocation_index"),
    (BuiltIn::NumSubgroups, "num_subgroups"),
    (BuiltIn::SubgroupId, "subgroup_id"),
    (BuiltIn::SubgroupSize, "subgroup_size"),
    (BuiltIn::SubgroupInvocationId, "subgroup_invocation_id"),
];

/// `declared` is `text` as parsed.
pub(super) fn wrap(text: Text, declared: &Module, entry: &str, interface: &Interface) -> Result<Module> {
    let broken = |why: &str| Error::Invalid(format!("cannot wrap the entry point: {why}"));
    let function =
        &declared.entry_points.iter().find(|found| found.name == entry).ok_or_else(|| broken("it is gone"))?.function;
    let source = format!("{}{}", text.source, wrapper(declared, function, interface));
    let mut module = Text { source: &source, ..text }
        .parse()
        .map_err(|error| broken(&format!("names that begin with `lanework_` are taken\n{error}")))?;

    let theirs =
        module.entry_points.iter().position(|found| found.name == entry).map(|at| module.entry_points.remove(at));
    module.entry_points.retain(|found| found.name == ENTRY_POINT);
    let stub = module.functions.iter_mut().find(|(_, function)| function.name.as_deref() == Some("lanework_body"));
    let (Some(theirs), Some((_, body))) = (theirs, stub) else { return Err(broken("it is gone")) };
    *body = theirs.function;
    body.arguments.iter_mut().for_each(|argument| argument.binding = None);

    let parameters: FxHashMap<_, _> =
        interface.parameters.iter().map(|parameter| (&parameter.name, parameter)).collect();
    for (_, global) in module.global_variables.iter_mut() {
        if let Some(parameter) = global.name.as_ref().and_then(|name| parameters.get(name))
            && let Some(slot) = parameter.slot
        {
            let first = if parameter.role == Role::Value { 1 } else { 1 + interface.values };
            global.binding = Some(ResourceBinding { group: 0, binding: (first + slot) as u32 });
        }
    }
    Ok(module)
}

fn wrapper(module: &Module, function: &naga::Function, interface: &Interface) -> String {
    let mut values = built_ins(module, function).map(|built_in| match built_in {
        BuiltIn::GlobalInvocationId => "lanework_global".into(),
        BuiltIn::LocalInvocationId => "lanework_local".into(),
        BuiltIn::WorkGroupId => "lanework_group".into(),
        BuiltIn::NumWorkGroups => "lanework_launch.groups".into(),
        _ => {
            UNCHANGED.iter().filter(|(kept, _)| *kept == built_in).map(|(_, name)| format!("lanework_{name}")).collect()
        }
    });
    let (mut parameters, mut arguments) = (String::new(), String::new());
    for (i, argument) in function.arguments.iter().enumerate() {
        let declared = &module.types[argument.ty];
        let (name, parts) = match &declared.inner {
            TypeInner::Struct { members, .. } => (declared.name.as_deref().unwrap_or_default(), members.len()),
            TypeInner::Vector { .. } => ("vec3<u32>", 1),
            _ => ("u32", 1),
        };
        parameters += &format!("lanework_{i}: {name}, ");
        arguments += &format!("{name}({}), ", values.by_ref().take(parts).collect::<Vec<String>>().join(", "));
    }
    let kept = UNCHANGED.iter().filter(|(kept, _)| built_ins(module, function).any(|built_in| built_in == *kept));
    let inside = if interface.is_solitary {
        "lanework_global < lanework_launch.invocations"
    } else {
        "lanework_group < lanework_launch.groups"
    };
    shaders::runtime::LAUNCH
        .replace("$WORKGROUP_SIZE", &interface.workgroup_size.map(|size| format!("{size}u")).join(", "))
        .replace(
            "$BUILT_INS",
            &kept.map(|(_, name)| format!("@builtin({name}) lanework_{name}: u32, ")).collect::<String>(),
        )
        .replace("$INSIDE", inside)
        .replace("$PARAMETERS", &parameters)
        .replace("$ARGUMENTS", &arguments)
}
