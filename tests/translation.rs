//! Every built-in kernel, planned for devices that are not there and translated to SPIR-V, MSL and HLSL.

mod arrays;
#[cfg(windows)]
mod compile_time;
mod devices;
mod languages;
mod ordering;
mod variants;

use std::collections::BTreeSet;

use lanework::prelude::*;
use lanework::{Error, Tile, wgpu};

use self::devices::DEVICES;
use self::languages::translate;
use self::variants::Variant;
use crate::harness::platform::run;

/// The runs of plain text between a template's tags, line by line.
fn literals(mut template: &str) -> Vec<&str> {
    const TAGS: [(&str, &str); 3] = [("{{", "}}"), ("{%", "%}"), ("{#", "#}")];
    let mut runs = Vec::new();
    while let Some((start, close)) = TAGS.iter().filter_map(|(open, close)| Some((template.find(open)?, close))).min() {
        runs.push(&template[..start]);
        template = template[start..].split_once(close).expect("a tag is closed").1;
    }
    runs.into_iter().chain([template]).flat_map(str::lines).map(str::trim).collect()
}

/// Whether `tile` is one that the device cannot run.
fn is_too_large(tile: Tile, gpu: &Gpu) -> bool {
    tile.rows / tile.block_rows * (tile.columns / tile.block_columns) > gpu.capabilities().max_workgroup_size()
}

// Building a kernel makes its pipeline, and wgpu then checks it against the device's limits and features.
#[test]
fn every_template_fits_every_device_and_translates() {
    run(async {
        let mut sources = BTreeSet::new();
        for (i, device) in DEVICES.iter().enumerate() {
            let gpu = device.open().await?;
            // How rows are loaded depends on no limit and no feature, so one device is enough for that.
            for Variant { name, tile, build } in variants::all(i == 0) {
                let name = format!("{name} on {}", device.name);
                let built = build(&gpu);
                if tile.is_some_and(|tile| is_too_large(tile, &gpu)) {
                    assert!(matches!(built, Err(Error::Limit(_))), "{name} should be refused");
                    continue;
                }
                let source = built.unwrap_or_else(|error| panic!("{name}: {error}"));
                if !sources.contains(&source) {
                    translate(&name, &source);
                    sources.insert(source);
                }
            }
            arrays::use_skeletons(&gpu)?;
            ordering::use_skeletons(&gpu)?;
            // The library depends on no limit, so one device that has every type is enough.
            if device.name == "AMD at width 32" {
                arrays::use_library(&gpu)?;
            }
            for source in arrays::sources(&gpu)? {
                if !sources.contains(&source) {
                    translate(&format!("a kernel on {}", device.name), &source);
                    sources.insert(source);
                }
            }
        }

        let is_reached = |text: &str| sources.iter().any(|source| source.contains(text));
        let texts = shaders::TEMPLATES
            .iter()
            .flat_map(|(path, template)| literals(template).into_iter().map(move |text| (path, text)));
        let missed: Vec<_> = texts.filter(|(_, text)| !is_reached(text)).collect();
        assert!(missed.is_empty(), "no variant in tests/translation reaches {missed:#?}");
        for tile @ Tile { rows, columns, depth, block_rows, block_columns } in Tile::defaults() {
            let sizes = [
                format!("a {rows} x {columns} tile"),
                format!("keeps {block_rows} x {block_columns} "),
                format!("slabs of {depth}."),
            ];
            let count = sources.iter().filter(|source| sizes.iter().all(|size| source.contains(size))).count();
            assert!(count >= 4, "{tile:?} was translated for {count} of its 4 widths of load");
        }
        Ok(())
    });
}

#[test]
fn the_runtimes_kernels_fit_every_device_and_translate() {
    run(async {
        for device in &DEVICES {
            let gpu = device.open().await?;
            for (name, source) in variants::of_runtime(&gpu) {
                let name = format!("{name} on {}", device.name);
                let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
                variants::compile(&gpu, &source);
                assert!(scope.pop().await.inspect(|error| eprintln!("{error}")).is_none(), "{name} does not fit");
                translate(&name, &source);
            }
            Kernel::new(&gpu, variants::USERS)?;
        }
        Ok(())
    });
}
