//! The search for one job: a knob at a time, and round again until no candidate wins.

use std::collections::VecDeque;

use compute_core::plan::Step;
use compute_core::{Error, Gpu, Instant, Result, Tuning};

use super::jobs::Job;
use super::race::{Clock, MARGIN, Runner, Times};
use super::{Search, Trial, Verdict};

/// A knob and a candidate, as a [`Trial`] has them.
type Change = (Option<&'static str>, Option<&'static str>);

/// A search that can be put aside, and then holds no memory of the device's.
pub(super) struct Searcher {
    gpu: Gpu,
    job: Job,
    best: Tuning,
    waiting: VecDeque<Change>,
    tried: Vec<Tuning>,
    plans: Vec<Vec<Step>>,
    /// Whether a candidate has won since the last round began.
    has_moved: bool,
    /// The seconds that each runner took to make. Most include a compile, and the first also those of the job's inputs.
    set_ups: Vec<f64>,
    /// What it started from, once that has given a right result.
    start: Option<Tuning>,
    report: Search,
}

impl Searcher {
    pub fn new(gpu: &Gpu, job: Job) -> Self {
        let report = Search { job: job.name, seconds: None, trials: Vec::new(), is_complete: false, error: None };
        let (gpu, best, waiting) = (gpu.clone(), gpu.capabilities().tuning.clone(), Self::round(&job));
        let (tried, plans, set_ups) = Default::default();
        Self { gpu, job, best, waiting, tried, plans, has_moved: false, set_ups, start: None, report }
    }

    fn round(job: &Job) -> VecDeque<Change> {
        let of_knob = |knob: &super::Knob| {
            let (name, candidates) = (Some(knob.name), knob.candidates.clone());
            candidates.into_iter().map(Some).chain([None]).map(move |candidate| (name, candidate))
        };
        job.knobs.iter().flat_map(of_knob).chain([(None, None)]).collect()
    }

    pub fn job(&self) -> &'static str {
        self.job.name
    }

    /// The trials that are left of this round.
    pub fn left(&self) -> usize {
        self.waiting.len()
    }

    fn changed(&self, change: Change) -> Tuning {
        let best = self.best.clone();
        match change {
            (Some(knob), Some(candidate)) => best.with(knob, candidate),
            (Some(knob), None) => best.without(knob),
            (None, _) => self.job.knobs.iter().fold(best, |tuning, knob| tuning.without(knob.name)),
        }
    }

    /// The seconds that its first runner took to make, once it has had one.
    pub fn first_set_up(&self) -> Option<f64> {
        self.set_ups.first().copied()
    }

    /// The seconds to make a runner whose kernels are compiled, or as near to that as it has come.
    fn quickest_set_up(&self) -> f64 {
        self.set_ups.iter().copied().reduce(f64::min).unwrap_or(0.0)
    }

    /// Whether the budget has room to make another runner, after so many `seconds`, and then to time a winner.
    fn has_room(&self, clock: Clock, seconds: f64) -> bool {
        let later = self.set_ups.get(1..).unwrap_or_default();
        let usual = later.iter().sum::<f64>() / later.len().max(1) as f64;
        clock.has(seconds + usual + if later.is_empty() { 0.0 } else { self.quickest_set_up() })
    }

    async fn runner(&mut self, tuning: Tuning) -> Result<Runner> {
        // Each has other inputs, so that none finds its right results left in a buffer by those before.
        let (start, scale) = (Instant::now(), (self.set_ups.len() % 63 + 1) as u8);
        let runner = Runner::new(self.gpu.with_tuning(tuning), &self.job, scale, &self.plans).await;
        self.set_ups.push(start.elapsed().as_secs_f64());
        runner
    }

    /// The runner of the best tuning. If that does not work, the defaults become the best.
    async fn holder(&mut self) -> Result<Runner> {
        let (mut best, defaults) = (self.best.clone(), self.changed((None, None)));
        let holder = match self.runner(best.clone()).await {
            Ok(holder) if holder.is_right => holder,
            spoiled => {
                let verdict = spoiled.map_or_else(Verdict::Failed, |_| Verdict::Wrong);
                let trial = Trial { knob: None, candidate: Some("as saved"), verdict };
                self.report.trials.extend((best != defaults).then_some(trial));
                best = defaults;
                self.runner(best.clone()).await?
            }
        };
        if !holder.is_right {
            return Err(Error::Fault(format!("tune: `{}` gives a wrong result with the defaults", self.job.name)));
        }
        self.best = best;
        self.start.get_or_insert_with(|| self.best.clone());
        self.tried.push(self.best.clone());
        self.plans.push(holder.steps.clone());
        Ok(holder)
    }

    /// The verdict on `change`, unless the budget is spent first. A winner takes the place of the `holder`.
    ///
    /// A default suits more shapes than the one that is timed, so it wins unless it is beaten.
    async fn judge(&mut self, clock: Clock, change: Change, holder: &mut Runner) -> Result<Option<Verdict>> {
        let (tuning, is_default) = (self.changed(change), change.1.is_none());
        let mut challenger = self.runner(tuning.clone()).await?;
        if !challenger.is_right {
            return Ok(Some(Verdict::Wrong));
        }
        let (is_won, speed_up) = match is_default {
            false if self.plans.contains(&challenger.steps) => return Ok(Some(Verdict::Same)),
            true if holder.steps == challenger.steps => (true, 1.0),
            _ => {
                let runners =
                    if is_default { [&mut challenger, &mut *holder] } else { [&mut *holder, &mut challenger] };
                let times = clock.race(runners, self.quickest_set_up()).await?;
                let Some(Times { is_won, speed_up }) = times else { return Ok(None) };
                if is_default { (!is_won, speed_up.recip()) } else { (is_won, speed_up) }
            }
        };
        self.plans.push(challenger.steps.clone());
        if !is_won {
            return Ok(Some(Verdict::Lost(speed_up)));
        }
        (*holder, self.best, self.has_moved) = (challenger, tuning, true);
        Ok(Some(Verdict::Won(speed_up)))
    }

    /// Makes a trial, and goes on until nothing is left to try or the `clock` shows `end`. It tells each number of trials that
    /// are `left`. A job is not set up without three times the seconds that others took for their `set_up`: its own may
    /// take twice as long, and is of no use without a trial.
    ///
    /// It returns whether the budget had room for any.
    pub async fn resume(&mut self, clock: Clock, end: f64, set_up: f64, left: impl FnMut(usize)) -> Result<bool> {
        let needed = if self.set_ups.is_empty() { 3.0 * set_up } else { self.quickest_set_up() };
        let before = self.report.trials.len();
        if self.waiting.is_empty() || !self.has_room(clock, needed) {
            return Ok(false);
        }
        match self.try_waiting(clock, end, left).await {
            Err(error @ Error::DeviceLost(_)) => return Err(error),
            Err(error) => (self.report.error, self.waiting) = (Some(error), VecDeque::new()),
            Ok(()) => self.report.is_complete = self.waiting.is_empty(),
        }
        Ok(self.report.trials.len() > before)
    }

    async fn try_waiting(&mut self, clock: Clock, end: f64, mut left: impl FnMut(usize)) -> Result<()> {
        let mut holder = self.holder().await?;
        let (first, before) = (self.best.clone(), self.report.trials.len());
        if self.report.seconds.is_none() {
            self.report.seconds = Some([clock.time(&mut holder).await?; 2]);
        }
        while let Some(&(knob, candidate)) = self.waiting.front()
            && (clock.now() < end || self.report.trials.len() == before)
            && self.has_room(clock, 0.0)
        {
            left(self.waiting.len());
            let tuning = self.changed((knob, candidate));
            if !self.tried.contains(&tuning) {
                let verdict = match self.judge(clock, (knob, candidate), &mut holder).await {
                    Ok(Some(verdict)) => verdict,
                    Ok(None) => break,
                    Err(error @ Error::DeviceLost(_)) => return Err(error),
                    Err(error) => Verdict::Failed(error),
                };
                self.report.trials.push(Trial { knob, candidate, verdict });
                self.tried.push(tuning);
            }
            self.waiting.pop_front();
            if self.waiting.is_empty() && std::mem::take(&mut self.has_moved) {
                self.waiting = Self::round(&self.job);
            }
        }
        // A winner's own times were picked for being short, so it is timed once more.
        if let Some(start) = self.start.clone().filter(|_| self.best != first) {
            self.report.seconds = Some(clock.compare([&mut self.runner(start).await?, &mut holder]).await?);
        }
        Ok(())
    }

    /// `tuning` with this job's winners, if their last timing has borne them out, and what there is to tell.
    pub fn finish(mut self, mut tuning: Tuning) -> (Tuning, Search) {
        if let (Some([before, after]), Some(start)) = (self.report.seconds, self.start.take())
            && before < after * MARGIN
            && self.best != self.changed((None, None))
        {
            (self.best, self.report.seconds) = (start, Some([before; 2]));
        }
        for knob in &self.job.knobs {
            tuning = match self.best.get(knob.name) {
                Some(candidate) => tuning.with(knob.name, candidate),
                None => tuning.without(knob.name),
            };
        }
        (tuning, self.report)
    }
}

