//! Stencils.

pub mod reference;

use anyhow::Result;
use lanework::Gpu;

use crate::case::{Area, Measurement};
use crate::common::{checked, input};

pub(crate) const CASES: Area = Area {
    named: &[("heat", |gpu| Box::pin(heat(gpu, [8192, 8192, 240])))],
    sized: &[("heat:HxWxSTEPS", |gpu, sizes| Box::pin(heat(gpu, [sizes[0], sizes[1], sizes[2]])))],
};

async fn heat(gpu: &Gpu, [height, width, steps]: [usize; 3]) -> Result<Measurement> {
    let ((before, grid), heat) = (input(gpu, &[height, width], 1)?, reference::heat());
    let check = |after: &[f32]| reference::check_heat([height, width], steps, &before, after);
    let seconds = checked(gpu, || heat.run(&grid, steps as u64), check).await?;
    Ok(Measurement::per_second(seconds, 1e-9 * before.len() as f64 * steps as f64, "Gcell/s"))
}
