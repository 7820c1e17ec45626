//! Parsing WGSL on the host, for errors that show their place.

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use wgpu::Features;

use crate::{Error, Result};

/// The optional features that WGSL can need, as wgpu and as naga know them.
pub(crate) const OPTIONAL: [(Features, Capabilities, &str); 5] = [
    (Features::SUBGROUP, Capabilities::SUBGROUP, "subgroups"),
    (Features::SHADER_F16, Capabilities::SHADER_FLOAT16, "f16"),
    (Features::SHADER_F64, Capabilities::FLOAT64, "f64"),
    (Features::SHADER_INT64, Capabilities::SHADER_INT64, "64-bit integers"),
    (Features::EXPERIMENTAL_COOPERATIVE_MATRIX, Capabilities::COOPERATIVE_MATRIX, "cooperative matrices"),
];

/// WGSL, and what to call it in errors.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    pub file: &'a str,
    pub source: &'a str,
}

impl Text<'_> {
    fn error(report: String) -> Error {
        Error::Shader(report.trim_start_matches("error: ").trim_end().into())
    }

    pub fn parse(self) -> Result<naga::Module> {
        let mut source = self.source.to_string();
        loop {
            let error = match naga::front::wgsl::parse_str(&source) {
                Ok(module) => return Ok(module),
                Err(error) => error,
            };
            // Browsers require `enable subgroups`, and naga refuses it. A harmless name of the same length takes its
            // place, which keeps the list's commas and every position.
            match error.labels().next().and_then(|(span, _)| span.to_range()) {
                Some(word) if source.get(word.clone()) == Some("subgroups") && error.message().contains("enable") => {
                    source.replace_range(word, "f16      ");
                }
                _ => return Err(Self::error(error.emit_to_string_with_path(self.source, self.file))),
            }
        }
    }

    /// Checks `module` for a device with `features`.
    pub fn validate(self, module: &naga::Module, features: Features) -> Result<ModuleInfo> {
        let validate = |capabilities| Validator::new(ValidationFlags::all(), capabilities).validate(module);
        let report = |error: naga::WithSpan<_>| error.emit_to_string_with_path(self.source, self.file);
        let info = validate(Capabilities::all()).map_err(|error| Self::error(report(*error)))?;
        for (_, capability, name) in OPTIONAL.into_iter().filter(|(feature, ..)| !features.contains(*feature)) {
            validate(Capabilities::all() - capability).map_err(|error| {
                Error::Limit(format!("the kernel needs {name}, which this device lacks\n{}", report(*error).trim_end()))
            })?;
        }
        Ok(info)
    }
}
