//! Failed work, failed allocations and lost devices.

use lanework::Error;
use lanework::prelude::*;

use crate::harness::{SAXPY, builder, open, refused};

/// A buffer of four words whose writing failed on the device.
async fn spoiled(gpu: &Gpu) -> Result<Buffer<u32>, Error> {
    let (doomed, mut victim) = (gpu.upload(&[1; 4])?, gpu.upload(&[2; 4])?);
    gpu.finish().await?;
    doomed.export()?.destroy();
    victim.copy_from(&doomed)?;
    gpu.flush();
    Ok(victim)
}

gpu_tests! {
    async fn a_failure_sticks_to_what_it_spoiled_and_spreads_from_there() {
        let gpu = open().await?;
        let bystander = gpu.upload(&[3u32; 4])?;
        let mut victim = spoiled(&gpu).await?;
        let (mut sum, mut partly) = (gpu.zeros(4)?, gpu.zeros(9)?);
        let before = sum.read();
        VectorAdd::builder().build(&gpu)?.run(&victim, &bystander, &mut sum)?;
        partly.slice_mut(5..)?.copy_from(&sum)?;
        let streamed = gpu.stream(&[0u32]).run(|_| victim.slice(..)?.to_buffer(), |_| Ok(())).await;

        for read in [victim.read(), sum.read(), partly.read(), victim.read()] {
            assert!(matches!(refused(read.await, &["destroyed"]), Error::Fault(_)));
        }
        refused(streamed, &["destroyed"]);
        refused(sum.export(), &["destroyed"]);
        assert_eq!((before.await?, bystander.read().await?), (vec![0; 4], vec![3; 4]));

        victim.slice_mut(1..)?.fill(5)?;
        refused(victim.read().await, &["destroyed"]);
        victim.write(&[6; 4])?;
        partly.fill(7)?;
        VectorAdd::builder().build(&gpu)?.run(&victim, &bystander, &mut sum)?;
        assert_eq!((sum.read().await?, partly.read().await?), (vec![9; 4], vec![7; 9]));
    }

    async fn a_fault_does_not_pass_to_the_memorys_next_owner() {
        let gpu = open().await?;
        let saxpy = Kernel::new(&gpu, SAXPY)?;
        drop(spoiled(&gpu).await?);
        let (x, mut y) = (gpu.upload(&[1.0f32; 4])?, gpu.zeros::<f32>(4)?);
        saxpy.args().input("x", &x).output("y", &mut y).value("alpha", 2.0f32).launch(4)?;
        assert_eq!(y.read().await?, [2.0; 4]);
    }

    async fn an_allocation_past_the_budget_fails_and_the_device_works_on() {
        let gpu = builder().memory_budget(8 << 20).open().await?;
        let kept = gpu.upload(&vec![1u8; 5 << 20])?;
        assert!(matches!(refused(gpu.zeros::<u8>(4 << 20), &["4194304 bytes", "budget is 8388608"]), Error::OutOfMemory(_)));
        assert_eq!(gpu.stats().used_bytes, 5 << 20);
        assert!(kept.read().await?.iter().all(|&byte| byte == 1));

        // Each of these fits only if the one before has been given back, though it is still queued.
        drop(kept);
        for mebibytes in [6, 7, 5, 8] {
            // A call in a browser cannot block until then.
            if cfg!(target_family = "wasm") {
                gpu.finish().await?;
            }
            drop(gpu.zeros::<u8>(mebibytes << 20)?);
        }
        gpu.finish().await?;
        assert_eq!((gpu.stats().used_bytes, gpu.stats().allocated_bytes), (0, 8 << 20));
        gpu.trim();
        assert_eq!(gpu.stats().allocated_bytes + gpu.stats().staging_bytes, 0);
    }

    async fn a_large_read_needs_no_room_on_the_device() {
        let gpu = builder().memory_budget(73 << 20).open().await?;
        let mut full = gpu.empty::<u32>(18 << 20)?;
        full.fill(3)?;
        let read = full.read();
        full.fill(4)?;
        assert!(read.await?.iter().all(|&word| word == 3));
    }

    async fn a_lost_device_fails_every_waiter() {
        let gpu = open().await?;
        let destroy = |chunk: lanework::Chunk<u32>| {
            if chunk.index == 5 {
                gpu.device().destroy();
            }
            Ok(chunk.buffer)
        };
        let kept = gpu.upload(&[1u32])?;
        refused(gpu.stream(&[0u32; 100]).chunk_len(1).run(destroy, |_| Ok(())).await, &["device lost"]);
        refused(kept.read().await, &["device lost"]);
        refused(gpu.ready().await, &["device lost"]);
        refused(kept.export(), &["device lost"]);
    }
}
