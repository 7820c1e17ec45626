//! Sizes, layouts, batches, types and tiles.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Error, Factor, Tile};

use super::host::Lay::{self, Columns, Dense, Rows, Scattered, Shifted};
use super::host::{LAYS, Pair, Sample, lay_pairs, open_card, side};
use crate::arrays::host::has_64_bits;
use crate::harness::tunings::{open_tunable, tuned};
use crate::harness::{Check, Outcome, all, effort, floats, open, open_small, refused};

const fn tile(rows: u32, columns: u32, depth: u32, block_rows: u32, block_columns: u32) -> Tile {
    Tile { rows, columns, depth, block_rows, block_columns }
}

fn check<T: Sample + Factor>(
    gpu: &Gpu,
    rng: &mut Rng,
    shapes: [&[usize]; 2],
    lays: [Lay; 2],
) -> Result<impl Check + use<T>, Error> {
    let pair = Pair::<T>::new(gpu, rng, shapes, lays)?;
    pair.check(pair.a.matmul(&pair.b))
}

/// A product in tiles and one by teams, and in a thorough run large ones in every layout.
async fn check_type<T: Sample + Factor>(gpu: &Gpu, seed: u64) -> Outcome {
    let mut rng = Rng::with_seed(seed);
    for lays in lay_pairs(&[[Rows, Rows]]) {
        let [m, k, n] = effort([21, 19, 20], [0; 3].map(|_| rng.usize(100..300)));
        check::<T>(gpu, &mut rng, [&[m, k], &[k, n]], lays)?.await?;
        check::<T>(gpu, &mut rng, [&[m, k], &[k]], lays)?.await?;
    }
    Ok(())
}

