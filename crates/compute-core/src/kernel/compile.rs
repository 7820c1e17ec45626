//! From a user's source to a pipeline.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use naga::back::PipelineConstants;
use naga::back::pipeline_constants::process_overrides;
use naga::valid::ModuleInfo;
use naga::{Module, Override, Scalar, ScalarKind, ShaderStage};

use super::launch::LAUNCH_BYTES;
use super::reflect::{Interface, Role};
use super::{KernelBuilder, depth, listed, rewrite};
use crate::pipeline::{Checks, Pipeline, Signature};
use crate::wgsl::{Text, with_causes};
use crate::{Error, Gpu, Result};

pub(crate) struct Compiled {
    /// How its errors begin.
    pub operation: String,
    pub pipeline: Arc<Pipeline>,
    pub(super) interface: Interface,
    pub operations: Option<u64>,
}

impl Compiled {
    pub fn new(gpu: &Gpu, options: &KernelBuilder) -> Result<Self> {
        let mut label = options.label.clone();
        let translated = with_elect(options, |options| translate(gpu, options, &mut label));
        let operation = label.as_ref().map_or("kernel".into(), |label| format!("kernel `{label}`"));
        let (interface, source) = translated.map_err(|error| error.within(&operation))?;

        let used = || interface.parameters.iter().filter(|parameter| parameter.slot.is_some());
        let values = used()
            .filter(|parameter| parameter.role == Role::Value)
            .map(|value| value.layout.size.next_multiple_of(16));
        let signature = Signature {
            uniforms: [LAUNCH_BYTES].into_iter().chain(values).collect(),
            writes: used()
                .filter(|parameter| parameter.role != Role::Value)
                .map(|buffer| buffer.role == Role::Output)
                .collect(),
        };
        // Drivers take a label as a C string.
        let label = label.unwrap_or_default().replace('\0', " ");
        let pipeline = Pipeline::new(gpu, &label, source, signature, Checks::On)?;
        Ok(Self { operation, pipeline, interface, operations: options.operations })
    }
}

/// What `attempt` makes of the source, with `subgroupElect` added if it needs that: naga lacks it.
pub(super) fn with_elect<T, E: ToString>(
    options: &KernelBuilder,
    mut attempt: impl FnMut(&KernelBuilder) -> Result<T, E>,
) -> Result<T, E> {
    attempt(options).or_else(|error| {
        if !error.to_string().starts_with("no definition in scope for identifier: `subgroupElect`") {
            return Err(error);
        }
        attempt(&KernelBuilder { source: [&options.source, shaders::runtime::ELECT].concat(), ..options.clone() })
    })
}

/// Checks, reflects and rewrites the source. A kernel with no `label` takes its entry point's name.
fn translate(
    gpu: &Gpu,
    options: &KernelBuilder,
    label: &mut Option<String>,
) -> Result<(Interface, wgpu::ShaderSource<'static>)> {
    let (text, capabilities) = (Text { file: &options.file, source: &options.source }, gpu.capabilities());
    depth::check(text.source)?;
    let declared = text.parse()?;
    let info = text.validate(&declared, capabilities.features)?;
    let entry = entry_point(&declared, options.entry_point.as_deref())?;
    label.get_or_insert_with(|| entry.into());

    let constants = constants(&declared, options)?;
    let (resolved, resolved_info) = set_overrides(&declared, &info, entry, &constants)?;
    let interface = Interface::new(&declared, &resolved, &resolved_info)?;
    interface.check(gpu)?;

    let wrapped = rewrite::wrap(text, &declared, entry, &interface)?;
    let info = text.validate(&wrapped, wgpu::Features::all())?;
    let (module, info) = resolve(wrapped, &info, rewrite::ENTRY_POINT, &constants)?;
    Ok((interface, hand_over(module, &info)?))
}

