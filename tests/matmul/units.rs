//! `f16` and the split mode: on the matrix units where the device has them, and without.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Error, Precision, f16};

use super::host::Lay::{Columns, Dense, Rows, Shifted};
use super::host::{Host, LAYS, Pair, lay_pairs, open_card, side};
use crate::harness::platform::setting;
use crate::harness::{Outcome, builder, effort, open};

fn uses_units(sources: Vec<String>) -> bool {
    sources.iter().any(|source| source.contains("coopMultiplyAdd"))
}

/// Sizes that pass a tile and a slab: the software driver's, or any.
fn sizes(rng: &mut Rng) -> [usize; 3] {
    effort([37, 21, 36], [0; 3].map(|_| rng.usize(130..400)))
}

fn split(pair: &Pair<f32>) -> lanework::Product<'_, f32> {
    pair.a.matmul_with(&pair.b).precision(Precision::Split)
}

/// Holds the split product of two matrices to its documented bound, wherever `f32` can hold it.
async fn check_bound(pair: &Pair<f32>) -> Outcome {
    let ([a, b], got) = (&pair.hosts, split(pair).eval()?.read().await?);
    let [k, n] = b.shape[..] else { unreachable!() };
    let norm = |line: &mut dyn Iterator<Item = &f64>| line.map(|x| x * x).sum::<f64>().sqrt();
    for (at, (got, [exact, size])) in got.into_iter().zip(pair.exact().sums).enumerate() {
        let norms = norm(&mut a.values[at / n * k..][..k].iter()) * norm(&mut b.values[at % n..].iter().step_by(n));
        let bound = (2f64.powi(-18) + k as f64 * 2f64.powi(-26)) * norms + k as f64 * f64::from(f32::MIN_POSITIVE);
        let is_right = match exact {
            _ if !exact.is_finite() => !got.is_finite(),
            _ if size == 0.0 => got == 0.0,
            _ => size > f32::MAX.into() || (f64::from(got) - exact).abs() <= bound,
        };
        assert!(is_right, "{}: element {at} is {got:e}, not {exact:e}", pair.describe());
    }
    Ok(())
}

