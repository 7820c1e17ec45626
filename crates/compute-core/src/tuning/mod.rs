//! What a user has tuned. The runtime keeps it as names, and only plans know what those mean.

#[cfg(not(target_family = "wasm"))]
mod disk;
mod file;

use std::sync::Arc;

pub use file::TuningFile;

use crate::Result;

/// For each knob that has been turned, the name of the chosen candidate.
///
/// A plan looks the name up among its own candidates, and takes its default if it has no such candidate or that does not
/// fit the job and the device. So no tuning can make a result wrong.
///
/// ```
/// use compute_core::{Gpu, Tuning};
///
/// let gpu = Gpu::open().wait()?.with_tuning(Tuning::default().with("reduce.lanes", "64"));
/// assert_eq!(gpu.capabilities().tuning.get("reduce.lanes"), Some("64"));
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tuning(Arc<Vec<(String, String)>>);

impl Tuning {
    /// Where `knob` is, or else where it belongs.
    fn find(&self, knob: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(other, _)| other.as_str().cmp(knob))
    }

    /// With `candidate` for `knob`.
    #[must_use]
    pub fn with(mut self, knob: impl Into<String>, candidate: impl Into<String>) -> Self {
        let choice = (knob.into(), candidate.into());
        match self.find(&choice.0) {
            Ok(at) => Arc::make_mut(&mut self.0)[at] = choice,
            Err(at) => Arc::make_mut(&mut self.0).insert(at, choice),
        }
        self
    }

    /// With the default for `knob`.
    #[must_use]
    pub fn without(mut self, knob: &str) -> Self {
        Arc::make_mut(&mut self.0).retain(|(other, _)| other != knob);
        self
    }

    /// The candidate for `knob`, unless it has its default.
    pub fn get(&self, knob: &str) -> Option<&str> {
        self.find(knob).ok().map(|at| self.0[at].1.as_str())
    }

    /// Each knob that has been turned, in alphabetical order, with its candidate.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(knob, candidate)| (&**knob, &**candidate))
    }
}

/// The tuning that a builder has been asked for.
#[derive(Clone, Debug, Default)]
pub(crate) enum Asked {
    #[default]
    OfEnvironment,
    None,
    From(TuningFile),
}

impl Asked {
    pub fn on(&self, info: &wgpu::AdapterInfo) -> Result<Tuning> {
        match self {
            Self::From(file) => file.get(info),
            #[cfg(not(target_family = "wasm"))]
            Self::OfEnvironment => match TuningFile::of_environment() {
                Some(path) => TuningFile::read(path).and_then(|file| file.get(info)),
                None => Ok(Tuning::default()),
            }
            .map_err(|error| error.within(TuningFile::VARIABLE)),
            _ => Ok(Tuning::default()),
        }
    }
}
