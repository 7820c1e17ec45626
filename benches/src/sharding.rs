//! Sharded arrays. They have no peers: each is held against the same work in one buffer. Inputs are made on the device.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use lanework::{Array, Devices, Expr, Gpu, Random, Sharded, Slabs};

use crate::case::{Area, Measurement};
use crate::stencil::reference::{DIFFUSION, heat};
use crate::timing::{block, median};

pub(crate) const CASES: Area = Area {
    named: &[],
    sized: &[
        ("sharded_heat:HxWxSTEPS", |gpu, sizes| Box::pin(heat_on(gpu, 1, [sizes[0], sizes[1]], sizes[2], None))),
        ("sharded_halos:HxWxSTEPSxEXCHANGExGPUS", |gpu, sizes| {
            Box::pin(heat_on(gpu, sizes[4], [sizes[0], sizes[1]], sizes[2], Some(sizes[3])))
        }),
        ("sharded_sum:HxW", |gpu, sizes| Box::pin(sum(gpu, [sizes[0], sizes[1]]))),
        ("sharded_fused:HxW", |gpu, sizes| Box::pin(fused(gpu, [sizes[0], sizes[1]]))),
    ],
};

/// A grid whose future under [`heat`] is known: a wave that fades and keeps its form.
pub struct Wave {
    grid: [usize; 2],
}

impl Wave {
    /// Its length along each axis is about this many cells.
    const LENGTHS: [usize; 2] = [97, 181];

    /// The wave on `grid`.
    pub fn new(grid: [usize; 2]) -> Self {
        Self { grid }
    }

    /// Its cells after so many `steps`.
    pub fn after(&self, gpu: &Gpu, steps: usize) -> Result<Expr<f32>> {
        let (mut phase, mut loss) = (Expr::from(0.0), 0.0);
        for (at, (size, length)) in Expr::coordinates(gpu, self.grid)?.iter().zip(self.grid.iter().zip(Self::LENGTHS)) {
            let crests = (size / length).clamp(1, u32::MAX as usize / size.max(&1)) as u32;
            phase += (at * crests % *size as u32).cast::<f32>() * (TAU / *size as f64) as f32;
            loss += f64::from(DIFFUSION) * (2.0 - 2.0 * (TAU * f64::from(crests) / *size as f64).cos());
        }
        Ok(phase.sin() * (1.0 - loss).powf(steps as f64) as f32)
    }
}

fn cells([height, width]: [usize; 2]) -> f64 {
    height as f64 * width as f64
}

/// On `gpu` and more `Gpu`s of the same adapter, so that there are `count`.
async fn heat_on(
    gpu: &Gpu,
    count: usize,
    grid: [usize; 2],
    steps: usize,
    exchange: Option<usize>,
) -> Result<Measurement> {
    ensure!(count <= 16, "{count} GPUs, past the limit of 16");
    // What earlier cases left in the pool would count as held.
    gpu.finish().await?;
    gpu.trim();
    let mut gpus = vec![gpu.clone()];
    for _ in 1..count {
        gpus.push(Gpu::builder().features(gpu.capabilities().features).open().await?);
    }
    let (devices, wave) = (Devices::new(&gpus)?, Wave::new(grid));
    let state = Sharded::from_expr(&devices.slabs_for::<f32>(grid)?, grid, wave.after(gpu, 0)?)?;
    let heat = exchange.map_or(Ok(heat()), |steps| steps.try_into().map(|steps| heat().steps_per_exchange(steps)))?;
    let off = (heat.run_sharded(&state, steps as u64).await? - wave.after(gpu, steps)?).abs().sharded().max();
    let off = off.await?.item().await?;
    ensure!(off < 1e-4, "a cell is off by {off:.1e}");
    // The pools keep what was lately in use at once.
    let held: u64 = gpus.iter().map(|gpu| gpu.stats().allocated_bytes).sum();
    log::info!("the devices hold {:.3} times the grid's size", held as f64 / (4.0 * cells(grid)));
    let work = async || {
        heat.run_sharded(&state, steps as u64).await?;
        if count > 1 {
            block(devices.finish()).await?;
        }
        Ok(())
    };
    Ok(Measurement::per_second(median(gpu, work).await?, 1e-9 * cells(grid) * steps as f64, "Gcell/s"))
}

/// Numbers from 0 to 1.
fn uniform(slabs: &Slabs, shape: [usize; 2], seed: u64) -> Result<Sharded<f32>> {
    let slab = |gpu: &Gpu, rows: std::ops::Range<usize>| {
        Random::new(gpu, seed).at(rows.start as u128 * shape[1] as u128).uniform([rows.len(), shape[1]])
    };
    Ok(Sharded::from_fn(slabs, shape, slab)?)
}

async fn sum(gpu: &Gpu, shape: [usize; 2]) -> Result<Measurement> {
    let a = uniform(&Devices::new([gpu])?.slabs_for::<f32>(shape)?, shape, 1)?;
    let slabs: Vec<Array<f32>> = a.local_slabs()?.into_iter().map(|(_, slab)| slab).collect();
    let mut exact = 0.0;
    for slab in slabs {
        exact += slab.along([1]).sum()?.read().await?.into_iter().map(f64::from).sum::<f64>();
    }
    let found = f64::from(a.sum().await?.item().await?);
    ensure!((found - exact).abs() <= 1e-5 * exact, "the sum is {found}, and that of the rows' sums {exact}");
    let seconds = median(gpu, async || Ok(a.sum().await.map(drop)?)).await?;
    Ok(Measurement::per_second(seconds, 4e-9 * cells(shape), "GB/s"))
}

async fn fused(gpu: &Gpu, shape: [usize; 2]) -> Result<Measurement> {
    let slabs = Devices::new([gpu])?.slabs_for::<f32>(shape)?;
    let [a, b, c] = [uniform(&slabs, shape, 1)?, uniform(&slabs, shape, 2)?, uniform(&slabs, shape, 3)?];
    let work = || ((&a * &b + &c).maximum(0.0) * 0.5).sharded().eval();
    let result = work()?;
    for row in slabs.iter().flat_map(|(_, rows)| [rows.start, rows.end - 1]) {
        let [a, b, c, found] = [&a, &b, &c, &result].map(|array| array.read_rows(row..row + 1));
        let (a, b, c) = (a.await?, b.await?, c.await?);
        let exact = (0..shape[1]).map(|i| (f64::from(a[i]) * f64::from(b[i]) + f64::from(c[i])) * 0.5);
        crate::arrays::reference::check_close(&found.await?, exact, 1e-6)?;
    }
    drop(result);
    Ok(Measurement::per_second(median(gpu, async || Ok(work().map(drop)?)).await?, 16e-9 * cells(shape), "GB/s"))
}
