//! Convolution and pooling, against plain loops over `f64`.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Error, Factor, f16};

use crate::harness::{Check, all, coordinates, effort, open, open_small, refused};
use crate::matmul::host::{Exact, Host, LAYS, Lay, Pair, Sample, add_up, open_card};

/// A window's way over an image. Each pair is for rows, then columns.
#[derive(Clone, Copy, Debug)]
struct Walk {
    image: [usize; 2],
    window: [usize; 2],
    stride: [usize; 2],
    padding: [usize; 2],
    dilation: [usize; 2],
}

impl Walk {
    fn random(rng: &mut Rng, most: usize) -> Self {
        let mut pair = |least: usize, most: usize| [0; 2].map(|_| rng.usize(least..=most));
        let (window, stride, padding, dilation, slack) =
            (pair(1, 4), pair(1, 3), pair(0, 3), pair(1, 3), pair(0, most));
        let image = [0, 1].map(|axis| {
            ((window[axis] - 1) * dilation[axis] + 1 + slack[axis]).saturating_sub(2 * padding[axis]).max(1)
        });
        Self { image, window, stride, padding, dilation }
    }

    /// The pixel under `tap` of the window at `place`, unless that is in the padding.
    fn pixel(&self, axis: usize, place: usize, tap: usize) -> Option<usize> {
        (place * self.stride[axis] + tap * self.dilation[axis])
            .checked_sub(self.padding[axis])
            .filter(|&at| at < self.image[axis])
    }

    /// The taps of the window at `[y, x]` that are inside the image, each with its pixel.
    fn taps(&self, y: usize, x: usize) -> Vec<[usize; 4]> {
        let taps = (0..self.window[0]).flat_map(|row| (0..self.window[1]).map(move |column| (row, column)));
        taps.filter_map(|(row, column)| Some([row, column, self.pixel(0, y, row)?, self.pixel(1, x, column)?]))
            .collect()
    }

    /// `element` at each position of the result, whose shape begins with `leading`.
    fn exact(&self, leading: [usize; 2], element: impl Fn([usize; 4]) -> [f64; 2]) -> Exact {
        let places = [0, 1].map(|axis| {
            let end = |place: &usize| place * self.stride[axis] + (self.window[axis] - 1) * self.dilation[axis];
            (0..).take_while(|place| end(place) < self.image[axis] + 2 * self.padding[axis]).count()
        });
        let shape = [leading, places].concat();
        Exact {
            sums: (0..shape.iter().product()).map(|at| element(coordinates(&shape, at).try_into().unwrap())).collect(),
            shape,
        }
    }
}

/// Images, groups, and the channels and the filters of each group.
type Counts = [usize; 4];

fn convolve(walk: Walk, [images, groups, channels, filters]: Counts, [x, w]: &[Host; 2]) -> Exact {
    walk.exact([images, groups * filters], |[image, filter, down, across]| {
        let (first, taps) = (filter / filters * channels, walk.taps(down, across));
        add_up((0..channels).flat_map(|channel| {
            taps.iter().map(move |tap| {
                x.at(&[image, first + channel, tap[2], tap[3]]) * w.at(&[filter, channel, tap[0], tap[1]])
            })
        }))
    })
}

fn operands<T: Sample>(gpu: &Gpu, rng: &mut Rng, walk: Walk, counts: Counts, lays: [Lay; 2]) -> Result<Pair<T>, Error> {
    let [images, groups, channels, filters] = counts;
    Pair::new(
        gpu,
        rng,
        [&[[images, groups * channels], walk.image].concat(), &[[groups * filters, channels], walk.window].concat()],
        lays,
    )
}

fn layer<T: Sample + Factor>(pair: &Pair<T>, walk: Walk, groups: usize) -> lanework::Convolution<'_, T> {
    pair.a.conv2d_with(&pair.b).stride(walk.stride).padding(walk.padding).dilation(walk.dilation).groups(groups)
}

fn check<T: Sample + Factor>(
    gpu: &Gpu,
    rng: &mut Rng,
    walk: Walk,
    counts: Counts,
    lays: [Lay; 2],
) -> Result<impl Check + use<T>, Error> {
    let pair = operands::<T>(gpu, rng, walk, counts, lays)?;
    let what = format!("{}, {walk:?}, {counts:?}", pair.describe());
    Ok(convolve(walk, counts, &pair.hosts).check(&layer(&pair, walk, counts[1]).eval()?, what))
}

