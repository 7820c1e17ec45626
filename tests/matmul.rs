//! Matmul, against `f64` on the host.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Error, Tile};

use crate::harness::{Check, all, floats, open, open_small, refused};

const fn tile(rows: u32, columns: u32, depth: u32, block_rows: u32, block_columns: u32) -> Tile {
    Tile { rows, columns, depth, block_rows, block_columns }
}

/// Multiplies random matrices into an output full of NaN, from inputs whose memory held NaN past their ends.
fn check(gpu: &Gpu, rng: &mut Rng, [m, k, n]: [usize; 3], tile: Option<Tile>) -> Result<impl Check + use<>, Error> {
    let (a, b) = (floats(rng, m * k), floats(rng, k * n));
    drop([
        gpu.upload(&vec![f32::NAN; (m * k).next_multiple_of(64)])?,
        gpu.upload(&vec![f32::NAN; (k * n).next_multiple_of(64)])?,
    ]);
    let (left, right, mut out) = (gpu.upload(&a)?, gpu.upload(&b)?, gpu.upload(&vec![f32::NAN; m * n])?);
    let builder = Matmul::builder(m, k, n);
    tile.into_iter().fold(builder, |builder, tile| builder.tile(tile)).build(gpu)?.run(&left, &right, &mut out)?;
    let read = out.read();
    Ok(async move {
        for (at, got) in read.await?.into_iter().enumerate() {
            let terms = (0..k).map(|i| f64::from(a[at / n * k + i]) * f64::from(b[i * n + at % n]));
            let (exact, size) = terms.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
            assert!(
                (f64::from(got) - exact).abs() <= 1e-6 * size,
                "{m} x {k} x {n} with {tile:?}: element {at} is {got}, not {exact}"
            );
        }
        Ok(())
    })
}

gpu_tests! {
    async fn every_size_up_to_past_two_tiles_is_right() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        let mut checks = Vec::new();
        for size in 0..=260 {
            for axis in 0..3 {
                let mut sizes = [0; 3].map(|_| rng.usize(1..20));
                sizes[axis] = size;
                checks.push(check(&gpu, &mut rng, sizes, None)?);
            }
        }
        all(checks).await?;
    }

    async fn each_tile_is_right_at_its_edges() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        let tiles = [tile(128, 128, 8, 8, 8), tile(128, 64, 8, 8, 8), tile(64, 64, 16, 8, 4), tile(32, 64, 16, 4, 4), tile(16, 32, 32, 2, 4), tile(16, 16, 32, 1, 4), tile(32, 64, 4, 16, 16), tile(16, 64, 4, 1, 4), tile(1, 4, 4, 1, 4)];
        for tile in tiles {
            let [m, k, n] = [tile.rows, tile.depth, tile.columns].map(|size| size as usize);
            for sizes in [[m, k, n], [2 * m + 1, 2 * k + 4, 2 * n + 4], [m + 3, 3 * k + 1, 2 * n - 1], [1, 1, 1], [9 * m + 1, 4, n + 4]] {
                check(&gpu, &mut rng, sizes, Some(tile))?.await?;
            }
        }
    }

    async fn random_shapes_are_right_on_large_and_small_devices() {
        let mut rng = Rng::with_seed(3);
        for gpu in [open().await?, open_small().await?] {
            for _ in 0..12 {
                let sizes = [0; 3].map(|_| rng.usize(1..400));
                check(&gpu, &mut rng, sizes, None)?.await?;
            }
            check(&gpu, &mut rng, [70, 3001, 50], None)?.await?;
        }
    }

    async fn a_deep_product_is_never_cut_short() {
        let (gpu, k) = (open().await?, 20_000_001);
        let ones = vec![1.0; k];
        let product = Array::from_slice(&gpu, [1, k], &ones)?.matmul(&Array::from_slice(&gpu, [k, 1], &ones)?)?;
        assert_eq!(product.read().await?, [k as f32]);
    }

    async fn nan_reaches_only_its_own_row_and_column() {
        let gpu = open().await?;
        let (mut a, mut b) = ([1.0; 3 * 5], [1.0; 5 * 3]);
        (a[5], b[3]) = (f32::NAN, f32::NAN);
        let c = Array::from_slice(&gpu, [3, 5], &a)?.matmul(&Array::from_slice(&gpu, [5, 3], &b)?)?.read().await?;
        for (at, value) in c.into_iter().enumerate() {
            assert!(if at / 3 == 1 || at % 3 == 0 { value.is_nan() } else { value == 5.0 }, "element {at} is {value}");
        }
    }

    async fn sizes_are_arguments_and_the_bits_repeat() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(4));
        for k in (4..200).step_by(4) {
            let a = Array::from_slice(&gpu, [12, k], &floats(&mut rng, 12 * k))?;
            let b = Array::from_slice(&gpu, [k, 8], &floats(&mut rng, k * 8))?;
            let (c, again) = (a.matmul(&b)?, a.matmul(&b)?.read());
            assert_eq!((c.shape(), c.read().await?), (&[12, 8][..], again.await?));
        }
        assert_eq!(gpu.stats().compiled_pipelines, 1);
    }

    async fn a_small_product_gets_a_smaller_tile() {
        let gpu = open().await?;
        assert!(Matmul::builder(4096, 8, 4096).build(&gpu)?.wgsl()?.contains("128 x 128 tile"));
        assert!(!Matmul::builder(128, 8, 128).build(&gpu)?.wgsl()?.contains("128 x 128 tile"));
    }

    async fn what_does_not_fit_is_refused() {
        let gpu = open().await?;
        let zeros = |shape: &[usize]| Array::<f32>::zeros(&gpu, shape);
        refused(zeros(&[3, 4])?.matmul(&zeros(&[5, 2])?), &["matmul: cannot multiply [3, 4] by [5, 2]: the inner sizes 4 and 5 differ"]);
        refused(zeros(&[4])?.matmul(&zeros(&[4, 2])?), &["[4]", "two axes"]);
        refused(zeros(&[1 << 20, 0])?.matmul(&zeros(&[0, 1 << 20])?), &["matmul", "limit"]);
        assert_eq!(zeros(&[0, usize::MAX])?.matmul(&zeros(&[usize::MAX, 0])?)?.shape(), [0, 0]);
        let matmul = Matmul::builder(2, 3, 4).build(&gpu)?;
        refused(matmul.run(&gpu.zeros(6)?, &gpu.zeros(12)?, &mut gpu.zeros(9)?), &["`c` has 9", "[2, 4]"]);
        for (tile, cause) in [(tile(24, 32, 8, 4, 4), "`rows` is 24"), (tile(32, 32, 8, 0, 4), "`block_rows` is 0"), (tile(256, 256, 4, 1, 4), "invocations"), (tile(256, 256, 64, 16, 16), "workgroup memory")] {
            refused(Matmul::builder(8, 8, 8).tile(tile).build(&gpu), &[cause]);
        }
    }
}
