//! Living on an application's device, and sharing buffers and textures with it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use fastrand::Rng;
use lanework::prelude::*;
use lanework::wgpu::{self, BufferUsages, TextureDimension, TextureFormat, TextureUsages};

use crate::harness::{SAXPY, application, eventually, open, refused};

fn raw_buffer(device: &wgpu::Device, size: u64) -> wgpu::Buffer {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

fn texture(gpu: &Gpu, format: TextureFormat, [width, height, layers]: [u32; 3], usage: TextureUsages) -> wgpu::Texture {
    gpu.device().create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

const COPIES: TextureUsages = TextureUsages::COPY_SRC.union(TextureUsages::COPY_DST);

gpu_tests! {
    async fn a_guest_converts_f16_without_waiting_for_a_trial() {
        let (device, queue) = application().await;
        let gpu = Gpu::builder().device_type(wgpu::DeviceType::DiscreteGpu).wrap(&device, &queue)?;
        let wide = Array::from_slice(&gpu, [1], &[lanework::f16::from_f32(1.5)])?.cast::<f32>().eval()?;
        assert!(gpu.is_guest() && gpu.programs().len() == 1, "{:?}", gpu.programs());
        assert_eq!(wide.read().await?, [1.5]);
    }

    async fn a_guest_leaves_the_applications_handlers_alone() {
        let (device, queue) = application().await;
        let (errors, losses) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
        let (error, loss) = (errors.clone(), losses.clone());
        device.on_uncaptured_error(Arc::new(move |_| _ = error.fetch_add(1, SeqCst)));
        device.set_device_lost_callback(move |_, _| _ = loss.fetch_add(1, SeqCst));

        let gpu = Gpu::wrap(&device, &queue)?;
        let doomed = gpu.upload(&[1u32])?;
        doomed.export()?.destroy();
        refused(doomed.read().await, &["failed on the device"]);
        assert_eq!(errors.load(SeqCst), 0, "a guest's errors are its own");
        _ = device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 4, usage: BufferUsages::empty(), mapped_at_creation: false });
        let kept = gpu.upload(&[2u32])?;
        assert_eq!(kept.read().await?, [2]);
        // A browser calls the handler in a later task.
        eventually("the application should hear of its error", || errors.load(SeqCst) > 0).await;
        assert_eq!(errors.load(SeqCst), 1);

        device.destroy();
        refused(kept.read().await, &["device lost"]);
        _ = device.poll(wgpu::PollType::Poll);
        eventually("the application should hear of the loss", || losses.load(SeqCst) == 1).await;
        refused(Gpu::wrap(&application().await.0, &queue), &["another device"]);
    }

    async fn imported_buffers_of_any_length_work_everywhere() {
        let (device, queue) = application().await;
        let gpu = Gpu::wrap(&device, &queue)?;
        for len in [0, 1, 4, 1001] {
            let (raw_in, raw_out) = (raw_buffer(&device, 4 * len), raw_buffer(&device, 4 * len));
            let host: Vec<u32> = (0..len as u32).collect();
            queue.write_buffer(&raw_in, 0, bytemuck::cast_slice(&host));
            let (input, mut output) = (gpu.import::<u32>(&raw_in)?, gpu.import(&raw_out)?);
            VectorAdd::builder().build(&gpu)?.run(&input, &input, &mut output)?;
            drop((input, output));
            assert!(host.iter().map(|x| 2 * x).eq(gpu.import::<u32>(&raw_out)?.read().await?));
        }
    }

    async fn work_on_an_imported_buffer_is_submitted_when_the_guest_leaves() {
        let (device, queue) = application().await;
        let raw = raw_buffer(&device, 8);
        Gpu::wrap(&device, &queue)?.import::<u32>(&raw)?.write(&[4, 5])?;
        assert_eq!(Gpu::wrap(&device, &queue)?.import::<u32>(&raw)?.read().await?, [4, 5]);
    }

    async fn an_exported_buffer_is_flushed_and_never_reused() {
        let gpu = open().await?;
        let (raw, copy) = (gpu.upload(&[1u32, 2, 3])?.export()?, raw_buffer(gpu.device(), 12));
        let _same_size = gpu.upload(&[9u32, 9, 9])?;
        gpu.flush();
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&raw, 0, &copy, 0, 12);
        gpu.wgpu_queue().submit([encoder.finish()]);
        assert_eq!(gpu.import::<u32>(&copy)?.read().await?, [1, 2, 3]);
    }

    async fn a_buffer_that_cannot_be_used_is_refused() {
        let gpu = open().await?;
        let descriptor = wgpu::BufferDescriptor { label: None, size: 16, usage: BufferUsages::STORAGE, mapped_at_creation: false };
        refused(gpu.import::<u32>(&gpu.device().create_buffer(&descriptor)), &["COPY_SRC and COPY_DST"]);
        refused(gpu.import::<u64>(&raw_buffer(gpu.device(), 12)), &["12 bytes", "8-byte"]);
        // A browser does not tell a buffer's device, and reports this one only when a batch uses it.
        if cfg!(not(target_family = "wasm")) {
            refused(gpu.import::<u32>(&raw_buffer(&application().await.0, 16)), &["another device"]);
        }
        let raw = raw_buffer(gpu.device(), 16);
        let (a, mut twin) = (gpu.import::<f32>(&raw)?, gpu.import::<f32>(&raw)?);
        refused(twin.copy_from(&a), &["also another"]);
        refused(VectorAdd::builder().build(&gpu)?.run(&a, &a, &mut twin), &["also another"]);
        let saxpy = Kernel::new(&gpu, SAXPY)?;
        refused(saxpy.args().input("x", &a).output("y", &mut twin).value("alpha", 1.0f32).launch(4), &["also another"]);
    }

    async fn textures_of_any_width_are_copied_both_ways() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        for (format, texel) in [(TextureFormat::R8Uint, 1), (TextureFormat::Rgba8Uint, 4), (TextureFormat::Rgba32Uint, 16)] {
            for (size @ [width, height, layers], offset) in [([1, 1, 1], 0), ([256, 3, 1], 0), ([256, 2, 1], 1), ([67, 33, 2], 3)] {
                let mut host = vec![0u8; (width * height * layers * texel) as usize];
                rng.fill(&mut host);
                let padded = [&vec![0; offset], &host[..], &[0]].concat();
                let (ours, theirs) = (texture(&gpu, format, size, COPIES), texture(&gpu, format, size, COPIES));

                // Each direction is checked against wgpu's own upload, or against the direction so checked.
                let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(width * texel), rows_per_image: Some(height) };
                gpu.wgpu_queue().write_texture(theirs.as_image_copy(), &host, layout, theirs.size());
                gpu.copy_to_texture(gpu.upload(&padded)?.slice(offset..offset + host.len())?, &ours)?.await?;
                for texture in [theirs, ours] {
                    let mut back = gpu.zeros::<u8>(padded.len())?;
                    gpu.copy_from_texture(&texture, back.slice_mut(offset..offset + host.len())?)?;
                    assert!(back.read().await? == padded, "{format:?} of {size:?}");
                }
            }
        }
    }

    async fn a_texture_that_does_not_fit_is_refused() {
        let gpu = open().await?;
        let mut buffer = gpu.upload(&[7u32; 16])?;
        let rgba = |size, usage| texture(&gpu, TextureFormat::Rgba8Unorm, size, usage);
        refused(gpu.copy_to_texture(&buffer, &rgba([4, 5, 1], COPIES)), &["64 bytes", "5 rows of 16"]);
        refused(gpu.copy_from_texture(&rgba([4, 4, 1], TextureUsages::COPY_DST), &mut buffer), &["COPY_SRC"]);
        refused(gpu.copy_to_texture(&buffer, &texture(&gpu, TextureFormat::Depth32Float, [4, 4, 1], COPIES)), &["Depth32Float"]);
        assert_eq!(buffer.read().await?, [7; 16]);
    }

    async fn a_texture_that_was_not_written_rightly_says_so() {
        let gpu = open().await?;
        let rgba = || texture(&gpu, TextureFormat::Rgba8Unorm, [2, 2, 1], COPIES);
        let (mut source, gone) = (gpu.upload(&[7u32; 4])?, rgba());
        gone.destroy();
        let error = refused(gpu.copy_to_texture(&source, &gone)?.await, &["failed on the device"]);
        assert!(error.to_string().to_lowercase().contains("destroyed"), "{error}");
        assert_eq!(source.read().await?, [7; 4]);

        let kernel = "@group(0) @binding(0) var<storage, read_write> x: u32; @compute @workgroup_size(1) fn f() { x = 1u; }";
        Kernel::new(&gpu, kernel)?.args().output("x", &mut source).launch_indirect(&gpu.upload(&[u32::MAX])?)?;
        refused(gpu.copy_to_texture(&source, &rgba())?.await, &["indirect count"]);
    }
}
