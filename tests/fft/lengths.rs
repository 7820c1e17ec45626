//! Every kind of length.

use fastrand::Rng;
use lanework::Complex;

use super::reference::{check_complex, check_real, random, tolerance};
use crate::arrays::host::has_64_bits;
use crate::harness::tunings::tuned;
use crate::harness::{effort, open, open_small};

/// A length up to `most` that is made of the primes up to 13.
fn smooth(rng: &mut Rng, most: usize) -> usize {
    let grow = |len: &usize| Some(len * rng.choice([2, 2, 2, 3, 3, 5, 7, 11, 13])?).filter(|&len| len <= most);
    std::iter::successors(Some(1), grow).last().unwrap()
}

gpu_tests! {
    async fn short_lengths_match_rustfft() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        // A smooth length has a kernel of its own, and the others share a few.
        let quick = [1, 7, 60, 143].into_iter().chain((257..=300).filter(|&len| tolerance(len) > tolerance(1)));
        for len in effort(quick.collect::<Vec<_>>(), (1..=300).collect()) {
            check_complex(&gpu, &mut rng, &[5, len], 1).await?;
        }
    }

    async fn short_real_lengths_match_rustfft() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        for len in effort(vec![1, 2, 9, 17, 34], (1..=300).collect()) {
            check_real(&gpu, &mut rng, &[5, len], 1).await?;
        }
    }

    async fn longer_lengths_match_rustfft() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        let mut lengths = effort(vec![1000], vec![1000, 1009, 1024, 2048, 4093, 4096, 8192, 45_045, 65_537, 1_000_003]);
        for bits in effort(0..0, 9..22) {
            lengths.extend([smooth(&mut rng, 1 << bits), rng.usize(1 << (bits - 1)..1 << bits)]);
        }
        for len in lengths {
            let rows = if len < 100_000 { 3 } else { 1 };
            check_complex(&gpu, &mut rng, &[rows, len], 1).await?;
            if effort(false, true) {
                check_real(&gpu, &mut rng, &[rows, len], 1).await?;
            }
        }
    }

    async fn the_longest_lengths_match_rustfft() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(4));
        for len in effort(vec![1 << 16, 65_539], vec![1 << 24, 3usize.pow(15), 5usize.pow(10), 13usize.pow(6), 4_194_301, 16_777_213]) {
            // Bluestein's padding must fit a buffer.
            if tolerance(len) > tolerance(1) && 32 * len as u64 > gpu.capabilities().max_buffer_bytes() + 1024 {
                continue;
            }
            let (host, x) = random::<Complex<f32>>(&gpu, &mut rng, &[len])?;
            host.fft(&[0]).matches(x.fft(0)?, tolerance(len), "fft").await?;
        }
    }

    // There, a length of a thousand takes several passes, and a pass several dispatches.
    async fn lengths_past_a_small_devices_workgroups() {
        let (gpu, mut rng) = (open_small().await?, Rng::with_seed(5));
        for shape in effort(&[[70, 128, 1], [2, 600, 3]][..], &[[70, 128, 1], [2, 600, 3], [70, 512, 1], [2, 509, 1]]) {
            check_complex(&gpu, &mut rng, shape, 1).await?;
        }
        for len in effort(vec![270, 243], vec![250, 270, 243, 2048, 1215, 59_049, 601, 2 * 601, 65_536]) {
            check_real(&gpu, &mut rng, &[len, if len < 1000 { 8 } else { 2 }], 0).await?;
            if effort(false, true) {
                check_real(&gpu, &mut rng, &[2, len], 1).await?;
            }
        }
    }

    async fn f64_is_as_exact_as_its_type_or_refused() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(6));
        if !has_64_bits(&gpu) {
            let x = lanework::Array::<f32>::zeros(&gpu, [4])?;
            crate::harness::refused(x.cast::<f64>().fft(0), &["fft", "f64", "SHADER_"]);
            return Ok(());
        }
        for len in effort(vec![19], vec![1, 60, 19, 1000, 1009, 4096, 30_030, 65_537, 1 << 20]) {
            let (host, x) = random::<Complex<f64>>(&gpu, &mut rng, &[2, len])?;
            host.ifft(&[1]).matches(x.ifft(1)?, 4e-15, "ifft").await?;
        }
        for len in effort(vec![12], vec![12, 15, 38, 1 << 16]) {
            let (host, x) = random::<f64>(&gpu, &mut rng, &[2, len])?;
            host.rfft(&[1]).matches(x.rfft(1)?, 4e-15, "rfft").await?;
            host.matches(x.rfft(1)?.irfft(1, len)?, 4e-15, "irfft").await?;
        }
    }

    async fn every_tuned_choice_is_right() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(7));
        let quick = [("radix", "4"), ("lanes", "256"), ("line_bytes", "32"), ("shelf_bytes", "2048")];
        for gpu in tuned(&gpu, "fft", &quick) {
            check_complex(&gpu, &mut rng, &[2, 120, 11], 1).await?;
            if effort(false, true) {
                let lengths = [6, 34, 61, 143, 1000, 2048, 45_045];
                let [one, other] = [0; 2].map(|_| rng.choice(lengths).unwrap());
                check_complex(&gpu, &mut rng, &[13, one], 1).await?;
                let beside = rng.usize(1..3);
                check_real(&gpu, &mut rng, &[3, other, beside], 1).await?;
            }
        }
    }
}
