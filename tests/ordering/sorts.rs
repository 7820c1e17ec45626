//! Sorts.

use std::cmp::Ordering;

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Complex, Element, Ordered, f16};

use super::{lengths, numbers, repeats, shape_and_axis};
use crate::arrays::host::{Host, disguised, has_64_bits};
use crate::harness::tunings::tuned;
use crate::harness::{Outcome, all, builder, effort, open, open_small, refused};

/// The positions of `line` in a stable order with NaN last.
fn order<T: PartialOrd>(line: &[T], is_descending: bool) -> Vec<u32> {
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    let mut order: Vec<u32> = (0..line.len() as u32).collect();
    order.sort_by(|&a, &b| {
        let (a, b) = (&line[a as usize], &line[b as usize]);
        let by_size = a.partial_cmp(b).map(|order| if is_descending { Ordering::reverse(order) } else { order });
        by_size.unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
    });
    order
}

/// An element of any bits, or often one of a few: for floats, both zeros, an infinity and two NaNs.
fn any<T: Element>(rng: &mut Rng) -> T::Stored {
    let sign = 1u64 << (8 * size_of::<T>() - 1);
    let infinity = [0, 0x7c00, 0x7f80_0000, 0x7ff0 << 48][size_of::<T>().ilog2() as usize];
    let few = [0, sign, infinity, infinity | sign, sign - 1, u64::MAX, 1 << 32, 5];
    let bits = if rng.bool() { rng.u64(..) } else { few[rng.usize(..few.len())] };
    bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()])
}

async fn sorts<T: Ordered<Stored = T> + PartialOrd>(
    gpu: &Gpu,
    rng: &mut Rng,
    cases: std::ops::Range<usize>,
) -> Outcome {
    for case in cases {
        let ((shape, axis), is_descending) = (shape_and_axis(rng, case), rng.bool());
        let host = Host::from_fn(&shape, |_| any::<T>(rng));
        let sorting = disguised(gpu, rng, &host, T::default())?.sorting(axis);
        let sorting = if is_descending { sorting.descending() } else { sorting };
        let last: Vec<_> = (0..shape.len()).filter(|&other| other != axis).chain([axis]).collect();
        let (positions, keys) = (sorting.argsort()?.permute(&last)?.read(), sorting.sort()?.permute(&last)?.read());

        let lines = host.lanes(&[axis]).data;
        let exact: Vec<_> = lines
            .iter()
            .flat_map(|line| order(line, is_descending).into_iter().map(|i| (i, line[i as usize])))
            .collect();
        let what = format!("{sorting:?}");
        assert!(positions.await?.into_iter().eq(exact.iter().map(|pair| pair.0)), "{what}");
        assert!(
            keys.await?.iter().map(bytemuck::bytes_of).eq(exact.iter().map(|pair| bytemuck::bytes_of(&pair.1))),
            "{what}"
        );
    }
    Ok(())
}

async fn firsts<T: Ordered<Stored = T> + PartialOrd>(
    gpu: &Gpu,
    rng: &mut Rng,
    cases: std::ops::Range<usize>,
) -> Outcome {
    for case in cases {
        let (axis, is_descending, mut shape) = (case % 2, case % 4 < 2, vec![9, 9]);
        shape[axis] = rng.usize(effort(3700..4000, 60_000..70_000));
        let k = [rng.usize(1..20), shape[axis] / 20][case % 3 / 2];
        // Most lines are one value, often NaN, but for a few others.
        let usual: Vec<_> = (0..9).map(|_| any::<T>(rng)).collect();
        let host = Host::from_fn(&shape, |at| {
            if rng.usize(..=at[1 - axis] * 50) == 0 { any::<T>(rng) } else { usual[at[1 - axis]] }
        });
        let sorting = host.upload(gpu)?.sorting(axis);
        let found = if is_descending { sorting.descending() } else { sorting }.first(k)?.1.permute([1 - axis, axis])?;
        let lines = host.lanes(&[axis]).data;
        let exact = lines.iter().flat_map(|line| order(line, is_descending).into_iter().take(k));
        assert!(found.read().await?.into_iter().eq(exact), "{k} of {shape:?}, case {case}");
    }
    Ok(())
}

