//! `alpha`, `beta` and expressions of the sums.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Function, f16};

use super::host::Lay::{Columns, Dense, Rows, Scattered, Shifted};
use super::host::{Host, Pair, open_card};
use crate::harness::{effort, open, open_small, refused};

gpu_tests! {
    async fn a_layer_is_one_kernel() {
        let (gpu, mut rng) = (open_card().await?, Rng::with_seed(1));
        for [m, k, n] in effort(vec![[19, 23, 20], [19, 23, 21], [19, 23, 1]], vec![[1100, 40, 1200], [700, 41, 701], [1, 99, 300], [5, 0, 8]]) {
            let pair = Pair::<f32>::new(&gpu, &mut rng, [&[2, m, k], &[k, n]], [Rows; 2])?;
            let (bias, c) = (Host::random::<f32>(&mut rng, &[n]), Host::random::<f32>(&mut rng, &[2, m, n]));
            let (on_bias, on_c) = (bias.upload::<f32>(&gpu, &mut rng, Dense)?, c.upload::<f32>(&gpu, &mut rng, Scattered)?);
            let (product, layer) = (pair.a.matmul_with(&pair.b).alpha(1.5).beta(-0.5, &on_c), |y: Expr<f32>| (y + &on_bias).maximum(0.0));
            assert_eq!(product.wgsl(layer)?.len(), 1);
            let exact = pair.exact().then(|sum, at| (1.5 * sum - 0.5 * c.at(at) + bias.at(at)).max(0.0));
            exact.check(&product.eval_with(layer)?, pair.describe()).await?;
        }
    }

    async fn the_epilogue_comes_once_after_all_parts_and_rounds() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        for (k, parts) in [(500, 5), (40_000, 1)] {
            let pair = Pair::<f32>::new(&gpu, &mut rng, [&[9, k], &[k, 12]], [Dense; 2])?;
            let result = pair.a.matmul_with(&pair.b).parts(parts).eval_with(|y| y.abs() + 3.0)?;
            pair.exact().then(|sum, _| sum.abs() + 3.0).check(&result, pair.describe()).await?;
        }
    }

    async fn the_result_may_be_of_any_type() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        for n in [12, 11] {
            let pair = Pair::<i32>::new(&gpu, &mut rng, [&[9, 8], &[8, n]], [Rows; 2])?;
            let [row, column] = Expr::coordinates(&gpu, [9, n])?;
            let signs = pair.a.matmul_with(&pair.b).eval_with(|y| y.greater(0) & column.less_equal(&row))?;
            let exact = pair.exact().sums.into_iter().enumerate().map(|(at, [sum, _])| sum > 0.0 && at % n <= at / n);
            assert_eq!(signs.read().await?, exact.collect::<Vec<_>>());
        }
        let pair = Pair::<f32>::new(&gpu, &mut rng, [&[7, 8], &[8]], [Dense; 2])?;
        pair.check(pair.a.matmul_with(&pair.b).eval_with(|y| y.cast::<f16>()))?.await?;
    }

    async fn many_packed_rows_that_end_inside_words_are_rounded_in_the_products_kernel() {
        let (gpu, mut rng) = (open_card().await?, Rng::with_seed(5));
        let rounds_inside = |sources: Vec<String>| sources.len() == 1 && sources[0].contains("given");
        let mut cases: Vec<([&[usize]; 2], _)> = vec![([&[2, 1027, 3], &[2, 3, 1023]], [Dense, Scattered])];
        cases.extend(effort(vec![], vec![
            ([&[300_001, 5][..], &[5, 7]], [Dense, Dense]),
            ([&[3, 11_003, 33], &[33, 65]], [Shifted, Columns]),
            ([&[70, 17], &[2, 1, 17, 15_010]], [Rows, Shifted]),
        ]));
        for (shapes, lays) in cases {
            let pair = Pair::<f16>::new(&gpu, &mut rng, shapes, lays)?;
            assert!(rounds_inside(pair.a.matmul_with(&pair.b).wgsl(|y| y.cast::<f16>())?), "{}", pair.describe());
            pair.check(pair.a.matmul(&pair.b))?.await?;
        }

        let (m, n) = (72_317, 29);
        let pair = Pair::<i32>::new(&gpu, &mut rng, [&[m, 2], &[2, n]], [Dense, Columns])?;
        let (product, sums) = (pair.a.matmul_with(&pair.b), pair.exact().sums);
        assert!(rounds_inside(product.wgsl(|y| y.cast::<u8>())?));
        let bytes = product.eval_with(|y| y.cast::<u8>())?;
        assert_eq!(bytes.shape(), [m, n]);
        assert!(bytes.read().await?.into_iter().eq(sums.iter().map(|[sum, _]| *sum as i32 as u8)));
        // An array has no more columns to give.
        let [_, column] = Expr::coordinates(&gpu, [m, n])?;
        let bytes = product.eval_with(|y| (y + column.cast::<i32>()).cast::<u8>())?.read().await?;
        assert!(bytes.into_iter().eq(sums.iter().zip(0..).map(|([sum, _], at)| (*sum as i32 + at % n as i32) as u8)));
    }

    async fn an_epilogue_that_does_not_fit_runs_apart() {
        let (gpu, mut rng) = (open_small().await?, Rng::with_seed(4));
        let pair = Pair::<f32>::new(&gpu, &mut rng, [&[9, 8], &[8, 12]], [Dense; 2])?;
        let rows = [0; 3].map(|_| Host::random::<f32>(&mut rng, &[12]));
        let arrays: Vec<_> = rows.iter().map(|row| row.upload::<f32>(&gpu, &mut rng, Dense)).collect::<Result<_, _>>()?;
        let result = pair.a.matmul_with(&pair.b).eval_with(|y| arrays.iter().fold(y, |y, row| y + row))?;
        pair.exact().then(|sum, at| rows.iter().fold(sum, |sum, row| sum + row.at(at))).check(&result, pair.describe()).await?;
    }

    async fn an_epilogue_may_call_a_users_function_or_gather() {
        let gpu = open().await?;
        let (a, x) = (Array::from_slice(&gpu, [2, 2], &[1.0f32, 2.0, 3.0, 4.0])?, Array::from_slice(&gpu, [2], &[1.0, 1.0])?);
        let cube = Function::<fn(f32) -> f32>::new("cube", "fn cube(x: f32) -> f32 { return x * x * x; }")?;
        let picked = x.take(&Array::from_slice(&gpu, [2], &[0, 1])?, 0)?;
        assert_eq!(a.matmul_with(&x).eval_with(|y| cube.call(y) + picked)?.read().await?, [28.0, 344.0]);
    }

    async fn a_beta_of_zero_does_not_read_c() {
        let gpu = open().await?;
        let (x, nan) = (Array::from_slice(&gpu, [2], &[1.0f32, 2.0])?, Array::from_slice(&gpu, [], &[f32::NAN])?);
        assert_eq!(x.matmul_with(&x).beta(0.0, &nan).eval()?.item().await?, 5.0);
    }

    async fn an_epilogue_that_makes_no_sense_is_refused() {
        let (gpu, other) = (open().await?, open().await?);
        let (a, b) = (Array::<f32>::zeros(&gpu, [3, 4])?, Array::zeros(&gpu, [4, 2])?);
        refused(a.matmul_with(&b).beta(1.0, &a).eval(), &["matmul", "`c`", "[3, 4]", "[3, 2]"]);
        refused(a.matmul_with(&b).eval_with(|y| y + &b), &["matmul", "epilogue", "[4, 2]", "[3, 2]"]);
        let foreign = Array::<f32>::zeros(&other, [2])?;
        refused(a.matmul_with(&b).eval_with(|y| y + &foreign), &["matmul", "another device"]);

        let mut escaped = None;
        a.matmul_with(&b).eval_with(|y| escaped.insert(y).clone())?;
        let escaped = escaped.unwrap();
        refused(escaped.sum(), &["only inside", "epilogue"]);
        refused(a.matmul_with(&b).eval_with(|y| y + &escaped), &["only inside", "epilogue"]);
        assert_eq!(Array::<f32>::zeros(&gpu, [0, 4])?.matmul_with(&b).eval_with(|y| y.less(1.0))?.shape(), [0, 2]);
    }
}
