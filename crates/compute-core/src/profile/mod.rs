//! The profiler: where a program's time goes, on the GPU and on the host.
//!
//! ```
//! use compute_core::Gpu;
//! use compute_core::profile::Kind;
//!
//! let gpu = Gpu::open().wait()?;
//! let profiler = gpu.profile();
//! {
//!     let _scope = gpu.scope("load");
//!     gpu.upload(&[0u32; 1000])?;
//! }
//! let profile = profiler.finish().wait()?;
//! println!("{profile}");
//! let upload = profile.rows.iter().find(|row| row.kind == Kind::Upload).unwrap();
//! assert_eq!((upload.scope[0].as_str(), upload.work.bytes), ("load", 4000));
//! # Ok::<(), compute_core::Error>(())
//! ```

mod budget;
mod findings;
mod json;
mod landing;
mod page;
mod probe;
mod repeats;
mod report;
mod samples;
mod sharing;
#[cfg_attr(not(target_family = "wasm"), path = "environment.rs")]
#[cfg_attr(target_family = "wasm", path = "console.rs")]
mod switch;
mod table;
mod tally;
mod trace;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub use findings::{Cause, Finding};
pub(crate) use landing::{Purpose, land};
pub use probe::Scope;
pub(crate) use probe::{Note, Probe, Span, peek, unrecorded};
pub use report::{Kind, Profile, Row};
pub(crate) use sharing::Sharing;
pub(crate) use switch::Switch;
pub(crate) use table::{billions, time};
use tally::Recorder;

use crate::platform::lock;
use crate::{Gpu, Pending};

/// Records all that a [`Gpu`] does, on any thread, until it is finished or dropped. Several may run at once.
#[must_use = "dropping a profiler discards what it has recorded"]
pub struct Profiler {
    gpu: Gpu,
    recorder: Arc<Recorder>,
}

impl Gpu {
    /// Starts a [`Profiler`]. The environment variable `LANEWORK_PROFILE` starts one with no change to the program.
    pub fn profile(&self) -> Profiler {
        Profiler { gpu: self.clone(), recorder: self.queue().probe().start(self) }
    }

    /// Files this thread's calls under `name` in a profile, until the result is dropped. Scopes nest. With no profiler
    /// running it does nothing, and `name` is not even formatted.
    pub fn scope(&self, name: impl fmt::Display) -> Scope {
        self.queue().probe().scope(&name)
    }

    /// Has a profile count this thread's work as a [hidden copy](Kind::HiddenCopy) for this `reason`, until the result is
    /// dropped. It is for a library that copies data where its caller may not expect that.
    pub fn hidden_copy(&self, reason: &'static str) -> Scope {
        self.queue().probe().hide(reason)
    }
}

impl Profiler {
    /// Keeps this many of the latest events for the trace and the timeline, in place of 100,000. An event takes 40 bytes.
    /// The table and the findings count all events in any case.
    pub fn keep_events(self, count: usize) -> Self {
        lock(&self.recorder.tally).keep(count);
        self
    }

    /// Times every command by itself. Otherwise only some short ones are, and the others' times are estimated from
    /// those. This costs each command some microseconds, and is for kernels whose time varies from launch to launch.
    pub fn time_every_launch(self) -> Self {
        self.recorder.times_all.store(true, Relaxed);
        self
    }

    /// Stops recording, and resolves when the recorded work has run. Unless this process has
    /// [calibrated](Gpu::calibrate) the card before, it then does, to learn its ceilings.
    pub fn finish(self) -> Pending<'static, Profile> {
        let (gpu, stopped) = (self.gpu.clone(), self.stop());
        Pending::new(async move {
            let profile = stopped.await?;
            Ok(Profile { ceilings: gpu.ceilings().await, ..profile })
        })
    }

    /// As [`finish`](Self::finish), but it measures nothing, and so the profile has no [`ceilings`](Profile::ceilings).
    pub fn stop(self) -> Pending<'static, Profile> {
        let (recorder, finished) = (self.recorder.clone(), self.gpu.finish());
        finished.map(move |()| recorder.profile())
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        self.gpu.queue().probe().stop(&self.recorder);
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Profiler of {:?}", self.gpu)
    }
}
