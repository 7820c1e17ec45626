//! Streams, on each of their routes.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::wgpu::{DeviceType, Features};
use lanework::{Chunk, Error};

use crate::harness::{builder, open, refused, words};

/// Devices that stream in place, by copy kernels and by copies, as far as the adapter can.
pub async fn routes() -> Result<[Gpu; 3], Error> {
    Ok([
        builder().device_type(DeviceType::IntegratedGpu).open().await?,
        builder().device_type(DeviceType::DiscreteGpu).open().await?,
        builder().features(Features::empty()).open().await?,
    ])
}

fn triple(chunk: Chunk<u32>) -> Result<Buffer<u32>, Error> {
    (Array::from_buffer([chunk.buffer.len()], chunk.buffer)? * 3).eval()?.into_buffer()
}

gpu_tests! {
    async fn a_slice_comes_back_in_order() {
        let mut rng = Rng::with_seed(1);
        for gpu in routes().await? {
            for (len, chunk_len) in [(0, 5), (1, 5), (10, 5), (101, 1), (100_003, 7001), (1_000_000, usize::MAX)] {
                let (input, mut output) = (words(&mut rng, len), vec![0; len]);
                assert_eq!(gpu.stream(&input).chunk_len(chunk_len).run_into(&mut output, triple).await?, len);
                assert!(input.iter().map(|x| x.wrapping_mul(3)).eq(output), "{len} elements in chunks of {chunk_len}");
            }
        }
    }

    async fn chunks_overlap() {
        let input = words(&mut Rng::with_seed(2), 1000);
        for gpu in routes().await? {
            let window = Kernel::new(&gpu, "
                @group(0) @binding(0) var<storage> x: array<u32>;
                @group(0) @binding(1) var<storage, read_write> y: array<u32>;
                @group(0) @binding(2) var<uniform> first: u32;
                @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
                    let i = id.x + first;
                    y[id.x] = x[max(i, 3u) - 3u] ^ x[min(i + 2u, arrayLength(&x) - 1u)];
                }")?;
            for chunk_len in [2, 77] {
                let mut output = vec![0u32; 1000];
                let step = |chunk: Chunk<u32>| {
                    assert_eq!(chunk.start, (chunk.index * chunk_len) as u64);
                    let mut y = gpu.empty(chunk.own.len())?;
                    window.args().input("x", &chunk.buffer).output("y", &mut y).value("first", chunk.own.start as u32).launch(chunk.own.len())?;
                    Ok(y)
                };
                gpu.stream(&input).chunk_len(chunk_len).overlap(3, 2).run_into(&mut output, step).await?;
                assert!((0..1000).map(|i| input[i.max(3) - 3] ^ input[(i + 2).min(999)]).eq(output));
            }
        }
    }

    async fn chunks_carry_state_and_change_shape() {
        let frames: Vec<Vec<u32>> = (0..30).map(|i| vec![i; 64]).collect();
        for gpu in routes().await? {
            let (mut total, mut results) = (Array::<u32>::zeros(&gpu, [64])?, Vec::new());
            let step = |chunk: Chunk<u32>| {
                total = (&total + Array::from_buffer([64], chunk.buffer)?).eval()?;
                total.buffer()?.slice(..chunk.index % 4)?.to_buffer()
            };
            let sink = |result: &[u32]| {
                results.push(result.to_vec());
                Ok(())
            };
            gpu.stream_chunks(&frames).run(step, sink).await?;
            assert!((0..30u32).map(|i| vec![i * (i + 1) / 2; i as usize % 4]).eq(results));
            assert_eq!(total.read().await?, [435; 64]);
        }
    }

    async fn bytes_of_any_length_pass_through_unchanged() {
        for gpu in routes().await? {
            let mut rng = Rng::with_seed(3);
            let chunks: Vec<Vec<u8>> = [0, 1, 2, 3, 0, 17, 70_001, 5].map(|len| (0..len).map(|_| rng.u8(..)).collect()).into();
            let mut output = vec![0; 70_100];
            let written = gpu.stream_chunks(chunks.clone()).run_into(&mut output, |chunk| Ok(chunk.buffer)).await?;
            assert!(output[..written] == chunks.concat());
        }
    }

    async fn memory_is_bounded_and_shared_memory_is_not_staged() {
        const CHUNK: usize = 100_000;
        for gpu in routes().await? {
            let mut delivered = 0;
            let sink = |result: &[u32]| {
                assert!(result.len() == CHUNK && result.iter().all(|&word| word == 3 * delivered));
                delivered += 1;
                let stats = gpu.stats();
                assert!(stats.allocated_bytes + stats.staging_bytes < 24 * 4 * CHUNK as u64, "{stats:?}");
                Ok(())
            };
            gpu.stream_chunks((0..200).map(|i| vec![i; CHUNK])).run(triple, sink).await?;
            assert_eq!(delivered, 200);
            // Receipts alone are at most nine blocks of 64 KiB.
            assert_eq!(gpu.stats().staging_bytes < 2 * 4 * CHUNK as u64, gpu.capabilities().shares_memory(), "{:?}", gpu.stats());
        }
    }

    async fn an_error_ends_the_stream_and_the_device_works_on() {
        for gpu in routes().await? {
            let (input, mut output) = ([1u32; 100], [0u32; 100]);
            let stream = || gpu.stream(&input).chunk_len(3);
            let failing = |chunk: Chunk<u32>| if chunk.index == 9 { Err(Error::other("bad frame")) } else { triple(chunk) };
            refused(stream().run_into(&mut output, failing).await, &["bad frame"]);
            refused(stream().run(triple, |_| Err(Error::other("disk full"))).await, &["disk full"]);
            refused(stream().run_into(&mut output[..50], triple).await, &["51 elements", "room for 50"]);
            refused(stream().chunk_len(0).run_into(&mut output, triple).await, &["chunk length is 0"]);
            let other = open().await?;
            refused(stream().run_into(&mut output, |_| other.zeros(1)).await, &["another device"]);
            let mut abandoned = stream().run_into(&mut output, triple);
            abandoned.is_done();
            drop(abandoned);

            stream().run_into(&mut output, triple).await?;
            assert_eq!(output, [3; 100]);
            gpu.finish().await?;
            assert_eq!(gpu.stats().used_bytes, 0);
        }
    }

    async fn the_results_before_an_error_are_delivered() {
        let (gpu, mut output) = (open().await?, [0u32; 9]);
        let failing = |chunk: Chunk<u32>| if chunk.index == 6 { Err(Error::other("bad frame")) } else { triple(chunk) };
        refused(gpu.stream(&[1u32; 9]).chunk_len(1).run_into(&mut output, failing).await, &["bad frame"]);
        assert_eq!(output, [3, 3, 3, 3, 3, 3, 0, 0, 0]);
    }

    async fn default_chunks_fit_the_budget_and_hold_whole_pixels() {
        let gpu = builder().memory_budget(2 << 20).open().await?;
        let (input, mut output) = (vec![5u8; 3 << 20], vec![0; 3 << 20]);
        let step = |chunk: Chunk<u8>| {
            assert_eq!(chunk.start % 12, 0);
            chunk.buffer.slice(..)?.to_buffer()
        };
        gpu.stream(&input).run_into(&mut output, step).await?;
        assert!(input == output);
    }
}
