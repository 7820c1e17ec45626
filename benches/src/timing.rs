//! How a case is timed. `benches/peers/common.py` does the same.

use std::cell::Cell;
use std::pin::pin;

use anyhow::Result;
use lanework::{Gpu, Pending};
use web_time::Instant;

/// How long a case is run.
#[derive(Clone, Copy)]
pub struct Effort {
    pub warm_up_seconds: f64,
    pub batch_seconds: f64,
    pub batches: usize,
}

/// A card lowers its clock when idle, and takes about a second to raise it.
const THOROUGH: Effort = Effort { warm_up_seconds: 1.0, batch_seconds: 0.05, batches: 7 };

thread_local! {
    static IS_UNTIMED: Cell<bool> = const { Cell::new(false) };
}

/// Runs a `case` for its checks alone.
pub async fn untimed<T>(case: impl Future<Output = T>) -> T {
    let mut case = pin!(case);
    std::future::poll_fn(|context| {
        IS_UNTIMED.set(true);
        let poll = case.as_mut().poll(context);
        IS_UNTIMED.set(false);
        poll
    })
    .await
}

/// The median seconds of one call of `work`, over batches of calls that each end in one wait.
pub async fn median(gpu: &Gpu, work: impl AsyncFnMut() -> Result<()>) -> Result<f64> {
    median_with(gpu, THOROUGH, work).await
}

/// As [`median`], with this `effort`.
pub async fn median_with(gpu: &Gpu, effort: Effort, mut work: impl AsyncFnMut() -> Result<()>) -> Result<f64> {
    if IS_UNTIMED.get() {
        return Ok(f64::NAN);
    }
    let mut batch = async |calls: u32| -> Result<f64> {
        let start = Instant::now();
        for _ in 0..calls {
            work().await?;
            if cfg!(target_family = "wasm") {
                gpu.ready().await?;
            }
        }
        block(gpu.finish()).await?;
        Ok(start.elapsed().as_secs_f64() / f64::from(calls))
    };
    let (start, mut calls) = (Instant::now(), 1);
    while start.elapsed().as_secs_f64() < effort.warm_up_seconds {
        calls = (effort.batch_seconds / batch(calls).await?).clamp(1.0, 1e5).ceil() as u32;
    }
    let mut times = vec![0.0; effort.batches];
    for time in &mut times {
        *time = batch(calls).await?;
    }
    times.sort_by(f64::total_cmp);
    Ok(times[effort.batches / 2])
}

/// The median seconds of five runs of `work`, each timed by itself, after one that may compile and then `warm_up_seconds` more.
pub fn median_of_five(warm_up_seconds: f64, mut work: impl FnMut() -> lanework::Result<()>) -> Result<f64> {
    work()?;
    let start = Instant::now();
    while start.elapsed().as_secs_f64() < warm_up_seconds {
        work()?;
    }
    let mut times = [0.0; 5];
    for time in &mut times {
        let start = Instant::now();
        work()?;
        *time = start.elapsed().as_secs_f64();
    }
    times.sort_by(f64::total_cmp);
    Ok(times[2])
}

/// Waits as a program on this target would, and as the peers do: natively, by blocking.
pub async fn block<T>(pending: Pending<'_, T>) -> lanework::Result<T> {
    #[cfg(not(target_family = "wasm"))]
    return pending.wait();
    #[cfg(target_family = "wasm")]
    pending.await
}
