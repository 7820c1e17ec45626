//! The reductions whose results are exact, over random views and axes.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Along, Complex, Element, Error, Ordered, f16};

use super::host::{Host, Model, disguised, random_shape};
use crate::harness::tunings::tuned;
use crate::harness::{Check, Outcome, all, effort, open, open_small, refused};

/// A random view of `shape`, ready to be reduced along random axes, and the elements that go into each result.
pub fn random_lanes<T: Element, H: Copy>(
    gpu: &Gpu,
    rng: &mut Rng,
    mut draw: impl FnMut(&mut Rng) -> H,
    convert: impl Fn(H) -> T,
) -> Result<(Along<T>, Host<Vec<H>>), Error> {
    let shape = match rng.u8(..4) {
        0 => vec![rng.usize(1..6), rng.usize(4000..5000)],
        1 => vec![rng.usize(1000..2000), rng.usize(1..12)],
        _ => random_shape(rng, 0..=4),
    };
    let host = Host::from_fn(&shape, |_| draw(rng));
    let mut axes: Vec<_> = (0..shape.len()).filter(|_| rng.u8(..5) < 3).collect();
    let (lanes, filler) = (host.lanes(&axes), convert(draw(rng)));
    rng.shuffle(&mut axes);
    Ok((disguised(gpu, rng, &host.map(convert), filler)?.along(axes), lanes))
}

fn check<H, R: Element>(
    lanes: &Host<Vec<H>>,
    found: Array<R>,
    exact: &dyn Fn(&[H]) -> R,
    what: &str,
) -> impl Check + use<H, R> {
    let data = lanes.data.iter().map(|lane| exact(lane)).collect();
    Host { shape: lanes.shape.clone(), data }.check(&found, format!("{what} of {} as {found:?}", lanes.data[0].len()))
}

async fn sums<T: Model<Sum: Model>>(gpu: &Gpu, rng: &mut Rng) -> Outcome {
    let mut checks = Vec::new();
    let most = if T::of(1) == T::of(2) { 1 } else { 200 };
    for _ in 0..effort(3, 60) {
        let (along, lanes) = random_lanes(gpu, rng, |rng| rng.i128(0..=most), T::of)?;
        checks.push(check(&lanes, along.sum()?, &|lane| T::Sum::of(lane.iter().sum()), "sum"));
    }
    all(checks).await
}

type Beats = fn(f64, f64) -> bool;

/// NumPy's rule: the first NaN, or else the first that no other `beats`.
fn first_best(lane: &[f64], beats: Beats) -> usize {
    let best = (0..lane.len()).reduce(|best, i| if beats(lane[i], lane[best]) { i } else { best });
    lane.iter().position(|x| x.is_nan()).or(best).unwrap()
}

async fn extremes<T: Model + Ordered>(gpu: &Gpu, rng: &mut Rng) -> Outcome {
    let (mut values, mut positions) = (Vec::new(), Vec::new());
    let range = if T::of(1) == T::of(2) {
        0..2
    } else if T::of(-1) == T::of(255) {
        0..256
    } else {
        -900..900
    };
    for i in 0..effort(2, 40) {
        let (along, lanes) = random_lanes(gpu, rng, |rng| rng.i32(range.clone()).into(), |x: f64| T::of(x as i128))?;
        let (beats, value, position): (Beats, _, _) = if i % 2 == 0 {
            (|a, b| a < b, along.min()?, along.argmin()?)
        } else {
            (|a, b| a > b, along.max()?, along.argmax()?)
        };
        values.push(check(&lanes, value, &|lane| T::of(lane[first_best(lane, beats)] as i128), "extreme"));
        positions.push(check(&lanes, position, &|lane| first_best(lane, beats) as u32, "position"));
    }
    all(values).await.and(all(positions).await)
}

