//! `lanework info`.

use std::io::{self, Write};

use anyhow::Result;
use lanework::wgpu::DeviceType;
use lanework::{Adapter, FastPaths};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Options {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let mut out = io::stdout();
    for adapter in lanework::adapters().wait()? {
        let description = describe(&adapter);
        if options.json {
            writeln!(out, "{description}")?;
        } else {
            writeln!(out, "{}", adapter.info.name)?;
            print_members(&mut out, &description, 2)?;
            writeln!(out)?;
        }
    }
    Ok(())
}

fn describe(Adapter { info, capabilities, features, .. }: &Adapter) -> Value {
    let (limits, paths) = (&capabilities.limits, FastPaths::of(capabilities));
    json!({
        "name": info.name,
        "backend": info.backend.to_str(),
        "type": match info.device_type {
            DeviceType::DiscreteGpu => "discrete",
            DeviceType::IntegratedGpu => "integrated",
            DeviceType::VirtualGpu => "virtual",
            DeviceType::Cpu => "software",
            DeviceType::Other => "other",
        },
        "driver": format!("{} {}", info.driver, info.driver_info).trim(),
        "limits": {
            "buffer_bytes": capabilities.max_buffer_bytes(),
            "buffers_in_a_kernel": limits.max_storage_buffers_per_shader_stage,
            "workgroup_invocations": capabilities.max_workgroup_size(),
            "workgroup_memory_bytes": limits.max_compute_workgroup_storage_size,
            "workgroups_along_an_axis": limits.max_compute_workgroups_per_dimension,
            "subgroup_widths": capabilities.subgroups.as_ref().map(|widths| json!({"min": widths.start(), "max": widths.end()})),
        },
        "fast_paths": {
            "stencil_by_subgroup_shuffles": paths.stencil_shuffles,
            "stencil_steps_a_pass": paths.stencil_steps_per_pass,
            "matmul_tile": paths.matmul_tile.map(|tile| format!("{} x {} x {}", tile.rows, tile.columns, tile.depth)),
            "matrix_units": capabilities.matrix_units.map(|units| format!("{0} x {0}", units.size)),
            "arrays_in_one_expression_kernel": paths.fused_inputs,
        },
        "features": features.iter_names().map(|(name, _)| name).collect::<Vec<_>>(),
    })
}

/// The same facts for a person.
fn print_members(out: &mut impl Write, object: &Value, indent: usize) -> io::Result<()> {
    for (key, value) in object.as_object().into_iter().flatten().filter(|(key, _)| *key != "name") {
        let label = format!("{:indent$}{}", "", key.replace('_', " "));
        match value {
            Value::Object(_) => writeln!(out, "{label}").and_then(|()| print_members(out, value, indent + 2))?,
            Value::Array(names) => {
                writeln!(out, "{label}")?;
                for line in names.iter().filter_map(Value::as_str).collect::<Vec<_>>().chunks(3) {
                    writeln!(out, "{:indent$}  {}", "", line.join(", "))?;
                }
            }
            Value::String(text) => writeln!(out, "{label:38}{text}")?,
            Value::Bool(yes) => writeln!(out, "{label:38}{}", if *yes { "yes" } else { "no" })?,
            Value::Null => writeln!(out, "{label:38}none")?,
            Value::Number(number) => writeln!(out, "{label:38}{number}")?,
        }
    }
    Ok(())
}
