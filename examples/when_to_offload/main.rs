//! Says for four jobs whether offloading pays, and then tries. It also measures two classic ways to slow a kernel down.
//!
//! To see where the time goes, run it with `LANEWORK_PROFILE=1`.

mod jobs;
mod pitfalls;

use std::time::Instant;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use lanework::prelude::*;
use lanework::wgpu::DeviceType;

fn main() -> Result<()> {
    env_logger::init();
    let gpu = Gpu::open().wait()?;
    let start = Instant::now();
    let card = gpu.calibrate().wait()?;
    println!("{}, measured in {:.2} s:\n{card}\n", gpu.info().name, start.elapsed().as_secs_f64());

    let progress = ProgressBar::new(jobs::ALL.len() as u64 + 1).with_style(ProgressStyle::with_template("{bar:30}")?);
    let headings = ["CPU", "GPU, estimated", "GPU, measured", "error", "said to win", "wins"];
    let mut lines = vec![format!("{:40}{}", "", headings.map(|heading| format!("{heading:>15}")).concat())];
    let mut verdicts = Vec::new();
    for trial in jobs::ALL {
        let (name, job, measured) = trial(&gpu)?;
        // The job is taken to be four fifths of some program.
        let estimate = card.estimate(&lanework::Job { share_of_program: 0.8, ..job })?;
        let times = [job.cpu_seconds, estimate.seconds, measured].map(|seconds| format!("{:12.2} ms", seconds * 1e3));
        let [said, wins] = [estimate.seconds, measured].map(|gpu| if gpu < job.cpu_seconds { "GPU" } else { "CPU" });
        let error = 100.0 * (estimate.seconds / measured - 1.0);
        lines.push(format!("{name:40}{}{error:+14.0}%{said:>15}{wins:>15}", times.concat()));
        verdicts.push(format!("{name}:\n  {estimate}"));
        progress.inc(1);
    }
    let pitfalls = pitfalls::measure(&gpu)?;
    progress.finish_and_clear();

    println!("From host to host, against {} threads:\n{}\n", rayon::current_num_threads(), lines.join("\n"));
    println!("The estimates in full, for a program that spends 80% of its time in the job:\n{}\n", verdicts.join("\n"));
    println!("{}", pitfalls.join("\n"));
    Ok(())
}

fn is_software(gpu: &Gpu) -> bool {
    gpu.info().device_type == DeviceType::Cpu
}

/// The median seconds of `work` on the GPU. A card takes a second to raise its clock.
fn on_gpu(gpu: &Gpu, work: impl FnMut() -> lanework::Result<()>) -> Result<f64> {
    benches::median_of_five(if is_software(gpu) { 0.0 } else { 1.0 }, work)
}