#[cfg(all(test, not(target_family = "wasm")))]
mod tests {
    use std::time::Duration;

    use compute_core::Pending;

    use super::super::Knob;
    use super::super::jobs::Part;
    use super::*;
    use crate::Array;

    /// The wrong candidate takes no time, so it would win any race.
    fn parts(gpu: &Gpu, _: u8) -> Result<Vec<Part>> {
        let chosen = gpu.capabilities().tuning.get("trap");
        if chosen == Some("broken") {
            return Err(Error::Shader("it does not compile".into()));
        }
        let is_right = chosen != Some("wrong");
        let agrees = Array::full(gpu, [1 + usize::from(is_right)], 1)?.equal(i32::from(is_right)).eval()?.read();
        let nap = Duration::from_millis(if is_right { 5 } else { 0 });
        let work = move || {
            std::thread::sleep(nap);
            Ok(())
        };
        Ok(vec![Part { work: Box::new(work), agrees }])
    }

    #[test]
    fn a_candidate_that_is_wrong_or_fails_is_never_kept() -> Result<()> {
        let gpu = Gpu::open().wait()?;
        for start in [Tuning::default(), Tuning::default().with("trap", "wrong")] {
            let knobs = vec![Knob { name: "trap", candidates: vec!["wrong", "broken", "idle"] }];
            let job = Job { name: "test", knobs, needs_units: false, parts };
            let mut searcher = Searcher::new(&gpu.with_tuning(start.clone()), job);
            Pending::new(async {
                searcher.resume(Clock::start(&gpu, Duration::MAX).await?, f64::MAX, 0.0, drop).await
            })
            .wait()?;
            let (tuning, search) = searcher.finish(start.clone());
            let verdicts: Vec<_> = search.trials.into_iter().map(|trial| trial.verdict).collect();
            assert!(matches!(verdicts[..], [.., Verdict::Wrong, Verdict::Failed(_), Verdict::Same]), "{verdicts:?}");
            assert_eq!(verdicts.len(), 3 + start.iter().count(), "a wrong start is reported too");
            assert_eq!(tuning, Tuning::default());
        }
        Ok(())
    }
}
