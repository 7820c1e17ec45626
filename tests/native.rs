//! What only a native program has: threads, blocking waits, an environment and an exit.

use std::process::Output;

use lanework::prelude::*;

use crate::harness::platform::{Folder, in_child, run};
use crate::harness::{Outcome, builder, eventually, open, refused};
use crate::model::Model;

fn start_work(gpu: &Gpu) -> Outcome {
    let a = Array::from_slice(gpu, [1 << 16], &vec![1.0f32; 1 << 16])?;
    (0..20).try_for_each(|_| (&a * &a).eval().map(|product| drop(product.read())))
}

/// Runs `child_process` in a process of its own, with `environment`.
fn spawn(role: &str, environment: &[(&str, &str)]) -> Output {
    in_child("native::child_process")
        .env("LANEWORK_TEST_CHILD", role)
        .envs(environment.iter().copied())
        .output()
        .unwrap()
}

/// Opens a device and works on it. As a child of another test, it then plays its role.
#[test]
fn child_process() {
    run(async {
        let gpu = open().await?;
        start_work(&gpu)?;
        match std::env::var("LANEWORK_TEST_CHILD").as_deref() {
            Ok("exit") => std::process::exit(42),
            Ok("reopen") => reopen()?,
            Ok("soak") => soak(&gpu).await?,
            Ok("exhaust") => exhaust().await?,
            _ => assert_eq!(gpu.upload(&[1u8])?.read().await?, [1]),
        }
        Ok(())
    });
}

/// Threads, open files and resident pages, where the system tells.
fn footprint() -> Option<[usize; 3]> {
    // Under Wine these paths lead to its server, which all programs share.
    if !cfg!(target_os = "linux") {
        return None;
    }
    let count = |folder| std::fs::read_dir(folder).ok().map(Iterator::count);
    let pages = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some([count("/proc/self/task")?, count("/proc/self/fd")?, pages])
}

fn reopen() -> Outcome {
    let rounds = |count| (0..count).try_for_each(|_| start_work(&builder().open().wait()?));
    rounds(10)?;
    let before = footprint();
    rounds(90)?;
    if let Some(([threads, files, pages], after)) = before.zip(footprint()) {
        assert!(after[0] <= threads && after[1] <= files && after[2] < pages + 16_384, "{before:?} grew to {after:?}");
    }
    Ok(())
}

/// Whether to run the soak at full length, and to fill the whole card. Both want the card to themselves.
fn is_alone() -> bool {
    std::env::var("LANEWORK_TEST_ALONE").is_ok()
}

async fn soak(gpu: &Gpu) -> Outcome {
    let memory = || {
        let (stats, report) = (gpu.stats(), gpu.device().generate_allocator_report());
        let host = footprint().map_or(0, |[.., pages]| pages as u64 * 4096);
        [host, stats.allocated_bytes + stats.staging_bytes, report.map_or(0, |report| report.total_reserved_bytes)]
    };
    let mut model = Model::new(gpu, 1)?;
    model.run(1000).await?;
    let (first, mut most) = (memory(), [0; 3]);
    for _ in 0..if is_alone() { 1000 } else { 10 } {
        model.run(1000).await?;
        let now = memory();
        most = [0, 1, 2].map(|i| now[i].max(most[i]));
    }
    println!("bytes resident, pooled and reserved on the device: {first:?} at first, {most:?} at most");
    assert!(most.iter().zip(first).all(|(&most, first)| most < first + (64 << 20)));
    Ok(())
}

async fn exhaust() -> Outcome {
    let gpu = if is_alone() { builder() } else { builder().memory_budget(100 << 20) }.open().await?;
    let (kept, size) = (gpu.upload(&[7u32; 4])?, gpu.capabilities().max_buffer_bytes().min(1 << 30) as usize / 4);
    let size = if is_alone() { size } else { 10 << 20 };
    let mut hoard = Vec::new();
    let full = (0..4000).try_for_each(|_| gpu.empty::<u8>(size).map(|buffer| hoard.push(buffer)));
    assert!(matches!(refused(full, &["cannot allocate"]), lanework::Error::OutOfMemory(_)));
    println!("full at {} bytes", gpu.stats().used_bytes);
    assert_eq!(kept.read().await?, [7; 4]);
    // Of another size, so that the pool has to give its memory back first.
    drop(hoard);
    assert_eq!(gpu.zeros::<u8>(2 * size)?.slice(..1)?.read().await?, [0]);
    Ok(())
}

