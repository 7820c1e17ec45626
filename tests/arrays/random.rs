//! Random numbers, against Random123's known answers and a Philox on the host.

use lanework::Part;
use lanework::prelude::*;

use super::host::has_64_bits;
use crate::harness::{Outcome, open, open_small, refused};

fn philox(seed: u64, counter: u128) -> [u32; 4] {
    let (mut words, mut key) =
        ([0, 32, 64, 96].map(|shift| (counter >> shift) as u32), [seed as u32, (seed >> 32) as u32]);
    for _ in 0..10 {
        let (a, b) = (u64::from(words[0]) * 0xd251_1f53, u64::from(words[2]) * 0xcd9e_8d57);
        words = [(b >> 32) as u32 ^ words[1] ^ key[0], b as u32, (a >> 32) as u32 ^ words[3] ^ key[1], a as u32];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    words
}

async fn normals<T: Part + Into<f64>>(gpu: &Gpu) -> Outcome {
    const LEN: usize = 400_001;
    let mut found: Vec<f64> =
        Random::new(gpu, 5).normal::<T>([LEN])?.read().await?.into_iter().map(Into::into).collect();
    for lag in 1..5 {
        let correlation = found.iter().zip(&found[lag..]).map(|(a, b)| a * b).sum::<f64>() / LEN as f64;
        assert!(correlation.abs() < 4.0 / (LEN as f64).sqrt(), "{correlation} at lag {lag}");
    }
    // Kolmogorov and Smirnov's test, which a true sample fails one time in a thousand.
    found.sort_by(f64::total_cmp);
    let gap = |(i, x): (usize, &f64)| (0.5 + 0.5 * libm::erf(x / 2f64.sqrt()) - (i as f64 + 0.5) / LEN as f64).abs();
    assert!(found.iter().enumerate().map(gap).fold(0.0, f64::max) < 1.95 / (LEN as f64).sqrt());
    assert!((-7.0..-4.0).contains(&found[0]) && (4.0..7.0).contains(&found[LEN - 1]));
    Ok(())
}

gpu_tests! {
    async fn philox_gives_the_published_values() {
        let gpu = open().await?;
        assert_eq!(Random::new(&gpu, 0).bits([4])?.read().await?, [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
        let ones = Random::new(&gpu, u64::MAX).at(u128::MAX).bits([4])?;
        assert_eq!(ones.read().await?, [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
    }

    async fn integers_and_uniforms_have_the_hosts_bits() {
        const SEED: u64 = 0x0123_4567_89ab_cdef;
        for gpu in [open().await?, open_small().await?] {
            // The counter carries through three words.
            let mut random = Random::new(&gpu, SEED).at((1 << 96) - 100);
            let words = |random: &Random| (random.counter()..).flat_map(|counter| philox(SEED, counter));
            let longs = |random: &Random| {
                (random.counter()..).flat_map(|counter| bytemuck::cast::<_, [u64; 2]>(philox(SEED, counter)))
            };
            let exact: Vec<_> = words(&random).take(9001).collect();
            assert_eq!(random.bits([9001])?.read().await?, exact);
            assert_eq!(random.counter(), (1 << 96) - 100 + 2251);
            let exact: Vec<_> = words(&random).take(21).map(|word| (word >> 8) as f32 / 16_777_216.0).collect();
            assert_eq!(random.uniform::<f32>([3, 7])?.read().await?, exact);
            for range in [-3..4, i32::MIN..i32::MAX] {
                let pick = |long: u64| (i128::from(range.start) + ((u128::from(long) * range.len() as u128) >> 64) as i128) as i32;
                let exact: Vec<_> = longs(&random).take(999).map(pick).collect();
                assert_eq!(random.integers([999], range)?.read().await?, exact);
            }
            if has_64_bits(&gpu) {
                let exact: Vec<_> = longs(&random).take(99).map(|long| (long >> 11) as f64 / 2f64.powi(53)).collect();
                assert_eq!(random.uniform::<f64>([99])?.read().await?, exact);
            }
            assert!(random.bits([0])?.read().await?.is_empty());
            refused(random.integers([1], 3..3), &["integers", "3..3"]);
        }
    }

    async fn normals_are_normal() {
        for_types!([f32], [f64], normals(&open().await?));
    }
}
