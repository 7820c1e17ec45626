//! Lets hot spots spread over a periodic plate, and writes before and after to `heat.png`, or to the path given.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use benches::stencil::reference::check_heat;
use image::{Rgb, RgbImage};
use lanework::prelude::*;

const SIZE: usize = 512;
const STEPS: usize = 500;

fn main() -> Result<()> {
    env_logger::init();
    let path = std::env::args_os().nth(1).map_or("heat.png".into(), PathBuf::from);
    let gpu = Gpu::open().wait()?;

    let heat = Stencil::new(|u| {
        let around = u.at([-1, 0]) + u.at([1, 0]) + u.at([0, -1]) + u.at([0, 1]);
        u.at([0, 0]) + (around - u.at([0, 0]) * 4.0) * 0.2
    })
    .boundary(Boundary::Periodic);

    let before = hot_spots();
    let start = Instant::now();
    let plate = Array::from_slice(&gpu, [SIZE, SIZE], &before)?;
    let after = heat.run(&plate, STEPS as u64)?.read().wait()?;
    println!("{STEPS} steps of {SIZE} x {SIZE} on {} in {:.1?}, compiling included", gpu.info().name, start.elapsed());
    check_heat([SIZE, SIZE], STEPS, &before, &after)?;

    picture([&before, &after]).save(&path).with_context(|| format!("cannot write {}", path.display()))?;
    println!("wrote {}", path.display());
    Ok(())
}

/// Discs at temperature 1 on a plate at 0.
fn hot_spots() -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(7);
    let discs: Vec<_> = (0..24).map(|_| (rng.usize(..SIZE), rng.usize(..SIZE), rng.usize(10..40))).collect();
    let is_hot =
        |y: usize, x: usize| discs.iter().any(|&(cy, cx, r)| y.abs_diff(cy).pow(2) + x.abs_diff(cx).pow(2) < r * r);
    (0..SIZE * SIZE).map(|i| f32::from(is_hot(i / SIZE, i % SIZE))).collect()
}

/// The two grids side by side, from black through red and yellow to white.
fn picture(grids: [&[f32]; 2]) -> RgbImage {
    RgbImage::from_fn(2 * SIZE as u32, SIZE as u32, |x, y| {
        let heat = grids[x as usize / SIZE][y as usize * SIZE + x as usize % SIZE];
        Rgb([0.0, 1.0, 2.0].map(|from| ((heat * 3.0 - from) * 255.0) as u8))
    })
}
