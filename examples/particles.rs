//! A million particles that push each other apart. Each step hashes them to cells, sorts them by cell, finds each cell's
//! range, and runs a kernel of our own over the neighbours, with no readback.
//!
//! The argument is the number of particles. With none, a software adapter gets fewer.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use lanework::prelude::*;
use lanework::wgpu::DeviceType;
use lanework::{Side, include_kernel};

const STEPS: usize = 4;
const PARTICLES_TO_A_CELL: usize = 4;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Settings {
    cells: u32,
    strength: f32,
}

struct Step {
    /// The particles as the step found them, in the order of their cells.
    sorted: Array<f32>,
    neighbours: Array<u32>,
    moved: Array<f32>,
}

fn step(interact: &Kernel, positions: &Array<f32>, cells: u32) -> Result<Step> {
    let (gpu, count) = (positions.gpu(), positions.shape()[0]);
    let along =
        |axis: usize| anyhow::Ok((positions.slice(s![.., axis])? * cells as f32).cast::<u32>().minimum(cells - 1));
    let cell = along(1)? * cells + along(0)?;
    let (keys, order) = cell.sorting(0).key_bits((cells * cells).ilog2() + 1).sort_by_key(cell.coordinate(0)?)?;
    let sorted = positions.take(&order, 0)?.eval()?;
    let [every_cell] = Expr::coordinates(gpu, [(cells * cells) as usize + 1])?;
    let starts = keys.searchsorted(every_cell, Side::Left)?.eval()?;

    let (mut moved, mut neighbours) = (Array::zeros(gpu, [count, 2])?, Array::zeros(gpu, [count])?);
    let arguments = interact.args().value("settings", Settings { cells, strength: 0.05 });
    let arguments = arguments.input("positions", &sorted).input("starts", &starts);
    arguments.output("moved", &mut moved).output("neighbours", &mut neighbours).launch(count)?;
    Ok(Step { sorted, neighbours, moved })
}

/// Counts the neighbours of some particles by trying all others. One that is just on the rim may go either way.
fn check_sample(step: &Step, cells: u32) -> Result<()> {
    let (positions, found) = (step.sorted.read().wait()?, step.neighbours.read().wait()?);
    for i in (0..found.len()).step_by(found.len().div_ceil(50)) {
        let square = |other: &[f32]| -> f64 {
            let across = [0, 1].map(|axis| f64::from(positions[2 * i + axis]) - f64::from(other[axis]));
            across.iter().map(|across| ((across - across.round()) * f64::from(cells)).powi(2)).sum()
        };
        let near: Vec<_> = positions.chunks(2).map(square).filter(|&square| square < 1.001).collect();
        let certain = near.iter().filter(|&&square| square < 0.999).count();
        ensure!((certain..=near.len()).contains(&(found[i] as usize + 1)), "particle {i} has the wrong neighbours");
    }
    Ok(())
}

fn main() -> Result<()> {
    env_logger::init();
    let gpu = Gpu::open().wait()?;
    let usual = if gpu.info().device_type == DeviceType::Cpu { 50_000 } else { 1_000_000 };
    let count = std::env::args_os().nth(1).map_or(Ok(usual), |count| count.to_string_lossy().parse::<usize>());
    let count = count.context("usage: particles [COUNT]")?;
    ensure!(count > 0, "there must be a particle");
    let interact = include_kernel!("particles.wgsl").build(&gpu)?;
    let positions = Random::new(&gpu, 1).uniform::<f32>([count, 2])?;
    let cells = (count / PARTICLES_TO_A_CELL).isqrt().max(3) as u32;

    let first = step(&interact, &positions, cells)?;
    gpu.finish().wait()?;
    let start = Instant::now();
    let last = (1..STEPS)
        .try_fold(step(&interact, &first.moved, cells)?, |before, _| step(&interact, &before.moved, cells))?;
    gpu.finish().wait()?;
    println!("{count} particles on {}: {:.2?} a step", gpu.info().name, start.elapsed() / STEPS as u32);

    for (name, step) in [("first", &first), ("last", &last)] {
        check_sample(step, cells)?;
        let (mean, spread) = (step.neighbours.mean()?.item().wait()?, step.neighbours.std()?.item().wait()?);
        println!(
            "in the {name} step a particle has {mean:.2} ± {spread:.2} neighbours; a sample agrees with brute force"
        );
    }
    Ok(())
}
