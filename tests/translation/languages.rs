//! naga's three native back ends.

use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::forks::assert_few_in_loops;

/// Panics unless naga writes `source` as SPIR-V, MSL and HLSL.
pub fn translate(name: &str, source: &str) {
    let module =
        naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)));
    assert_few_in_loops(name, source, &module);
    let validate = |capabilities| Validator::new(ValidationFlags::all(), capabilities).validate(&module);
    let wide = Capabilities::FLOAT64 | Capabilities::SHADER_INT64 | Capabilities::SHADER_INT64_ATOMIC_ALL_OPS;
    // Whatever needs no feature must suit FXC, which stops at shader model 5.1.
    let (info, shader_model) = match validate(Capabilities::empty()) {
        Ok(info) => (info, hlsl::ShaderModel::V5_1),
        Err(_) => (validate(Capabilities::SUBGROUP | wide).expect(name), hlsl::ShaderModel::V6_0),
    };

    let options = spv::Options { lang_version: (1, 3), ..Default::default() };
    assert!(!spv::write_vec(&module, &info, &options, None).expect(name).is_empty());
    // Only Vulkan has f64.
    if source.contains("enable wgpu_f64;") {
        return;
    }

    // Metal cannot add 64 bits atomically.
    if !source.contains("atomic<u64>") {
        let options = msl::Options { lang_version: (2, 3), ..Default::default() };
        let (_, written) = msl::write_string(&module, &info, &options, &Default::default()).expect(name);
        assert!(matches!(written.entry_point_names[..], [Ok(_)]), "{name}, as MSL: {:?}", written.entry_point_names);
    }

    let options = hlsl::Options { shader_model, ..Default::default() };
    let written =
        hlsl::Writer::new(String::new(), &options, &Default::default()).write(&module, &info, None).expect(name);
    assert!(matches!(written.entry_point_names[..], [Ok(_)]), "{name}, as HLSL: {:?}", written.entry_point_names);
}
