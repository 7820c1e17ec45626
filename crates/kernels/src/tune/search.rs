//! The search for one job: a knob at a time, and round again until no candidate wins.

use std::collections::VecDeque;

use compute_core::plan::Step;
use compute_core::{Error, Gpu, Result, Tuning};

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
    /// Counts the runners, so that none finds its right results left in a buffer by those before.
    runners: u8,
    /// What it started from, once that has given a right result.
    start: Option<Tuning>,
    report: Search,
}

impl Searcher {
    pub fn new(gpu: &Gpu, job: Job) -> Self {
        let report = Search { job: job.name, seconds: None, trials: Vec::new(), is_complete: false, error: None };
        let (gpu, best, waiting) = (gpu.clone(), gpu.capabilities().tuning.clone(), Self::round(&job));
        let (tried, plans) = (Vec::new(), Vec::new());
        Self { gpu, job, best, waiting, tried, plans, has_moved: false, runners: 0, start: None, report }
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

    async fn runner(&mut self, tuning: Tuning) -> Result<Runner> {
        self.runners = self.runners % 63 + 1;
        Runner::new(self.gpu.with_tuning(tuning), &self.job, self.runners, &self.plans).await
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
                let Some(Times { is_won, speed_up }) = clock.race(runners).await? else { return Ok(None) };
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

    /// Goes on until nothing is left to try, or the `clock` shows `end`. It tells each number of trials that are `left`.
    pub async fn resume(&mut self, clock: Clock, end: f64, left: impl FnMut(usize)) -> Result<()> {
        if self.waiting.is_empty() || clock.now() >= end {
            return Ok(());
        }
        match self.try_waiting(clock, end, left).await {
            Err(error @ Error::DeviceLost(_)) => return Err(error),
            Err(error) => (self.report.error, self.waiting) = (Some(error), VecDeque::new()),
            Ok(()) => self.report.is_complete = self.waiting.is_empty(),
        }
        Ok(())
    }

    async fn try_waiting(&mut self, clock: Clock, end: f64, mut left: impl FnMut(usize)) -> Result<()> {
        let mut holder = self.holder().await?;
        while let Some(&(knob, candidate)) = self.waiting.front().filter(|_| clock.now() < end) {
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
        self.report.seconds = Some(match self.start.clone().filter(|start| *start != self.best) {
            Some(start) => clock.compare([&mut self.runner(start).await?, &mut holder]).await?,
            None => [clock.time(&mut holder).await?; 2],
        });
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
            Pending::new(async { searcher.resume(Clock::start(&gpu, Duration::MAX).await?, f64::MAX, drop).await })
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
