//! A photo as the network saw its own in training: the middle square, shrunk as Pillow does it, and normalized.

use std::path::Path;

use anyhow::{Result, ensure};
use image::{DynamicImage, ImageDecoder, ImageReader};

pub const SIDE: usize = 224;

/// The shorter side is scaled to this, and the middle is cut out.
const SCALED: usize = 235;
const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

/// The bits after the point in a resampling weight. Matching Pillow's rounding gives exactly its pixels.
const POINT: u32 = 22;

/// The Catmull-Rom cubic.
fn cubic(x: f64) -> f64 {
    match x.abs() {
        x if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
        x if x < 2.0 => ((-0.5 * x + 2.5) * x - 4.0) * x + 2.0,
        _ => 0.0,
    }
}

/// For each of the middle pixels of a line of `len` that is scaled to `scaled`: the first that it reads, and the weights.
fn taps(len: usize, scaled: usize) -> Vec<(usize, Vec<i32>)> {
    let (step, margin) = (len as f64 / scaled as f64, ((scaled - SIDE) as f64 / 2.0).round_ties_even());
    let tap = |pixel: usize| {
        let (centre, blur) = ((margin + pixel as f64 + 0.5) * step, step.max(1.0));
        let [first, end] = [-2.0, 2.0].map(|reach| ((centre + reach * blur + 0.5) as usize).min(len));
        let weights: Vec<_> = (first..end).map(|at| cubic((at as f64 + 0.5 - centre) / blur)).collect();
        let total: f64 = weights.iter().sum();
        (first, weights.iter().map(|weight| (weight / total * f64::from(1 << POINT)).round() as i32).collect())
    };
    (0..SIDE).map(tap).collect()
}

fn resample((first, weights): &(usize, Vec<i32>), line: impl Fn(usize) -> u8) -> u8 {
    let sum: i32 = weights.iter().zip(*first..).map(|(weight, at)| weight * i32::from(line(at))).sum();
    ((sum + (1 << (POINT - 1))) >> POINT).clamp(0, 255) as u8
}

/// Three channels of `SIDE` squared.
pub fn load(path: &Path) -> Result<Vec<f32>> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    ensure!(decoder.total_bytes() <= 1 << 30, "its pixels take more than 1 GiB");
    let orientation = decoder.orientation()?;
    let mut photo = DynamicImage::from_decoder(decoder)?;
    photo.apply_orientation(orientation);
    let photo = photo.into_rgb8();

    let [width, height] = [photo.width(), photo.height()].map(|len| len as usize);
    ensure!(width.min(height) > 0, "it has no pixels");
    ensure!(width.max(height) <= 1 << 16, "it has a side of more than 65,536 pixels");
    let scaled = |len: usize| (len as u64 * SCALED as u64 / width.min(height) as u64) as usize;
    let (across, down) = (taps(width, scaled(width)), taps(height, scaled(height)));
    let mut pixels = Vec::new();
    for channel in 0..3 {
        let narrow = |row: &[u8]| across.iter().map(|tap| resample(tap, |x| row[3 * x + channel])).collect();
        let rows: Vec<Vec<_>> = photo.chunks(3 * width).map(narrow).collect();
        for (tap, x) in down.iter().flat_map(|tap| (0..SIDE).map(move |x| (tap, x))) {
            pixels.push((f32::from(resample(tap, |y| rows[y][x])) / 255.0 - MEAN[channel]) / DEVIATION[channel]);
        }
    }
    Ok(pixels)
}
