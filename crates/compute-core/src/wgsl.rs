//! Parsing WGSL on the host, for errors that show their place.

use naga::WithSpan;
use naga::error::ShaderError;
use naga::valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator};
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

/// Why some WGSL is no kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{report}")]
#[non_exhaustive]
pub struct Mistake {
    /// What is wrong, in a line.
    pub message: String,
    /// The line and the column, in characters from 1, unless it has no one place.
    pub place: Option<[usize; 2]>,
    /// The whole complaint, with the source and a caret. This is what it prints as.
    pub report: String,
}

impl Mistake {
    fn into_error(self) -> Error {
        Error::Shader(self.report)
    }
}

impl From<Error> for Mistake {
    fn from(error: Error) -> Self {
        let report = error.to_string();
        Self { message: report.lines().next().unwrap_or_default().into(), place: None, report }
    }
}

pub(crate) fn validate(
    module: &naga::Module,
    capabilities: Capabilities,
) -> Result<ModuleInfo, Box<WithSpan<ValidationError>>> {
    Validator::new(ValidationFlags::all(), capabilities).validate(module)
}

/// One of naga's errors in a line. Its outermost part only says which function or type is at fault.
///
/// It is generic, as making a `dyn Error` of one would build `Debug` for all of naga's errors.
pub(crate) fn with_causes(error: &impl std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    causes.fold(error.to_string(), |message, cause| format!("{message}: {cause}"))
}

/// WGSL, and what to call it in errors.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    pub file: &'a str,
    pub source: &'a str,
}

impl Text<'_> {
    pub fn parse(self) -> Result<naga::Module> {
        self.parse_placed().map_err(Mistake::into_error)
    }

    pub fn parse_placed(self) -> Result<naga::Module, Mistake> {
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
                word => {
                    let report = error.emit_to_string_with_path(self.source, self.file);
                    return Err(self.mistake(error.message().into(), word.map(|word| word.start), &report));
                }
            }
        }
    }

    /// Checks `module` for a device that has everything.
    pub fn validate_placed(self, module: &naga::Module) -> Result<ModuleInfo, Mistake> {
        validate(module, Capabilities::all()).map_err(|error| {
            // The spans narrow from the function down to the expression.
            let start = error.spans().filter_map(|(span, _)| span.to_range()).last().map(|span| span.start);
            self.mistake(with_causes(error.as_inner()), start, &self.report(error))
        })
    }

    /// `error` with its source and a caret. naga has this way compiled already, which its generic one is not.
    fn report(self, error: Box<WithSpan<ValidationError>>) -> String {
        let error = ShaderError { source: self.source.into(), label: Some(self.file.into()), inner: error };
        error.to_string().trim().trim_start_matches("Shader validation ").into()
    }

    fn mistake(self, message: String, start: Option<usize>, report: &str) -> Mistake {
        let place = start.and_then(|start| self.source.get(..start)).map(|before| {
            [before.matches('\n').count() + 1, before.chars().rev().take_while(|&letter| letter != '\n').count() + 1]
        });
        Mistake { message, place, report: report.trim_start_matches("error: ").trim_end().into() }
    }

    /// Checks `module` for a device with `features`.
    pub fn validate(self, module: &naga::Module, features: Features) -> Result<ModuleInfo> {
        let info = self.validate_placed(module).map_err(Mistake::into_error)?;
        for (_, capability, name) in OPTIONAL.into_iter().filter(|(feature, ..)| !features.contains(*feature)) {
            validate(module, Capabilities::all() - capability).map_err(|error| {
                Error::Limit(format!("the kernel needs {name}, which this device lacks\n{}", self.report(error)))
            })?;
        }
        Ok(info)
    }
}
