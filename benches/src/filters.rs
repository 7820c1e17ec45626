//! Image filters.

use anyhow::{Result, ensure};
use lanework::{Array, Boundary, Filter, Gpu};

use crate::case::{Area, Measurement};
use crate::common::{checked, input, len_that_fits, random, random_bytes};

pub(crate) const CASES: Area = Area {
    named: &[("blur", |gpu| Box::pin(blur(gpu, 2160, 3840))), ("filter_5x5", |gpu| Box::pin(dense(gpu, 4096, 4096)))],
    sized: &[
        ("blur:HxW", |gpu, sizes| Box::pin(blur(gpu, sizes[0], sizes[1]))),
        ("filter_5x5:HxW", |gpu, sizes| Box::pin(dense(gpu, sizes[0], sizes[1]))),
    ],
};

/// The pixels that are checked: the corners, and random ones.
fn pixels(height: usize, width: usize) -> impl Iterator<Item = [usize; 2]> {
    let mut rng = fastrand::Rng::with_seed(1);
    let corners = [[0, 0], [0, width - 1], [height - 1, 0], [height - 1, width - 1]];
    corners.into_iter().chain((0..20_000).map(move |_| [rng.usize(..height), rng.usize(..width)]))
}

/// The sum over a square window of `reach` around `[y, x]`, of what `term` makes of each offset and position.
fn around([y, x]: [usize; 2], reach: isize, term: impl Fn([isize; 2], [isize; 2]) -> f64) -> f64 {
    let offsets = (-reach..=reach).flat_map(|down| (-reach..=reach).map(move |right| [down, right]));
    offsets.map(|[down, right]| term([down, right], [y as isize + down, x as isize + right])).sum()
}

async fn blur(gpu: &Gpu, height: usize, width: usize) -> Result<Measurement> {
    let host = random_bytes(len_that_fits::<u8>(gpu, &[height, width, 3])?, 1);
    let (image, filter) = (Array::from_slice(gpu, [height, width, 3], &host)?, Filter::gaussian(3.0));

    let bell = |[down, right]: [isize; 2]| (-((down * down + right * right) as f64) / 18.0).exp();
    let total = around([0, 0], 12, |offset, _| bell(offset));
    let reflected = |at: isize, size: usize| {
        let turned = at.rem_euclid(2 * size as isize) as usize;
        turned.min(2 * size - 1 - turned)
    };
    let check = |blurred: &[u8]| {
        for (pixel @ [y, x], channel) in pixels(height, width).zip((0..3).cycle()) {
            let sample = |[y, x]: [isize; 2]| {
                f64::from(host[(reflected(y, height) * width + reflected(x, width)) * 3 + channel])
            };
            let exact = around(pixel, 12, |offset, at| bell(offset) * sample(at)) / total;
            let got = blurred[(y * width + x) * 3 + channel];
            ensure!((f64::from(got) - exact).abs() < 0.501, "pixel {pixel:?} has {got}, and should have {exact}");
        }
        Ok(())
    };
    let seconds = checked(gpu, || filter.run(&image), check).await?;
    Ok(Measurement::per_second(seconds, 1e-9 * (height * width) as f64, "Gpixel/s"))
}

async fn dense(gpu: &Gpu, height: usize, width: usize) -> Result<Measurement> {
    let ((host, image), weights) = (input(gpu, &[height, width], 1)?, random(25, 2));
    let filter = Filter::correlate([5, 5], &weights).boundary(Boundary::Constant(0.0));
    let term = |[down, right]: [isize; 2], [y, x]: [isize; 2]| {
        let sample =
            if (y as usize) < height && (x as usize) < width { host[y as usize * width + x as usize] } else { 0.0 };
        f64::from(weights[(12 + 5 * down + right) as usize]) * f64::from(sample)
    };
    let check = |filtered: &[f32]| {
        for pixel @ [y, x] in pixels(height, width) {
            let (got, exact) = (filtered[y * width + x], around(pixel, 2, term));
            ensure!((f64::from(got) - exact).abs() < 1e-5, "pixel {pixel:?} is {got}, and should be {exact}");
        }
        Ok(())
    };
    let seconds = checked(gpu, || filter.run(&image), check).await?;
    Ok(Measurement::per_second(seconds, 1e-9 * host.len() as f64, "Gpixel/s"))
}
