//! Convolution, pooling, and a network made of them.

pub mod reference;
pub mod resnet;

use anyhow::{Result, ensure};
use lanework::Gpu;

use self::reference::Planes;
use self::resnet::{Model, Network};
use crate::case::{Area, Measurement};
use crate::common::{checked, input, random};
use crate::matmul::teraflops;

pub(crate) const CASES: Area = Area {
    named: &[
        ("conv2d", |gpu| Box::pin(conv2d(gpu, [32, 64, 56, 64, 3]))),
        ("max_pool", |gpu| Box::pin(max_pool(gpu))),
        ("resnet18", |gpu| Box::pin(resnet18(gpu))),
    ],
    sized: &[("conv2d:IMAGESxCHANNELSxSIDExFILTERSxWIDTH", |gpu, sizes| {
        Box::pin(conv2d(gpu, std::array::from_fn(|i| sizes[i])))
    })],
};

/// An error unless `got` is within `tolerance` times the largest magnitude of `exact`.
fn check(got: &[f32], exact: &[f64], tolerance: f64) -> Result<()> {
    let limit = tolerance * exact.iter().fold(0.0, |most, x| x.abs().max(most));
    let is_close = |(&got, exact): (&f32, &f64)| (f64::from(got) - exact).abs() <= limit;
    ensure!(got.len() == exact.len() && got.iter().zip(exact).all(is_close), "the result is wrong");
    Ok(())
}

/// Checks the first and the last image of `output` against what `layer` makes of those of `input`.
fn check_ends(shape: [usize; 4], input: &[f32], output: &[f32], layer: impl Fn(&Planes) -> Planes) -> Result<()> {
    let [images, channels, side, _] = shape;
    let pairs = input.chunks(channels * side * side).zip(output.chunks(output.len() / images));
    pairs.step_by((images - 1).max(1)).try_for_each(|(x, y)| check(y, &layer(&Planes::new(side, x)).values, 1e-5))
}

async fn conv2d(gpu: &Gpu, [images, channels, side, filters, width]: [usize; 5]) -> Result<Measurement> {
    let shape = [images, channels, side, side];
    let ((host_x, x), (host_w, w)) = (input(gpu, &shape, 1)?, input(gpu, &[filters, channels, width, width], 2)?);
    let check = |y: &[f32]| check_ends(shape, &host_x, y, |image| image.convolve(&host_w, width, 1));
    let seconds = checked(gpu, || x.conv2d_with(&w).padding([width / 2; 2]).eval(), check).await?;
    let output_side = side + 1 - width % 2;
    Ok(teraflops(seconds, &[images, filters, output_side, output_side, channels, width, width]))
}

async fn max_pool(gpu: &Gpu) -> Result<Measurement> {
    let shape = [32, 64, 112, 112];
    let (host, x) = input(gpu, &shape, 1)?;
    let work = || x.pool2d([3, 3]).stride([2, 2]).padding([1, 1]).max();
    let seconds = checked(gpu, work, |y| check_ends(shape, &host, y, Planes::max_pool)).await?;
    Ok(Measurement::per_second(seconds, 5e-9 * host.len() as f64, "GB/s"))
}

async fn resnet18(gpu: &Gpu) -> Result<Measurement> {
    let mut seed = 1;
    let model = Model::load(1000, |name, shape| {
        seed += 1;
        // These keep the activations near 1.
        let (middle, reach) = match shape {
            [_, inputs @ ..] if !inputs.is_empty() => (0.0, (3.0 / inputs.iter().product::<usize>() as f32).sqrt()),
            _ if name.ends_with("weight") || name.ends_with("var") => (1.0, 0.5),
            _ => (0.0, 0.1),
        };
        Ok(random(shape.iter().product(), seed).into_iter().map(|x| middle + reach * x).collect())
    })?;
    let (network, (host, image)) = (Network::new(gpu, &model)?, input(gpu, &[1, 3, 224, 224], 1)?);
    let exact = reference::logits(&model, &Planes::new(224, &host));
    Ok(Measurement::each(checked(gpu, || network.logits(&image), |logits| check(logits, &exact, 1e-4)).await?, 1))
}
