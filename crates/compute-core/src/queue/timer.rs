//! Timing the commands of a batch that is profiled.
//!
//! The device writes a timestamp before the first command and one after each group of them, and they come back in the receipt. So the
//! times of a batch add up to its own, however coarse a browser makes them.

use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use web_time::Instant;
use wgpu::{BufferUsages, Features};

use super::batch::MAX_COMMANDS;
use crate::platform::lock;
use crate::profile::Sharing;

/// The most bytes of timestamps in a receipt.
pub(super) const TIMESTAMP_BYTES: u64 = 8 * (MAX_COMMANDS as u64 + 1);

/// How much longer than the host saw it a batch may seem to take, for the coarseness of both clocks.
const SLACK: Duration = Duration::from_millis(5);

/// A batch's timestamps: where they start in its receipt, and which commands they come after.
pub(super) struct Timestamps {
    pub at: u64,
    pub sharing: Sharing,
}

pub(super) struct Queries {
    pub set: wgpu::QuerySet,
    pub resolved: wgpu::Buffer,
    /// Whether a timestamp can be written anywhere, and not only at the end of a pass.
    pub are_inline: bool,
}

pub(super) struct Timer {
    features: Features,
    /// The nanoseconds of a tick.
    period: f32,
    /// One set serves every batch, as there is one queue.
    queries: OnceLock<Queries>,
    last: Mutex<Option<Last>>,
}

/// The batch that was timed last.
#[derive(Clone, Copy)]
struct Last {
    end: Instant,
    /// The same by the device's clock.
    ticks: Option<u64>,
}

/// When a batch ran, by the host's clock.
pub(crate) struct Times {
    start: Instant,
    whole: Duration,
    /// The ticks that each command took.
    ticks: Option<Vec<f64>>,
}

impl Timer {
    pub fn new(features: Features, queue: &wgpu::Queue) -> Self {
        Self { features, period: queue.get_timestamp_period(), queries: OnceLock::new(), last: Mutex::new(None) }
    }

    pub fn has_timestamps(&self) -> bool {
        self.features.contains(Features::TIMESTAMP_QUERY)
    }

    pub fn queries(&self, device: &wgpu::Device) -> &Queries {
        self.queries.get_or_init(|| {
            let (label, count) = (Some("timestamps"), MAX_COMMANDS as u32 + 1);
            let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
            let resolved = wgpu::BufferDescriptor { label, size: TIMESTAMP_BYTES, usage, mapped_at_creation: false };
            let inline = Features::TIMESTAMP_QUERY_INSIDE_ENCODERS | Features::TIMESTAMP_QUERY_INSIDE_PASSES;
            Queries {
                set: device.create_query_set(&wgpu::QuerySetDescriptor {
                    label,
                    ty: wgpu::QueryType::Timestamp,
                    count,
                }),
                resolved: device.create_buffer(&resolved),
                are_inline: self.features.contains(inline),
            }
        })
    }

    /// The times of a batch that was `submitted` and has just come back, from the timestamps in its receipt if it has any
    /// that can be right.
    pub fn times(&self, submitted: Instant, stamped: Option<(&Timestamps, &[u8])>) -> Times {
        let (now, mut last) = (Instant::now(), lock(&self.last));
        let earliest = last.map_or(submitted, |last| last.end.max(submitted));
        let between = |from: u64, to: u64| {
            Some(Duration::from_nanos((to.checked_sub(from)? as f64 * f64::from(self.period)) as u64))
        };
        let stamped = stamped.and_then(|(Timestamps { at, sharing }, receipt)| {
            let stamps: Vec<u64> = bytemuck::pod_collect_to_vec(&receipt[*at as usize..]);
            let (first, end) = (*stamps.first()?, *stamps.last()?);
            let whole = between(first, end).filter(|&whole| first > 0 && whole <= now - submitted + SLACK)?;
            // No API relates the clocks. A batch keeps its distance to the last, but lies between its submission and now.
            let expected = last.and_then(|last| last.end.checked_add(between(last.ticks?, first)?));
            let start = expected.min(now.checked_sub(whole)).unwrap_or(earliest).max(earliest);
            let mut reached = first;
            let ticks = stamps[1..].iter().map(|&stamp| {
                let before = reached;
                reached = stamp.clamp(before, end);
                (reached - before) as f64
            });
            Some((Times { start, whole, ticks: Some(sharing.share_out(ticks)) }, Some(end)))
        });
        let by_host = Times { start: earliest, whole: now.saturating_duration_since(earliest), ticks: None };
        let (times, ticks) = stamped.unwrap_or((by_host, None));
        *last = Some(Last { end: times.start + times.whole, ticks });
        times
    }
}

impl Times {
    pub fn are_stamped(&self) -> bool {
        self.ticks.is_some()
    }

    /// The start of the first command, and the end of each. Without timestamps they share the time by their `costs`.
    pub fn bounds(&self, costs: Vec<f64>) -> Vec<Instant> {
        let shares = self.ticks.as_ref().unwrap_or(&costs);
        let (total, mut sum) = (shares.iter().sum::<f64>().max(1.0), 0.0);
        let ends = shares.iter().map(|share| {
            sum += share;
            self.start + self.whole.mul_f64(sum / total)
        });
        [self.start].into_iter().chain(ends).collect()
    }
}
