//! Checking WGSL with no device. `lanework check` prints this.
//!
//! ```
//! use compute_core::Kernel;
//!
//! let source = "@group(0) @binding(0) var<storage, read_write> x: array<f32>;
//!               @compute @workgroup_size(512) fn main() { x[0] = 1.0; }";
//! let kernel = &Kernel::builder(source).inspect()?.kernels[0];
//! assert_eq!(kernel.arguments[0].wgsl_type, "array<f32>");
//! assert_eq!((kernel.excesses[0].needed, kernel.excesses[0].limit), (512, 256));
//! # Ok::<(), compute_core::inspect::Mistake>(())
//! ```

use naga::valid::{Capabilities, ModuleInfo};
use naga::{Module, ShaderStage};

use super::compile::{constants, entry_point, resolve, with_elect};
pub use super::reflect::{Excess, Role};
use super::reflect::{Interface, Parameter};
use super::{KernelBuilder, depth, rewrite};
use crate::driver_faults::PORTABLE_NESTING;
use crate::platform::with_deep_stack;
pub use crate::wgsl::Mistake;
use crate::wgsl::{OPTIONAL, Text, validate};

/// What a valid source holds and needs.
#[derive(Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// The optional features that it needs, as [`wgpu::Features`] or else naga names them.
    pub features: Vec<&'static str>,
    /// Its compute entry points, or the one that was picked.
    pub kernels: Vec<EntryPoint>,
}

/// A compute entry point.
#[derive(Debug)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its name.
    pub name: String,
    /// The invocations of a workgroup along each axis.
    pub workgroup_size: [u32; 3],
    /// The bytes of workgroup memory that it uses.
    pub workgroup_bytes: u64,
    /// The source's buffers and uniforms, in the order of their declarations.
    pub arguments: Vec<Argument>,
    /// Where it is past WebGPU's default limits.
    pub excesses: Vec<Excess>,
    /// It alone, with its overrides set, for naga's back ends.
    pub module: (Module, ModuleInfo),
}

/// A buffer or a uniform.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Its name.
    pub name: String,
    /// How it is given.
    pub role: Role,
    /// Its type.
    pub wgsl_type: String,
    /// The bytes of that type, with one element if it ends in a run-time array.
    pub bytes: u64,
    /// Whether the entry point uses it. If not, it may be left out.
    pub is_used: bool,
}

impl KernelBuilder {
    /// Checks the source as [`build`](Self::build) does, for no device in particular.
    ///
    /// naga does not check that barriers are in uniform control flow, so a browser may still refuse it.
    #[inline]
    pub fn inspect(&self) -> Result<Inspection, Mistake> {
        with_deep_stack(|| with_elect(self, inspect))?
    }

    /// The names of the source's `override` constants, which [`constant`](Self::constant) sets.
    #[inline]
    pub fn constant_names(&self) -> Result<Vec<String>, Mistake> {
        let names = |options: &Self| {
            depth::check(&options.source)?;
            let module = Text { file: &options.file, source: &options.source }.parse_placed()?;
            Ok(module.overrides.iter().filter_map(|(_, constant)| constant.name.clone()).collect())
        };
        with_deep_stack(|| with_elect(self, names))?
    }
}

#[inline]
fn inspect(options: &KernelBuilder) -> Result<Inspection, Mistake> {
    let text = Text { file: &options.file, source: &options.source };
    depth::check(text.source)?;
    let declared = text.parse_placed()?;
    let (info, constants) = (text.validate_placed(&declared)?, constants(&declared, options)?);
    let names = match &options.entry_point {
        Some(wanted) => vec![entry_point(&declared, Some(wanted))?],
        None => (declared.entry_points.iter().filter(|entry| entry.stage == ShaderStage::Compute))
            .map(|entry| entry.name.as_str())
            .collect(),
    };
    let describe = |name: &str| {
        let module = resolve(text.parse()?, &info, name, &constants)?;
        let interface = Interface::new(&declared, &module.0, &module.1)?;
        rewrite::wrap(text, &declared, name, &interface)?;
        let excesses = interface.excesses(&wgpu::Limits::defaults(), PORTABLE_NESTING).collect();
        let argument = |Parameter { name, role, layout, slot }| Argument {
            name,
            role,
            wgsl_type: layout.name,
            bytes: layout.size,
            is_used: slot.is_some(),
        };
        let Interface { parameters, workgroup_size, workgroup_bytes, .. } = interface;
        let arguments = parameters.into_iter().map(argument).collect();
        Ok(EntryPoint { name: name.into(), workgroup_size, workgroup_bytes, arguments, excesses, module })
    };
    let kernels = names.into_iter().map(describe).collect::<crate::Result<_>>()?;
    let mut features = features(&declared);
    // A browser refuses the directive for a feature that it lacks, though nothing uses it.
    let directives =
        text.source.lines().filter_map(|line| line.trim_start().strip_prefix("enable ")?.split(';').next());
    for extension in directives.flat_map(|list| list.split(',')) {
        let known = OPTIONAL.iter().filter(|(.., name)| *name == extension.trim());
        let names = known.flat_map(|(feature, ..)| feature.iter_names()).map(|(name, _)| name);
        features.extend(names.filter(|name| !features.contains(name)).collect::<Vec<_>>());
    }
    Ok(Inspection { features, kernels })
}

#[inline]
fn features(module: &Module) -> Vec<&'static str> {
    let everywhere = Capabilities::default() | Capabilities::LINEAR_INTERPOLATION;
    if validate(module, everywhere).is_ok() {
        return Vec::new();
    }
    let optional = (Capabilities::all() - everywhere).iter_names();
    let needed = optional.filter(|&(_, capability)| validate(module, Capabilities::all() - capability).is_err());
    let name = |(name, capability)| {
        let feature = OPTIONAL.iter().find(|(_, known, _)| *known == capability);
        feature.and_then(|(feature, ..)| feature.iter_names().next()).map_or(name, |(name, _)| name)
    };
    needed.map(name).collect()
}