gpu_tests! {
    async fn sums_are_right_along_any_axes_and_widen() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        for_types!([bool, u8, i32, f16, f32, Complex<f32>], [u64, f64], sums(&gpu, &mut rng));
        for_types!([u8, f32], [], sums(&open_small().await?, &mut rng));
    }

    async fn extremes_and_their_first_positions_are_right_along_any_axes() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        for_types!([bool, u8, i32, f16, f32], [i64, f64], extremes(&gpu, &mut rng));
        extremes::<f32>(&open_small().await?, &mut rng).await?;
    }

    async fn extremes_of_nan_infinities_and_zeros_are_numpys() {
        let specials = [f64::NAN, f64::INFINITY, -f64::INFINITY, 0.0, -0.0, 1.0];
        let host = Host::from_fn(&[216, 3], |at| specials[at[0] / 6usize.pow(at[1] as u32) % 6]);
        let (along, lanes) = (host.map(|x| x as f32).upload(&open().await?)?.along([1]), host.lanes(&[1]));
        let cases: [(_, _, Beats); 2] =
            [(along.min()?, along.argmin()?, |a, b| a < b), (along.max()?, along.argmax()?, |a, b| a > b)];
        for (values, positions, beats) in cases {
            check(&lanes, positions, &|lane| first_best(lane, beats) as u32, "position").await?;
            for (found, lane) in values.read().await?.into_iter().zip(&lanes.data) {
                let exact = lane[first_best(lane, beats)] as f32;
                assert!(found == exact || (found.is_nan() && exact.is_nan()), "{found} of {lane:?}");
            }
        }
    }

    async fn products_truths_and_dots_are_right() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        for _ in 0..effort(2, 30) {
            let (along, lanes) = random_lanes(&gpu, &mut rng, |rng| rng.i32(..) | 1, |n| n)?;
            check(&lanes, along.product()?, &|lane| lane.iter().fold(1, |a, &b| b.wrapping_mul(a)), "product").await?;
            let (along, lanes) = random_lanes(&gpu, &mut rng, |rng| rng.u32(..500) == 0, |truth| truth)?;
            check(&lanes, along.any()?, &|lane| lane.contains(&true), "any").await?;
            let (along, lanes) = random_lanes(&gpu, &mut rng, |rng| rng.u32(..500) != 0, |truth| truth)?;
            check(&lanes, along.all()?, &|lane| !lane.contains(&false), "all").await?;
        }
        let bytes = Array::from_slice(&gpu, [2, 2], &[200u8, 100, 3, 4])?;
        assert_eq!((bytes.dot(&bytes)?.item().await?, bytes.product()?.item().await?), (50_025, 240_000));
        assert_eq!(bytes.along([1]).keep_dims().dot(bytes.slice(s![1])?)?.transpose()?.slice(s![0])?.read().await?, [1000, 25]);
        let turns = Array::full(&gpu, [1003], Complex::new(0.0f32, 1.0))?;
        assert_eq!(turns.product()?.item().await?, Complex::new(0.0, -1.0));
    }

    async fn a_reduction_takes_its_expression_in_and_its_result_is_a_scalar() {
        const LEN: usize = 1 << 20;
        let gpu = open().await?;
        let a = Array::arange(&gpu, 0u32, LEN as u32, 1)?;
        gpu.finish().await?;
        let before = gpu.stats().allocated_bytes;
        let odd = (&a % 2).equal(1).sum()?;
        assert_eq!((&a + &odd).max()?.item().await?, (LEN + LEN / 2 - 1) as u32);
        // A million by 40 distances are never stored.
        let centres = Array::arange(&gpu, 0, 40, 1)?.expand_dims(1)? * 30_000;
        let nearest = (a.cast::<i32>() - centres).abs().along([1]).argmin()?;
        assert_eq!(nearest.slice(s![..;13])?.read().await?, [0, 390_000, 780_000, LEN as u32 - 1]);
        assert!(gpu.stats().allocated_bytes < before + LEN as u64);

        let small = open_small().await?;
        let line = Array::arange(&small, 0u32, 4001, 1)?;
        assert_eq!((line.expand_dims(1)? - &line).along([0]).sum()?.slice(s![2000])?.item().await?, 0);
        let many: Vec<_> = (0..20).map(|i| Array::full(&small, [3000], i)).collect::<Result<_, _>>()?;
        assert_eq!(many.iter().fold(Expr::from(0i32), |sum, array| sum + array).sum()?.item().await?, 570_000);
    }

    async fn reducing_nothing_follows_numpy() {
        let gpu = open().await?;
        let empty = Array::<f32>::zeros(&gpu, [0, 2])?;
        assert_eq!((empty.sum()?.item().await?, empty.along([0]).product()?.read().await?), (0.0, vec![1.0; 2]));
        assert!(empty.mean()?.item().await?.is_nan() && empty.variance()?.item().await?.is_nan());
        assert_eq!((empty.is_nan().any()?.item().await?, empty.is_nan().all()?.item().await?), (false, true));
        assert_eq!((empty.along([1]).max()?.shape(), empty.softmax(0)?.shape()), (&[0][..], &[0, 2][..]));
        refused(empty.min(), &["min", "[0, 2]", "no elements"]);
        refused(empty.along([0]).argmax(), &["argmax", "no elements", "[0]"]);
        refused(empty.along([2]).sum(), &["sum: axis 2 is out of range", "[0, 2]"]);
        refused(empty.along([1, 1]).mean(), &["mean", "twice"]);
        refused(empty.softmax(2), &["softmax: axis 2"]);
        refused(empty.dot(empty.transpose()?), &["dot", "[0, 2] and [2, 0]"]);
        refused(Array::<f32>::zeros(&gpu, [])?.broadcast_to([1 << 20, 1 << 19])?.sum(), &["sum", "limit"]);
    }

    async fn every_tuned_choice_is_right() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(20));
        for gpu in tuned(&gpu, "reduce", &[("groups", "8192"), ("lanes", "32"), ("in_flight", "8")]) {
            for shape in effort(&[[7, 131]][..], &[[7, 131], [4999, 5], [3, 70_001], [1030, 260]]) {
                let host = Host::from_fn(shape, |_| rng.i32(-99..99));
                for axes in [&[0][..], &[1], &[0, 1]] {
                    let (along, lanes) = (host.upload(&gpu)?.along(axes), host.lanes(axes));
                    check(&lanes, along.sum()?, &|lane| lane.iter().sum(), "sum").await?;
                    if effort(false, true) {
                        let first = |lane: &[i32]| (0..).zip(lane).min_by_key(|&(_, x)| x).unwrap().0;
                        check(&lanes, along.argmin()?, &first, "position").await?;
                    }
                }
            }
        }
    }
}
