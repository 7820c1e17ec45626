//! Quiets every device before the process ends. `exit` tears a driver down while other threads still run, and one that
//! is inside the driver then crashes.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, TryLockError, Weak};
use std::time::{Duration, Instant};

use wgpu::wgt::PollType;

use super::Queue;
use crate::Error;
use crate::platform::{BACKGROUND_JOBS, lock};

/// The longest that the exit is held up.
const PATIENCE: Duration = Duration::from_secs(5);

static OPEN: Mutex<Vec<Weak<Queue>>> = Mutex::new(Vec::new());

pub(super) fn register(queue: &Arc<Queue>) {
    let mut open = lock(&OPEN);
    open.retain(|queue| queue.strong_count() > 0);
    open.push(Arc::downgrade(queue));
    // Handlers run last first, and a driver registers its own each time that it is loaded, so this goes in anew.
    // SAFETY: the handler is a plain function that does not unwind.
    unsafe { libc::atexit(quiet_all) };
}

extern "C" fn quiet_all() {
    let start = Instant::now();
    while BACKGROUND_JOBS.load(SeqCst) > 0 && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(1));
    }
    let open = std::mem::take(&mut *lock(&OPEN));
    for queue in open.iter().filter_map(Weak::upgrade) {
        queue.timeline.state().lost.get_or_insert(Error::DeviceLost("the process is ending".into()));
        let is_submitting = || matches!(queue.data.try_lock(), Err(TryLockError::WouldBlock));
        while (is_submitting() || !queue.timeline.is_quiet()) && start.elapsed() < PATIENCE {
            queue.poll(PollType::Poll);
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
