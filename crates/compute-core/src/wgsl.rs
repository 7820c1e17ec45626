//! Parsing WGSL on the host, for errors that show their place.

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::{Error, Result};

/// Parses and validates `source`. An error shows `name`, the line and a caret.
pub(crate) fn parse(name: &str, source: &str) -> Result<(naga::Module, ModuleInfo)> {
    let failed =
        |report: String| Error::Shader(format!("kernel `{name}`: {}", report.trim_start_matches("error: ").trim_end()));
    let module =
        naga::front::wgsl::parse_str(source).map_err(|error| failed(error.emit_to_string_with_path(source, name)))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    Ok((module, info.map_err(|error| failed(error.emit_to_string_with_path(source, name)))?))
}
