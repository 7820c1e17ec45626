//! Lets a wave of heat fade on a periodic plate that the ranks share. It takes the plate's side and the steps:
//!
//! ```sh
//! cargo build --release -p lanework-mpi --features mpi --example heat_mpi
//! mpirun -n 4 target/release/examples/heat_mpi 16384 2400
//! ```

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use benches::sharding::Wave;
use benches::stencil::reference::heat;
use lanework::prelude::*;

fn main() {
    lanework_mpi::run(simulate);
}

fn argument(number: usize, default: usize) -> Result<usize> {
    let Some(word) = std::env::args_os().nth(number) else { return Ok(default) };
    word.to_string_lossy().parse().with_context(|| format!("`{}` is no number; give SIDE and STEPS", word.display()))
}

fn simulate(devices: Devices) -> Result<()> {
    let (side, steps) = (argument(1, 512)?, argument(2, 240)?);
    let slabs = devices.slabs_for::<f32>([side, side])?;
    // Each rank computes its own rows, and none ever holds the whole plate.
    let wave = Wave::new([side, side]);
    let mut plate = Sharded::from_expr(&slabs, [side, side], wave.after(devices.gpu(), 0)?)?;
    for (rows, _) in plate.local_slabs()? {
        println!("rank {} has the rows {rows:?} on {}", devices.rank(), devices.gpu().info().name);
    }

    let start = Instant::now();
    heat().run_sharded_in_place(&mut plate, steps as u64).wait()?;
    let hottest = plate.max().wait()?.item().wait()?;
    let time = start.elapsed();

    let error = (&plate - wave.after(devices.gpu(), steps)?).abs().sharded().max().wait()?.item().wait()?;
    ensure!(error < 1e-4, "a cell is {error:.1e} from the exact solution");
    if devices.rank() == 0 {
        println!("{steps} steps of {side} x {side} on {} ranks in {time:.1?}, compiling included", devices.count());
        println!("the hottest cell is at {hottest:.4}, and all are within {error:.1e} of the exact solution");
    }
    Ok(())
}
