//! A profile as text.

use std::fmt;

use super::{Kind, Profile, Row};

pub(super) const HEADINGS: [&str; 8] =
    ["", "kind", "calls", "GPU time", "host time", "GB/s", "GFLOP/s", "of the ceiling"];

/// `value` to about three digits.
fn digits(value: f64) -> String {
    format!("{value:.*}", [100.0, 10.0, 1.0].iter().filter(|&&least| value < least).count())
}

/// `value` in the largest of `units` that leaves it at least 1. Each is a thousand of the one before.
fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / 1000.0, unit + 1);
    }
    format!("{} {}", digits(value), units[unit])
}

pub(crate) fn time(seconds: f64) -> String {
    scaled(seconds * 1e6, &["µs", "ms", "s"])
}

pub(crate) fn billions(rate: f64) -> String {
    digits(rate * 1e-9)
}

pub(super) fn size(bytes: f64) -> String {
    scaled(bytes / 1000.0, &["kB", "MB", "GB", "TB"])
}

/// `text` with no character that a terminal would act on.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::new();
    for letter in text.chars() {
        // The others break a line, or turn the rest of it around.
        if letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            plain.extend(letter.escape_default());
        } else {
            plain.push(letter);
        }
    }
    plain
}

impl Profile {
    /// What a row has under the [`HEADINGS`].
    pub(super) fn cells(&self, row: &Row) -> [String; 8] {
        let seconds = |seconds: f64| if seconds > 0.0 { time(seconds) } else { String::new() };
        let rate = |rate: Option<f64>| rate.map_or(String::new(), billions);
        let share = self.ceilings.and_then(|ceilings| row.share_of(&ceilings));
        [
            plain(&row.label),
            row.kind.name().into(),
            row.calls.to_string(),
            seconds(row.device_seconds),
            seconds(row.host_seconds),
            rate(row.bytes_per_second()),
            rate(row.operations_per_second()),
            share.map_or(String::new(), |(bound, share)| format!("{:3.0}% {bound}", 100.0 * share)),
        ]
    }

    /// What a reader must know about the figures.
    pub(super) fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::from_iter(self.ceilings.map(|ceilings| format!("This card's ceilings: {ceilings}.")));
        if !self.has_timestamps {
            remarks.push("Without GPU timestamps, the host timed the work: its overhead is in the GPU's times.".into());
        }
        let estimated: f64 = self.rows.iter().map(|row| row.estimated_seconds).sum();
        if estimated > self.busy_seconds() / 100.0 {
            let share = 100.0 * estimated / self.busy_seconds();
            remarks.push(format!(
                "{share:.0}% of the GPU's time was not measured launch by launch, and is estimated from samples."
            ));
        }
        if self.dropped_events > 0 {
            let dropped = self.dropped_events;
            remarks
                .push(format!("The first {dropped} events are in the totals, but not in the trace or the timeline."));
        }
        remarks
    }

    /// The time for which the GPU was at work.
    pub(super) fn busy_seconds(&self) -> f64 {
        self.rows.iter().filter(|row| row.kind != Kind::Scope).fold(0.0, |sum, row| sum + row.device_seconds)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: busy for {} of {}\n", plain(&self.device), time(self.busy_seconds()), time(self.seconds))?;
        let mut lines = vec![HEADINGS.map(String::from)];
        for row in &self.rows {
            let mut cells = self.cells(row);
            cells[0].insert_str(0, &"  ".repeat(row.scope.len()));
            lines.push(cells);
        }
        let widths: [usize; 8] =
            std::array::from_fn(|column| lines.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0));
        for cells in &lines {
            let pad = |(column, (cell, width)): (usize, (&String, usize))| match column {
                0 | 1 | 7 => format!("{cell:width$}  "),
                _ => format!("{cell:>width$}  "),
            };
            writeln!(f, "{}", cells.iter().zip(widths).enumerate().map(pad).collect::<String>().trim_end())?;
        }
        for lines in [self.remarks(), self.findings.iter().map(ToString::to_string).collect()] {
            if !lines.is_empty() {
                writeln!(f, "\n{}", lines.join("\n"))?;
            }
        }
        Ok(())
    }
}
