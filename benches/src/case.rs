//! Finding a case in the areas' tables, and what it reports.

use std::fmt;
use std::pin::Pin;
use std::str::FromStr;

use anyhow::{Context, Result};
use lanework::Gpu;

use crate::AREAS;

type Running<'a> = Pin<Box<dyn Future<Output = Result<Measurement>> + 'a>>;
type Named = fn(&Gpu) -> Running<'_>;
type WithSizes = for<'a> fn(&'a Gpu, &[usize]) -> Running<'a>;

/// One area's cases.
pub(crate) struct Area {
    /// Those that run when none is asked for.
    pub named: &'static [(&'static str, Named)],
    /// By a pattern such as `matmul:MxKxN`. The function gets as many sizes as that has, each at least 1.
    pub sized: &'static [(&'static str, WithSizes)],
}

#[derive(Clone, Debug)]
enum Work {
    Named(Named),
    Sized(WithSizes, Vec<usize>),
}

/// A benchmark: one of [`Case::named`], or one with sizes, such as `matmul:100x200x300`.
#[derive(Clone, Debug)]
pub struct Case {
    name: String,
    work: Work,
}

/// How long a case took.
#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    /// The median time of the whole case.
    pub seconds: f64,
    /// The same as a figure of merit, in `unit`.
    pub rate: f64,
    /// Such as `GB/s`.
    pub unit: &'static str,
}

impl Case {
    /// The standard cases.
    pub fn named() -> Vec<Self> {
        let named = AREAS.iter().flat_map(|area| area.named);
        named.map(|&(name, run)| Self { name: name.into(), work: Work::Named(run) }).collect()
    }

    /// Every name and pattern, for a person to choose from.
    pub fn choices() -> String {
        let names: Vec<_> = AREAS.iter().flat_map(|area| area.named).map(|(name, _)| *name).collect();
        let patterns: Vec<_> = AREAS.iter().flat_map(|area| area.sized).map(|(pattern, _)| *pattern).collect();
        format!("{}, and with sizes from 1 up {}", names.join(", "), patterns.join(", "))
    }

    /// Checks the case's result on `gpu`, and times it.
    pub async fn run(&self, gpu: &Gpu) -> Result<Measurement> {
        match &self.work {
            Work::Named(run) => run(gpu).await,
            Work::Sized(run, sizes) => run(gpu, sizes).await,
        }
    }

    fn sized(name: &str) -> Option<Self> {
        let (kind, sizes) = name.split_once(':')?;
        let sizes: Vec<usize> =
            sizes.split('x').map(|size| size.parse().ok().filter(|&size| size > 0)).collect::<Option<_>>()?;
        let &(_, run) = AREAS.iter().flat_map(|area| area.sized).find(|(pattern, _)| {
            pattern.split_once(':').is_some_and(|(its, shape)| its == kind && shape.split('x').count() == sizes.len())
        })?;
        Some(Self { name: name.into(), work: Work::Sized(run, sizes) })
    }
}

impl Measurement {
    pub(crate) fn per_second(seconds: f64, amount: f64, unit: &'static str) -> Self {
        Self { seconds, rate: amount / seconds, unit }
    }

    pub(crate) fn each(seconds: f64, count: usize) -> Self {
        Self { seconds, rate: seconds * 1e6 / count as f64, unit: "µs each" }
    }
}

impl FromStr for Case {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let named = Self::named().into_iter().find(|case| case.name == name);
        named.or_else(|| Self::sized(name)).with_context(|| format!("the cases are {}", Self::choices()))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}
