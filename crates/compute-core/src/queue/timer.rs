//! Timing the commands of a batch that is profiled.
//!
//! The end of each group of them is marked. The device writes a timestamp there, and one before the first, and they come
//! back in the receipt. So the times of a batch add up to its own, however coarse a browser makes them. With no timestamps
//! each group is submitted by itself, all at once, and the host notes when each ends. A batch that cannot afford its
//! timestamps has none, and takes what was forecast, as far as the host's clock agrees.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use wgpu::{BufferUsages, Features};

use super::batch::MAX_COMMANDS;
use crate::Instant;
use crate::platform::lock;
use crate::profile::Sharing;

/// The most bytes of timestamps in a receipt.
pub(super) const TIMESTAMP_BYTES: u64 = 8 * (MAX_COMMANDS as u64 + 1);

/// How much longer than the host saw it a batch may seem to take, for the coarseness of both clocks.
const SLACK: Duration = Duration::from_millis(5);

/// How a batch is timed.
pub(super) struct Timing {
    pub sharing: Sharing,
    pub submitted: Instant,
    /// Where its timestamps start in its receipt, if it has any.
    pub stamps_at: Option<u64>,
    /// If not, when its groups have ended so far. The last ends with the batch.
    pub ends: Arc<Mutex<Vec<Instant>>>,
    /// Where those before the last stamp the receipt, on a device that hides killed work.
    pub proofs_at: Option<u64>,
}

impl Timing {
    /// Whether it is several submissions, whose ends the host has to see.
    pub fn is_in_parts(&self) -> bool {
        self.stamps_at.is_none() && self.sharing.groups.len() > 1
    }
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
    /// How much longer than their timestamps say the host has lately seen batches take.
    lag: Option<Duration>,
}

/// When a batch ran, by the host's clock.
pub(crate) struct Times {
    start: Instant,
    whole: Duration,
    /// The nanoseconds that each group took, unless its marks cannot be right.
    pub groups: Option<Vec<f64>>,
    pub is_by_host_clock: bool,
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

    /// The times of a batch that has just come back, with its `receipt` if it ran.
    pub fn times(&self, timing: &Timing, receipt: Option<&[u8]>) -> Times {
        let (now, mut last) = (Instant::now(), lock(&self.last));
        let earliest = last.map_or(timing.submitted, |last| last.end.max(timing.submitted));
        let (seen, mut lag) = (now.saturating_duration_since(earliest), last.and_then(|last| last.lag));
        let period = f64::from(self.period);
        let between = |from: u64, to: u64| Some(Duration::from_nanos((to.checked_sub(from)? as f64 * period) as u64));
        let stamped = timing.stamps_at.zip(receipt).and_then(|(at, receipt)| {
            let stamps: Vec<u64> = bytemuck::pod_collect_to_vec(&receipt[at as usize..]);
            let (first, end) = (*stamps.first()?, *stamps.last()?);
            let whole = between(first, end).filter(|&whole| first > 0 && whole <= now - timing.submitted + SLACK)?;
            // No API relates the clocks. A batch keeps its distance to the last, but lies between its submission and now.
            let expected = last.and_then(|last| last.end.checked_add(between(last.ticks?, first)?));
            let start = expected.min(now.checked_sub(whole)).unwrap_or(earliest).max(earliest);
            let groups = Some(lengths(&stamps, period));
            let late = seen.saturating_sub(whole);
            lag = Some(lag.map_or(late, |lag| ((3 * lag + late) / 4).min(2 * late)));
            Some((Times { start, whole, groups, is_by_host_clock: false }, Some(end)))
        });
        let (times, ticks) = stamped.unwrap_or_else(|| {
            let whole = timing.sharing.forecast().map_or(seen, |(whole, is_sure)| {
                // The host may be held up, so its clock lengthens only what may well take longer than its samples.
                let least = lag.filter(|_| !is_sure).map_or(Duration::ZERO, |lag| seen.saturating_sub(lag));
                whole.clamp(least, seen)
            });
            let mut marks = vec![whole.as_nanos() as u64; timing.sharing.groups.len() + 1];
            marks[0] = 0;
            for (mark, end) in marks[1..].iter_mut().zip(&*lock(&timing.ends)) {
                *mark = end.saturating_duration_since(earliest).as_nanos() as u64;
            }
            let groups = timing.stamps_at.is_none().then(|| lengths(&marks, 1.0));
            (Times { start: earliest, whole, groups, is_by_host_clock: timing.sharing.is_marked }, None)
        });
        *last = Some(Last { end: times.start + times.whole, ticks, lag });
        times
    }
}

/// The nanoseconds between `marks`, in ticks of this `period`. One that is out of order is moved to where it can be.
fn lengths(marks: &[u64], period: f64) -> Vec<f64> {
    let (mut reached, end) = (marks[0], marks[marks.len() - 1]);
    let length = |&mark: &u64| {
        let before = reached;
        reached = mark.clamp(before, end);
        (reached - before) as f64 * period
    };
    marks[1..].iter().map(length).collect()
}

impl Times {
    /// The start of the first command, and the end of each, if they have these `shares` of the time.
    pub fn bounds(&self, shares: &[f64]) -> Vec<Instant> {
        let (total, mut sum) = (shares.iter().sum::<f64>().max(1.0), 0.0);
        let mut bounds = vec![self.start];
        for share in shares {
            sum += share;
            bounds.push(self.start + self.whole.mul_f64(sum / total));
        }
        bounds
    }
}