fn check_random<T: Sample + Factor>(gpu: &Gpu, rng: &mut Rng, most: usize) -> Result<impl Check + use<T>, Error> {
    let (walk, mut counts) = (Walk::random(rng, most), [2, 3, most / 2, most].map(|most| rng.usize(1..=most)));
    // Few filters slide, with a kernel for each window. Most get too many for that, and share a product's kernels.
    counts[3] += if rng.u8(..4) == 0 { 0 } else { 16 };
    let lays = [LAYS[rng.usize(..LAYS.len())], effort(Lay::Dense, LAYS[rng.usize(..LAYS.len())])];
    check::<T>(gpu, rng, walk, counts, lays)
}

/// Pools `planes` in one of three ways, laid out in one of five, as `round` says.
async fn check_pool(gpu: &Gpu, rng: &mut Rng, walk: Walk, planes: [usize; 2], round: usize) -> Result<(), Error> {
    let (x, lay) = (Host::random::<f32>(rng, &[planes, walk.image].concat()), LAYS[round % LAYS.len()]);
    let pool = x.upload::<f32>(gpu, rng, lay)?.pool2d(walk.window).stride(walk.stride).padding(walk.padding);
    let area = (walk.window[0] * walk.window[1]) as f64;
    let (result, reduce): (_, &dyn Fn(Vec<f64>) -> f64) = match round % 3 {
        0 => (pool.max()?, &|pixels| pixels.into_iter().fold(f64::MIN, f64::max)),
        1 => (pool.mean()?, &|pixels| pixels.iter().sum::<f64>() / area),
        _ => (pool.mean_inside()?, &|pixels| pixels.iter().sum::<f64>() / pixels.len() as f64),
    };
    let exact = walk.exact(planes, |[image, channel, down, across]| {
        [reduce(walk.taps(down, across).iter().map(|tap| x.at(&[image, channel, tap[2], tap[3]])).collect()), 1.0]
    });
    exact.check(&result, format!("round {round}, {walk:?}, {lay:?}")).await
}

const SAME: Walk = Walk { image: [6, 6], window: [3, 3], stride: [1, 1], padding: [1, 1], dilation: [1, 1] };

