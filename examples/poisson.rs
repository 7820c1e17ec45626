//! Solves Poisson's equation on a square by conjugate gradients. The step sizes never leave the device, so the host
//! queues dozens of iterations for each number that it reads back.
//!
//! The argument is the cells along a side. The default is 255.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use lanework::prelude::*;

const ITERATIONS_TO_A_READ: usize = 40;
const TOLERANCE: f32 = 1e-6;

/// Minus the five-point Laplacian of a grid that is zero all around.
fn laplacian(u: &Array<f32>) -> Result<Expr<f32>> {
    let padded = u.pad([[1, 1]; 2], Pad::Constant(0.0))?;
    let rows = padded.slice(s![..-2, 1..-1])? + padded.slice(s![2.., 1..-1])?;
    let columns = padded.slice(s![1..-1, ..-2])? + padded.slice(s![1..-1, 2..])?;
    Ok(4.0 * u - rows - columns)
}

/// `top / bottom`, or 0 once there is nothing left to correct.
fn ratio(top: &Array<f32>, bottom: &Array<f32>) -> Expr<f32> {
    bottom.greater(0.0).select(top / bottom, 0.0)
}

fn solve(source: &Array<f32>) -> Result<Array<f32>> {
    let mut solution = Array::zeros(source.gpu(), source.shape())?;
    let (mut residual, mut direction) = (source.clone(), source.clone());
    let mut square = residual.dot(&residual)?;
    let first = square.clone();
    for read in 1..=source.shape()[0].max(10) {
        for _ in 0..ITERATIONS_TO_A_READ {
            let response = laplacian(&direction)?.eval()?;
            let step = ratio(&square, &direction.dot(&response)?);
            solution.update(|solution| solution + &step * &direction)?;
            residual.update(|residual| residual - &step * &response)?;
            let before = std::mem::replace(&mut square, residual.dot(&residual)?);
            direction.update(|direction| &residual + ratio(&square, &before) * direction)?;
        }
        let left = ratio(&square, &first).sqrt().eval()?.item().wait()?;
        println!("iteration {:>5}: residual {left:.2e}", read * ITERATIONS_TO_A_READ);
        if left < TOLERANCE {
            return Ok(solution);
        }
    }
    anyhow::bail!("the residual did not fall to {TOLERANCE}")
}

fn main() -> Result<()> {
    env_logger::init();
    let size = std::env::args_os().nth(1).map_or(Ok(255), |size| size.to_string_lossy().parse());
    let size = size.context("usage: poisson [SIDE]")?;
    ensure!(size > 0, "the side must be at least 1");
    let gpu = Gpu::open().wait()?;

    // The source is made from a known answer: a smooth hill with noise on it.
    let across = Array::linspace(&gpu, 0.0f32, std::f32::consts::PI, size)?;
    let hill = across.expand_dims(1)?.sin() * across.sin();
    let answer = (hill + Random::new(&gpu, 1).normal::<f32>([size, size])? * 0.01).eval()?;

    let start = Instant::now();
    let solution = solve(&laplacian(&answer)?.eval()?)?;
    let error = (&solution - &answer).abs().max()?.item().wait()?;
    println!("{size} x {size} on {} in {:.1?}; the largest error is {error:.1e}", gpu.info().name, start.elapsed());
    ensure!(error < 1e-2, "the solution is wrong");
    Ok(())
}
