//! The smallest offload: upload two vectors, add them on the GPU, and read the sum back.

use lanework::prelude::*;

fn main() -> anyhow::Result<()> {
    env_logger::init();
    let gpu = Gpu::open().wait()?;

    let numbers: Vec<i32> = (0..1024).collect();
    let a = Array::from_slice(&gpu, [1024], &numbers)?;
    let b = Array::from_slice(&gpu, [1024], &numbers)?;
    let c = (&a + &b).eval()?.read().wait()?;

    println!("c[512] = {}", c[512]);
    anyhow::ensure!(numbers.iter().map(|i| 2 * i).eq(c), "the sum is wrong");
    Ok(())
}
