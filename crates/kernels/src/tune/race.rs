//! Timing two tunings against each other. They take turns, so that a change of clock or of load meets both.

use std::time::Duration;

use compute_core::plan::Step;
use compute_core::{Gpu, Result};
use web_time::Instant;

use super::jobs::{Job, Work};

/// A challenger has to be this much faster in all of so many rounds but one. Noise does that less than once in fifty.
const MARGIN: f64 = 1.03;
const ROUNDS: usize = 9;

/// The least seconds of a batch, and the most calls.
const BATCH_SECONDS: f64 = 0.01;
const MAX_CALLS: f64 = 1e4;

/// A job that is ready to run under one tuning.
pub(super) struct Runner {
    gpu: Gpu,
    works: Vec<Box<dyn Work>>,
    /// In a batch.
    calls: u32,
    /// Whether its results were right.
    pub is_right: bool,
    /// All that it dispatches.
    pub steps: Vec<Step>,
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

impl Runner {
    /// Compiles and checks `job` on `gpu`, which has no plans yet. `scale` is as a job takes it.
    pub async fn new(gpu: Gpu, job: &Job, scale: u8) -> Result<Self> {
        let (mut works, mut is_right) = (Vec::new(), true);
        for part in (job.parts)(&gpu, scale)? {
            is_right &= !part.agrees.await?.contains(&false);
            works.push(part.work);
        }
        let steps = gpu.programs().iter().flat_map(|program| program.plan().steps().cloned()).collect();
        Ok(Self { gpu, works, calls: 1, is_right, steps })
    }

    /// The seconds of one call, from a batch that lasts about `span` or more.
    async fn time(&mut self, span: f64) -> Result<f64> {
        loop {
            let start = Instant::now();
            for _ in 0..self.calls {
                self.works.iter().try_for_each(|work| work())?;
                if cfg!(target_family = "wasm") {
                    self.gpu.ready().await?;
                }
            }
            self.gpu.finish().await?;
            let (seconds, calls) = (start.elapsed().as_secs_f64(), f64::from(self.calls));
            if seconds >= span / 2.0 || calls == MAX_CALLS {
                return Ok(seconds / calls);
            }
            // A browser's clock is so coarse that it may not have moved.
            self.calls = (calls * (span / seconds).min(16.0)).ceil().min(MAX_CALLS) as u32;
        }
    }
}

/// Times batches on one device.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    span: f64,
    start: Instant,
    budget: Duration,
}

/// How a race has ended.
pub(super) struct Times {
    /// The challenger's, as a median.
    pub speed_up: f64,
    pub is_won: bool,
}

impl Clock {
    /// A batch is long against the wait for its end, which takes Firefox 100 ms.
    pub async fn start(gpu: &Gpu, budget: Duration) -> Result<Self> {
        let (start, mut waits) = (Instant::now(), Vec::new());
        for _ in 0..3 {
            let start = Instant::now();
            gpu.zeros::<u32>(1)?.read().await?;
            waits.push(start.elapsed().as_secs_f64());
        }
        Ok(Self { span: BATCH_SECONDS.max(5.0 * median(waits)), start, budget })
    }

    /// The seconds since its start.
    pub fn now(self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    /// The seconds of one call of `runner`.
    pub async fn time(self, runner: &mut Runner) -> Result<f64> {
        runner.time(self.span).await
    }

    /// It ends early once the challenger has lost, and with `None` once the budget is spent.
    pub async fn race(self, runners: [&mut Runner; 2]) -> Result<Option<Times>> {
        let ([holder, challenger], mut rounds) = (runners, Vec::new());
        let losses = |rounds: &[[f64; 2]]| rounds.iter().filter(|[old, new]| *old < new * MARGIN).count();
        while rounds.len() < ROUNDS && losses(&rounds) < 2 {
            if self.start.elapsed() >= self.budget {
                return Ok(None);
            }
            rounds.push([self.time(holder).await?, self.time(challenger).await?]);
        }
        let speed_up = median(rounds.iter().map(|[old, new]| old / new).collect());
        Ok(Some(Times { speed_up, is_won: losses(&rounds) < 2 }))
    }

    /// The seconds of each, from a few rounds.
    pub async fn compare(self, [old, new]: [&mut Runner; 2]) -> Result<[f64; 2]> {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..3 {
            times[0].push(self.time(old).await?);
            times[1].push(self.time(new).await?);
        }
        Ok(times.map(median))
    }
}
