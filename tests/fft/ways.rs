//! How transforms behave: what they refuse, and what they keep and use of memory.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Complex, Extent};

use super::reference::{ROUGH, random};
use crate::harness::{builder, effort, open, open_small, refused, small_limits};

gpu_tests! {
    async fn bad_input_is_refused_by_its_cause() {
        let gpu = open().await?;
        let (x, bins) = (Array::<f32>::zeros(&gpu, [3, 8])?, Array::<Complex<f32>>::zeros(&gpu, [3, 5])?);
        let (empty, compiled) = (x.slice(s![..0])?, gpu.stats().compiled_pipelines);
        refused(x.fft(2), &["fft: axis 2 is out of range", "[3, 8]"]);
        refused(x.rfft(usize::MAX), &["rfft: axis", "out of range"]);
        refused(bins.irfft(2, 8), &["irfft: axis 2 is out of range"]);
        refused(x.fftshift([2]), &["fftshift: axis 2 is out of range"]);
        refused(x.ifftn([1, 1]), &["ifftn: axis 1 is named twice"]);
        refused(x.rfftn([]), &["rfftn: no axis"]);
        refused(x.fft3(), &["fft3", "[3, 8]", "fewer than 3 axes"]);
        refused(empty.fft(0), &["fft: axis 0", "length 0"]);
        refused(empty.rfft2(), &["rfft2: axis 0", "length 0"]);
        for len in [0, 7, 10, usize::MAX] {
            refused(bins.irfft(1, len), &[&format!("irfft: a length of {len}"), "5 bins", "8 or 9"]);
        }
        refused(bins.slice(s![.., ..1])?.irfft(1, 0), &["a length of 0", "must be 1"]);
        refused(Array::<f32>::fftfreq(&gpu, 0, 1.0), &["fftfreq: a length of 0"]);
        refused(Array::<f32>::rfftfreq(&gpu, 8, 0.0), &["rfftfreq", "spacing of 0"]);

        refused(x.fft_convolve(&empty, Extent::Full), &["fft_convolve", "[0, 8]", "length 0"]);
        refused(x.slice(s![0])?.fft_convolve(&x, Extent::Full), &["fft_convolve", "as many as the taps"]);
        refused(x.fft_convolve(x.transpose()?, Extent::Valid), &["[3, 8]", "[8, 3]", "at least as large"]);
        refused(x.fft_convolve(Array::zeros(&open().await?, [2])?, Extent::Full), &["fft_convolve", "another device"]);

        assert_eq!(empty.fft(1)?.shape(), [0, 8]);
        assert_eq!(empty.rfft(1)?.irfft(1, 9)?.shape(), [0, 9]);
        assert_eq!(gpu.stats().compiled_pipelines, compiled);
    }

    async fn what_no_buffer_can_hold_is_refused_at_once() {
        let gpu = open_small().await?;
        let one = Array::from_slice(&gpu, [1], &[0.0f32])?;
        refused(one.broadcast_to([4_000_000_007])?.fft(0), &["fft", "past this device's limit"]);
        refused(one.broadcast_to([100_003])?.fft(0), &["fft: a length of 100003 is padded", "past this device's limit"]);
        refused(one.broadcast_to([1 << 30])?.fft_convolve(one.broadcast_to([9])?, Extent::Same), &["fft_convolve", "limit"]);
        assert_eq!(gpu.stats().compiled_pipelines, 0);
    }

    async fn a_long_transform_needs_one_copy_of_scratch_and_gives_the_same_bits_again() {
        let gpu = builder().limits(small_limits()).open().await?;
        let (_, x) = random::<Complex<f32>>(&gpu, &mut Rng::with_seed(1), &[1 << 17])?;
        let first = x.fft(0)?.read().await?;
        let (stats, bytes) = (gpu.stats(), 8 << 17);
        // The input, the output, the scratch, and the twiddles.
        assert!(stats.allocated_bytes < 3 * bytes + bytes / 8, "{stats:?}");

        assert_eq!(x.fft(0)?.read().await?, first);
        let again = gpu.stats();
        assert_eq!((again.cached_plans, again.compiled_pipelines), (stats.cached_plans, stats.compiled_pipelines));
        assert_eq!(again.used_bytes, stats.used_bytes);
        gpu.trim();
        assert_eq!(gpu.stats().used_bytes, bytes);
    }

    // An allocation past the budget is an error. A browser cannot wait for memory that queued work holds.
    async fn smooth_transforms_of_any_rank_fit_a_budget_of_one_scratch_copy() {
        type Transform = fn(&Array<Complex<f32>>, &Array<f32>) -> Result<(), lanework::Error>;
        let mut cases: Vec<(&[usize], Transform)> = vec![
            (&[256, 256], |z, _| z.fft2().map(drop)),
            (&[256, 16, 16], |z, _| z.ifft3().map(drop)),
        ];
        if cfg!(not(target_family = "wasm")) {
            cases.push((&[16, 4096], |_, x| x.rfft2().map(drop)));
            cases.extend(effort(&[][..], &[
                (&[1 << 16][..], (|_, x| x.rfft(0).map(drop)) as Transform),
                (&[29_525], |_, x| x.slice(s![..59_049])?.rfft(0).map(drop)),
                (&[32, 2049], |z, _| z.irfft2(4096).map(drop)),
                (&[64, 1094], |z, _| z.irfft2(2187).map(drop)),
                (&[16, 16, 257], |z, _| z.irfft3(512).map(drop)),
                (&[16, 16, 256], |_, x| x.rfft3().map(drop)),
                (&[45, 1215], |z, _| z.fft2().map(drop)),
            ]));
        }
        for (shape, transform) in cases {
            // Two inputs, the output and the scratch, each with the pool's padding, and the twiddles.
            let bytes = 8 * shape.iter().product::<usize>() as u64;
            let gpu = builder().limits(small_limits()).memory_budget(4 * bytes + bytes * 3 / 4).open().await?;
            let reals = [&shape[..shape.len() - 1], &[2 * shape[shape.len() - 1]]].concat();
            let outcome = transform(&Array::zeros(&gpu, shape)?, &Array::zeros(&gpu, reals)?);
            assert_eq!(outcome, Ok(()), "{shape:?}");
        }
    }

    async fn tables_give_way_to_an_allocation_that_needs_their_memory() {
        let gpu = builder().memory_budget(4 << 20).open().await?;
        for key in 0..3u32 {
            gpu.constant(&key, || Ok(gpu.empty::<u8>(1 << 20)?.into_storage()))?;
        }
        assert_eq!(gpu.zeros::<u8>(3 << 20)?.slice(..2)?.read().await?, [0, 0]);
    }

    async fn the_tables_of_many_lengths_stay_within_a_bound() {
        let (gpu, mut rng) = (open_small().await?, Rng::with_seed(2));
        // All are padded to one length, and their tables together are larger than this device's largest buffer.
        let lengths: Vec<_> = (7000..8192).filter(|len| len % 17 == 0).take(8).collect();
        for &len in lengths.iter().chain(&lengths[..1]) {
            let (host, x) = random::<Complex<f32>>(&gpu, &mut rng, &[len])?;
            host.fft(&[0]).matches(x.fft(0)?, ROUGH, "fft").await?;
        }
        assert!(gpu.stats().used_bytes <= gpu.capabilities().max_buffer_bytes() * 9 / 8, "{:?}", gpu.stats());
    }
}
