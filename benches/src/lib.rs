//! Lanework's benchmark cases. Each calls the public API as a user would, and checks its result before it is timed.

mod arithmetic;
pub mod brighten;
pub mod reference;
mod runtime;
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
    ("user_launch", Work::UserLaunch),
    ("round_trip", Work::RoundTrip),
    ("upload", Work::Upload(128 << 20)),
    ("download", Work::Download(128 << 20)),
    ("brighten", Work::Brighten),
    ("overlap", Work::Overlap(|up, down| up + down)),
    ("overlap_even", Work::Overlap(f64::max)),
];

const SIZED: &str = "add:N, matmul:MxKxN, heat:HxWxSTEPS, upload:BYTES and download:BYTES";

#[derive(Clone, Copy, Debug)]
enum Work {
    Add(usize),
    Launch,
    Matmul([usize; 3]),
    Heat([usize; 3]),
    UserLaunch,
    RoundTrip,
    Upload(usize),
    Download(usize),
    Brighten,
    Overlap(fn(f64, f64) -> f64),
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
        NAMED.iter().map(|&(name, work)| Self { name: name.into(), work }).collect()
    }

    /// Checks the case's result on `gpu`, and times it.
    pub async fn run(&self, gpu: &Gpu) -> Result<Measurement> {
        match self.work {
            Work::Add(len) => arithmetic::add(gpu, len).await,
            Work::Launch => arithmetic::launch(gpu).await,
            Work::Matmul(sizes) => arithmetic::matmul(gpu, sizes).await,
            Work::Heat(sizes) => arithmetic::heat(gpu, sizes).await,
            Work::UserLaunch => runtime::user_launch(gpu).await,
            Work::RoundTrip => runtime::round_trip(gpu).await,
            Work::Upload(bytes) => runtime::upload(gpu, bytes).await,
            Work::Download(bytes) => runtime::download(gpu, bytes).await,
            Work::Brighten => runtime::brighten(gpu).await,
            Work::Overlap(step) => runtime::overlap(gpu, step).await,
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
            ("upload", Some(&[bytes])) => Work::Upload(bytes),
            ("download", Some(&[bytes])) => Work::Download(bytes),
            _ => {
                let names: Vec<_> = NAMED.iter().map(|(name, _)| *name).collect();
                bail!("the cases are {}, and with sizes from 1 up {SIZED}", names.join(", "))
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
