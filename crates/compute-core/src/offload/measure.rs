//! The calibration's schedule. Each figure gets a share of the time, and finds the size of job that suits it.

use super::Calibration;
use super::rig::{Rig, Trial};
use crate::{Gpu, Instant, Result};

/// What all trials aim at together. A slow device overruns it by its first, smallest jobs.
const SECONDS: f64 = 1.4;

/// With their shares of that. Arithmetic is first, as it makes an idle card raise its clock.
const TRIALS: [(Trial, f64); 7] = [
    (Trial::Arithmetic, 4.0),
    (Trial::Memory, 2.0),
    (Trial::Launch, 1.0),
    (Trial::RoundTrip, 1.0),
    (Trial::Upload, 3.0),
    (Trial::Download, 3.0),
    (Trial::Stream, 4.0),
];

/// A job aims to take this part of its trial's time.
const PART: f64 = 1.0 / 8.0;

/// A small job's time says little about a large one's, so jobs grow by no more than this.
const MAX_GROWTH: f64 = 16.0;

pub(super) async fn all(gpu: Gpu) -> Result<Calibration> {
    let start = Instant::now();
    let mut rig = Rig::new(&gpu)?;
    let mut rates = [0.0; TRIALS.len()];
    for (i, (trial, share)) in TRIALS.into_iter().enumerate() {
        let left: f64 = TRIALS[i..].iter().map(|(_, share)| share).sum();
        rates[i] = rate(&mut rig, trial, (SECONDS - start.elapsed().as_secs_f64()) * share / left).await?;
    }
    drop(rig);
    gpu.queue().pools.trim();
    let [arithmetic, memory, launches, round_trips, upload, download, stream] = rates;
    Ok(Calibration {
        upload,
        download,
        stream,
        memory,
        arithmetic,
        launch: 1.0 / launches,
        round_trip: 1.0 / round_trips,
    })
}

/// The median rate of the largest job that fits in `seconds` a few times.
async fn rate(rig: &mut Rig, trial: Trial, seconds: f64) -> Result<f64> {
    let (start, mut size, mut rates) = (Instant::now(), 1, Vec::new());
    loop {
        let began = Instant::now();
        let amount = rig.run(trial, size).await?;
        // A browser's clock is coarse, and may not have moved.
        let took = began.elapsed().as_secs_f64().max(1e-6);
        rates.insert(rates.partition_point(|&lower| lower < amount / took), amount / took);

        let left = seconds - start.elapsed().as_secs_f64();
        let growth = ((seconds * PART).min(left / 3.0) / took).min(MAX_GROWTH);
        if growth >= 2.0 {
            size = (size as f64 * growth) as u64;
            rates.clear();
        } else if rates.len() > 1 && took > left {
            // A job's first run compiles and allocates, so it is never the only one.
            return Ok(rates[rates.len() / 2]);
        }
    }
}
