//! Lanework's benchmark cases. Each calls the public API as a user would, and checks its result before it is timed.

mod arithmetic;
pub mod reference;
mod timing;

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, bail};
pub use arithmetic::first_product;
use lanework::Gpu;

/// The cases that run when none is named, each with its work.
const NAMED: &[(&str, Work)] = &[
    ("add", Work::Add(1 << 26)),
    ("launch", Work::Launch),
    ("matmul_4096", Work::Matmul([4096; 3])),
    ("matmul_1024", Work::Matmul([1024; 3])),
    ("heat", Work::Heat([8192, 8192, 240])),
];

#[derive(Clone, Copy, Debug)]
enum Work {
    Add(usize),
    Launch,
    Matmul([usize; 3]),
    Heat([usize; 3]),
}

/// A benchmark: one of [`Case::named`], or `add:N`, `matmul:MxKxN` or `heat:HxWxSTEPS`.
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
        NAMED.iter().map(|&(name, work)| Self { name: name.into(), work }).collect()
    }

    /// Checks the case's result on `gpu`, and times it.
    pub async fn run(&self, gpu: &Gpu) -> Result<Measurement> {
        match self.work {
            Work::Add(len) => arithmetic::add(gpu, len).await,
            Work::Launch => arithmetic::launch(gpu).await,
            Work::Matmul(sizes) => arithmetic::matmul(gpu, sizes).await,
            Work::Heat(sizes) => arithmetic::heat(gpu, sizes).await,
        }
    }
}

impl Measurement {
    fn per_second(seconds: f64, amount: f64, unit: &'static str) -> Self {
        Self { seconds, rate: amount / seconds, unit }
    }

    fn each(seconds: f64, count: usize) -> Self {
        Self { seconds, rate: seconds * 1e6 / count as f64, unit: "µs each" }
    }
}

impl FromStr for Case {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        if let Some(case) = Self::named().into_iter().find(|case| case.name == name) {
            return Ok(case);
        }
        let (kind, sizes) = name.split_once(':').unwrap_or_default();
        let sizes: Option<Vec<usize>> =
            sizes.split('x').map(|size| size.parse().ok().filter(|&size| size > 0)).collect();
        let work = match (kind, sizes.as_deref()) {
            ("add", Some(&[len])) => Work::Add(len),
            ("matmul", Some(&[m, k, n])) => Work::Matmul([m, k, n]),
            ("heat", Some(&[height, width, steps])) => Work::Heat([height, width, steps]),
            _ => {
                let names: Vec<_> = NAMED.iter().map(|(name, _)| *name).collect();
                bail!(
                    "the cases are {}, and with sizes from 1 up add:N, matmul:MxKxN and heat:HxWxSTEPS",
                    names.join(", ")
                )
            }
        };
        Ok(Self { name: name.into(), work })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}