gpu_tests! {
    async fn f16_is_summed_in_f32_and_on_the_units_if_there_are_any() {
        let (gpu, mut rng) = (open_card().await?, Rng::with_seed(1));
        let has_units = gpu.capabilities().matrix_units.is_some();
        if let Some(width) = setting("LANEWORK_TEST_SUBGROUP").filter(|_| setting("LANEWORK_TEST_LAYER").is_some()) {
            assert_eq!(has_units, width == "8");
        }
        for lays in lay_pairs(&[[Rows, Rows], [Shifted, Columns]]) {
            let [m, k, n] = sizes(&mut rng);
            let pair = Pair::<f16>::new(&gpu, &mut rng, [&[2, m, k], &[2, k, n]], lays)?;
            assert_eq!(uses_units(pair.a.matmul_with(&pair.b).wgsl(|sums| sums.cast::<f16>())?), has_units);
            pair.check(pair.a.matmul(&pair.b))?.await?;
        }
        // Large enough for the largest tile.
        for lays in effort(vec![], vec![[Rows, Rows], [Columns, Rows]]) {
            let pair = Pair::<f16>::new(&gpu, &mut rng, [&[2040, 139], &[139, 2044]], lays)?;
            pair.check(pair.a.matmul(&pair.b))?.await?;
        }
        // Sums in `f16` would stop growing at 2,048.
        let ones = Array::from_slice(&gpu, [9, 5000], &vec![f16::ONE; 9 * 5000])?;
        assert_eq!(ones.matmul_with(&ones.transpose()?).eval_with(|sums| sums)?.read().await?, [5000.0; 81]);
    }

    async fn f16_is_right_with_a_short_side() {
        let (gpu, mut rng) = (open_card().await?, Rng::with_seed(3));
        // So many rows that end inside words are rounded by a kernel of their own.
        let mut shapes = vec![([1, 38_001, 5, 7], [Dense; 2])];
        // Only these units have tiles for each such shape.
        if gpu.capabilities().matrix_units.is_some_and(|units| units.size == 16) {
            for [m, n] in [[7, 9], [13, 30], [16, 200], [31, 8], [32, 32], [20, 67], [150, 3], [99, 24]] {
                let lays = |rng: &mut Rng| [0; 2].map(|_| LAYS[rng.usize(..LAYS.len())]);
                shapes.extend([11, 27, 9001].map(|k| ([rng.usize(1..4), m, k, n], lays(&mut rng))));
            }
        }
        for ([batch, m, k, n], lays) in shapes {
            let pair = Pair::<f16>::new(&gpu, &mut rng, [&[batch, m, k], &[batch, k, n]], lays)?;
            pair.check(pair.a.matmul(&pair.b))?.await?;
        }
    }

    async fn f16_is_right_at_any_shape() {
        let (gpu, mut rng) = (open_card().await?, Rng::with_seed(2));
        let random: Vec<_> = (0..effort(0, 40)).map(|_| [0; 3].map(|_| side(&mut rng, 1200))).collect();
        for [m, k, n] in [[9, 13, 7], [11, 70, 1]].into_iter().chain(random).chain(effort(None, Some([2100, 50, 2104]))) {
            let pair = Pair::<f16>::new(&gpu, &mut rng, [&[m, k], &[k, n]], [Rows; 2])?;
            pair.check(pair.a.matmul(&pair.b))?.await?;
        }
    }

    async fn narrow_products_with_a_large_operand_have_the_sums_of_their_integers() {
        let gpu = open().await?;
        if gpu.capabilities().matrix_units.is_some_and(|units| units.size == 16) {
            let large = Random::new(&gpu, 1).integers([4104, 4096], -9..9)?;
            for (side, is_turned) in [24, 40, 104].into_iter().flat_map(|side| [(side, false), (side, true)]) {
                let turned = |array: Array<f16>| if is_turned { array.transpose()?.eval()?.transpose() } else { Ok(array) };
                for (a, b) in [(large.slice(s![..side, ..4096])?, large.slice(s![8..])?), (large.clone(), large.slice(s![8.., ..side])?)] {
                    let halves = [a.cast::<f16>().eval()?, turned(b.cast::<f16>().eval()?)?];
                    let found = halves[0].matmul_with(&halves[1]).eval_with(|sums| sums.cast::<i32>())?;
                    assert!(found.read().await? == a.matmul(&b)?.read().await?, "{side}, {is_turned}");
                }
            }
        }
    }

    async fn units_that_are_turned_off_or_distrusted_are_not_used() {
        let (off, distrusted) = (builder().no_matrix_units().open().await?, open().await?);
        assert_eq!(off.capabilities().matrix_units, None);
        if distrusted.capabilities().matrix_units.is_some() {
            assert!(distrusted.trusted_matrix_units(|_| Err(Error::OutOfMemory("for now".into()))).is_err());
        }
        assert_eq!(distrusted.trusted_matrix_units(|_| Err(Error::Shader("it does not compile".into())))?, None);
        for gpu in [off, distrusted] {
            let mut rng = Rng::with_seed(3);
            let pair = Pair::<f16>::new(&gpu, &mut rng, [&[2, 37, 21], &[2, 21, 36]], [Rows; 2])?;
            assert!(!uses_units(pair.a.matmul_with(&pair.b).wgsl(|sums| sums.cast::<f16>())?));
            pair.check(pair.a.matmul(&pair.b))?.await?;
            let pair = Pair::<f32>::new(&gpu, &mut rng, [&[9, 8], &[8, 12]], [Dense; 2])?;
            assert_eq!(split(&pair).eval()?.read().await?, pair.a.matmul(&pair.b)?.read().await?);
        }
    }

    async fn the_split_mode_is_as_accurate_as_f32() {
        let (gpu, mut rng) = (open_card().await?, Rng::with_seed(4));
        for lays in lay_pairs(&[[Rows, Rows]]) {
            let [m, k, n] = sizes(&mut rng);
            let pair = Pair::<f32>::new(&gpu, &mut rng, [&[2, m, k], &[k, n]], lays)?;
            assert_eq!(uses_units(split(&pair).wgsl(|sums| sums)?), gpu.capabilities().matrix_units.is_some());
            pair.check(split(&pair).eval())?.await?;
        }
        let random: Vec<_> = (0..effort(0, 30)).map(|_| [0; 3].map(|_| side(&mut rng, 600))).collect();
        for [m, k, n] in [[6, 0, 8], [12, 3000, 8]].into_iter().chain(random).chain(effort(None, Some([1500, 40, 1501]))) {
            let batches: [&[usize]; 2] = effort([&[], &[]], [&[2, 1], &[2]]);
            let pair = Pair::<f32>::new(&gpu, &mut rng, [&[batches[0], &[m, k]].concat(), &[batches[1], &[k, n]].concat()], [Rows; 2])?;
            if effort(false, true) {
                pair.exact().then(|sum, _| 2.0 * sum).check(&split(&pair).alpha(2.0).eval()?, pair.describe()).await?;
            }
            pair.check(split(&pair).eval())?.await?;
        }
    }

    async fn the_split_mode_takes_any_scale_zeros_and_specials() {
        let (gpu, mut rng) = (open_card().await?, Rng::with_seed(5));
        for lays in lay_pairs(&[[Rows, Rows]]) {
            let [m, k, n] = sizes(&mut rng);
            let [mut a, mut b] = [[m, k], [k, n]].map(|shape| Host::random::<f32>(&mut rng, &shape));
            let mut scales = |lines: usize| {
                let random = (6..lines).map(|_| 10f64.powi(rng.i32(-30..=30)));
                [0.0, 1e30, 1e-30, 3e38, 1e-36, 1e30].into_iter().chain(random).collect::<Vec<_>>()
            };
            let (rows, columns) = (scales(m), scales(n));
            // Row 5 and column 5 are huge, and never meet.
            let scaled = |value: f64, scale: f64, is_gap: bool| if is_gap { 0.0 } else { f64::from((value * scale) as f32) };
            for (at, value) in a.values.iter_mut().enumerate() {
                *value = scaled(*value, rows[at / k], (at / k == 5 && at % k % 2 == 0) || (value.abs() < 0.02));
            }
            for (at, value) in b.values.iter_mut().enumerate() {
                *value = scaled(*value, columns[at % n], (at % n == 5 && at / n % 2 == 1) || (value.abs() < 0.02));
            }
            (a.values[7 * k + 3], a.values[9 * k - 1]) = (f64::NAN, f64::INFINITY);
            (b.values[2 * n + 7], b.values[k * n - 1]) = (f64::NEG_INFINITY, f64::NAN);
            check_bound(&Pair::of(&gpu, &mut rng, [a, b], lays)?).await?;
        }
    }
}
