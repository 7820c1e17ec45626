//! What a profiler keeps: totals of everything, and the latest events. Both are bounded.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::probe::MAX_NAME_CHARS;
use super::repeats::Repeats;
use super::sharing::Sampler;
use super::{Kind, Profile, Row, findings};
use crate::plan::Work;
use crate::platform::lock;
use crate::{Gpu, Instant};

const KEPT_EVENTS: usize = 100_000;

/// Past this many rows, whatever is new goes to one last row of its kind.
const MAX_ROWS: usize = 4096;

/// The name of the rows for which there is no room.
const REST: &str = "(all the rest)";

/// The names of nested scopes, the outermost first.
pub(super) type Path = Arc<[Arc<str>]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Name {
    pub operation: &'static str,
    /// A pipeline's.
    pub label: Option<Arc<str>>,
}

impl Name {
    pub fn of(operation: &'static str) -> Self {
        Self { operation, label: None }
    }

    fn text(&self) -> String {
        let text = match self.label.as_deref() {
            Some(label) if label.contains(self.operation) => label.into(),
            Some(label) => format!("{} ({label})", self.operation),
            None => self.operation.into(),
        };
        str::chars(&text).take(MAX_NAME_CHARS).collect()
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub path: Path,
    pub kind: Kind,
    pub name: Name,
}

/// Who did something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lane {
    Device,
    Thread(u32),
}

/// Something that has happened.
pub(super) struct Entry {
    pub key: Key,
    pub lane: Lane,
    pub time: Range<Instant>,
    pub calls: u64,
    pub work: Work,
    /// Whether it is a launch that leaves cores idle.
    pub is_small: bool,
    /// Whether its time is a forecast, or a share of one that was measured with commands of other kinds.
    pub is_estimate: bool,
}

/// An [`Entry`] as it is kept.
#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    pub row: u32,
    /// 0 for the device, or else a thread's number.
    pub lane: u32,
    /// Nanoseconds since the profile began.
    pub start: u64,
    pub end: u64,
    pub work: Work,
}

pub(super) struct Recorder {
    device: String,
    pub cores: u32,
    pub tally: Mutex<Tally>,
    pub repeats: Mutex<Repeats>,
    pub sampler: Arc<Mutex<Sampler>>,
    /// Whether every command is timed alone.
    pub times_all: AtomicBool,
}

pub(super) struct Tally {
    began: Instant,
    /// Nanoseconds from then to the start of the first event, and to the end of the last.
    extent: Option<[u64; 2]>,
    rows: Vec<Row>,
    /// For each row, that of the scope around it.
    parents: Vec<Option<usize>>,
    index: FxHashMap<Key, usize>,
    events: VecDeque<Event>,
    room: usize,
    dropped: u64,
    pub is_by_host_clock: bool,
}

impl Recorder {
    pub fn new(gpu: &Gpu) -> Self {
        let tally = Tally {
            began: Instant::now(),
            extent: None,
            rows: Vec::new(),
            parents: Vec::new(),
            index: FxHashMap::default(),
            events: VecDeque::new(),
            room: KEPT_EVENTS,
            dropped: 0,
            is_by_host_clock: !gpu.queue().has_timestamps(),
        };
        let device = format!("{}, {}", gpu.info().name, gpu.info().backend).trim_start_matches(", ").into();
        let (repeats, sampler, times_all) = Default::default();
        Self { device, cores: gpu.capabilities().cores(), tally: Mutex::new(tally), repeats, sampler, times_all }
    }

