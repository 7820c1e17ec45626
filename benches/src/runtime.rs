//! The cases that time the runtime: users' launches, transfers and streams.

use anyhow::{Result, ensure};
use lanework::{Array, Buffer, Chunk, Gpu, include_kernel};

use crate::arrays::reference::{check_equal, check_sum};
use crate::brighten::{AMOUNT, Brighten, FRAME_BYTES};
use crate::case::{Area, Measurement};
use crate::common::{len_that_fits, random, random_bytes};
use crate::timing;

pub(crate) const CASES: Area = Area {
    named: &[
        ("user_launch", |gpu| Box::pin(user_launch(gpu))),
        ("round_trip", |gpu| Box::pin(round_trip(gpu))),
        ("upload", |gpu| Box::pin(upload(gpu, 128 << 20))),
        ("download", |gpu| Box::pin(download(gpu, 128 << 20))),
        ("brighten", |gpu| Box::pin(brighten(gpu, 20 * FRAME_BYTES))),
        ("overlap", |gpu| Box::pin(overlap(gpu, |up, down| up + down))),
        ("overlap_even", |gpu| Box::pin(overlap(gpu, f64::max))),
    ],
    sized: &[
        ("upload:BYTES", |gpu, sizes| Box::pin(upload(gpu, sizes[0]))),
        ("brighten:BYTES", |gpu, sizes| Box::pin(brighten(gpu, sizes[0]))),
        ("download:BYTES", |gpu, sizes| Box::pin(download(gpu, sizes[0]))),
    ],
};

async fn user_launch(gpu: &Gpu) -> Result<Measurement> {
    const LAUNCHES: usize = 10_000;
    let saxpy = include_kernel!("wgsl/saxpy.wgsl").build(gpu)?;
    let (host_x, host_y) = (random(1024, 1), random(1024, 2));
    let (x, mut y) = (gpu.upload(&host_x)?, gpu.upload(&host_y)?);
    let work = |y: &mut Buffer<f32>| {
        (0..LAUNCHES)
            .try_for_each(|_| saxpy.args().input("x", &x).output("y", &mut *y).value("alpha", 2.0f32).launch(x.len()))
    };
    work(&mut y)?;
    let exact = host_x.iter().zip(&host_y).map(|(x, &y)| (0..LAUNCHES).fold(y, |y, _| 2.0 * x + y));
    check_equal(&y.read().await?, exact)?;
    Ok(Measurement::each(timing::median(gpu, async || Ok(work(&mut y)?)).await?, LAUNCHES))
}

async fn round_trip(gpu: &Gpu) -> Result<Measurement> {
    let (host_a, host_b) = (random(1024, 1), random(1024, 2));
    let (a, b) = (Array::from_slice(gpu, [1024], &host_a)?, Array::from_slice(gpu, [1024], &host_b)?);
    let work = async || timing::block((&a + &b).eval()?.read()).await;
    check_sum(&host_a, &host_b, &work().await?)?;
    Ok(Measurement::each(timing::median(gpu, async || Ok(work().await.map(drop)?)).await?, 1))
}

fn link_rate(seconds: f64, bytes: usize) -> Measurement {
    Measurement::per_second(seconds, 1e-9 * bytes as f64, "GB/s")
}

async fn upload(gpu: &Gpu, bytes: usize) -> Result<Measurement> {
    let host = random_bytes(len_that_fits::<u8>(gpu, &[bytes])?, 1);
    ensure!(gpu.upload(&host)?.read().await? == host, "the bytes have changed");
    Ok(link_rate(timing::median(gpu, async || Ok(gpu.upload(&host).map(drop)?)).await?, bytes))
}

async fn download(gpu: &Gpu, bytes: usize) -> Result<Measurement> {
    let (original, mut host) = (random_bytes(len_that_fits::<u8>(gpu, &[bytes])?, 1), vec![0; bytes]);
    let buffer = gpu.upload(&original)?;
    buffer.read_into(&mut host).await?;
    ensure!(host == original, "the bytes have changed");
    Ok(link_rate(timing::median(gpu, async || Ok(timing::block(buffer.read_into(&mut host)).await?)).await?, bytes))
}

async fn brighten(gpu: &Gpu, bytes: usize) -> Result<Measurement> {
    ensure!(bytes <= 1 << 30, "{bytes} bytes, past the limit of 2^30");
    let (kernel, dim) = (Brighten::new(gpu)?, random_bytes(bytes, 1));
    let work = async |bright: &mut [u8]| gpu.stream(&dim).run_into(bright, |chunk| kernel.run(&chunk.buffer)).await;
    let mut bright = vec![0; dim.len()];
    work(&mut bright).await?;
    ensure!(dim.iter().zip(&bright).all(|(dim, &bright)| dim.saturating_add(AMOUNT) == bright), "the frames are wrong");
    Ok(link_rate(timing::median(gpu, async || Ok(work(&mut bright).await.map(drop)?)).await?, dim.len()))
}

/// Streams 512 MiB through a step whose time is `step_seconds` of the upload's and the download's, and compares the
/// whole with its longest stage. Each stage is timed alone, on whole arrays.
async fn overlap(gpu: &Gpu, step_seconds: fn(f64, f64) -> f64) -> Result<Measurement> {
    const WORDS: usize = 128 << 20;
    let part = WORDS.min(gpu.capabilities().max_buffer_bytes() as usize / 4);
    let mut rng = fastrand::Rng::with_seed(1);
    let (before, mut after): (Vec<_>, _) = ((0..WORDS).map(|_| rng.u32(..)).collect(), vec![0; WORDS]);
    let kernel = include_kernel!("wgsl/churn.wgsl").build(gpu)?;
    let churn = |before: &Buffer<u32>, rounds: u32| {
        let mut after = gpu.empty::<u32>(before.len())?;
        kernel
            .args()
            .input("before", before)
            .output("after", &mut after)
            .value("rounds", rounds)
            .launch(before.len())?;
        Ok(after)
    };

    let resident: Vec<_> = before.chunks(part).map(|part| gpu.upload(part)).collect::<Result<_, _>>()?;
    let up =
        timing::median(gpu, async || Ok(before.chunks(part).try_for_each(|part| gpu.upload(part).map(drop))?)).await?;
    let read_all = async || {
        for (buffer, host) in resident.iter().zip(after.chunks_mut(part)) {
            buffer.read_into(host).await?;
        }
        Ok(())
    };
    let down = timing::median(gpu, read_all).await?;
    let compute = async |rounds| {
        timing::median(gpu, async || Ok(resident.iter().try_for_each(|part| churn(part, rounds).map(drop))?)).await
    };
    let rounds = (256.0 * step_seconds(up, down) / compute(256).await?).ceil() as u32;
    let step = compute(rounds).await?;

    let work = async |after: &mut [u32]| {
        gpu.stream(&before).run_into(after, |chunk: Chunk<u32>| churn(&chunk.buffer, rounds)).await
    };
    work(&mut after).await?;
    let exact = |word: u32| (0..rounds).fold(word, |word, _| word.wrapping_mul(1_664_525).wrapping_add(word >> 15));
    ensure!(
        before.iter().zip(&after).step_by(9973).all(|(&before, &after)| exact(before) == after),
        "the words are wrong"
    );
    let whole = timing::median(gpu, async || Ok(work(&mut after).await.map(drop)?)).await?;
    log::info!("overlap: upload {up:.4} s, step {step:.4} s, download {down:.4} s, streamed {whole:.4} s");
    Ok(Measurement { seconds: whole, rate: whole / up.max(down).max(step), unit: "times the longest stage" })
}