gpu_tests! {
    async fn pairs_are_stable_around_every_boundary() {
        let mut rng = Rng::with_seed(1);
        for (gpu, most) in [(open().await?, effort(17_000, 4_000_000)), (open_small().await?, effort(1100, 30_000))] {
            let mut checks = Vec::new();
            for (kind, len) in lengths(most).into_iter().chain([40_003]).enumerate() {
                let [keys, values] = [kind, 0].map(|kind| Host { shape: vec![len], data: numbers(&mut rng, kind, len) });
                let (found, order) = (keys.upload(&gpu)?.sort_by_key(values.upload(&gpu)?, 0)?, order(&keys.data, false));
                for (host, found) in [(keys, found.0), (values, found.1)] {
                    checks.push(Host::from_fn(&[len], |at| host.data[order[at[0]] as usize]).check(&found, format!("kind {kind}")));
                }
            }
            all(checks).await?;
        }
    }

    async fn short_lines_of_every_length_are_stable() {
        let (gpu, mut rng, mut checks) = (open().await?, Rng::with_seed(12), Vec::new());
        for (len, kind) in (1..=257).flat_map(|len| [(len, 0), (len, 4)]) {
            let keys = Host { shape: vec![9, len], data: numbers(&mut rng, kind, 9 * len) };
            let exact = Host { shape: vec![9, len], data: keys.data.chunks(len).flat_map(|line| order(line, false)).collect() };
            checks.push(exact.check(&keys.upload(&gpu)?.argsort(1)?, format!("kind {kind}")));
        }
        all(checks).await?;
    }

    async fn every_real_type_sorts_either_way_along_any_axis_and_keeps_its_bits() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        sorts::<f32>(&gpu, &mut rng, 1..effort(3, 24)).await?;
        for_types!([u8, i32, f16], [u64, f64], sorts(&gpu, &mut rng, 2..effort(3, 16)));
        if has_64_bits(&gpu) {
            // Long enough for a pass for each digit.
            let keys: Vec<_> = (0..effort(20_001, 700_001)).map(|_| any::<f64>(&mut rng)).collect();
            let found = Array::from_slice(&gpu, [keys.len()], &keys)?.sorting(0).descending().sort()?.read().await?;
            assert!(found.into_iter().map(f64::to_bits).eq(order(&keys, true).into_iter().map(|i| keys[i as usize].to_bits())));
        }
        if effort(false, true) {
            for_types!([u32], [i64], sorts(&gpu, &mut rng, 0..16));
        }
    }

    async fn values_of_any_type_follow_their_keys_and_the_largest_are_found() {
        let gpu = open().await?;
        let x = Array::from_slice(&gpu, [2, 3], &[3.0, f32::NAN, 7.0, 1.0, 1.0, -2.0])?;
        let (values, positions) = x.top_k(2, 1)?;
        assert_eq!((values.read().await?, positions.read().await?), (vec![7.0, 3.0, 1.0, 1.0], vec![2, 0, 0, 1]));
        let (truths, z) = x.greater(2.0).sort_by_key(x.coordinate(1)?.cast::<Complex<f32>>(), 1)?;
        assert_eq!(truths.slice(s![0])?.read().await?, [false, true, true]);
        assert_eq!(z.re().slice(s![0])?.eval()?.read().await?, [1.0, 0.0, 2.0]);
        assert_eq!((x.slice(s![..0])?.sort(1)?.shape(), x.top_k(0, 0)?.1.shape()), (&[0, 3][..], &[0, 3][..]));

        refused(x.sort_by_key(x.slice(s![0])?, 1), &["sort_by_key", "[2, 3]", "[3]"]);
        refused(x.argsort(2), &["argsort: axis 2"]);
        refused(x.top_k(4, 1), &["top_k", "4", "[2, 3]"]);
    }

    async fn the_first_of_long_lines_are_those_of_the_whole_sort() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(5));
        firsts::<f32>(&gpu, &mut rng, 0..effort(1, 12)).await?;
        if effort(false, true) {
            // These all round to one value.
            let mut halves = Array::<f16>::zeros(&gpu, [16_384])?;
            halves.assign(s![9000], 0.5)?;
            assert_eq!((halves + 2048.0).top_k(1, 0)?.1.read().await?, [0]);
            for_types!([u8, i32, f16], [u64, f64], firsts(&gpu, &mut rng, 0..8));
        }
    }

    async fn keys_are_sorted_within_their_key_bits_and_refused_past_them() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        let mut host = Host::from_fn(&[9001], |_| rng.i32(0..1 << 11));
        let found = host.upload(&gpu)?.sorting(0).key_bits(11).descending().argsort()?;
        assert!(found.read().await? == order(&host.data, true));
        for wrong in [1 << 11, -1] {
            host.data[9000] = wrong;
            refused(host.upload(&gpu)?.sorting(0).key_bits(11).descending().argsort()?.read().await, &["sort", "out of range", "key_bits"]);
        }
        if gpu.capabilities().features.contains(lanework::wgpu::Features::SHADER_INT64) {
            for bits in effort(vec![40], vec![9, 32, 33, 40, 63]) {
                let mut host = Host::from_fn(&[5001], |_| (rng.u64(..) >> (64 - bits)) as i64);
                let keys = host.upload(&gpu)?.sorting(0).key_bits(bits);
                if effort(false, true) {
                    let (_, positions) = keys.clone().descending().sort_by_key(Array::arange(&gpu, 0u32, 5001, 1)?)?;
                    assert!(positions.read().await? == order(&host.data, true), "{bits} bits");
                }
                host.data.sort_unstable();
                host.clone().check(&keys.sort()?, format!("{bits} bits")).await?;
                host.data[77] = if bits < 63 { 1 << bits } else { -1 };
                refused(host.upload(&gpu)?.sorting(0).key_bits(bits).sort()?.read().await, &["sort", "key_bits"]);
            }
        }
    }

    async fn narrow_keys_and_pairs_need_little_scratch() {
        let len = 1 << 17;
        // The input, the result, and the scratch.
        let check = |gpu: &Gpu, bytes: u64| assert!(gpu.stats().allocated_bytes <= bytes * len as u64 * 13 / 4 + 8192, "{:?}", gpu.stats());
        let gpu = open().await?;
        drop(Array::<u8>::zeros(&gpu, [len])?.sort(0)?);
        check(&gpu, 1);
        gpu.finish().await?;
        gpu.trim();
        drop(Array::<u32>::zeros(&gpu, [len])?.sort_by_key(Array::<u32>::zeros(&gpu, [len])?, 0)?);
        check(&gpu, 8);

        // Room for the keys, the result, and a quarter more than keys and positions. Idle memory is freed to fit.
        let budget = |key: u64, result: u64, data: u64| builder().memory_budget((key + result + data * 5 / 4) * len as u64).open();
        Array::<u32>::zeros(&budget(4, 4, 8).await?, [len])?.argsort(0)?.read().await?;
        if effort(false, gpu.capabilities().features.contains(lanework::wgpu::Features::SHADER_INT64)) {
            Array::<u64>::zeros(&budget(8, 8, 8).await?, [len])?.sort(0)?.read().await?;
            Array::<u64>::zeros(&budget(8, 4, 12).await?, [len])?.argsort(0)?.read().await?;
        }
    }

    async fn a_large_sort_repeats_and_needs_little_scratch() {
        let (gpu, len) = (open().await?, effort(1 << 19, 1 << 24));
        let keys = Random::new(&gpu, 4).bits([len])?;
        let first = keys.sort(0)?;
        gpu.finish().await?;
        // The input, the result, and the scratch.
        assert!(gpu.stats().allocated_bytes <= 4 * len as u64 * 13 / 4 + 4096, "{:?}", gpu.stats());
        let mut exact = keys.read().await?;
        exact.sort_unstable();
        assert!(first.read().await? == exact);
        repeats(&gpu, || keys.sort(0)).await?;
        if effort(false, true) {
            repeats(&gpu, || (&keys % 1000).argsort(0)).await?;
            repeats(&gpu, || (keys.reshape([len / 1024, 1024])? % 1000).argsort(1)).await?;
        }
    }

    async fn every_tuned_choice_is_right() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(20));
        for gpu in tuned(&gpu, "sort", &[("held", "4"), ("lanes", "64"), ("part", "8192")]) {
            for &[lines, len] in effort(&[[2, 9001]][..], &[[2, 70_001], [5, 127], [3, 1000]]) {
                let keys: Vec<_> = (0..lines * len).map(|_| rng.u32(..) & 0xf0f0_8181).collect();
                let exact: Vec<_> = keys.chunks(len).flat_map(|line| order(line, false)).collect();
                assert!(Array::from_slice(&gpu, [lines, len], &keys)?.argsort(1)?.read().await? == exact, "{lines} of {len}");
            }
        }
    }
}
