//! What a profile says in a line.

use std::fmt;

use super::repeats::Repeats;
use super::table::{plain, size, time};
use super::{Kind, Row};

/// Less than these is not worth a line.
const LEAST_TRANSFER_BYTES: f64 = (1 << 20) as f64;
const LEAST_ROUND_TRIPS: f64 = 10.0;
const LEAST_SMALL_LAUNCHES: f64 = 50.0;

/// A way of losing time that the profiler knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Uploads and downloads of a mebibyte or more took longer than all else that the GPU did.
    Transfers,
    /// Ten times or more, the host read a new result back with no kernel queued behind it.
    ReadbackInALoop,
    /// Fifty or more launches had fewer workgroups than the card has cores, and took most of the kernels' time.
    SmallLaunches,
    /// The same 4 KiB or more were uploaded four times or more.
    RepeatedUploads,
}

/// Something that a profile shows. It prints as one line, with the way out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Which one it is.
    pub cause: Cause,
    pub(super) title: &'static str,
    pub(super) detail: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.title, self.detail)
    }
}

/// `words` and the names of a `scope`, or nothing outside any.
fn inside<S: AsRef<str>>(words: &str, scope: &[S]) -> String {
    let names: Vec<_> = scope.iter().map(|name| plain(name.as_ref())).collect();
    if names.is_empty() { String::new() } else { format!("{words} `{}`", names.join(" / ")) }
}

/// The sum of what `value` makes of the rows of `kinds`.
pub(super) fn total(rows: &[Row], kinds: &[Kind], value: fn(&Row) -> f64) -> f64 {
    rows.iter().filter(|row| kinds.contains(&row.kind)).fold(0.0, |sum, row| sum + value(row))
}

pub(super) fn find(rows: &[Row], repeats: &Repeats, cores: u32) -> Vec<Finding> {
    let most = |value: fn(&Row) -> f64| rows.iter().max_by(|a, b| value(a).total_cmp(&value(b)));
    let mut findings = Vec::new();
    let mut say = |cause, title, detail| findings.push(Finding { cause, title, detail });

    let [moving, bytes] =
        [Row::seconds, |row: &Row| row.work.bytes as f64].map(|value| total(rows, &Kind::LINK, value));
    let computing = total(rows, &Kind::ON_DEVICE, Row::seconds);
    if moving > computing && bytes >= LEAST_TRANSFER_BYTES {
        let detail = format!(
            "{} to move {}, and {} for the work on them. Keep data on the GPU from step to step, or stream it.",
            time(moving),
            size(bytes),
            time(computing)
        );
        say(Cause::Transfers, "Most of the time is transfer", detail);
    }

    let round_trips = total(rows, &Kind::LINK, |row| row.round_trips as f64);
    if let Some(row) = most(|row| row.round_trips as f64).filter(|_| round_trips >= LEAST_ROUND_TRIPS) {
        let detail = format!(
            "{round_trips} times the GPU had nothing queued while the host read a result{}. Decide on the GPU, read less \
             often, or queue the next step first.",
            inside(", most often in", &row.scope)
        );
        say(Cause::ReadbackInALoop, "A readback in a loop", detail);
    }

    let [small, small_seconds, seconds] =
        [|row: &Row| row.small_launches as f64, |row: &Row| row.small_seconds, Row::seconds]
            .map(|value| total(rows, &[Kind::Kernel], value));
    if let Some(row) =
        most(|row| row.small_seconds).filter(|_| small >= LEAST_SMALL_LAUNCHES && small_seconds > seconds / 2.0)
    {
        let detail = format!(
            "{small} had fewer than {cores} workgroups and took {:.0}% of the kernels' time, above all `{}`{}. Fuse them, \
             or batch their data.",
            100.0 * small_seconds / seconds,
            plain(&row.label),
            inside(" in", &row.scope)
        );
        say(Cause::SmallLaunches, "Launches too small to fill the card", detail);
    }

    if let Some(worst) = &repeats.worst {
        let detail = format!(
            "{} went up {} times{}, and {} in all needlessly. Upload it once and keep the buffer.",
            size(worst.bytes as f64),
            worst.times,
            inside(", last in", &worst.path),
            size(repeats.wasted as f64)
        );
        say(Cause::RepeatedUploads, "The same data is uploaded again and again", detail);
    }
    findings
}