fn passes(role: &str) {
    let output = spawn(role, &[]);
    let said = String::from_utf8_lossy(&output.stdout);
    println!("{said}");
    // A name that matches no test would succeed too.
    assert!(output.status.success() && said.contains(" 1 passed"), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_soak_of_mixed_calls_holds_memory_flat() {
    passes("soak");
}

#[test]
fn a_full_card_gives_an_error_and_works_on() {
    passes("exhaust");
}

#[test]
fn a_hundred_devices_dropped_with_work_in_flight_leak_nothing() {
    passes("reopen");
}

#[test]
fn the_process_may_end_with_work_in_flight() {
    for _ in 0..5 {
        let output = spawn("exit", &[]);
        assert_eq!(output.status.code(), Some(42), "{:?} {}", output.status, String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn the_environment_chooses_the_adapter() {
    for (variable, value, cause) in
        [("WGPU_ADAPTER_NAME", "Voodoo 9", "Voodoo 9"), ("WGPU_BACKEND", "glide", "WGPU_BACKEND")]
    {
        let output = spawn("open", &[(variable, value)]);
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}

#[test]
fn an_opengl_that_is_too_old_is_no_adapter() {
    let info = builder().open().wait().unwrap().info().clone();
    if info.backend == lanework::wgpu::Backend::Gl && info.driver_info.contains("Mesa") {
        let output = spawn("open", &[("MESA_GL_VERSION_OVERRIDE", "3.3"), ("MESA_GLSL_VERSION_OVERRIDE", "330")]);
        assert!(String::from_utf8_lossy(&output.stderr).contains("no GPU adapter found"), "{output:?}");
    }
}

gpu_tests! {
    async fn sixteen_threads_share_one_device() {
        let gpu = open().await?;
        let work = |thread: u32| -> Outcome {
            for round in 0..50 {
                let len = if round % 10 == 0 { 30_000 } else { 1 + round };
                let a = Array::from_slice(&gpu, [len], &vec![thread; len])?;
                assert_eq!((&a * 1000 + round as u32).eval()?.read().wait()?, vec![thread * 1000 + round as u32; len]);
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..16).map(|thread| scope.spawn(move || work(thread))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
    }

    async fn random_calls_on_eight_threads_match_the_model() {
        let gpu = builder().memory_budget(1_200_000).open().await?;
        let work = |seed| {
            let mut model = Model::new(&gpu, seed)?;
            pollster::block_on(model.run(1000)).map(|()| model.failed_allocations)
        };
        let failed = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..8).map(|seed| scope.spawn(move || work(seed))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).sum::<Result<usize, _>>()
        })?;
        println!("{failed} allocations failed");
        assert!(gpu.stats().used_bytes == 0 && gpu.stats().allocated_bytes <= 1_200_000);
    }

    async fn a_kernel_is_read_from_a_file_as_windows_saves_it() {
        let (gpu, folder) = (open().await?, Folder::new("kernel"));
        let path = folder.0.join("my kernel.wgsl");
        std::fs::write(&path, "\u{feff}// café\r\n@compute @workgroup_size(3)\r\nfn main() {}\r\n").unwrap();
        assert_eq!(Kernel::from_file(&path)?.build(&gpu)?.workgroup_size(), [3, 1, 1]);
        std::fs::remove_file(&path).unwrap();
        refused(Kernel::from_file(&path), &["cannot read", "my kernel.wgsl"]);
    }

    async fn devices_open_and_close_on_many_threads() {
        let work = || (0..4).try_for_each(|_| start_work(&builder().open().wait()?));
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..6).map(|_| scope.spawn(work)).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
    }

    async fn a_read_may_move_to_another_thread() {
        let mut read = open().await?.zeros::<u32>(1)?.read();
        eventually("the read never finished", || read.is_done()).await;
        assert_eq!(std::thread::spawn(|| read.wait()).join().unwrap()?, [0]);
    }

    async fn calls_block_once_too_much_is_in_flight() {
        let gpu = builder().max_cost(1).open().await?;
        let a = Array::from_slice(&gpu, [16, 512], &[1.0f32; 8192])?;
        let b = Array::from_slice(&gpu, [512, 16], &[1.0; 8192])?;
        for launched in 1..300 {
            drop(a.matmul(&b)?);
            assert!(gpu.stats().submissions + 8 >= launched);
        }
    }

    async fn idle_memory_goes_back_to_the_system() {
        let gpu = open().await?;
        assert_eq!(gpu.upload(&vec![1u8; 1 << 20])?.read().await?.len(), 1 << 20);
        eventually("the pools kept their memory", || gpu.stats().allocated_bytes + gpu.stats().staging_bytes == 0).await;
    }

    async fn a_stream_fed_by_rayons_whole_pool_finishes() {
        use rayon::prelude::*;
        let (gpu, (sender, frames)) = (open().await?, std::sync::mpsc::sync_channel(1));
        rayon::spawn(|| (0..40).into_par_iter().for_each_with(sender, |sender, _| _ = sender.send(vec![1u8; 2 << 20])));
        let mut output = vec![0; 80 << 20];
        assert_eq!(gpu.stream_chunks(frames).run_into(&mut output, |chunk| Ok(chunk.buffer)).await?, 80 << 20);
    }

    async fn a_slow_step_holds_back_no_work() {
        let gpu = open().await?;
        let step = |chunk: lanework::Chunk<u32>| {
            gpu.finish().wait()?;
            let before = gpu.stats().submissions;
            gpu.zeros::<u32>(1)?;
            pollster::block_on(eventually("the batch stayed behind", || gpu.stats().submissions > before));
            Ok(chunk.buffer)
        };
        gpu.stream(&[1u32]).run(step, |_| Ok(())).await?;
    }

    async fn an_applications_callback_may_flush() {
        let (device, queue) = crate::harness::application().await;
        let gpu = Gpu::wrap(&device, &queue)?;
        for round in 0..50u32 {
            let guest = gpu.clone();
            queue.on_submitted_work_done(move || guest.flush());
            assert_eq!(gpu.upload(&[round])?.read().await?, [round]);
        }
    }

    async fn a_mapped_buffer_is_not_imported() {
        use lanework::wgpu::{BufferDescriptor, BufferUsages as Usage};
        let (gpu, usage) = (open().await?, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST);
        let raw = gpu.device().create_buffer(&BufferDescriptor { label: None, size: 16, usage, mapped_at_creation: true });
        refused(gpu.import::<u32>(&raw), &["mapped"]);
        raw.unmap();
        assert_eq!(gpu.import::<u32>(&raw)?.read().await?, [0; 4]);
    }
}
