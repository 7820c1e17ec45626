//! What a tuner tells.

use compute_core::{Error, Tuning};

/// What a [`Tuner`](super::Tuner) has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The winners, and what the tuner started from for the other knobs.
    pub tuning: Tuning,
    /// One for each job that was timed.
    pub searches: Vec<Search>,
}

/// The search for the quickest way to do one typical job.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// The job, such as `matmul.large`. Its knobs' names start with this.
    pub job: &'static str,
    /// Its seconds before and after, if it got any time. If a candidate won, both are timed afresh at the end.
    pub seconds: Option<[f64; 2]>,
    /// In the order in which they were made.
    pub trials: Vec<Trial>,
    /// Whether it had the time to try everything.
    pub is_complete: bool,
    /// Why the job could not be done even with the defaults.
    pub error: Option<Error>,
}

/// One candidate, against the best so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// The knob, or `None` for all of the job's.
    pub knob: Option<&'static str>,
    /// The candidate, or `None` for the default.
    pub candidate: Option<&'static str>,
    /// What came of it.
    pub verdict: Verdict,
}

/// What came of a [`Trial`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// It was so many times as fast, and that is more than noise. A default also wins a tie.
    Won(f64),
    /// It was so many times as fast, and that is not enough.
    Lost(f64),
    /// Its plan has been timed already. That of a candidate which does not fit is the default's.
    Same,
    /// Its result was wrong, which is a fault of the driver's or of Lanework's.
    Wrong,
    /// It did not compile, or did not run.
    Failed(Error),
}

/// How far a tuner has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The job that it is timing.
    pub job: &'static str,
    /// From 0 to 1. It never falls.
    pub done: f64,
}
