//! Moves an antenna over a pane of glass, by Yee's scheme for Maxwell's equations. Two probes hear the Doppler shift.
//! Writes the last electric field to `fdtd.png`, or to the path given.

use std::f32::consts::TAU;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use image::ColorType;
use lanework::prelude::*;

const GRID: [usize; 2] = [256, 384];
const STEPS: usize = 800;
/// In cells a step.
const LIGHT: f32 = 0.5;
const SPEED: f32 = 0.125;
/// In steps.
const PERIOD: f32 = 32.0;
/// The antenna's row, and its first column.
const START: [f32; 2] = [100.0, 130.0];
/// The cells along each edge that soak waves up.
const SPONGE: f32 = 32.0;

fn main() -> Result<()> {
    env_logger::init();
    let path = std::env::args_os().nth(1).map_or("fdtd.png".into(), PathBuf::from);
    let gpu = Gpu::open().wait()?;

    let [y, x] = Expr::coordinates(&gpu, GRID)?.map(|coordinate| coordinate.cast::<f32>());
    let is_glass = y.greater(170.0);
    let ease = is_glass.select(LIGHT / 2.25, LIGHT).eval()?;
    let gap = y.minimum(&x).minimum(GRID[0] as f32 - 1.0 - &y).minimum(GRID[1] as f32 - 1.0 - &x);
    let depth = (1.0 - gap / SPONGE).maximum(0.0);
    let kept = (1.0 - &depth * &depth * 0.15).eval()?;

    let [ez, hx, hy] = ["ez", "hx", "hy"].map(Field::<f32>::new);
    // The antenna is part of the rule, so all steps are one call.
    let time = ez.step().cast::<f32>();
    let down = ez.coordinate(0).cast::<f32>() - START[0];
    let right = ez.coordinate(1).cast::<f32>() - (&time * SPEED + START[1]);
    let antenna = (1.0 - (&down * &down + &right * &right) / 9.0).maximum(0.0) * (time * (TAU / PERIOD)).sin();
    let curl = hy.at([0, 0]) - hy.at([0, -1]) - hx.at([0, 0]) + hx.at([-1, 0]);
    let maxwell = Stencil::of([&ez, &hx, &hy])
        .stage([
            (&hx, hx.at([0, 0]) * &kept - (ez.at([1, 0]) - ez.at([0, 0])) * LIGHT),
            (&hy, hy.at([0, 0]) * &kept + (ez.at([0, 1]) - ez.at([0, 0])) * LIGHT),
        ])
        .stage([(&ez, ez.at([0, 0]) * &kept + curl * &ease + antenna)])
        .boundary(Boundary::Constant(0.0))
        .probe([0, START[0] as usize, 50])
        .probe([0, START[0] as usize, 330]);

    let mut state = Array::zeros(&gpu, [3, GRID[0], GRID[1]])?;
    let heard = maxwell.record(&mut state, STEPS as u64)?.transpose()?.read().wait()?;
    println!("{STEPS} steps of {} x {} on {}", GRID[0], GRID[1], gpu.info().name);
    for ((place, sign), signal) in [("behind", 1.0), ("ahead", -1.0)].into_iter().zip(heard.chunks(STEPS)) {
        let (period, exact) = (period(&signal[STEPS - 300..])?, PERIOD * (1.0 + sign * SPEED / LIGHT));
        println!("{place:>6}: a period of {period:.1} steps, where Doppler's formula gives {exact:.1}");
        ensure!((period / exact - 1.0).abs() < 0.05, "the period is wrong");
    }

    // Red for a positive field and blue for a negative one, on a ground that is lighter in the glass.
    let tint = Array::from_slice(&gpu, [3], &[0.5, 0.1, -0.5])?;
    let ground = is_glass.select(0.65, 0.5).expand_dims(2)?;
    let picture = (ground + maxwell.field(&state, &ez)?.expand_dims(2)? * tint).eval()?;
    picture
        .to_image(ColorType::Rgb8)
        .wait()?
        .save(&path)
        .with_context(|| format!("cannot write {}", path.display()))?;
    println!("wrote {}", path.display());
    Ok(())
}

/// The mean number of steps between the times at which `signal` rises through zero.
fn period(signal: &[f32]) -> Result<f32> {
    let rises: Vec<_> = (1..signal.len()).filter(|&step| signal[step - 1] < 0.0 && signal[step] >= 0.0).collect();
    ensure!(rises.len() > 1, "a probe heard no wave");
    Ok((rises[rises.len() - 1] - rises[0]) as f32 / (rises.len() - 1) as f32)
}
