//! Every built-in kernel, planned for devices that are not there and translated to SPIR-V, MSL and HLSL.

mod arrays;
#[cfg(windows)]
mod compile_time;
mod devices;
mod fft;
mod forks;
mod languages;
mod matmul;
mod ordering;
mod stencils;
mod variants;

use std::collections::BTreeSet;

use lanework::prelude::*;
use lanework::wgpu;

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

/// Panics unless every line of the templates that are `wanted` is in one of `sources`.
fn assert_reached(sources: &BTreeSet<String>, wanted: impl Fn(&str) -> bool) {
    let is_reached = |text: &str| sources.iter().any(|source| source.contains(text));
    let templates = shaders::TEMPLATES.iter().filter(|(path, _)| wanted(path));
    let texts = templates.flat_map(|(path, template)| literals(template).into_iter().map(move |text| (path, text)));
    let missed: Vec<_> = texts.filter(|(_, text)| !is_reached(text)).collect();
    assert!(missed.is_empty(), "no variant in tests/translation reaches {missed:#?}");
}

// Building a kernel makes its pipeline, and wgpu then checks it against the device's limits and features.
#[test]
fn every_template_fits_every_device_and_translates() {
    run(async {
        let mut sources = BTreeSet::new();
        for (i, device) in DEVICES.iter().enumerate() {
            let gpu = device.open().await?;
            // One device is enough to reach every branch.
            for Variant { name, build } in variants::all(i == 0) {
                let name = format!("{name} on {}", device.name);
                let source = build(&gpu).unwrap_or_else(|error| panic!("{name}: {error}"));
                if !sources.contains(&source) {
                    translate(&name, &source);
                    sources.insert(source);
                }
            }
            arrays::use_skeletons(&gpu)?;
            fft::LARGEST.iter().try_for_each(|(_, transform)| transform(&gpu))?;
            ordering::use_skeletons(&gpu)?;
            // The library depends on no limit, so one device that has every type is enough.
            if device.name == "AMD at width 32" {
                arrays::use_library(&gpu)?;
                fft::OTHERS.iter().try_for_each(|(_, transform)| transform(&gpu))?;
            }
            for source in arrays::sources(&gpu)? {
                if !sources.contains(&source) {
                    translate(&format!("a kernel on {}", device.name), &source);
                    sources.insert(source);
                }
            }
        }

        // Only an epilogue reaches one branch of `access.wgsl`. The products' own templates have their own test.
        sources.extend(matmul::layer::<f32>(&DEVICES[0].open().await?, [1, 1, 4, 1])?);
        // These devices are guests, which run no trial. Every rig compiles it in `arrays::floats`.
        let trusted = DEVICES[0].open().await?;
        trusted.passes_trial("f16", || Ok(true))?;
        (Array::<lanework::f16>::zeros(&trusted, [4])? + lanework::f16::ONE).eval()?;
        for source in arrays::sources(&trusted)? {
            translate("a card's own conversions", &source);
            sources.insert(source);
        }
        assert_reached(&sources, |path| !path.starts_with("matmul/") && path != "library/trial.wgsl");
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
