//! Choosing and opening devices.

use lanework::prelude::*;
use lanework::wgpu::{Backends, Features, Limits};
use lanework::{Error, FastPaths};

use crate::harness::platform::setting;
use crate::harness::{builder, open, open_small, refused};

gpu_tests! {
    async fn the_device_is_the_one_that_this_pass_is_about() {
        let gpu = open().await?;
        let capabilities = gpu.capabilities();
        if setting("LANEWORK_TEST_DEVICE").is_some() {
            assert_eq!((capabilities.features, capabilities.max_buffer_bytes()), (Features::empty(), 128 << 20));
        }
        if let Some(width) = setting("LANEWORK_TEST_SUBGROUP") {
            assert_eq!(capabilities.subgroups, Some(width.parse().unwrap()..=width.parse().unwrap()));
        }
        if setting("LANEWORK_TEST_LAYER").is_some() {
            assert!(std::fs::read_to_string("/proc/self/maps").unwrap().contains("VkLayer_khronos_validation"));
        }
        // Narrow subgroups may be mostly halo, and then lose to workgroup memory.
        let narrowest = capabilities.subgroups.as_ref().map_or(0, |widths| *widths.start());
        assert!(if FastPaths::of(capabilities).stencil_shuffles { narrowest > 0 } else { narrowest < 32 });
        assert!(FastPaths::of(capabilities).stencil_steps_per_pass >= 4);
    }

    async fn an_adapter_is_chosen_by_name_and_back_end() {
        let best = lanework::adapters().await?.remove(0).info;
        let gpu = builder().adapter_name(best.name.to_uppercase()).backends(best.backend.into()).open().await?;
        assert_eq!((&gpu.info().name, gpu.info().backend), (&best.name, best.backend));
        refused(builder().adapter_name("Voodoo 9").open().await, &["Voodoo 9", &best.name]);
    }

    async fn no_adapter_is_an_error_that_says_what_to_do() {
        let advice = if cfg!(target_family = "wasm") { "use a browser with WebGPU" } else { "install" };
        let error = refused(builder().backends(Backends::NOOP).open().await, &["no GPU adapter", advice]);
        assert!(matches!(error, Error::NoAdapter(_)));
    }

    async fn a_device_is_held_to_lower_limits() {
        let gpu = open_small().await?;
        assert_eq!(gpu.capabilities().limits.max_compute_workgroups_per_dimension, 7);
        // A browser never gives a device less than WebGPU's defaults.
        let enforced = if cfg!(target_family = "wasm") { 65_535 } else { 7 };
        assert_eq!(gpu.device().limits().max_compute_workgroups_per_dimension, enforced);
        assert_eq!(gpu.zeros::<u8>(1 << 20)?.len(), 1 << 20);
        refused(gpu.zeros::<u8>((1 << 20) + 1), &["1048577 bytes", "limit of 1048576"]);
        refused(builder().limits(Limits { max_buffer_size: 10, ..Limits::defaults() }).open().await, &["max_buffer_size is 10"]);
    }

    async fn arrays_from_two_devices_are_refused() {
        let (one, other) = (open().await?, open().await?);
        let (a, b) = (Array::from_slice(&one, [1, 1], &[2.0f32])?, Array::from_slice(&other, [1, 1], &[3.0])?);
        refused((&a + &b).eval(), &["eval", "another device"]);
        refused(a.matmul(&b), &["matmul", "another device"]);
        let add = VectorAdd::builder().build(&one)?;
        refused(add.run(a.buffer()?, a.buffer()?, &mut other.zeros(1)?), &["an output", "another device"]);
        let stencil = Stencil::<f32>::new(|u| u.at([0, 0])).build(&one, [1, 1], 1)?;
        refused(stencil.run(b.buffer()?, &mut one.zeros(1)?), &["an input", "another device"]);
        assert_eq!((&a * &a).eval()?.read().await?, [4.0]);
    }

    async fn a_destroyed_device_fails_its_reads_and_a_new_one_works() {
        let gpu = open().await?;
        let (small, large) = (gpu.upload(&[7u32; 3])?, gpu.upload(&vec![7u32; 1 << 20])?);
        gpu.finish().await?;
        let early = [small.read(), large.read()];
        gpu.device().destroy();
        let late = [small.read(), large.read()];
        for read in early {
            // One that had arrived may keep its data.
            match read.await {
                Ok(data) => assert!(data.iter().all(|&word| word == 7)),
                lost => _ = refused(lost, &["device lost"]),
            }
        }
        for read in late {
            assert!(matches!(refused(read.await, &["device lost"]), Error::DeviceLost(_)));
        }
        refused(gpu.upload(&[1u32]), &["device lost"]);
        refused(gpu.finish().await, &["device lost"]);
        assert_eq!(open().await?.upload(&[5u8])?.read().await?, [5]);
    }
}
