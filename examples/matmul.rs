//! Multiplies two matrices, first by the short call on arrays, then with a compiled kernel on plain buffers.

use std::time::Instant;

use benches::common::random;
use benches::matmul::reference::check_product;
use lanework::prelude::*;
use lanework::wgpu::DeviceType;

fn main() -> anyhow::Result<()> {
    env_logger::init();
    let gpu = Gpu::open().wait()?;
    let size = if gpu.info().device_type == DeviceType::Cpu { 300 } else { 3000 };
    let [m, k, n] = [size, size + 20, size + 40];
    let (host_a, host_b) = (random(m * k, 1), random(k * n, 2));

    let a = Array::from_slice(&gpu, [m, k], &host_a)?;
    let b = Array::from_slice(&gpu, [k, n], &host_b)?;
    let c = a.matmul(&b)?.read().wait()?;
    let error = check_product([m, k, n], &host_a, &host_b, &c)?;
    println!("[{m}, {k}] by [{k}, {n}] on {}: relative error {error:.1e}", gpu.info().name);

    // A loop that should allocate nothing builds the kernel once, and owns its output.
    const REPEATS: u32 = 20;
    let matmul = Matmul::builder(m, k, n).build(&gpu)?;
    let mut out = gpu.empty(m * n)?;
    let start = Instant::now();
    for _ in 0..REPEATS {
        matmul.run(a.buffer()?, b.buffer()?, &mut out)?;
    }
    gpu.finish().wait()?;
    let each = start.elapsed() / REPEATS;
    println!("{each:.2?} a product, {:.0} GFLOP/s", 2e-9 * (m * k) as f64 * n as f64 / each.as_secs_f64());
    anyhow::ensure!(out.read().wait()? == c, "the two ways give different products");
    Ok(())
}
