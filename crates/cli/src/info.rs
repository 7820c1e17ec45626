//! `lanework info`.

use std::io::{self, Write};
use std::time::Instant;

use anyhow::{Result, ensure};
use lanework::wgpu::{AdapterInfo, DeviceType, Features};
use lanework::{Adapter, Capabilities, FastPaths, Gpu};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Options {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Also measure each adapter's link, memory, arithmetic and latency, in under 2 s each
    #[arg(long)]
    measure: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let (adapters, mut out) = (lanework::adapters().wait()?, io::stdout());
    let (progress, mut failures) = (options.measure.then(|| crate::progress(adapters.len())), 0);
    for (i, Adapter { info, capabilities, features, .. }) in adapters.iter().enumerate() {
        let mut description = describe(info, capabilities, *features);
        if let Some(progress) = &progress {
            progress.set_message(format!("measuring {}", info.name));
            let is_twin = |other: &&Adapter| other.info.name == info.name && other.info.backend == info.backend;
            description["measured"] =
                measure(info, adapters[..i].iter().filter(is_twin).count()).unwrap_or_else(|error| {
                    failures += 1;
                    json!({"error": error.to_string()})
                });
            progress.inc(1);
        }
        let mut print = || match options.json {
            true => writeln!(out, "{description}"),
            false => print(&mut out, &description).and_then(|()| writeln!(out)),
        };
        match &progress {
            Some(progress) => progress.suspend(print)?,
            None => print()?,
        }
    }
    progress.iter().for_each(|progress| progress.finish_and_clear());
    ensure!(failures == 0, "{failures} of {} adapters could not be measured", adapters.len());
    Ok(())
}

/// Of the adapter that has so many `twins` before it.
fn measure(info: &AdapterInfo, twins: usize) -> Result<Value> {
    let gpu =
        Gpu::builder().untuned().backends(info.backend.into()).adapter_name(&info.name).card(twins).open().wait()?;
    ensure!(gpu.info().name == info.name, "its name is part of that of `{}`, which is opened first", gpu.info().name);
    let start = Instant::now();
    let card = gpu.calibrate().wait()?;
    let rounded = |value: f64| (value * 1e3).round() / 1e3;
    Ok(json!({
        "upload_GB_per_s": rounded(card.upload * 1e-9),
        "download_GB_per_s": rounded(card.download * 1e-9),
        "stream_GB_per_s_each_way": rounded(card.stream * 1e-9),
        "memory_GB_per_s": rounded(card.memory * 1e-9),
        "arithmetic_GFLOP_per_s": rounded(card.arithmetic * 1e-9),
        "launch_microseconds": rounded(card.launch * 1e6),
        "round_trip_microseconds": rounded(card.round_trip * 1e6),
        "seconds_to_measure": rounded(start.elapsed().as_secs_f64()),
    }))
}

pub fn describe(info: &AdapterInfo, capabilities: &Capabilities, features: Features) -> Value {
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
pub fn print(out: &mut impl Write, description: &Value) -> io::Result<()> {
    writeln!(out, "{}", description["name"].as_str().unwrap_or_default())?;
    print_members(out, description, 2)
}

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
