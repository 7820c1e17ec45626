//! Tuning for the user's own card. The manual's page `docs/tuning.md` has the whole of it.

mod jobs;
mod knob;
mod race;
mod report;
mod search;

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use compute_core::wgpu::WasmNotSend;
use compute_core::{Error, Gpu, Pending, Result, Tuning};

pub use self::knob::Knob;
pub(crate) use self::knob::{Setting, setting};
use self::race::Clock;
pub use self::report::{Progress, Report, Search, Trial, Verdict};
use self::search::Searcher;

/// What can be tuned. It is parsed from its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Sums and the other reductions.
    Reduce,
    /// Fourier transforms.
    Fft,
    /// Sorts.
    Sort,
    /// Products of matrices.
    Matmul,
    /// Stencils of many steps on large grids.
    Stencil,
}

impl Algorithm {
    /// In the order in which they are tuned.
    pub const ALL: &[Self] = &[Self::Reduce, Self::Fft, Self::Sort, Self::Matmul, Self::Stencil];

    /// Its knobs, with their candidates.
    #[inline]
    pub fn knobs(self) -> Vec<Knob> {
        jobs::of(self).into_iter().flat_map(|job| job.knobs).collect()
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let names: Vec<_> = Self::ALL.iter().map(Self::to_string).collect();
        let found = names.iter().position(|known| known == name).map(|i| Self::ALL[i]);
        found.ok_or_else(|| Error::Invalid(format!("tune: no algorithm `{name}`; there are {}", names.join(", "))))
    }
}

/// An error unless each choice in `tuning` is a candidate of one of this release's knobs. Plans ignore any other.
#[inline]
pub fn check(tuning: &Tuning) -> Result<()> {
    let knobs: Vec<_> = Algorithm::ALL.iter().flat_map(|algorithm| algorithm.knobs()).collect();
    tuning.iter().try_for_each(|(name, chosen)| {
        let (what, known) = match knobs.iter().find(|knob| knob.name == name) {
            Some(knob) if knob.candidates.contains(&chosen) => return Ok(()),
            Some(knob) => (format!("`{name}` has no candidate `{chosen}`"), knob.candidates.clone()),
            None => (format!("no knob `{name}`"), knobs.iter().map(|knob| knob.name).collect()),
        };
        Err(Error::Invalid(format!("tune: {what}; there are {}", known.join(", "))))
    })
}

trait Listener: FnMut(Progress) + WasmNotSend {}

impl<F: FnMut(Progress) + WasmNotSend> Listener for F {}

/// Finds the candidates that are quickest on a device, and checks the result of each.
///
/// It starts from the device's own tuning, and changes nothing for the device's other users. They should leave it idle.
///
/// ```
/// use std::time::Duration;
///
/// use compute_core::Gpu;
/// use kernels::tune::{Algorithm, Tuner};
///
/// let gpu = Gpu::open().wait()?;
/// let report = Tuner::new(&gpu).only([Algorithm::Reduce]).budget(Duration::from_millis(300)).run().wait()?;
/// let gpu = gpu.with_tuning(report.tuning);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[must_use]
pub struct Tuner<'a> {
    gpu: Gpu,
    budget: Duration,
    algorithms: Vec<Algorithm>,
    listener: Box<dyn Listener + 'a>,
}

impl<'a> Tuner<'a> {
    /// For every algorithm, within a minute.
    pub fn new(gpu: &Gpu) -> Self {
        let (budget, algorithms) = (Duration::from_secs(60), Algorithm::ALL.into());
        Self { gpu: gpu.clone(), budget, algorithms, listener: Box::new(|_| ()) }
    }

    /// Ends within about `budget`. It starts nothing for which that seems too short, but cannot stop a compile.
    pub fn budget(self, budget: Duration) -> Self {
        Self { budget, ..self }
    }

    /// Leaves the other algorithms' knobs as they are.
    pub fn only(self, algorithms: impl IntoIterator<Item = Algorithm>) -> Self {
        Self { algorithms: algorithms.into_iter().collect(), ..self }
    }

    /// Calls `listener` before each trial.
    pub fn on_progress(self, listener: impl FnMut(Progress) + WasmNotSend + 'a) -> Self {
        Self { listener: Box::new(listener), ..self }
    }

    /// Tunes while it is awaited, and stops if it is dropped. It fails if the device is lost; what else goes wrong is
    /// in the report.
    #[inline]
    pub fn run(self) -> Pending<'a, Report> {
        Pending::new(self.search())
    }

    #[inline]
    async fn search(mut self) -> Result<Report> {
        let wanted = Algorithm::ALL.iter().filter(|algorithm| self.algorithms.contains(algorithm));
        let jobs = wanted.flat_map(|&algorithm| jobs::of(algorithm));
        let jobs = jobs.filter(|job| !job.needs_units || self.gpu.capabilities().matrix_units.is_some());
        let mut searchers: Vec<_> = jobs.map(|job| Searcher::new(&self.gpu, job)).collect();
        let left = |searchers: &[Searcher]| searchers.iter().map(Searcher::left).sum::<usize>() as f64;

        let (clock, all, mut done) = (Clock::start(&self.gpu, self.budget).await?, left(&searchers), 0f64);
        let (now, budget) = (move || clock.now(), self.budget.as_secs_f64());
        // Each job gets a share of the time by its trials. What some leave over goes to the others in their next turns.
        let mut has_tried = true;
        while std::mem::take(&mut has_tried) {
            for i in 0..searchers.len() {
                let (own, job) = (searchers[i].left() as f64, searchers[i].job());
                let (end, others) = (now() + (budget - now()) * own / left(&searchers[i..]), left(&searchers) - own);
                let set_ups = || searchers.iter().filter_map(Searcher::first_set_up);
                let set_up = set_ups().sum::<f64>() / set_ups().count().max(1) as f64;
                let tell = |left: usize| {
                    done = done.max(1.0 - (others + left as f64) / all).max(now() / budget).min(1.0);
                    (self.listener)(Progress { job, done });
                };
                has_tried |= searchers[i].resume(clock, end, set_up, tell).await?;
            }
        }

        let mut report = Report { tuning: self.gpu.capabilities().tuning.clone(), searches: Vec::new() };
        for searcher in searchers {
            let search;
            (report.tuning, search) = searcher.finish(report.tuning);
            report.searches.push(search);
        }
        Ok(report)
    }
}

impl fmt::Debug for Tuner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tuner of {:?} on {:?} within {:?}", self.algorithms, self.gpu, self.budget)
    }
}
