//! What a kernel takes, and how it may be launched.

use naga::valid::ModuleInfo;
use naga::{AddressSpace, Binding, BuiltIn, Module, StorageAccess};
use rustc_hash::FxHashSet;

use super::flow::Flow;
use super::layout::Layout;
use crate::{Error, Gpu, Result, driver_faults, queue};

/// How an argument is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A `var<storage, read>`, by [`input`](crate::Args::input).
    Input,
    /// A `var<storage, read_write>`, by [`output`](crate::Args::output).
    Output,
    /// A `var<uniform>`, by [`value`](crate::Args::value).
    Value,
}

/// A limit that a kernel is past.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Excess {
    /// Its field in [`wgpu::Limits`], if it has one.
    pub name: Option<&'static str>,
    /// What it counts.
    pub what: &'static str,
    /// How many of those the kernel has.
    pub needed: u64,
    /// How many it may have.
    pub limit: u64,
}

pub(super) struct Parameter {
    pub name: String,
    pub role: Role,
    pub layout: Layout,
    /// Its number among the values or among the buffers, unless the entry point never uses it.
    pub slot: Option<usize>,
}

pub(super) struct Interface {
    /// In the order of their declarations.
    pub parameters: Vec<Parameter>,
    pub values: usize,
    pub buffers: usize,
    pub workgroup_size: [u32; 3],
    pub workgroup_bytes: u64,
    /// Whether an invocation knows only its global id, and works alone. The spare ones of the last workgroup can then
    /// be left out.
    pub is_solitary: bool,
    pub has_loop: bool,
    nesting: usize,
}

impl Interface {
    /// `resolved` is `declared` with its overrides set, and only the one entry point.
    pub fn new(declared: &Module, resolved: &Module, info: &ModuleInfo) -> Result<Self> {
        let (entry, uses) = (&resolved.entry_points[0], info.get_entry_point(0));
        let used = || {
            resolved.global_variables.iter().filter(|(handle, _)| !uses[*handle].is_empty()).map(|(_, global)| global)
        };
        let used_names: FxHashSet<_> = used().map(|global| &global.name).collect();

        let (mut parameters, mut values, mut buffers) = (Vec::new(), 0, 0);
        for (_, global) in declared.global_variables.iter() {
            let (name, is_used) = (global.name.clone().unwrap_or_default(), used_names.contains(&global.name));
            let (role, count) = match global.space {
                AddressSpace::Uniform => (Role::Value, &mut values),
                AddressSpace::Storage { access } if access.contains(StorageAccess::STORE) => {
                    (Role::Output, &mut buffers)
                }
                AddressSpace::Storage { .. } => (Role::Input, &mut buffers),
                AddressSpace::Private | AddressSpace::WorkGroup => continue,
                _ if !is_used => continue,
                _ => {
                    return Err(Error::Invalid(format!(
                        "`{name}` is neither a storage buffer nor a uniform, and a kernel takes only those"
                    )));
                }
            };
            parameters.push(Parameter {
                name,
                role,
                layout: Layout::of(declared, global.ty),
                slot: is_used.then_some(*count),
            });
            *count += usize::from(is_used);
        }

        let shared = used().filter(|global| global.space == AddressSpace::WorkGroup);
        let workgroup_bytes = shared
            .map(|global| u64::from(resolved.types[global.ty].inner.size(resolved.to_ctx())).next_multiple_of(16))
            .sum();
        let flow = Flow::of(&entry.function.body, &Flow::of_functions(resolved));
        let knows_only_its_id =
            built_ins(resolved, &entry.function).all(|built_in| built_in == BuiltIn::GlobalInvocationId);
        Ok(Self {
            parameters,
            values,
            buffers,
            workgroup_size: entry.workgroup_size,
            workgroup_bytes,
            is_solitary: knows_only_its_id && !flow.is_collective,
            has_loop: flow.has_loop,
            nesting: flow.nesting,
        })
    }

    /// An error if the kernel is too large for the device.
    pub fn check(&self, gpu: &Gpu) -> Result<()> {
        match self.excesses(&gpu.capabilities().limits, driver_faults::max_nesting(gpu.info())).next() {
            Some(Excess { what, needed, limit, .. }) => {
                Err(Error::Limit(format!("{needed} {what}, past this device's limit of {limit}")))
            }
            None => Ok(()),
        }
    }

    /// Each way in which the kernel is too large for `limits`.
    pub fn excesses(&self, limits: &wgpu::Limits, max_nesting: usize) -> impl Iterator<Item = Excess> {
        let [x, y, z] = self.workgroup_size.map(u64::from);
        let values =
            self.parameters.iter().filter(|parameter| parameter.role == Role::Value && parameter.slot.is_some());
        macro_rules! within {
            ($limit:ident, $needed:expr, $what:literal) => {
                Excess { name: Some(stringify!($limit)), what: $what, needed: $needed, limit: limits.$limit.into() }
            };
        }
        let uniforms = within!(max_uniform_buffers_per_shader_stage, self.values as u64, "uniforms");
        let bytes =
            within!(max_uniform_buffer_binding_size, values.map(|value| value.layout.size).sum(), "bytes of uniforms");
        let buffers =
            self.parameters.iter().filter(|parameter| parameter.role != Role::Value && parameter.slot.is_some());
        let largest = buffers.map(|buffer| buffer.layout.size).max().unwrap_or(0);
        let (needed, limit) = (self.nesting as u64, max_nesting as u64);
        [
            within!(max_compute_invocations_per_workgroup, (x * y).saturating_mul(z), "invocations in a workgroup"),
            within!(max_compute_workgroup_size_x, x, "invocations along a workgroup's x"),
            within!(max_compute_workgroup_size_y, y, "invocations along a workgroup's y"),
            within!(max_compute_workgroup_size_z, z, "invocations along a workgroup's z"),
            within!(max_compute_workgroup_storage_size, self.workgroup_bytes, "bytes of workgroup memory"),
            within!(max_storage_buffers_per_shader_stage, self.buffers as u64, "storage buffers"),
            within!(max_storage_buffer_binding_size, largest, "bytes in one buffer"),
            Excess { name: None, what: "levels of nested branches and loops", needed, limit },
            // The launch takes one uniform, and a batch's data has room for this many at any alignment.
            Excess { limit: uniforms.limit.clamp(1, 64) - 1, ..uniforms },
            Excess { limit: queue::max_uniform_bytes(limits), ..bytes },
        ]
        .into_iter()
        .filter(|excess| excess.needed > excess.limit)
    }
}

/// The built-in values that an entry point takes, whether as arguments or as their members.
pub(super) fn built_ins<'a>(module: &'a Module, function: &'a naga::Function) -> impl Iterator<Item = BuiltIn> + 'a {
    let bindings = function.arguments.iter().flat_map(|argument| match &module.types[argument.ty].inner {
        naga::TypeInner::Struct { members, .. } => members.iter().map(|member| &member.binding).collect(),
        _ => vec![&argument.binding],
    });
    bindings.filter_map(|binding| if let Some(Binding::BuiltIn(built_in)) = binding { Some(*built_in) } else { None })
}
