//! Convolution and pooling, against plain loops over `f64`.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Error, Factor, f16};

use crate::harness::{Check, all, effort, open, open_small, refused};
use crate::matmul::host::{Exact, Host, LAYS, Lay, Pair, Sample, add_up, coordinates, open_card};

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
    let (walk, counts) = (Walk::random(rng, most), [2, 3, most / 2, most].map(|most| rng.usize(1..=most)));
    let lays = [LAYS[rng.usize(..LAYS.len())], effort(Lay::Dense, LAYS[rng.usize(..LAYS.len())])];
    check::<T>(gpu, rng, walk, counts, lays)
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
        let cases = [(SAME, [1, 5, 1, 1]), (pointwise, [2, 1, 8, 9]), (SAME, [1, 1, 200, 5]), (SAME, [0, 1, 2, 3]), (SAME, [1, 1, 0, 3]), (hollow, [1, 1, 2, 3])];
        for (walk, counts) in cases.into_iter().chain(large) {
            check::<f32>(&gpu, &mut rng, walk, counts, [Lay::Dense; 2])?.await?;
        }
        check::<f16>(&gpu, &mut rng, SAME, [1, 1, 8, 9], [Lay::Dense; 2])?.await?;
    }

    async fn a_layer_is_one_kernel_with_no_unfolded_copy() {
        let (gpu, mut rng, counts) = (open().await?, Rng::with_seed(3), [2, 2, 3, 5]);
        let walk = Walk { image: [10, 14], ..SAME };
        let pair = operands::<f32>(&gpu, &mut rng, walk, counts, [Lay::Dense; 2])?;
        let (bias, shortcut) = (Host::random::<f32>(&mut rng, &[10, 1, 1]), Host::random::<f32>(&mut rng, &[2, 10, 10, 14]));
        let (on_bias, on_shortcut) = (bias.upload::<f32>(&gpu, &mut rng, Lay::Dense)?, shortcut.upload::<f32>(&gpu, &mut rng, Lay::Dense)?);
        let (epilogue, before) = (|y: Expr<f32>| (y + &on_bias + &on_shortcut).maximum(0.0), gpu.stats().allocated_bytes);
        let result = layer(&pair, walk, 2).eval_with(epilogue)?;
        assert!(gpu.stats().allocated_bytes - before <= result.len() as u64 * 4 * 9 / 8);
        assert_eq!(layer(&pair, walk, 2).wgsl(epilogue)?.len(), 1);
        let exact = convolve(walk, counts, &pair.hosts).then(|sum, at| (sum + bias.at(at) + shortcut.at(at)).max(0.0));
        exact.check(&result, pair.describe()).await?;
    }

    async fn random_poolings_are_right() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(4));
        for round in 0..effort(6, 90) {
            let walk = Walk::random(&mut rng, effort(9, 60));
            let padding = [0, 1].map(|axis| walk.padding[axis] % walk.window[axis]);
            let walk = Walk { padding, dilation: [1; 2], image: [0, 1].map(|axis| walk.image[axis].max(walk.window[axis])), ..walk };
            let (x, lay) = (Host::random::<f32>(&mut rng, &[[2, 3], walk.image].concat()), LAYS[round % LAYS.len()]);
            let pool = x.upload::<f32>(&gpu, &mut rng, lay)?.pool2d(walk.window).stride(walk.stride).padding(padding);
            let area = (walk.window[0] * walk.window[1]) as f64;
            let (result, reduce): (_, &dyn Fn(Vec<f64>) -> f64) = match round % 3 {
                0 => (pool.max()?, &|pixels| pixels.into_iter().fold(f64::MIN, f64::max)),
                1 => (pool.mean()?, &|pixels| pixels.iter().sum::<f64>() / area),
                _ => (pool.mean_inside()?, &|pixels| pixels.iter().sum::<f64>() / pixels.len() as f64),
            };
            let exact = walk.exact([2, 3], |[image, channel, down, across]| {
                [reduce(walk.taps(down, across).iter().map(|tap| x.at(&[image, channel, tap[2], tap[3]])).collect()), 1.0]
            });
            exact.check(&result, format!("round {round}, {walk:?}, {lay:?}")).await?;
        }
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
