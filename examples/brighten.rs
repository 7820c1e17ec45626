//! Brightens twenty 4K frames in four ways, to show when offloading pays and when it does not.

use anyhow::{Result, ensure};
use benches::brighten::{AMOUNT, Brighten, FRAME_BYTES};
use benches::common::random_bytes;
use benches::median_of_five;
use indicatif::{ProgressBar, ProgressStyle};
use lanework::prelude::*;
use lanework::wgpu::DeviceType;
use rayon::prelude::*;

const FRAMES: usize = 20;

fn brighten_on_host((dim, bright): (&[u8], &mut [u8])) {
    dim.iter().zip(bright).for_each(|(dim, bright)| *bright = dim.saturating_add(AMOUNT));
}

fn main() -> Result<()> {
    env_logger::init();
    let gpu = Gpu::open().wait()?;
    let kernel = Brighten::new(&gpu)?;
    let is_software = gpu.info().device_type == DeviceType::Cpu;
    let (frame, size) = if is_software { (FRAME_BYTES / 16, "960 x 540") } else { (FRAME_BYTES, "3840 x 2160") };
    println!("{FRAMES} RGB frames of {size}, +{AMOUNT} saturating, on {}\n", gpu.info().name);

    let dim = random_bytes(FRAMES * frame, 1);
    let mut bright = vec![0; dim.len()];
    let check = |bright: &mut [u8]| {
        ensure!(
            dim.par_iter().zip(&*bright).all(|(dim, &bright)| dim.saturating_add(AMOUNT) == bright),
            "the frames are wrong"
        );
        bright.fill(0);
        Ok(())
    };
    let progress = ProgressBar::new(4).with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}")?);
    let mut table = Vec::new();
    let mut time = |name: String, work: &mut dyn FnMut() -> lanework::Result<()>| {
        progress.set_message(name.clone());
        table.push((name, median_of_five(0.5, work)?));
        progress.inc(1);
        anyhow::Ok(())
    };

    time("CPU, one thread".into(), &mut || {
        brighten_on_host((&dim, &mut bright));
        Ok(())
    })?;
    check(&mut bright)?;

    time(format!("CPU, {} threads", rayon::current_num_threads()), &mut || {
        dim.par_chunks(1 << 20).zip(bright.par_chunks_mut(1 << 20)).for_each(brighten_on_host);
        Ok(())
    })?;
    check(&mut bright)?;

    time("GPU, streamed from and to the host".into(), &mut || {
        gpu.stream(&dim).run_into(&mut bright, |chunk| kernel.run(&chunk.buffer)).wait().map(drop)
    })?;
    check(&mut bright)?;

    let resident: Vec<_> = dim.chunks(frame).map(|frame| gpu.upload(frame)).collect::<Result<_, _>>()?;
    let mut results = Vec::new();
    time("GPU, frames already there".into(), &mut || {
        results.clear();
        results = resident.iter().map(|frame| kernel.run(frame)).collect::<Result<_, _>>()?;
        gpu.finish().wait()
    })?;
    results.iter().zip(bright.chunks_mut(frame)).try_for_each(|(result, host)| result.read_into(host).wait())?;
    check(&mut bright)?;
    progress.finish_and_clear();

    println!("{:36}{:>12}{:>12}{:>22}", "", "time", "frames/s", "against one thread");
    for (name, seconds) in &table {
        println!("{name:36}{:9.2} ms{:12.0}{:20.1} x", seconds * 1e3, FRAMES as f64 / seconds, table[0].1 / seconds);
    }
    let verdict = |row: usize| if table[row].1 < table[0].1.min(table[1].1) { "beats" } else { "loses to" };
    println!("\nWith its transfers the GPU {} the CPU here. Without them it {} the CPU.", verdict(2), verdict(3));
    Ok(())
}
