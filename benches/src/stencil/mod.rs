//! Stencils.

mod models;
mod patch;
pub mod reference;

use anyhow::Result;
use lanework::{Array, Boundary, Gpu, Stencil};

use self::patch::HostRule;
use crate::case::{Area, Measurement};
use crate::common::{checked, input, len_that_fits, random};

pub(crate) const CASES: Area = Area {
    named: &[
        ("heat", |gpu| Box::pin(heat(gpu, [8192, 8192], 240))),
        ("heat_edges", |gpu| Box::pin(heat_edges(gpu, [8191, 8193], 240))),
        ("heat_once", |gpu| Box::pin(heat(gpu, [8192, 8192], 1))),
        ("heat_3d", |gpu| Box::pin(heat_3d(gpu, [512; 3], 48))),
        ("gray_scott", |gpu| Box::pin(gray_scott(gpu, [4096; 2], 240))),
        ("fdtd", |gpu| Box::pin(fdtd(gpu, [4096; 2], 240))),
        ("lattice_boltzmann", |gpu| Box::pin(lattice_boltzmann(gpu, [4096; 2], 48))),
    ],
    sized: &[
        ("heat:HxWxSTEPS", |gpu, sizes| Box::pin(heat(gpu, [sizes[0], sizes[1]], sizes[2]))),
        ("heat_edges:HxWxSTEPS", |gpu, sizes| Box::pin(heat_edges(gpu, [sizes[0], sizes[1]], sizes[2]))),
        ("heat_3d:DxHxWxSTEPS", |gpu, sizes| Box::pin(heat_3d(gpu, [sizes[0], sizes[1], sizes[2]], sizes[3]))),
        ("gray_scott:HxWxSTEPS", |gpu, sizes| Box::pin(gray_scott(gpu, [sizes[0], sizes[1]], sizes[2]))),
        ("fdtd:HxWxSTEPS", |gpu, sizes| Box::pin(fdtd(gpu, [sizes[0], sizes[1]], sizes[2]))),
        ("lattice_boltzmann:HxWxSTEPS", |gpu, sizes| Box::pin(lattice_boltzmann(gpu, [sizes[0], sizes[1]], sizes[2]))),
    ],
};

fn rate(seconds: f64, grid: &[usize], steps: usize) -> Measurement {
    Measurement::per_second(seconds, 1e-9 * grid.iter().product::<usize>() as f64 * steps as f64, "Gcell/s")
}

async fn heat(gpu: &Gpu, grid: [usize; 2], steps: usize) -> Result<Measurement> {
    let ((before, state), heat) = (input(gpu, &grid, 1)?, reference::heat());
    let check = |after: &[f32]| reference::check_heat(grid, steps, &before, after);
    Ok(rate(checked(gpu, || heat.run(&state, steps as u64), check).await?, &grid, steps))
}

/// Random grids, one after the other, each with its own middle and its spread to either side.
fn fields(gpu: &Gpu, grid: &[usize], ranges: &[[f32; 2]]) -> Result<Vec<f32>> {
    let cells = len_that_fits::<f32>(gpu, &[&[ranges.len()], grid].concat())? / ranges.len();
    let field =
        |(seed, &[middle, spread]): (u64, &[f32; 2])| random(cells, seed).into_iter().map(move |x| middle + x * spread);
    Ok((1..).zip(ranges).flat_map(field).collect())
}

/// Times `stencil` from the state of `shape` at the start of `before`, which goes on with the coefficients.
async fn time(
    gpu: &Gpu,
    (stencil, on_host): (Stencil, &[HostRule]),
    shape: &[usize],
    grid: &[usize],
    steps: usize,
    before: &[f32],
) -> Result<Measurement> {
    patch::ensure_checkable(grid.len(), steps)?;
    let state = Array::from_slice(gpu, shape, &before[..shape.iter().product()])?;
    let check = |after: &[f32]| patch::check(grid, steps, on_host, before, after);
    Ok(rate(checked(gpu, || stencil.run(&state, steps as u64), check).await?, grid, steps))
}

async fn heat_edges(gpu: &Gpu, grid: [usize; 2], steps: usize) -> Result<Measurement> {
    let model = (reference::heat().boundary(Boundary::Fixed), models::HEAT_EDGES);
    time(gpu, model, &grid, &grid, steps, &fields(gpu, &grid, &[[0.5, 0.5]])?).await
}

async fn heat_3d(gpu: &Gpu, grid: [usize; 3], steps: usize) -> Result<Measurement> {
    time(gpu, (models::heat_3d(), models::HEAT_3D), &grid, &grid, steps, &fields(gpu, &grid, &[[0.5, 0.5]])?).await
}

async fn gray_scott(gpu: &Gpu, grid @ [height, width]: [usize; 2], steps: usize) -> Result<Measurement> {
    let before = fields(gpu, &grid, &[[0.5, 0.25], [0.25, 0.125]])?;
    time(gpu, (models::gray_scott(), models::GRAY_SCOTT), &[2, height, width], &grid, steps, &before).await
}

async fn fdtd(gpu: &Gpu, grid @ [height, width]: [usize; 2], steps: usize) -> Result<Measurement> {
    let mut before = fields(gpu, &grid, &[[0.0, 1.0]; 3])?;
    let material = fields(gpu, &grid, &[[0.375, 0.125]])?;
    let stencil = models::fdtd(&Array::from_slice(gpu, grid, &material)?);
    before.extend(material);
    time(gpu, (stencil, models::FDTD), &[3, height, width], &grid, steps, &before).await
}

async fn lattice_boltzmann(gpu: &Gpu, grid @ [height, width]: [usize; 2], steps: usize) -> Result<Measurement> {
    let mut before = fields(gpu, &grid, &models::WEIGHTS.map(|weight| [weight, 0.1 * weight]))?;
    let solid: Vec<_> = random(height * width, 0).into_iter().map(|x| x > 0.8).collect();
    let stencil = models::lattice_boltzmann(&Array::from_slice(gpu, grid, &solid)?);
    before.extend(solid.into_iter().map(f32::from));
    time(gpu, (stencil, models::LATTICE_BOLTZMANN), &[9, height, width], &grid, steps, &before).await
}
