//! Offloads a vector add, a heat stencil and a matrix product, and shows where the time goes.

use std::time::{Duration, Instant};

use anyhow::Result;
use benches::arrays::reference::check_sum;
use benches::common::random;
use benches::matmul::reference::check_product;
use benches::stencil::reference::{check_heat, heat};
use lanework::prelude::*;
use lanework::wgpu::DeviceType;

fn main() -> Result<()> {
    env_logger::init();
    let gpu = Gpu::open().wait()?;
    let info = gpu.info();
    println!("adapter: {} ({}, {} {})\n", info.name, info.backend, info.driver, info.driver_info);

    let n = if info.device_type == DeviceType::Cpu { 512 } else { 4096 };
    let (a, b) = (random(n * n, 1), random(n * n, 2));
    let (stencil, steps) = (heat(), 120);
    println!("{:34}{:>12}{:>12}{:>12}", "", "upload", "kernel", "readback");

    let sum = offload(&gpu, &format!("vector add, {} elements", n * n), &[n * n], [&a, &b], |[a, b]| (a + b).eval())?;
    check_sum(&a, &b, &sum)?;

    let after = offload(&gpu, &format!("heat, {n} x {n}, {steps} steps"), &[n, n], [&a], |[a]| stencil.run(a, steps))?;
    check_heat([n, n], steps as usize, &a, &after)?;

    let product = offload(&gpu, &format!("matmul, {n} x {n} x {n}"), &[n, n], [&a, &b], |[a, b]| a.matmul(b))?;
    check_product([n; 3], &a, &b, &product)?;

    println!("\nAll three results match the host's.");
    Ok(())
}

/// Runs `kernel` on copies of `inputs`, and prints how long each stage takes. The first rounds compile, allocate and
/// wake the card, so it reports the last one after half a second.
fn offload<const N: usize>(
    gpu: &Gpu,
    name: &str,
    shape: &[usize],
    inputs: [&[f32]; N],
    kernel: impl Fn([&Array<f32>; N]) -> lanework::Result<Array<f32>>,
) -> Result<Vec<f32>> {
    let round = || -> Result<_> {
        let (arrays, upload) =
            timed(gpu, || inputs.iter().map(|input| Array::from_slice(gpu, shape, input)).collect())?;
        let arrays: Vec<_> = arrays;
        let (output, compute) = timed(gpu, || kernel(std::array::from_fn(|i| &arrays[i])))?;
        let (host, readback) = timed(gpu, || output.read().wait())?;
        Ok((host, [upload, compute, readback]))
    };
    round()?;
    let start = Instant::now();
    loop {
        let (host, times) = round()?;
        if start.elapsed() > Duration::from_millis(500) {
            println!("{name:34}{}", times.map(|time| format!("{:9.2} ms", time.as_secs_f64() * 1e3)).concat());
            return Ok(host);
        }
    }
}

/// Calls return before the GPU has done their work, so timing one means waiting for it.
fn timed<T>(gpu: &Gpu, stage: impl FnOnce() -> lanework::Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    let value = stage()?;
    gpu.finish().wait()?;
    Ok((value, start.elapsed()))
}