    /// What has been recorded so far.
    pub fn profile(&self) -> Profile {
        let tally = lock(&self.tally);
        // Each scope comes before what is inside it, and that in the order in which it was first met.
        let parents = &tally.parents;
        let inside = |scope| (0..parents.len()).rev().filter(move |&row| parents[row] == scope);
        let (mut order, mut next) = (Vec::new(), Vec::from_iter(inside(None)));
        while let Some(row) = next.pop() {
            order.push(row);
            if tally.rows[row].kind == Kind::Scope {
                next.extend(inside(Some(row)));
            }
        }
        let mut numbers = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&row, number)| numbers[row] = number);
        let [first, last] = tally.extent.unwrap_or_default();
        let shift = |event: &Event| Event {
            row: numbers[event.row as usize],
            start: event.start - first,
            end: event.end - first,
            ..*event
        };
        let rows: Vec<_> = order.iter().map(|&row| tally.rows[row].clone()).collect();
        Profile {
            device: self.device.clone(),
            seconds: 1e-9 * (last - first) as f64,
            has_timestamps: !tally.is_by_host_clock,
            findings: findings::find(&rows, &lock(&self.repeats), self.cores),
            rows,
            dropped_events: tally.dropped,
            ceilings: None,
            events: tally.events.iter().map(shift).collect(),
        }
    }
}

impl Tally {
    pub fn keep(&mut self, room: usize) {
        self.room = room;
        let excess = self.events.len().saturating_sub(room);
        self.dropped += self.events.drain(..excess).len() as u64;
    }

    pub fn add(&mut self, entry: &Entry) {
        let since = |time: Instant| time.saturating_duration_since(self.began).as_nanos() as u64;
        let [start, end] = [entry.time.start, entry.time.end].map(since);
        let (number, seconds) = (self.row(&entry.key), 1e-9 * (end - start) as f64);
        let row = &mut self.rows[number];
        row.calls += entry.calls;
        row.work.bytes = row.work.bytes.saturating_add(entry.work.bytes);
        row.work.operations = row.work.operations.saturating_add(entry.work.operations);
        if entry.is_estimate {
            row.estimated_seconds += seconds;
        }
        if entry.is_small {
            row.small_launches += 1;
            row.small_seconds += seconds;
        }
        let lane = match entry.lane {
            Lane::Thread(thread) => {
                row.host_seconds += seconds;
                thread
            }
            Lane::Device => {
                let line = std::iter::successors(Some(number), |&row| self.parents[row]);
                line.for_each(|row| self.rows[row].device_seconds += seconds);
                0
            }
        };
        let [first, last] = self.extent.unwrap_or([start, end]);
        self.extent = Some([first.min(start), last.max(end)]);
        if self.events.len() == self.room {
            self.events.pop_front();
            self.dropped += 1;
        }
        if self.room > 0 {
            self.events.push_back(Event { row: number as u32, lane, start, end, work: entry.work });
        }
    }

    pub fn round_trip(&mut self, path: &Path) {
        let row = self.row(&Key { path: path.clone(), kind: Kind::Download, name: Name::of("download") });
        self.rows[row].round_trips += 1;
    }

    fn row(&mut self, key: &Key) -> usize {
        match self.index.get(key) {
            Some(&row) => row,
            None if self.rows.len() < MAX_ROWS => self.insert(key),
            None => {
                // Inside the innermost scope that has a row, which so keeps all of its time.
                let scope = |depth| Key { path: key.path[..depth].into(), kind: Kind::Scope, name: Name::of("") };
                let depth = (1..=key.path.len()).take_while(|&depth| self.index.contains_key(&scope(depth))).count();
                let own = (key.kind == Kind::Scope).then(|| REST.into());
                let path = key.path[..depth].iter().cloned().chain(own).collect();
                self.insert(&Key {
                    path,
                    kind: key.kind,
                    name: Name::of(if key.kind == Kind::Scope { "" } else { REST }),
                })
            }
        }
    }

    /// The row of `key`, which is made if need be, after those of the scopes around it.
    fn insert(&mut self, key: &Key) -> usize {
        if let Some(&row) = self.index.get(key) {
            return row;
        }
        // A scope's key has its own name at the end of its path.
        let (around, label) = match key.path.split_last() {
            Some((name, around)) if key.kind == Kind::Scope => (around, name.to_string()),
            _ => (&key.path[..], key.name.text()),
        };
        let parent = (!around.is_empty())
            .then(|| self.insert(&Key { path: around.into(), kind: Kind::Scope, name: Name::of("") }));
        self.rows.push(Row::new(around.iter().map(|name| name.to_string()).collect(), key.kind, label));
        self.parents.push(parent);
        self.index.insert(key.clone(), self.rows.len() - 1);
        self.rows.len() - 1
    }
}
