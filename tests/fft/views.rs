//! Axes, views and expressions as inputs, and the helpers for frequencies.

use fastrand::Rng;
use lanework::Complex;
use lanework::prelude::*;

use super::reference::{SMOOTH, Signal, check_complex, check_real, random};
use crate::harness::{effort, open, open_small, refused};

gpu_tests! {
    async fn columns_are_transformed_as_rows_are() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        for len in effort(vec![1024], vec![1, 16, 19, 100, 256, 1000, 1009, 1024, 2048, 4096, 8192, 10_007]) {
            check_complex(&gpu, &mut rng, &[2, len, 21], 1).await?;
        }
        for len in effort(vec![20], vec![1, 2, 15, 20, 38, 512, 2048, 8192]) {
            check_real(&gpu, &mut rng, &[2, len, 5], 1).await?;
        }
    }

    async fn several_axes_at_once() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        let (host, x) = random::<Complex<f32>>(&gpu, &mut rng, &[2, 4, 4, 6])?;
        host.fft(&[2, 3]).matches(x.fft2()?, SMOOTH, "fft2").await?;
        host.ifft(&[2, 3]).matches(x.ifft2()?, SMOOTH, "ifft2").await?;
        host.fft(&[1, 2, 3]).matches(x.fft3()?, SMOOTH, "fft3").await?;
        host.ifft(&[1, 2, 3]).matches(x.ifft3()?, SMOOTH, "ifft3").await?;
        host.fft(&[3, 0]).matches(x.fftn([3, 0])?, SMOOTH, "fftn").await?;
        host.ifft(&[1, 3]).matches(x.ifftn([1, 3])?, SMOOTH, "ifftn").await?;
        host.irfft(&[2, 3], 10).matches(x.irfft2(10)?, SMOOTH, "irfft2").await?;
        host.irfft(&[1, 2, 3], 10).matches(x.irfft3(10)?, SMOOTH, "irfft3").await?;
        host.irfft(&[3, 1], 7).matches(x.irfftn([3, 1], 7)?, SMOOTH, "irfftn").await?;

        let (host, x) = random::<f32>(&gpu, &mut rng, &[2, 4, 4, 6])?;
        host.rfft(&[2, 3]).matches(x.rfft2()?, SMOOTH, "rfft2").await?;
        host.rfft(&[1, 2, 3]).matches(x.rfft3()?, SMOOTH, "rfft3").await?;
        host.rfft(&[2, 1]).matches(x.rfftn([2, 1])?, SMOOTH, "rfftn").await?;
    }

    // A pass there takes columns of up to 128, and leaves one doubling to the pass over another axis.
    async fn several_long_axes_at_once() {
        let (gpu, mut rng) = (open_small().await?, Rng::with_seed(6));
        for len in effort(vec![256], vec![64, 128, 160, 256, 512]) {
            let (host, x) = random::<Complex<f32>>(&gpu, &mut rng, &[2, len, 8])?;
            host.ifft(&[1, 2]).matches(x.ifft2()?, SMOOTH, "ifft2").await?;
            if effort(false, true) {
                host.fft(&[0, 1, 2]).matches(x.fftn([2, 1, 0])?, SMOOTH, "fftn").await?;
            }
        }
    }

    async fn a_view_is_transformed_as_its_copy_is() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        let (_, x) = random::<f32>(&gpu, &mut rng, &[40, 40])?;
        let views = [
            x.transpose()?,
            x.slice(s![..;-3, ..;-1])?,
            x.slice(s![7])?.broadcast_to([3, 40])?,
            x.slice(s![.., ..1])?.broadcast_to([40, 40])?,
            // Pairs of samples that lie as complex numbers do, and pairs that do not.
            x.reshape([1600])?.slice(s![2..])?.windows(0, 40, 6)?,
            x.reshape([1600])?.slice(s![1..])?.windows(0, 40, 6)?,
            x.reshape([1600])?.windows(0, 40, 7)?,
        ];
        for view in views {
            Signal::read(&view).await?.rfft(&[1]).matches(view.rfft(1)?, SMOOTH, "rfft").await?;
        }
        let turned = x.transpose()?;
        Signal::read(&turned).await?.fft(&[0]).matches(turned.fft(0)?, SMOOTH, "fft").await?;
        // So many that lie so far apart are copied first.
        let turned = random::<f32>(&gpu, &mut rng, &[40, 2, 8200])?.1.transpose()?;
        Signal::read(&turned).await?.rfft(&[2]).matches(turned.rfft(2)?, SMOOTH, "rfft").await?;
    }

    async fn an_expression_is_part_of_the_first_pass() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(4));
        let ((_, signal), (_, window)) = (random::<f32>(&gpu, &mut rng, &[1000])?, random::<f32>(&gpu, &mut rng, &[48])?);
        let frames = signal.pad([[24, 24]], Pad::Reflect)?.windows(0, 48, 12)? * &window;
        let before = gpu.stats().compiled_pipelines;
        let bins = frames.rfft(1)?;
        assert_eq!(gpu.stats().compiled_pipelines, before + 1);
        Signal::read(&frames).await?.rfft(&[1]).matches(bins, SMOOTH, "rfft").await?;
    }

    async fn a_users_function_is_part_of_the_first_pass() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(7));
        let clip = lanework::Function::<fn(f32) -> f32>::new("clip", "fn clip(x: f32) -> f32 { return clamp(x, -0.5, 0.25); }")?;
        let ((mut host, x), before) = (random::<f32>(&gpu, &mut rng, &[3, 20])?, gpu.stats().cached_plans);
        let bins = clip.call(&x).fft(1)?;
        assert_eq!(gpu.stats().cached_plans, before + 1);
        host.values.iter_mut().for_each(|z| z.re = z.re.clamp(-0.5, 0.25));
        host.fft(&[1]).matches(bins, SMOOTH, "fft").await?;
    }

    async fn an_expression_with_too_many_arrays_is_evaluated_first() {
        let (gpu, mut rng) = (open_small().await?, Rng::with_seed(5));
        // The rows take several passes, which are compiled ahead.
        let mut sum = Expr::from(0.0);
        for _ in 0..5 {
            sum += random::<f32>(&gpu, &mut rng, &[3, 1024])?.1;
        }
        Signal::read(&sum).await?.fft(&[1]).matches(sum.fft(1)?, SMOOTH, "fft").await?;

        let picked = sum.slice(s![.., ..8])?.eval()?.take(Array::from_slice(&gpu, [2], &[1, 3])?, 0)?;
        refused(picked.fft(1)?.read().await, &["take", "out of range"]);
    }

    async fn frequencies_and_shifts_are_numpys() {
        let gpu = open().await?;
        assert_eq!(Array::<f32>::fftfreq(&gpu, 5, 0.1)?.read().await?, [0.0, 2.0, 4.0, -4.0, -2.0]);
        assert_eq!(Array::<f32>::fftfreq(&gpu, 4, 0.25)?.read().await?, [0.0, 1.0, -2.0, -1.0]);
        assert_eq!(Array::<f32>::fftfreq(&gpu, 1, 1.0)?.read().await?, [0.0]);
        assert_eq!(Array::<f32>::rfftfreq(&gpu, 5, 0.1)?.read().await?, [0.0, 2.0, 4.0]);
        assert_eq!(Array::<f32>::rfftfreq(&gpu, 4, 0.25)?.read().await?, [0.0, 1.0, 2.0]);

        let x = Array::from_slice(&gpu, [2, 3], &[0, 1, 2, 3, 4, 5])?;
        assert_eq!(x.fftshift([0, 1])?.eval()?.read().await?, [5, 3, 4, 2, 0, 1]);
        assert_eq!(x.ifftshift([0, 1])?.eval()?.read().await?, [4, 5, 3, 1, 2, 0]);
        assert_eq!(x.slice(s![..0])?.fftshift([0, 1])?.shape()?, [0, 3]);
    }
}
