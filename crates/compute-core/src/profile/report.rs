//! A finished profile.

use super::Finding;
use super::tally::Event;
use crate::plan::Work;
use crate::{Bound, Calibration};

/// What a [`Row`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// One of the program's [scopes](crate::Gpu::scope).
    Scope,
    /// Bytes from the host to the device.
    Upload,
    /// Dispatches of a built-in kernel, or of the program's own.
    Kernel,
    /// Bytes from the device to the host.
    Download,
    /// A copy or a fill on the device that the program asked for.
    Copy,
    /// A copy on the device that Lanework had to make. The label says why.
    HiddenCopy,
    /// Making a kernel ready. A browser, and some drivers, do most of that later and out of sight.
    Compile,
    /// The host waiting for the GPU.
    Wait,
}

impl Kind {
    pub(super) const LINK: [Self; 2] = [Self::Upload, Self::Download];
    pub(super) const ON_DEVICE: [Self; 3] = [Self::Kernel, Self::Copy, Self::HiddenCopy];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Scope => "scope",
            Self::Upload => "upload",
            Self::Kernel => "kernel",
            Self::Download => "download",
            Self::Copy => "copy",
            Self::HiddenCopy => "hidden copy",
            Self::Compile => "compile",
            Self::Wait => "wait",
        }
    }
}

/// The totals of one thing in one scope.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// The names of the scopes around it, the outermost first.
    pub scope: Vec<String>,
    /// What it is.
    pub kind: Kind,
    /// Its name.
    pub label: String,
    /// How often it happened.
    pub calls: u64,
    /// Its time on the GPU. A scope has that of everything inside it.
    pub device_seconds: f64,
    /// The part of its own time on the GPU that was not measured, or not apart from other commands. See
    /// [`Profiler::time_every_launch`](super::Profiler::time_every_launch).
    pub estimated_seconds: f64,
    /// Its time on the host. For a transfer that is the copy to or from staging memory.
    pub host_seconds: f64,
    /// Its bytes and operations.
    pub work: Work,
    pub(super) small_launches: u64,
    pub(super) small_seconds: f64,
    pub(super) round_trips: u64,
}

impl Row {
    pub(super) fn new(scope: Vec<String>, kind: Kind, label: String) -> Self {
        Self {
            scope,
            kind,
            label,
            calls: 0,
            device_seconds: 0.0,
            estimated_seconds: 0.0,
            host_seconds: 0.0,
            work: Work::default(),
            small_launches: 0,
            small_seconds: 0.0,
            round_trips: 0,
        }
    }

    /// The longer of its two times, as the GPU and the host work side by side.
    pub fn seconds(&self) -> f64 {
        self.device_seconds.max(self.host_seconds)
    }

    fn rate(&self, amount: u64) -> Option<f64> {
        (amount > 0 && self.seconds() > 0.0).then(|| amount as f64 / self.seconds())
    }

    /// Its bytes over its [`seconds`](Self::seconds), if it has both.
    pub fn bytes_per_second(&self) -> Option<f64> {
        self.rate(self.work.bytes)
    }

    /// Its operations over its [`seconds`](Self::seconds), if it has both.
    pub fn operations_per_second(&self) -> Option<f64> {
        self.rate(self.work.operations)
    }

    /// Which of the card's `ceilings` it comes closest to, and its share of that.
    pub fn share_of(&self, ceilings: &Calibration) -> Option<(Bound, f64)> {
        let (bound, ceiling) = match self.kind {
            Kind::Upload => (Bound::Upload, ceilings.upload),
            Kind::Download => (Bound::Download, ceilings.download),
            _ => (Bound::Memory, ceilings.memory),
        };
        let bytes = self.bytes_per_second().map(|rate| (bound, rate / ceiling));
        let operations = self.operations_per_second().map(|rate| (Bound::Arithmetic, rate / ceilings.arithmetic));
        bytes.into_iter().chain(operations).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// What a [`Profiler`](super::Profiler) recorded. It prints as a table, and then its findings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The adapter's name and back end.
    pub device: String,
    /// The time from the start of the first event to the end of the last.
    pub seconds: f64,
    /// Whether the GPU timed all of its work itself. If not, the host timed it, and its overhead is included.
    pub has_timestamps: bool,
    /// The totals, each scope before what is inside it.
    pub rows: Vec<Row>,
    /// What stands out.
    pub findings: Vec<Finding>,
    /// How many of the earliest events are counted in the rows, but are missing from the trace and the timeline.
    pub dropped_events: u64,
    /// What the card can do, unless that was not measured or could not be.
    pub ceilings: Option<Calibration>,
    pub(super) events: Vec<Event>,
}

#[cfg(not(target_family = "wasm"))]
impl Profile {
    /// Writes the table, the [trace](Self::trace) and the [report](Self::html) to files that are named `stem` with
    /// `.txt`, `.json` and `.html` added. Files of those names are replaced.
    pub fn save(&self, stem: impl AsRef<std::path::Path>) -> crate::Result<()> {
        for (extension, text) in [(".txt", self.to_string()), (".json", self.trace()), (".html", self.html())] {
            let mut path = stem.as_ref().as_os_str().to_owned();
            path.push(extension);
            std::fs::write(&path, text)
                .map_err(|error| crate::Error::Invalid(format!("profile: cannot write {}: {error}", path.display())))?;
        }
        Ok(())
    }
}