gpu_tests! {
    async fn every_size_up_to_past_two_tiles_is_right() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        let mut checks = Vec::new();
        for size in 0..=effort(40, 260) {
            for axis in 0..3 {
                let mut sizes = [0; 3].map(|_| rng.usize(2..20));
                sizes[axis] = size;
                let [m, k, n] = sizes;
                checks.push(check::<f32>(&gpu, &mut rng, [&[m, k], &[k, n]], [effort(Rows, Dense), Dense])?);
            }
        }
        all(checks).await?;
    }

    async fn each_tile_is_right_at_its_edges() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        // The first has blocks of several runs and quads, and the second more invocations than loads.
        let mut tiles = vec![(tile(16, 32, 4, 8, 8), [Columns, Shifted]), (tile(8, 32, 4, 1, 4), [Columns, Rows])];
        let large = Tile::defaults().chain([tile(32, 64, 4, 16, 16), tile(1, 4, 4, 1, 4), tile(4, 16, 64, 2, 4)]);
        let lays = [[Rows, Rows], [Columns, Columns], [Shifted, Shifted], [Dense, Dense]];
        tiles.extend(large.flat_map(|tile| lays.map(|lays| (tile, lays))).filter(|_| effort(false, true)));
        for (tile, lays) in tiles {
            let [m, k, n] = [tile.rows, tile.depth, tile.columns].map(|size| size as usize);
            let whole_quads = effort(vec![], vec![[m, k, n], [2 * m + 1, 2 * k + 4, 2 * n + 4], [1, 1, 1]]);
            for [m, k, n] in [[m + 3, 3 * k + 1, 2 * n - 1], [9 * m + 1, k, n + 2]].into_iter().chain(whole_quads) {
                let pair = Pair::<f32>::new(&gpu, &mut rng, [&[m, k], &[k, n]], lays)?;
                match pair.a.matmul_with(&pair.b).tile(tile).eval() {
                    // A few default tiles are for devices with more.
                    Err(Error::Limit(_)) if gpu.capabilities().limits.max_compute_workgroup_storage_size <= 16 << 10 && tile.depth > 8 => {}
                    product => pair.check(product)?.await?,
                }
            }
        }
    }

    async fn views_are_read_in_place() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        for lays in lay_pairs(&[[Columns, Columns], [Shifted, Shifted], [Scattered, Scattered]]) {
            let pair = Pair::<f32>::new(&gpu, &mut rng, [&[19, 23], &[23, 20]], lays)?;
            let before = gpu.stats().allocated_bytes;
            let product = pair.a.matmul_with(&pair.b).parts(1).eval();
            assert!(gpu.stats().allocated_bytes <= before + 19 * 20 * 4 + 256, "{} made a copy", pair.describe());
            pair.check(product)?.await?;
        }
        let (row, ones) = (Array::from_slice(&gpu, [3], &[1.0f32, 2.0, 4.0])?, Array::from_slice(&gpu, [], &[1.0])?);
        assert_eq!(row.broadcast_to([2, 3])?.matmul(&ones.broadcast_to([3, 2])?)?.read().await?, [7.0; 4]);
    }

    async fn batches_broadcast_and_vectors_lose_their_axis() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(4));
        let shapes: [[&[usize]; 2]; 12] = [
            [&[3, 9, 8], &[3, 8, 12]],
            [&[2, 3, 9, 8], &[8, 12]],
            [&[9, 8], &[5, 8, 12]],
            [&[2, 1, 9, 8], &[3, 8, 12]],
            [&[5, 1, 8], &[8, 12]],
            [&[0, 9, 8], &[1, 8, 12]],
            [&[700, 3, 3], &[700, 3, 3]],
            [&[2, 9, 37], &[37]],
            [&[37], &[2, 37, 9]],
            [&[300, 1024], &[1024]],
            [&[5001], &[5001]],
            [&[0], &[0]],
        ];
        for lays in lay_pairs(&[[Dense, Dense]]) {
            let checks = shapes.iter().map(|&shapes| check::<f32>(&gpu, &mut rng, shapes, lays));
            all(checks.collect::<Result<_, _>>()?).await?;
        }
    }

    async fn random_shapes_are_right_on_large_and_small_devices() {
        let mut rng = Rng::with_seed(5);
        for (gpu, most) in [(open_card().await?, effort(200, 1500)), (open_small().await?, 200)] {
            for _ in 0..effort(6, 60) {
                let [m, k, n] = [0; 3].map(|_| side(&mut rng, most));
                let lays = [0; 2].map(|_| effort(Rows, LAYS[rng.usize(..LAYS.len())]));
                check::<f32>(&gpu, &mut rng, [&[m, k], &[k, n]], lays)?.await?;
            }
            check::<f32>(&gpu, &mut rng, [&[70, 3001], &[3001, 52]], [Rows; 2])?.await?;
        }
    }

    async fn any_number_of_parts_gives_the_product() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(6));
        for shapes in [[&[2, 9, 1001][..], &[2, 1001, 12]], [&[3, 70_001], &[70_001]]] {
            let pair = Pair::<f32>::new(&gpu, &mut rng, shapes, [Rows; 2])?;
            for parts in [1, 2, 7, 4096] {
                pair.check(pair.a.matmul_with(&pair.b).parts(parts).eval())?.await?;
            }
        }
    }

    async fn a_deep_product_is_never_cut_short() {
        let (gpu, k) = (open().await?, 10_000_001);
        let ones = Array::from_slice(&gpu, [k], &vec![1.0f32; k])?;
        assert_eq!(ones.matmul(&ones)?.item().await?, k as f32);
        // More slabs than a loop may have on some drivers, in one part.
        let wide = ones.slice(lanework::s![..12 * 300_000])?;
        let product = wide.reshape([12, 300_000])?.matmul_with(&wide.reshape([300_000, 12])?).parts(1).eval()?;
        assert_eq!(product.read().await?, [300_000.0; 144]);
    }

    async fn integers_are_exact_and_wrap() {
        let gpu = open_card().await?;
        check_type::<i32>(&gpu, 7).await?;
        if effort(false, true) {
            check_type::<u32>(&gpu, 8).await?;
        }
        let mut rng = Rng::with_seed(9);
        let (a, b) = (crate::harness::words(&mut rng, 7 * 8), crate::harness::words(&mut rng, 8 * 8));
        let exact = (0..7 * 8).map(|at| (0..8).fold(0u32, |sum, i| sum.wrapping_add(a[at / 8 * 8 + i].wrapping_mul(b[i * 8 + at % 8]))));
        let product = Array::from_slice(&gpu, [7, 8], &a)?.matmul(&Array::from_slice(&gpu, [8, 8], &b)?)?;
        assert_eq!(product.read().await?, exact.collect::<Vec<_>>());
    }

    async fn f64_is_right_or_refused() {
        let gpu = open_card().await?;
        if has_64_bits(&gpu) {
            check_type::<f64>(&gpu, 10).await?;
        } else {
            refused(check_type::<f64>(&gpu, 10).await, &["f64", "feature"]);
        }
    }

    async fn nan_reaches_only_its_own_row_and_column() {
        let gpu = open().await?;
        let (mut a, mut b) = ([1.0f32; 7 * 8], [1.0; 8 * 8]);
        (a[8], b[8]) = (f32::NAN, f32::NAN);
        let c = Array::from_slice(&gpu, [7, 8], &a)?.matmul(&Array::from_slice(&gpu, [8, 8], &b)?)?.read().await?;
        for (at, value) in c.into_iter().enumerate() {
            assert!(if at / 8 == 1 || at % 8 == 0 { value.is_nan() } else { value == 8.0 }, "element {at} is {value}");
        }
    }

    async fn sizes_are_arguments_and_the_bits_repeat() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(11));
        for k in (4..2000).step_by(44) {
            let a = Array::from_slice(&gpu, [12, k], &floats(&mut rng, 12 * k))?;
            let b = Array::from_slice(&gpu, [k, 8], &floats(&mut rng, k * 8))?;
            let (c, again) = (a.matmul(&b)?, a.matmul(&b)?.read());
            assert_eq!((c.shape(), c.read().await?), (&[12, 8][..], again.await?));
        }
        assert!(gpu.stats().compiled_pipelines <= 4, "{:?}", gpu.stats());
    }

    async fn a_compiled_product_overwrites_its_output() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(12));
        for k in [0, 24] {
            let pair = Pair::<f32>::new(&gpu, &mut rng, [&[9, k], &[k, 12]], [Dense; 2])?;
            let mut c = gpu.upload(&[f32::NAN; 9 * 12])?;
            Matmul::builder(9, k, 12).build(&gpu)?.run(pair.a.buffer()?, pair.b.buffer()?, &mut c)?;
            pair.check(Array::<f32>::from_buffer([9, 12], c))?.await?;
        }
    }

    async fn what_does_not_fit_is_refused() {
        // With a large card's submissions, the product of too many dispatches would be taken on, for minutes.
        let gpu = crate::harness::builder().max_cost(2_000_000_000).open().await?;
        let zeros = |shape: &[usize]| Array::<f32>::zeros(&gpu, [])?.broadcast_to(shape);
        let product = |a: &[usize], b: &[usize]| zeros(a)?.matmul(&zeros(b)?);
        refused(product(&[3, 4], &[5, 2]), &["matmul: cannot multiply [3, 4] by [5, 2]: the inner sizes 4 and 5 differ"]);
        refused(product(&[4], &[5]), &["[4] by [5]"]);
        refused(product(&[], &[4, 2]), &["[] by [4, 2]", "one axis"]);
        refused(product(&[2, 3, 4], &[5, 4, 2]), &["[2, 3, 4] by [5, 4, 2]", "broadcast"]);
        refused(product(&[1 << 20, 0], &[0, 1 << 20]), &["matmul", "f32", "limit"]);
        refused(product(&[3 << 30], &[3 << 30]), &["matmul", "inner size", "limit"]);
        refused(product(&[4096, 1 << 28], &[1 << 28, 4096]), &["matmul", "dispatches"]);
        assert_eq!(product(&[0, 1 << 30], &[1 << 30, 0])?.shape(), [0, 0]);

        let matmul = Matmul::builder(2, 3, 4).build(&gpu)?;
        refused(matmul.run(&gpu.zeros(6)?, &gpu.zeros(12)?, &mut gpu.zeros(9)?), &["`c` has 9", "[2, 4]"]);
        refused(Matmul::builder(8, 8, 8).parts(0).build(&gpu), &["0 parts"]);
        for (tile, cause) in [
            (tile(24, 32, 8, 4, 4), "`rows` is 24"),
            (tile(32, 32, 8, 0, 4), "`block_rows` is 0"),
            (tile(256, 256, 4, 1, 4), "invocations"),
            (tile(256, 256, 64, 16, 16), "workgroup memory"),
        ] {
            refused(Matmul::builder(8, 8, 8).tile(tile).build(&gpu), &[cause]);
        }
    }

    async fn every_tuned_tile_is_right_at_its_edges() {
        let (gpu, mut rng) = (open_tunable().await?, Rng::with_seed(30));
        let jobs = [("ragged", 365, [Shifted, Columns]), ("large", 364, [Rows, Rows]), ("medium", 129, [Columns, Scattered])];
        for &(job, side, lays) in &jobs[..effort(1, 3)] {
            for (i, gpu) in tuned(&gpu, &format!("matmul.{job}"), &[("tile", "32x32x16/4x4")]).enumerate() {
                let pair = Pair::<f32>::new(&gpu, &mut rng, [&[side, 36], &[36, side + 8]], lays)?;
                pair.check(pair.a.matmul(&pair.b))?.await?;
                assert!(i > 0 || pair.a.matmul_with(&pair.b).wgsl(|sums| sums)?[0].contains("@workgroup_size(64)"));
            }
        }
        for gpu in tuned(&gpu, "matmul.units", &[("tile", "32x32x16/16x16")]).filter(|_| effort(false, true)) {
            check::<lanework::f16>(&gpu, &mut rng, [&[365, 104], &[104, 376]], [Dense, Dense])?.await?;
            check::<lanework::f16>(&gpu, &mut rng, [&[368, 72], &[72, 376]], [Columns, Columns])?.await?;
        }
    }
}