pub(super) fn entry_point<'a>(module: &'a Module, wanted: Option<&str>) -> Result<&'a str> {
    let names = || {
        module.entry_points.iter().filter(|entry| entry.stage == ShaderStage::Compute).map(|entry| entry.name.as_str())
    };
    let why = match (wanted, names().next()) {
        (Some(wanted), _) => match names().find(|name| *name == wanted) {
            Some(name) => return Ok(name),
            None => format!("no compute entry point `{wanted}`; it has {}", listed(names())),
        },
        (None, Some(only)) if names().count() == 1 => return Ok(only),
        (None, Some(_)) => format!("pick one of {} with `entry_point`", listed(names())),
        (None, None) => "the source has no `@compute` entry point".into(),
    };
    Err(Error::Invalid(why))
}

/// The overrides as naga takes them: by number, where they have an `@id`.
pub(super) fn constants(module: &Module, options: &KernelBuilder) -> Result<PipelineConstants> {
    let declared = || module.overrides.iter().filter_map(|(_, constant)| Some((constant.name.as_deref()?, constant)));
    let key = |(name, bits): &(String, u64)| {
        let Some((_, constant)) = declared().find(|(declared, _)| declared == name) else {
            return Err(Error::Invalid(format!(
                "no `override` constant `{name}`; it has {}",
                listed(declared().map(|(name, _)| name))
            )));
        };
        let value = f64::from_bits(*bits);
        let whole = module.types[constant.ty].inner.scalar().and_then(whole_range);
        if let Some(range) = whole.filter(|range| value.fract() != 0.0 || !range.contains(&value)) {
            let (least, most) = range.into_inner();
            let wanted = format!("a whole number from {least} to {most}");
            return Err(Error::Invalid(format!("the constant `{name}` takes {wanted}, not {value}")));
        }
        Ok((key_of(constant), value))
    };
    options.constants.iter().map(key).collect()
}

/// The values of `scalar`, unless it is a float.
fn whole_range(scalar: Scalar) -> Option<RangeInclusive<f64>> {
    let count = 256f64.powi(scalar.width.into());
    match scalar.kind {
        ScalarKind::Uint => Some(0.0..=count - 1.0),
        ScalarKind::Sint | ScalarKind::AbstractInt => Some(-count / 2.0..=count / 2.0 - 1.0),
        ScalarKind::Bool => Some(0.0..=1.0),
        ScalarKind::Float | ScalarKind::AbstractFloat => None,
    }
}

fn key_of(constant: &Override) -> String {
    constant.id.map_or(constant.name.clone().unwrap_or_default(), |id| id.to_string())
}

/// The module with its overrides set, and with no other entry point than `entry`.
fn set_overrides<'a>(
    module: &'a Module,
    info: &'a ModuleInfo,
    entry: &str,
    constants: &PipelineConstants,
) -> Result<(Cow<'a, Module>, Cow<'a, ModuleInfo>)> {
    process_overrides(module, info, Some((ShaderStage::Compute, entry)), constants).map_err(|error| {
        let mut given = String::new();
        for (_, constant) in module.overrides.iter() {
            if let Some((name, value)) = constant.name.as_ref().zip(constants.get(&key_of(constant))) {
                given += &format!(", with `{name}` = {value}");
            }
        }
        Error::Invalid(format!("cannot set its `override` constants{given}: {}", with_causes(&error)))
    })
}

/// The same, with nothing that `entry` does not use.
pub(super) fn resolve(
    mut module: Module,
    info: &ModuleInfo,
    entry: &str,
    constants: &PipelineConstants,
) -> Result<(Module, ModuleInfo)> {
    if let (Cow::Owned(changed), _) = set_overrides(&module, info, entry, constants)? {
        module = changed;
    }
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    let info = Text { file: "", source: "" }.validate(&module, wgpu::Features::all())?;
    Ok((module, info))
}

#[cfg(not(target_family = "wasm"))]
fn hand_over(module: Module, _: &ModuleInfo) -> Result<wgpu::ShaderSource<'static>> {
    Ok(wgpu::ShaderSource::Naga(Cow::Owned(module)))
}

/// As text, so that it can be given the directives that a browser needs.
#[cfg(target_family = "wasm")]
fn hand_over(module: Module, info: &ModuleInfo) -> Result<wgpu::ShaderSource<'static>> {
    Ok(wgpu::ShaderSource::Wgsl(super::print::wgsl(module, info)?.into()))
}
