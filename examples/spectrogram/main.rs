//! Turns a WAV file into a picture of its frequencies over time: `spectrogram [IN.wav [OUT.png]]`.
//!
//! Time runs to the right, and frequency up to half the sampling rate. With no file it draws a sweep and a chord.

mod wav;

use std::f32::consts::TAU;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::ColorType;
use lanework::prelude::*;
use wav::Sound;

/// The samples in a frame, and those from one frame to the next.
const FRAME: usize = 1024;
const HOP: usize = FRAME / 4;
const BINS: usize = FRAME / 2 + 1;
/// A longer sound gets several frames to a column, which shows their mean power.
const MOST_COLUMNS: usize = 2048;
/// The frames and channels that the device takes at a time. Their bins fit any device's buffers.
const BATCH: usize = 8192;
/// From white for the loudest bin down to black.
const DECIBELS: f32 = 90.0;

fn main() -> Result<()> {
    env_logger::init();
    let paths: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    ensure!(paths.len() <= 2, "usage: spectrogram [IN.wav [OUT.png]]");
    let picture = paths.get(1).map_or(Path::new("spectrogram.png"), PathBuf::as_path);
    ensure!(
        picture.extension().is_some_and(|end| end.eq_ignore_ascii_case("png")),
        "{} must end in .png",
        picture.display()
    );
    let sound = match paths.first() {
        Some(path) => wav::read(path).with_context(|| format!("cannot read {}", path.display()))?,
        None => sweep_and_chord(),
    };
    let (rate, channels) = (sound.rate as f32, sound.channels);
    println!("{:.2} s at {rate} Hz, channels: {channels}", (sound.samples.len() / channels) as f32 / rate);

    let gpu = Gpu::open().wait()?;
    let power = power(&gpu, sound)?;
    let loudest = power.along([0]).sum()?.argmax()?.item().wait()?;
    println!("the most power is near {:.0} Hz", loudest as f32 * rate / FRAME as f32);

    // From black through red and yellow to white, with the highest bin in the top row.
    let level = (&power / power.max()?.maximum(1e-30)).maximum(1e-30).log10() * (10.0 / DECIBELS) + 1.0;
    let ramp = Array::from_slice(&gpu, [3], &[0.0, 1.0, 2.0])?;
    let colours = (level.transpose()?.flip(0)?.expand_dims(2)? * 3.0 - ramp).eval()?;
    let image = colours.to_image(ColorType::Rgb8).wait()?;
    image.save(picture).with_context(|| format!("cannot write {}", picture.display()))?;
    println!("wrote {}", picture.display());
    Ok(())
}

/// The power in each bin of each column, as a mean over its frames and the channels.
fn power(gpu: &Gpu, Sound { channels, mut samples, .. }: Sound) -> Result<Array<f32>> {
    let frames = (samples.len() / channels).div_ceil(HOP);
    let merged = frames.div_ceil(MOST_COLUMNS);
    let columns = frames.div_ceil(merged);
    samples.resize((columns * merged * HOP + FRAME) * channels, 0.0);

    let [n] = Expr::coordinates(gpu, [FRAME])?;
    let hann = (0.5 - (n.cast::<f32>() * (TAU / FRAME as f32)).cos() * 0.5).eval()?;
    let (mut parts, most) = (Vec::new(), (BATCH / (merged * channels)).max(1));
    for first in (0..columns).step_by(most) {
        let count = most.min(columns - first);
        let len = (count * merged - 1) * HOP + FRAME;
        let sound =
            Array::from_slice(gpu, [len, channels], &samples[first * merged * HOP * channels..][..len * channels])?;
        // The frames overlap in the sound's own memory, and the transform applies the window as it loads them.
        let bins = (sound.windows(0, FRAME, HOP)? * &hann).rfft(2)?;
        parts.push(bins.reshape([count, merged * channels, BINS])?.norm_sqr().along([1]).mean()?);
    }
    Ok(Array::concatenate(parts, 0)?)
}

fn sweep_and_chord() -> Sound {
    let rate = 16_000;
    let sample = |n: u32| {
        let time = f64::from(n) / f64::from(rate);
        let tone = |hertz: f64| (TAU * (hertz * time).fract() as f32).sin();
        0.2 * tone(400.0 * time) + 0.4 * tone(1000.0) + 0.1 * tone(1250.0) + 0.02 * tone(1500.0)
    };
    Sound { rate, channels: 1, samples: (0..8 * rate).map(sample).collect() }
}
