//! Fourier transforms, and convolution by them.

mod reference;

use anyhow::Result;
use lanework::{Array, Complex, Extent, Gpu, bytemuck};
use web_time::Instant;

use crate::case::{Area, Measurement};
use crate::common::{checked, input};
use crate::timing::block;

pub(crate) const CASES: Area = Area {
    named: &[
        ("fft_rows", |gpu| Box::pin(complex(gpu, 32_768, vec![1024]))),
        ("fft_real", |gpu| Box::pin(real(gpu, 32_768, 1024))),
        ("fft_long", |gpu| Box::pin(complex(gpu, 1, vec![1 << 24]))),
        ("fft_2d", |gpu| Box::pin(complex(gpu, 1, vec![4096; 2]))),
        ("fft_3d", |gpu| Box::pin(complex(gpu, 1, vec![256; 3]))),
        ("fft_1000", |gpu| Box::pin(complex(gpu, 32_768, vec![1000]))),
        ("fft_prime", |gpu| Box::pin(complex(gpu, 8192, vec![1009]))),
        ("fft_convolve", |gpu| Box::pin(convolve(gpu, 1 << 24, 4097))),
    ],
    sized: &[
        ("fft:ROWSxN", |gpu, sizes| Box::pin(complex(gpu, sizes[0], vec![sizes[1]]))),
        ("rfft:ROWSxN", |gpu, sizes| Box::pin(real(gpu, sizes[0], sizes[1]))),
        ("fft_ready:N", |gpu, sizes| Box::pin(ready(gpu, sizes[0]))),
        ("fft2:HxW", |gpu, sizes| Box::pin(complex(gpu, 1, sizes.into()))),
        ("fft_convolve:NxTAPS", |gpu, sizes| Box::pin(convolve(gpu, sizes[0], sizes[1]))),
    ],
};

fn in_samples(seconds: f64, samples: usize) -> Measurement {
    Measurement::per_second(seconds, samples as f64 * 1e-9, "Gsample/s")
}

/// A batch of `rows` transforms, each over all the axes of `sizes`.
async fn complex(gpu: &Gpu, rows: usize, sizes: Vec<usize>) -> Result<Measurement> {
    let (shape, axes) = ([&[rows], &sizes[..]].concat(), (1..=sizes.len()).collect::<Vec<_>>());
    let (parts, _) = input(gpu, &[&shape[..], &[2]].concat(), 1)?;
    let host: &[Complex<f32>] = bytemuck::cast_slice(&parts);
    let x = Array::from_slice(gpu, shape, host)?;
    let seconds = checked(gpu, || x.fftn(&axes), |bins| reference::check_transform(&sizes, host, bins)).await?;
    Ok(in_samples(seconds, host.len()))
}

/// From the first call with a length until its result is complete. It means most as the first case of a process.
async fn ready(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let (parts, _) = input(gpu, &[len, 2], 1)?;
    let host: &[Complex<f32>] = bytemuck::cast_slice(&parts);
    let x = Array::from_slice(gpu, [len], host)?;
    block(gpu.finish()).await?;
    let start = Instant::now();
    let bins = x.fft(0)?;
    block(gpu.finish()).await?;
    let seconds = start.elapsed().as_secs_f64();
    reference::check_transform(&[len], host, &bins.read().await?)?;
    Ok(in_samples(seconds, len))
}

async fn real(gpu: &Gpu, rows: usize, len: usize) -> Result<Measurement> {
    let (host, x) = input(gpu, &[rows, len], 1)?;
    let seconds = checked(gpu, || x.rfft(1), |bins| reference::check_real_transform(len, &host, bins)).await?;
    Ok(in_samples(seconds, host.len()))
}

async fn convolve(gpu: &Gpu, len: usize, taps: usize) -> Result<Measurement> {
    let ((host, signal), (host_taps, taps)) = (input(gpu, &[len], 1)?, input(gpu, &[taps], 2)?);
    let check = |result: &[f32]| reference::check_convolution(&host, &host_taps, result);
    Ok(in_samples(checked(gpu, || signal.fft_convolve(&taps, Extent::Full), check).await?, len))
}
