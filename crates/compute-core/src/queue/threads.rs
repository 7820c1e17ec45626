//! The native driver: one thread that submits batches, and one that watches for their end.
//!
//! wgpu takes longer to encode a small dispatch than a call takes to record it, so the first thread keeps that off the
//! caller's. The second is apart from it so that waiting on the device never delays a submission.

use std::sync::{Arc, PoisonError, TryLockError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use wgpu::wgt::PollType;

use super::timer::Timing;
use super::{Queue, unreachable_device};
use crate::{Error, Result, platform};

/// Memory that has been idle for between one and two of these goes back to the system.
const SWEEP_EVERY: Duration = Duration::from_secs(3);

/// A wait on the device holds a lock that `present` and `Buffer::destroy` need, so it is cut into slices.
const WAIT_SLICE: Duration = Duration::from_millis(2);

/// On an application's device even that could hold up a frame, so a guest sleeps between looks.
const GUEST_NAP: Duration = Duration::from_micros(100);

/// How long a stream's step may keep an idle GPU waiting for the open batch.
const LONGEST_HOLD: Duration = Duration::from_millis(1);

/// A burst of calls has ended after a lull of this length, or after so many looks that found none.
const LULL: Duration = Duration::from_micros(15);
const LOOKS: usize = 6;

/// How long a blocking caller polls the device itself before it sleeps. Being woken takes a small share of this.
const SPIN: Duration = Duration::from_millis(1);

/// The pause between polls that cannot wait.
const NAP: Duration = Duration::from_micros(200);

pub(crate) struct Driver {
    queue: Arc<Queue>,
    threads: Vec<JoinHandle<()>>,
}

impl Driver {
    pub fn start(queue: &Arc<Queue>) -> Result<Self> {
        #[cfg(unix)]
        super::exit::register(queue);
        let mut driver = Self { queue: queue.clone(), threads: Vec::new() };
        for (name, job) in [("lanework-submit", submit as fn(&Arc<Queue>)), ("lanework-watch", watch)] {
            let queue = queue.clone();
            let run = Box::new(move || {
                let _guard = FailWaitersOnPanic(&queue);
                job(&queue);
            });
            let failed = |error| Error::OutOfMemory(format!("open: cannot start a thread: {error}"));
            driver.threads.push(platform::spawn(name, run).map_err(failed)?);
        }
        Ok(driver)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let timeline = &self.queue.timeline;
        timeline.seal();
        timeline.state().closing = true;
        timeline.due.notify_all();
        timeline.started.notify_all();
        // A waker that runs on one of these threads may hold the last handle.
        if self.threads.iter().all(|thread| thread.thread().id() != thread::current().id()) {
            self.threads.drain(..).for_each(|thread| _ = thread.join());
        }
    }
}

struct FailWaitersOnPanic<'a>(&'a Queue);

impl Drop for FailWaitersOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.timeline.lose(Error::DeviceLost("the thread that drives it panicked".into()));
        }
    }
}

fn submit(queue: &Arc<Queue>) {
    let timeline = &queue.timeline;
    let (mut swept, mut ticks) = (Instant::now(), [0; 5]);
    loop {
        let waited =
            timeline.due.wait_timeout_while(timeline.state(), SWEEP_EVERY, |state| !state.closing && !state.is_due());
        let state = waited.unwrap_or_else(PoisonError::into_inner).0;
        let waited = timeline.due.wait_timeout_while(state, LONGEST_HOLD, |state| state.is_held());
        let (state, hold) = waited.unwrap_or_else(PoisonError::into_inner);
        let closing = state.closing;
        drop(state);
        if hold.timed_out() {
            timeline.seal();
        }
        linger(queue);
        queue.submit_due();
        if closing {
            return;
        }
        if swept.elapsed() >= SWEEP_EVERY {
            swept = Instant::now();
            queue.pools.all().zip(&mut ticks).for_each(|(pool, tick)| *tick = pool.sweep(*tick));
        }
    }
}

/// Lets a burst of small calls end, so that it is one submission and not two: the second would take longer than the first saves.
fn linger(queue: &Queue) {
    let mut seen = 0;
    for _ in 0..LOOKS {
        let Some(len) = queue.timeline.brief_len().filter(|&len| len > seen) else { return };
        let start = Instant::now();
        while start.elapsed() < LULL {
            std::hint::spin_loop();
        }
        seen = len;
    }
}

fn watch(queue: &Arc<Queue>) {
    let timeline = &queue.timeline;
    loop {
        let idle =
            |state: &mut super::state::State| !state.closing && (state.running.is_empty() || state.lost.is_some());
        let state = timeline.started.wait_while(timeline.state(), idle).unwrap_or_else(PoisonError::into_inner);
        if state.closing {
            return;
        }
        // A thread that sleeps in the driver wakes too late to time a short kernel.
        let is_timing = state.running.iter().any(|flight| flight.timing.as_ref().is_some_and(Timing::is_in_parts));
        let oldest = state.running.front().and_then(|flight| flight.index);
        drop(state);
        if let Some(index) = oldest.filter(|_| !queue.is_guest && !is_timing) {
            queue.poll(PollType::Wait { submission_index: Some(index), timeout: Some(WAIT_SLICE) });
        } else {
            queue.poll(PollType::Poll);
        }
        if queue.is_guest && !is_timing { thread::sleep(GUEST_NAP) } else { thread::yield_now() }
    }
}

/// The number of the last submission, unless it has ended.
pub(super) fn last_submission(queue: &wgpu::Queue) -> Option<u64> {
    queue.as_core()?.on_submitted_work_done(Box::new(|| ()))
}

/// Has wgpu tell `queue` why its device was lost. A guest learns of it from a failed mapping.
pub(super) fn report_loss(queue: &Arc<Queue>) {
    let weak = Arc::downgrade(queue);
    queue.device.set_device_lost_callback(move |_, message| {
        if let Some(queue) = weak.upgrade() {
            queue.timeline.lose(if message.is_empty() { unreachable_device() } else { Error::DeviceLost(message) });
        }
    });
}

impl Queue {
    pub(super) fn kick(&self) {
        self.timeline.due.notify_one();
    }

    /// Sealing or ending a batch has woken the submitting thread already.
    pub fn kick_if_due(&self) {}

    /// Goes through wgpu-core, as `wgpu::Device::poll` panics when the driver reports a lost device.
    pub(super) fn poll(&self, how: PollType<u64>) {
        let turn = self.polls_between_submissions.then(|| self.data.try_lock());
        if let Some(Err(TryLockError::WouldBlock)) = turn {
            return thread::sleep(NAP);
        }
        if let Some(Err(error)) = self.device.as_core().map(|device| device.poll(how))
            && error.to_poll_error().is_none()
        {
            self.timeline.lose(Error::DeviceLost(error.to_string()));
        }
    }

    /// Waits for all calls so far to end, for `patience` at most. It needs no watching thread, and may run on it.
    pub fn settle(&self, patience: Duration) {
        let (start, last) = (Instant::now(), self.timeline.seal());
        while last.as_ref().is_some_and(|last| !last.ended.is_set())
            && self.timeline.check().is_ok()
            && start.elapsed() < patience
        {
            self.poll(PollType::Poll);
            thread::sleep(NAP);
        }
    }

    /// Polls the device until `done`, for a short while at most.
    pub fn spin_until(&self, mut done: impl FnMut() -> bool) {
        let start = Instant::now();
        while !done() && start.elapsed() < SPIN {
            self.poll(PollType::Poll);
        }
    }
}
