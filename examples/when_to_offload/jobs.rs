//! The four jobs. Each is described by sizes that anyone can count, timed on the CPU, and then run on the GPU.

use anyhow::{Result, ensure};
use benches::arrays::reference::check_sum;
use benches::brighten::{AMOUNT, Brighten, FRAME_BYTES};
use benches::common::{random, random_bytes};
use benches::matmul::reference::check_product;
use benches::stencil::reference::{check_heat, heat};
use lanework::prelude::*;
use lanework::{FastPaths, Job};
use rayon::prelude::*;

use crate::{is_software, on_gpu};

/// A job's name, its description, and the seconds that it really took on the GPU.
type Trial = (String, Job, f64);

pub const ALL: [fn(&Gpu) -> Result<Trial>; 4] = [brighten, add, matmul, stencil];

/// What a thread takes at a time.
const PART: usize = 1 << 16;

fn on_cpu(mut work: impl FnMut()) -> Result<f64> {
    benches::median_of_five(0.0, || {
        work();
        Ok(())
    })
}

fn brighten(gpu: &Gpu) -> Result<Trial> {
    let (_scope, frames) = (gpu.scope("brighten"), if is_software(gpu) { 1 } else { 20 });
    let (kernel, dim) = (Brighten::new(gpu)?, random_bytes(frames * FRAME_BYTES, 1));
    let (mut exact, mut bright) = (vec![0; dim.len()], vec![0; dim.len()]);
    let cpu_seconds = on_cpu(|| {
        dim.par_chunks(PART).zip(exact.par_chunks_mut(PART)).for_each(|(dim, bright)| {
            dim.iter().zip(bright).for_each(|(dim, bright)| *bright = dim.saturating_add(AMOUNT));
        });
    })?;
    let measured =
        on_gpu(gpu, || gpu.stream(&dim).run_into(&mut bright, |chunk| kernel.run(&chunk.buffer)).wait().map(drop))?;
    ensure!(bright == exact, "the frames are wrong");

    // Each byte is read, unpacked, added to, clamped, packed and written.
    let n = dim.len() as f64;
    let job = Job {
        upload: n,
        download: n,
        bytes: 2.0 * n,
        operations: 6.0 * n,
        is_streamed: true,
        cpu_seconds,
        ..Job::default()
    };
    Ok((format!("brighten, {frames} x 4K RGB, streamed"), job, measured))
}

fn add(gpu: &Gpu) -> Result<Trial> {
    let (_scope, len) = (gpu.scope("add"), if is_software(gpu) { 1 << 22 } else { 1 << 25 });
    let (a, b, mut c) = (random(len, 1), random(len, 2), vec![0.0; len]);
    let cpu_seconds = on_cpu(|| {
        (a.par_chunks(PART), b.par_chunks(PART), c.par_chunks_mut(PART)).into_par_iter().for_each(|(a, b, c)| {
            a.iter().zip(b).zip(c).for_each(|((a, b), c)| *c = a + b);
        });
    })?;
    c.fill(0.0);
    let upload = |host: &[f32]| Array::from_slice(gpu, [len], host);
    let measured = on_gpu(gpu, || (upload(&a)? + upload(&b)?).eval()?.read_into(&mut c).wait())?;
    check_sum(&a, &b, &c)?;

    let n = len as f64;
    let job = Job { upload: 8.0 * n, download: 4.0 * n, bytes: 12.0 * n, operations: n, cpu_seconds, ..Job::default() };
    Ok((format!("vector add, {len} elements"), job, measured))
}

fn matmul(gpu: &Gpu) -> Result<Trial> {
    let (_scope, side) = (gpu.scope("matmul"), if is_software(gpu) { 512 } else { 4096 });
    let (a, b, mut c) = (random(side * side, 1), random(side * side, 2), vec![0.0; side * side]);
    // The CPU does a sixteenth of the rows, eight at a time, and its time is scaled up.
    let cpu_seconds = 16.0
        * on_cpu(|| {
            a[..side * side / 16].par_chunks(8 * side).zip(c.par_chunks_mut(8 * side)).for_each(|(a, c)| {
                c.fill(0.0);
                for (k, b) in b.chunks(side).enumerate() {
                    for (a, c) in a.chunks(side).map(|row| row[k]).zip(c.chunks_mut(side)) {
                        c.iter_mut().zip(b).for_each(|(c, b)| *c += a * b);
                    }
                }
            });
        })?;
    c.fill(0.0);
    let upload = |host: &[f32]| Array::from_slice(gpu, [side; 2], host);
    let measured = on_gpu(gpu, || upload(&a)?.matmul(&upload(&b)?)?.read_into(&mut c).wait())?;
    check_product([side; 3], &a, &b, &c)?;

    let (matrix, operations) = (4.0 * (side * side) as f64, 2.0 * (side as f64).powi(3));
    let job =
        Job { upload: 2.0 * matrix, download: matrix, bytes: 3.0 * matrix, operations, cpu_seconds, ..Job::default() };
    Ok((format!("matmul, {side} x {side} x {side}"), job, measured))
}

fn stencil(gpu: &Gpu) -> Result<Trial> {
    let (_scope, (side, steps)) = (gpu.scope("heat"), if is_software(gpu) { (256, 240) } else { (4096, 6000) });
    let (before, mut after, heat) = (random(side * side, 1), vec![0.0; side * side], heat());
    // The CPU does one step, inside the edges, and its time is scaled up.
    let cpu_seconds = steps as f64
        * on_cpu(|| {
            before.par_windows(3 * side).step_by(side).zip(after.par_chunks_mut(side)).for_each(|(rows, new)| {
                let around = rows[1..].iter().zip(&rows[2 * side + 1..]).zip(rows[side..2 * side].windows(3));
                for (new, ((above, below), row)) in new.iter_mut().zip(around) {
                    *new = row[1] + (above + below + row[0] + row[2] - row[1] * 4.0) * 0.2;
                }
            });
        })?;
    let mut run = |steps| heat.run(&Array::from_slice(gpu, [side; 2], &before)?, steps)?.read_into(&mut after).wait();
    let measured = on_gpu(gpu, || run(steps))?;
    // The host would take too long to check them all.
    run(60)?;
    check_heat([side; 2], 60, &before, &after)?;

    // A step has seven operations a cell. The grid is read and written once in each pass, which takes several steps.
    let (cells, passes) =
        ((side * side) as f64, 1.0 / f64::from(FastPaths::of(gpu.capabilities()).stencil_steps_per_pass));
    let job = Job {
        upload: 4.0 * cells,
        download: 4.0 * cells,
        bytes: 8.0 * cells * passes,
        operations: 7.0 * cells,
        launches: passes,
        repeats: steps as f64,
        cpu_seconds,
        ..Job::default()
    };
    Ok((format!("heat, {side} x {side}, {steps} steps"), job, measured))
}
