//! From a calibration and a job's sizes to its time.

use std::fmt;

use super::Calibration;
use crate::profile::time;
use crate::{Error, Result};

/// A job as its sizes: data goes up once, some work on it is repeated, and a result comes down once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Job {
    /// Bytes that go to the GPU.
    pub upload: f64,
    /// Bytes that come back.
    pub download: f64,
    /// Bytes that one repeat reads from and writes to device memory.
    pub bytes: f64,
    /// Arithmetic operations in one repeat. A multiply-add is two.
    pub operations: f64,
    /// Launches in one repeat: 1 by default.
    pub launches: f64,
    /// How often the work runs: 1 by default.
    pub repeats: f64,
    /// Whether it is a [stream](crate::Gpu::stream), whose transfers run beside its work.
    pub is_streamed: bool,
    /// What the CPU takes for the job, with all its repeats.
    pub cpu_seconds: f64,
    /// The share of the whole program's time that those seconds are: 1 by default.
    pub share_of_program: f64,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            upload: 0.0,
            download: 0.0,
            bytes: 0.0,
            operations: 0.0,
            launches: 1.0,
            repeats: 1.0,
            is_streamed: false,
            cpu_seconds: 0.0,
            share_of_program: 1.0,
        }
    }
}

/// What limits some work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bound {
    /// The link to the GPU.
    Upload,
    /// The link back.
    Download,
    /// The link both ways at once, in a stream.
    Link,
    /// The bandwidth of device memory.
    Memory,
    /// The rate of arithmetic.
    Arithmetic,
    /// The time that launches and the last wait take, however little they do.
    Latency,
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Upload => "upload",
            Self::Download => "download",
            Self::Link => "link",
            Self::Memory => "memory",
            Self::Arithmetic => "arithmetic",
            Self::Latency => "latency",
        })
    }
}

/// What offloading a [`Job`] would bring. It prints as one line.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The GPU's time from host to host, once its kernels are compiled.
    pub seconds: f64,
    /// The largest part of that.
    pub bound: Bound,
    /// The CPU's time over the GPU's. Offloading pays above 1.
    pub speed_up: f64,
    /// The fewest repeats on the same transfers at which the GPU wins, if it ever does.
    pub break_even: Option<u64>,
    /// How many times as fast the whole program gets, by Amdahl's law.
    pub program_speed_up: f64,
}

impl Calibration {
    /// Estimates `job` on this card.
    ///
    /// A repeat takes the sum of its bytes, its operations and its launches at their measured rates. That is at most
    /// three times the roofline's bound, which takes only the largest, and which few kernels reach that need two of them.
    /// Transfers add to that, except in a stream, which takes as long as its longest stage.
    pub fn estimate(&self, job: &Job) -> Result<Estimate> {
        self.check(job)?;
        let (up, down) = (job.upload / self.upload, job.download / self.download);
        let both = if job.is_streamed { (job.upload + job.download) / 2.0 / self.stream } else { 0.0 };
        let repeat = [
            (Bound::Memory, job.bytes / self.memory),
            (Bound::Arithmetic, job.operations / self.arithmetic),
            (Bound::Latency, job.launches * self.launch),
        ];
        let (each, cpu_each) = (repeat.iter().map(|(_, seconds)| seconds).sum::<f64>(), job.cpu_seconds / job.repeats);
        let (work, link) = (each * job.repeats, up.max(down).max(both));
        let (seconds, repeats) = if job.is_streamed {
            (link.max(work), ((link + self.round_trip) / cpu_each).max(self.round_trip / (cpu_each - each)))
        } else {
            (up + work + down, (up + down + self.round_trip) / (cpu_each - each))
        };
        let seconds = seconds + self.round_trip;

        let transfers = [(Bound::Upload, up), (Bound::Download, down), (Bound::Link, both)];
        let transfers = transfers.into_iter().filter(|_| !job.is_streamed || link > work);
        let parts = repeat.into_iter().map(|(bound, seconds)| (bound, seconds * job.repeats)).chain(transfers);
        let (bound, _) =
            parts.fold((Bound::Latency, self.round_trip), |most, part| if part.1 > most.1 { part } else { most });
        let speed_up = job.cpu_seconds / seconds;
        Ok(Estimate {
            seconds,
            bound,
            speed_up,
            break_even: (cpu_each > each).then(|| (repeats as u64).saturating_add(1)),
            program_speed_up: 1.0 / (1.0 - job.share_of_program + job.share_of_program / speed_up),
        })
    }

    fn check(&self, job: &Job) -> Result<()> {
        let amounts = [
            ("the job's upload", job.upload),
            ("the job's download", job.download),
            ("the job's bytes", job.bytes),
            ("the job's operations", job.operations),
            ("the job's launches", job.launches),
            ("the calibration's launch", self.launch),
        ];
        let divisors = [
            ("the job's repeats", job.repeats),
            ("the job's cpu_seconds", job.cpu_seconds),
            ("the calibration's upload", self.upload),
            ("the calibration's download", self.download),
            ("the calibration's stream", self.stream),
            ("the calibration's memory", self.memory),
            ("the calibration's arithmetic", self.arithmetic),
            ("the calibration's round_trip", self.round_trip),
        ];
        for (fields, range, wanted) in [
            (&amounts[..], 0.0..=f64::MAX, "finite and at least 0"),
            (&divisors, f64::MIN_POSITIVE..=f64::MAX, "finite and above 0"),
            (&[("the job's share_of_program", job.share_of_program)], 0.0..=1.0, "from 0 to 1"),
        ] {
            if let Some((name, value)) = fields.iter().find(|(_, value)| !range.contains(value)) {
                return Err(Error::Invalid(format!("estimate: {name} is {value}, and must be {wanted}")));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seconds, bound, speed_up, program_speed_up, .. } = self;
        write!(f, "{} on the GPU, bound by {bound}: {speed_up:.2} times the CPU's speed, ", time(*seconds))?;
        write!(f, "and {program_speed_up:.2} times for the whole program; ")?;
        match self.break_even {
            Some(1) => f.write_str("it pays from the first repeat"),
            Some(repeats) => write!(f, "it pays from {repeats} repeats"),
            None => f.write_str("no number of repeats pays"),
        }
    }
}
