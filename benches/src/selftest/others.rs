//! The tests of what no benchmark case covers at a small size.

use std::fmt::Debug;

use anyhow::Result;
use lanework::{Array, Boundary, Element, Filter, Gpu, Random, include_kernel};

use crate::arrays::reference::{check_close, check_equal};
use crate::common::{input, integers, random, random_bytes};
use crate::convolution::reference::Planes;

const LEN: usize = 30_011;

pub async fn ranges(gpu: &Gpu) -> Result<()> {
    let (mut host, patch) = (random_bytes(LEN, 1), random_bytes(1001, 2));
    let (mut buffer, source) = (gpu.upload(&host)?, gpu.upload(&patch)?);
    buffer.slice_mut(3..1004)?.write(&patch)?;
    buffer.slice_mut(2001..3002)?.fill(7)?;
    buffer.slice_mut(4002..5002)?.copy_from(source.slice(1..)?)?;
    host[3..1004].copy_from_slice(&patch);
    host[2001..3002].fill(7);
    host[4002..5002].copy_from_slice(&patch[1..]);
    check_equal(&buffer.slice(1..)?.read().await?, host.into_iter().skip(1))
}

pub async fn own_kernel(gpu: &Gpu) -> Result<()> {
    let saxpy = include_kernel!("../wgsl/saxpy.wgsl").build(gpu)?;
    let ((host_x, x), (host_y, mut y)) = (input(gpu, &[LEN], 1)?, input(gpu, &[LEN], 2)?);
    saxpy.args().input("x", &x).output("y", &mut y).value("alpha", 2.0f32).launch(LEN)?;
    saxpy.args().input("x", &x).output("y", &mut y).value("alpha", 4.0f32).launch_indirect(&gpu.upload(&[1001])?)?;
    let exact = |i: usize| f64::from(host_y[i]) + f64::from(host_x[i]) * if i < 1001 { 6.0 } else { 2.0 };
    check_close(&y.read().await?, (0..LEN).map(exact), 1e-6)
}

pub async fn functions(gpu: &Gpu) -> Result<()> {
    let (host, x) = input(gpu, &[LEN], 1)?;
    let found = ((&x * 64.0).sin() + x.exp() + (&x * 4.0).tanh() + (&x + 2.0).ln().sqrt()).eval()?;
    let exact = |&x: &f32| (f64::from(x), f64::from(x + 2.0));
    let exact =
        host.iter().map(exact).map(|(x, more)| (x * 64.0).sin() + x.exp() + (x * 4.0).tanh() + more.ln().sqrt());
    check_close(&found.read().await?, exact, 1e-4)
}

pub async fn take(gpu: &Gpu) -> Result<()> {
    let ((host, table), (host_at, at)) = (input(gpu, &[1009], 1)?, integers(gpu, LEN, ..1009, 2)?);
    let exact = host_at.iter().map(|&at| host[at as usize]);
    check_equal(&table.take(&at, 0)?.eval()?.read().await?, exact)
}

pub async fn statistics(gpu: &Gpu) -> Result<()> {
    let (host, x) = input(gpu, &[LEN], 1)?;
    let largest = (0..LEN).fold(0, |best, i| if host[i] > host[best] { i } else { best });
    check_equal(&x.argmax()?.read().await?, [largest as u32])?;
    let [mean, square] = [1, 2].map(|power| host.iter().map(|&x| f64::from(x).powi(power)).sum::<f64>() / LEN as f64);
    check_close(&x.variance()?.read().await?, [square - mean * mean].into_iter(), 1e-6)
}

/// Against Philox4x32-10 on the host, with a key of 0.
pub async fn philox(gpu: &Gpu) -> Result<()> {
    let round = |[a, b, c, d]: [u32; 4], round: u32| {
        let [low, high] = [u64::from(a) * 0xd251_1f53, u64::from(c) * 0xcd9e_8d57];
        let key = [0x9e37_79b9u32, 0xbb67_ae85].map(|step| step.wrapping_mul(round));
        [(high >> 32) as u32 ^ b ^ key[0], high as u32, (low >> 32) as u32 ^ d ^ key[1], low as u32]
    };
    let exact = (0..).flat_map(|counter| (0..10).fold([counter, 0, 0, 0], round)).take(LEN);
    check_equal(&Random::new(gpu, 0).bits([LEN])?.read().await?, exact)
}

/// A product of whole numbers, which is exact in any type. The second matrix is a transposed view.
async fn exact_product<T: lanework::Factor + Element + From<i32> + PartialEq + Debug>(gpu: &Gpu) -> Result<()> {
    let [m, k, n] = [67, 131, 35];
    let whole = |len, seed| random(len, seed).into_iter().map(|x| (x * 2000.0) as i32).collect::<Vec<_>>();
    let (a, b) = (whole(m * k, 1), whole(n * k, 2));
    let upload =
        |shape, host: &[i32]| Array::from_slice(gpu, shape, &host.iter().map(|&x| T::from(x)).collect::<Vec<_>>());
    let dot = |row: &[i32], column: &[i32]| T::from(row.iter().zip(column).map(|(a, b)| a * b).sum());
    let exact = a.chunks(k).flat_map(|row| b.chunks(k).map(move |column| dot(row, column)));
    check_equal(&upload([m, k], &a)?.matmul(&upload([n, k], &b)?.transpose()?)?.read().await?, exact)
}

pub async fn integer_product(gpu: &Gpu) -> Result<()> {
    exact_product::<i32>(gpu).await
}

pub async fn wide_product(gpu: &Gpu) -> Result<()> {
    exact_product::<f64>(gpu).await
}

pub async fn pooling(gpu: &Gpu) -> Result<()> {
    let (host, x) = input(gpu, &[1, 7, 57, 57], 1)?;
    let found = x.pool2d([3, 3]).stride([2, 2]).padding([1, 1]).max()?.read().await?;
    check_close(&found, Planes::new(57, &host).max_pool().values.into_iter(), 0.0)
}

pub async fn median(gpu: &Gpu) -> Result<()> {
    let [height, width] = [67, 131];
    let (host, image) = input(gpu, &[height, width], 1)?;
    let exact = |pixel: usize| {
        let near = |at: usize, by: usize, size: usize| (at + by).clamp(1, size) - 1;
        let mut window: [f32; 9] = std::array::from_fn(|i| {
            host[near(pixel / width, i / 3, height) * width + near(pixel % width, i % 3, width)]
        });
        window.sort_by(f32::total_cmp);
        window[4].into()
    };
    let found = Filter::median_3x3().boundary(Boundary::Nearest).run(&image)?.read().await?;
    check_close(&found, (0..host.len()).map(exact), 0.0)
}

pub async fn scatter(gpu: &Gpu) -> Result<()> {
    let ((host_at, at), (host_values, values)) = (integers(gpu, LEN, ..1009, 1)?, integers(gpu, LEN, ..1000, 2)?);
    let (mut exact, mut found) = integers(gpu, 1013, ..1000, 3)?;
    let pairs = || host_at.iter().map(|&at| at as usize).zip(&host_values);
    found.scatter(&at, &values)?;
    found.scatter_add(&at, &values)?;
    pairs().for_each(|(at, &value)| exact[at] = value);
    pairs().for_each(|(at, &value)| exact[at] += value);
    check_equal(&found.read().await?, exact)
}