gpu_tests! {
    async fn random_combinations_of_the_options_are_right() {
        let (gpu, mut rng) = (open_card().await?, Rng::with_seed(1));
        all((0..effort(60, 200)).map(|_| check_random::<f32>(&gpu, &mut rng, effort(9, 40))).collect::<Result<_, _>>()?).await?;
        let small = open_small().await?;
        for _ in 0..effort(0, 20) {
            check_random::<f16>(&gpu, &mut rng, 40)?.await?;
            check_random::<i32>(&gpu, &mut rng, 20)?.await?;
            check_random::<f32>(&small, &mut rng, 9)?.await?;
        }
    }

    async fn depthwise_pointwise_deep_and_empty_ones_are_right() {
        let (gpu, mut rng) = (open_card().await?, Rng::with_seed(2));
        let pointwise = Walk { window: [1, 1], padding: [0, 0], ..SAME };
        let hollow = Walk { image: [0, 3], padding: [2, 2], ..SAME };
        let large = effort(None, Some((Walk { image: [56, 56], ..SAME }, [6, 1, 4, 128])));
        let cases = [(SAME, [1, 5, 1, 1]), (pointwise, [2, 1, 8, 19]), (SAME, [1, 1, 200, 5]), (SAME, [0, 1, 2, 3]), (SAME, [1, 1, 0, 3]), (hollow, [1, 1, 2, 3])];
        for (walk, counts) in cases.into_iter().chain(large) {
            check::<f32>(&gpu, &mut rng, walk, counts, [Lay::Dense; 2])?.await?;
        }
        check::<f16>(&gpu, &mut rng, SAME, [1, 1, 8, 19], [Lay::Dense; 2])?.await?;
    }

    async fn halves_with_their_channels_last_are_right_on_the_units_and_off_them() {
        let (trusted, distrusted, mut rng) = (open_card().await?, open().await?, Rng::with_seed(12));
        distrusted.trusted_matrix_units(|_| Ok(false))?;
        for gpu in [&trusted, &distrusted].into_iter().cycle().take(effort(5, 40)) {
            let (walk, counts) = (Walk::random(&mut rng, 12), [rng.usize(1..3), rng.usize(1..3), 8 * rng.usize(1..4), rng.usize(17..40)]);
            let mut pair = operands::<f16>(gpu, &mut rng, walk, counts, [Lay::Dense, Lay::Scattered])?;
            pair.a = pair.a.permute([0, 2, 3, 1])?.eval()?.permute([0, 3, 1, 2])?;
            let found = layer(&pair, walk, counts[1]).eval()?;
            convolve(walk, counts, &pair.hosts).check(&found, format!("{walk:?}, {counts:?}")).await?;
        }
    }

    async fn a_large_layer_of_halves_has_the_sums_of_its_integers() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(13));
        let count = gpu.capabilities().cores() as usize / 8;
        let mut small = |shape: [usize; 4]| Array::from_slice(&gpu, shape, &Vec::from_iter((0..shape.iter().product()).map(|_| rng.i32(-9..9))));
        let (images, filters) = (small([count, 2 * 13, 41, 39])?, small([2 * 19, 13, 7, 7])?);
        let halves = [images.cast::<f16>().eval()?, filters.cast::<f16>().eval()?];
        let layer = halves[0].conv2d_with(&halves[1]).padding([3, 2]).groups(2);
        let is_turned = layer.wgsl(|sums| sums)?[0].contains("The channels of a tap");
        assert_eq!(is_turned, gpu.capabilities().matrix_units.is_some());
        let exact = images.conv2d_with(&filters).padding([3, 2]).groups(2).eval()?;
        assert!(layer.eval_with(|sums| sums.cast::<i32>())?.read().await? == exact.read().await?);
    }

    async fn a_layer_is_one_kernel_with_no_unfolded_copy() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        for filters in [5, 17] {
            let (walk, counts) = (Walk { image: [10, 14], ..SAME }, [2, 2, 3, filters]);
            let pair = operands::<f32>(&gpu, &mut rng, walk, counts, [Lay::Dense; 2])?;
            let (bias, shortcut) = (Host::random::<f32>(&mut rng, &[2 * filters, 1, 1]), Host::random::<f32>(&mut rng, &[2, 2 * filters, 10, 14]));
            let (on_bias, on_shortcut) = (bias.upload::<f32>(&gpu, &mut rng, Lay::Dense)?, shortcut.upload::<f32>(&gpu, &mut rng, Lay::Dense)?);
            let (epilogue, before) = (|y: Expr<f32>| (y + &on_bias + &on_shortcut).maximum(0.0), gpu.stats().allocated_bytes);
            let result = layer(&pair, walk, 2).eval_with(epilogue)?;
            assert!(gpu.stats().allocated_bytes <= before + result.len() as u64 * 4 * 9 / 8);
            assert_eq!(layer(&pair, walk, 2).wgsl(epilogue)?.len(), 1);
            let exact = convolve(walk, counts, &pair.hosts).then(|sum, at| (sum + bias.at(at) + shortcut.at(at)).max(0.0));
            exact.check(&result, pair.describe()).await?;
        }
    }

    async fn random_poolings_are_right() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(4));
        for round in 0..effort(6, 90) {
            let walk = Walk::random(&mut rng, effort(9, 60));
            let padding = [0, 1].map(|axis| walk.padding[axis] % walk.window[axis]);
            let walk = Walk { padding, dilation: [1; 2], image: [0, 1].map(|axis| walk.image[axis].max(walk.window[axis])), ..walk };
            check_pool(&gpu, &mut rng, walk, [2, 3], round).await?;
        }
    }

    async fn large_planes_slide_several_rows_and_filters_at_a_time() {
        let mut rng = Rng::with_seed(5);
        let (gpu, small) = (open().await?, open_small().await?);
        let walk = Walk { image: [effort(61, 301), 67], ..SAME };
        let skewed = Walk { window: [4, 2], stride: [2, 1], padding: [3, 0], dilation: [2, 3], ..walk };
        check::<f32>(&gpu, &mut rng, Walk { window: [7, 5], ..walk }, [2, effort(5, 15), 1, 1], [Lay::Scattered; 2])?.await?;
        check::<f16>(&gpu, &mut rng, walk, [1, 2, 2, 7], [Lay::Shifted, Lay::Dense])?.await?;
        check::<i32>(&small, &mut rng, skewed, [2, 2, 3, 5], [Lay::Dense; 2])?.await?;
        for round in 0..3 {
            let walk = Walk { window: [3 + round, 3], stride: [2 - round % 2, 1], ..walk };
            let (gpu, planes) = if round == 0 { (&small, [2, 5]) } else { (&gpu, [3, effort(5, 15)]) };
            check_pool(gpu, &mut rng, walk, planes, round).await?;
        }
    }

    async fn large_transposed_images_slide_too() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(7));
        let walk = Walk { image: [370, 360], stride: [9, 7], ..SAME };
        check::<f32>(&gpu, &mut rng, walk, [1, 2, 1, 1], [Lay::Columns; 2])?.await?;
        check_pool(&gpu, &mut rng, walk, [2, 1], 3).await?;
    }

    async fn windows_too_large_to_slide_are_pooled() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(6));
        for round in 0..3 {
            check_pool(&gpu, &mut rng, Walk { image: [40, 9], window: [35, 4], padding: [2, 1], ..SAME }, [1, 2], round).await?;
        }
    }

    async fn pooling_takes_any_type_and_expression_and_keeps_nan() {
        let gpu = open().await?;
        let [nan, low] = [f32::NAN, f32::NEG_INFINITY];
        let x = Array::from_slice(&gpu, [1, 12], &[nan, 1.0, -low, -nan, low, low, -3.0, -2.0, 0.0, -0.0, 5.0, -low])?;
        let floats = x.pool2d([1, 2]).max()?.read().await?;
        let halves = x.cast::<f16>().eval()?.pool2d([1, 2]).max()?.cast::<f32>().eval()?.read().await?;
        for most in [floats, halves] {
            assert_eq!(format!("{most:?}"), "[NaN, NaN, -inf, -2.0, 0.0, inf]");
        }

        let n = Array::from_slice(&gpu, [2, 3], &[-7, -9, 250, -8, -5, 3])?;
        let pairs = |x: Expr<i32>| x.pool2d([2, 2]).stride([1, 1]);
        assert_eq!(pairs(&n - n.slice(s![0, ..1])?).max()?.read().await?, [2, 257]);
        assert_eq!(pairs(&n + 0).mean()?.read().await?, [-7.25, 59.75]);
        assert_eq!(n.abs().cast::<u8>().pool2d([2, 1]).max()?.read().await?, [8, 9, 250]);
        assert_eq!(n.greater(-6).pool2d([2, 1]).max()?.read().await?, [false, true, true]);
        let z = Expr::complex(n.cast::<f32>(), n.abs().cast::<f32>()).pool2d([2, 3]).padding([0, 2]).mean_inside()?;
        assert_eq!(z.read().await?[0], lanework::Complex::new(-7.5, 7.5));
        // An f16 could not hold this sum.
        let large = Array::full(&gpu, [2, 2], f16::from_f32(60_000.0))?;
        assert_eq!(large.pool2d([2, 2]).mean()?.read().await?, [60_000.0]);
        assert_eq!(Array::<f32>::zeros(&gpu, [0, 4, 4])?.pool2d([2, 2]).max()?.shape(), [0, 2, 2]);
    }

    async fn what_does_not_fit_is_refused() {
        let gpu = open().await?;
        let zeros = |shape: &[usize]| Array::<f32>::zeros(&gpu, shape);
        let (x, w) = (zeros(&[1, 4, 5, 5])?, zeros(&[6, 4, 3, 3])?);
        refused(x.conv2d(&zeros(&[6, 3, 3, 3])?), &["conv2d", "[1, 4, 5, 5]", "[6, 3, 3, 3]", "4 channels"]);
        refused(x.conv2d(&zeros(&[4, 3, 3])?), &["[4, 3, 3]", "axes"]);
        refused(zeros(&[1, 1, 4, 5, 5])?.conv2d(&w), &["[1, 1, 4, 5, 5]", "axes"]);
        refused(x.conv2d(&zeros(&[6, 4, 0, 3])?), &["window is [0, 3]"]);
        refused(x.conv2d_with(&w).groups(4).eval(), &["6 filters", "4 groups"]);
        refused(x.conv2d_with(&w).groups(0).eval(), &["0 groups"]);
        refused(x.conv2d_with(&w).stride([1, 0]).eval(), &["stride is [1, 0]"]);
        refused(x.conv2d_with(&w).dilation([3, 1]).eval(), &["spans [7, 3]", "[5, 5]"]);
        refused(x.conv2d_with(&w).padding([usize::MAX, 0]).eval(), &["limit"]);
        refused(x.conv2d_with(&w).padding([1 << 28; 2]).eval(), &["conv2d", "limit"]);
        refused(x.conv2d_with(&w).eval_with(|y| y + &zeros(&[6]).unwrap()), &["conv2d", "[6]", "[1, 6, 3, 3]"]);
        assert_eq!(zeros(&[4, 5, 5])?.conv2d_with(&w).stride([usize::MAX; 2]).eval()?.shape(), [6, 1, 1]);

        refused(x.pool2d([6, 2]).max(), &["pool2d", "[1, 4, 5, 5]", "[6, 2]"]);
        refused(x.pool2d([2, 2]).padding([2, 0]).mean(), &["padding of [2, 0]"]);
        refused(x.pool2d([0, 2]).max(), &["window is [0, 2]"]);
        refused(zeros(&[5])?.pool2d([1, 1]).max(), &["[5]", "two last axes"]);
    }
}
