//! Timing two tunings against each other. They take turns, so that a change of clock or of load meets both.

use std::time::Duration;

use compute_core::plan::Step;
use compute_core::{Gpu, Instant, Result};

use super::jobs::{Job, Work};

/// A winner has to be this much faster in all of so many rounds but one. Noise does that less than once in fifty.
pub(super) const MARGIN: f64 = 1.03;
const ROUNDS: usize = 9;

/// The rounds in which a winner is timed once more.
const LAST_ROUNDS: usize = 3;

/// The least seconds of a batch, and the most calls.
const BATCH_SECONDS: f64 = 0.02;
const MAX_CALLS: f64 = 1e4;

/// A job that is ready to run under one tuning.
pub(super) struct Runner {
    gpu: Gpu,
    works: Vec<Box<dyn Work>>,
    /// In a batch.
    calls: u32,
    /// The seconds of its latest batch.
    batch: f64,
    /// Whether its results were right.
    pub is_right: bool,
    /// All that it dispatches.
    pub steps: Vec<Step>,
}

fn median(values: Vec<f64>) -> f64 {
    let mut order: Vec<_> = (0..values.len()).collect();
    crate::order::sort_by(&mut order, &|a, b| values[a].total_cmp(&values[b]));
    values[order[order.len() / 2]]
}

impl Runner {
    /// Compiles `job` on `gpu`, which has no plans yet, and checks it unless its plan is one of those that are `known` to
    /// be right. `scale` is as a job takes it.
    pub async fn new(gpu: Gpu, job: &Job, scale: u8, known: &[Vec<Step>]) -> Result<Self> {
        let (parts, mut works, mut is_right) = ((job.parts)(&gpu, scale)?, Vec::new(), true);
        let steps = gpu.programs().iter().flat_map(|program| program.plan().steps().cloned()).collect();
        for part in parts {
            is_right &= known.contains(&steps) || !part.agrees.await?.contains(&false);
            works.push(part.work);
        }
        Ok(Self { gpu, works, calls: 1, batch: 0.0, is_right, steps })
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
                self.batch = seconds;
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
    budget: f64,
}

/// How a race has ended.
pub(super) struct Times {
    /// The second's, as a median.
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
        Ok(Self { span: BATCH_SECONDS.max(5.0 * median(waits)), start, budget: budget.as_secs_f64() })
    }

    /// The seconds since its start.
    pub fn now(self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    /// Whether the budget has room for so many more `seconds`.
    pub fn has(self, seconds: f64) -> bool {
        self.now() + seconds < self.budget
    }

    /// Finds their numbers of calls, which also wakes the card up. Each batch ends in a wait, so two that are close get the
    /// same number, and share that alike.
    async fn prepare(self, [a, b]: &mut [&mut Runner; 2]) -> Result<()> {
        let seconds = [a.time(self.span).await?, b.time(self.span).await?];
        if (0.5..2.0).contains(&(seconds[0] / seconds[1])) {
            let calls = a.calls.max(b.calls);
            (a.calls, b.calls) = (calls, calls);
        }
        Ok(())
    }

    /// The seconds of each in the round with this `number`. They go first in turn.
    async fn round(self, runners: &mut [&mut Runner; 2], number: usize) -> Result<[f64; 2]> {
        let mut seconds = [0.0; 2];
        for i in [number % 2, 1 - number % 2] {
            seconds[i] = runners[i].time(self.span).await?;
        }
        Ok(seconds)
    }

    /// Whether the second beats the first. It ends early once that has lost, and with `None` once the budget has no room to
    /// [`compare`](Self::compare) a winner with a runner that takes `set_up` seconds to make.
    pub async fn race(self, mut runners: [&mut Runner; 2], set_up: f64) -> Result<Option<Times>> {
        let mut ratios = Vec::new();
        let losses = |ratios: &[f64]| ratios.iter().filter(|&&ratio| ratio < MARGIN).count();
        let has_room = |[a, b]: &[&mut Runner; 2]| self.has(set_up + (LAST_ROUNDS + 2) as f64 * (a.batch + b.batch));
        if !has_room(&runners) {
            return Ok(None);
        }
        self.prepare(&mut runners).await?;
        while ratios.len() < ROUNDS && losses(&ratios) < 2 {
            if !has_room(&runners) {
                return Ok(None);
            }
            let [first, second] = self.round(&mut runners, ratios.len()).await?;
            ratios.push(first / second);
        }
        Ok(Some(Times { is_won: losses(&ratios) < 2, speed_up: median(ratios) }))
    }

    /// The seconds of each, as the medians of a few rounds.
    pub async fn compare(self, mut runners: [&mut Runner; 2]) -> Result<[f64; 2]> {
        let mut rounds = Vec::new();
        self.prepare(&mut runners).await?;
        for number in 0..LAST_ROUNDS {
            rounds.push(self.round(&mut runners, number).await?);
        }
        Ok([0, 1].map(|i| median(rounds.iter().map(|round| round[i]).collect())))
    }

    /// The same for one.
    pub async fn time(self, runner: &mut Runner) -> Result<f64> {
        let mut times = Vec::new();
        while times.is_empty() || times.len() < LAST_ROUNDS && self.has(runner.batch) {
            times.push(runner.time(self.span).await?);
        }
        Ok(median(times))
    }
}
