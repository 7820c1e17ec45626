//! `LANEWORK_PROFILE`: profiles every device, and writes the result when the device closes or the process ends.

use std::fs::File;
use std::io::ErrorKind::AlreadyExists;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::Profile;
use super::tally::Recorder;
use crate::platform::lock;
use crate::queue::Queue;
use crate::{Calibration, Error, Gpu, Result};

const VARIABLE: &str = "LANEWORK_PROFILE";

/// How long work that nobody has waited for may hold up the end.
const PATIENCE: Duration = Duration::from_secs(5);

/// Those that are still to be written.
static OPEN: Mutex<Vec<Session>> = Mutex::new(Vec::new());

struct Session {
    gpu_id: u64,
    queue: Arc<Queue>,
    recorder: Arc<Recorder>,
    ceilings: Option<Calibration>,
    folder: PathBuf,
}

/// The id of a device that is profiled.
#[derive(Default)]
pub(crate) struct Switch(OnceLock<u64>);

impl Switch {
    /// Starts to profile a new device, if the environment says so.
    pub fn apply(&self, gpu: &Gpu) -> Result<()> {
        let value = std::env::var_os(VARIABLE).unwrap_or_default();
        let folder = match value.to_str() {
            Some("" | "0" | "false" | "off") => return Ok(()),
            Some("1" | "true" | "on") => Path::new("."),
            _ => Path::new(&value),
        };
        let folder = std::fs::create_dir_all(folder).and_then(|()| std::path::absolute(folder)).map_err(|error| {
            Error::Invalid(format!("open: {VARIABLE} must be 1, 0 or a folder, and is {}: {error}", folder.display()))
        })?;
        // Now, as no work can be run when the process ends.
        let ceilings = pollster::block_on(gpu.ceilings());
        let recorder = gpu.queue().probe().start(gpu);
        lock(&OPEN).push(Session { gpu_id: gpu.0.id, queue: gpu.queue().clone(), recorder, ceilings, folder });
        self.0.get_or_init(|| gpu.0.id);
        // Handlers run last first, and this must come before the one that each new device adds to end all work.
        // SAFETY: the handler is a plain function that does not unwind.
        unsafe { libc::atexit(write_all) };
        Ok(())
    }
}

impl Drop for Switch {
    fn drop(&mut self) {
        let Some(gpu_id) = self.0.get() else { return };
        let own = lock(&OPEN).extract_if(.., |session| session.gpu_id == *gpu_id).next();
        own.into_iter().for_each(write);
    }
}

extern "C" fn write_all() {
    let open = std::mem::take(&mut *lock(&OPEN));
    open.into_iter().for_each(write);
}

fn write(Session { queue, recorder, ceilings, folder, .. }: Session) {
    queue.settle(PATIENCE);
    let profile = Profile { ceilings, ..recorder.profile() };
    if profile.rows.is_empty() {
        return;
    }
    // Making the page claims its name, also against other processes.
    let stem = |number: u32| {
        folder.join(if number == 1 { "lanework-profile".into() } else { format!("lanework-profile-{number}") })
    };
    let is_taken = |stem: &PathBuf| {
        File::create_new(stem.with_extension("html")).is_err_and(|error| error.kind() == AlreadyExists)
    };
    let stem = (1..).map(stem).find(|stem| !is_taken(stem)).unwrap_or_default();
    let outcome = match profile.save(&stem) {
        Ok(()) => format!("Wrote {}.html, and beside it the table (.txt) and the trace (.json).", stem.display()),
        Err(error) => error.to_string(),
    };
    _ = writeln!(std::io::stderr(), "\n{profile}\n{outcome}");
}
