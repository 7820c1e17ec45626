//! The life of batches: open, sealed, running, ended. It makes no wgpu call while it holds its state's lock, as
//! wgpu's callbacks take that lock.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use super::Command;
use super::batch::{Batch, Load, Ticket};
use super::flight::Flight;
use super::state::State;
use super::timer::Timer;
use crate::platform::lock;
use crate::profile::{Kind, Note, Probe};
use crate::{Error, Result};

/// So many batches that are brief cost as much as a full one.
#[cfg(not(target_family = "wasm"))]
const BRIEF: u64 = 256;

pub(crate) struct Hold<'a>(&'a Timeline);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.0.state().holds -= 1;
        self.0.seal();
    }
}

pub(crate) struct Timeline {
    state: Mutex<State>,
    capacity: Load,
    pub probe: Probe,
    pub(super) timer: Timer,
    /// Held while batches end, so that faults spread in program order.
    ending: Mutex<()>,
    /// Signalled when a batch falls due.
    pub(super) due: Condvar,
    /// Signalled when a batch starts to run.
    pub(super) started: Condvar,
    /// Signalled when a batch ends.
    ended: Condvar,
}

impl Timeline {
    pub(super) fn new(capacity: Load, timer: Timer) -> Self {
        let [due, started, ended] = Default::default();
        Self {
            state: Mutex::new(State::new()),
            capacity,
            probe: Probe::default(),
            timer,
            ending: Mutex::new(()),
            due,
            started,
            ended,
        }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// An error if the device is lost.
    pub fn check(&self) -> Result<()> {
        self.state().check()
    }

    /// Blocks while `waits` holds, where blocking is possible.
    fn wait_while(&self, what: &'static str, mut waits: impl FnMut(&State) -> bool) -> MutexGuard<'_, State> {
        let (mut state, mut waiting) = (self.state(), None);
        while cfg!(not(target_family = "wasm")) && waits(&state) {
            waiting.get_or_insert_with(|| self.probe.span(Kind::Wait, what));
            state.blocked += 1;
            state = self.ended.wait(state).unwrap_or_else(std::sync::PoisonError::into_inner);
            state.blocked -= 1;
        }
        state
    }

    /// Lets `add` put a command of `load` into the open batch, after waiting for room if `patient`. Returns its value,
    /// and whether that made a batch fall due.
    pub(super) fn record<T>(&self, load: Load, patient: bool, add: impl FnOnce(&mut Batch) -> T) -> Result<(T, bool)> {
        let (mut state, was_due) = self.make_room(load, patient)?;
        let value = add(&mut state.open);
        Ok((value, self.charge(load, state) && !was_due))
    }

    /// The state with room for `load` in its open batch, and whether a batch was due before that.
    fn make_room(&self, load: Load, patient: bool) -> Result<(MutexGuard<'_, State>, bool)> {
        let mut state = self.wait_while("room in the queue", |state| patient && state.is_crowded());
        state.check()?;
        let was_due = state.is_due();
        if !state.open.fits(load, self.capacity) {
            state.seal();
        }
        Ok((state, was_due))
    }

    /// Accounts for the last command, and returns whether a batch is due.
    fn charge(&self, load: Load, mut state: MutexGuard<State>) -> bool {
        if let Some(note) = self.probe.note() {
            self.attach(note, load, &mut state.open);
        }
        if state.open.charge(load, self.capacity) {
            state.seal();
        }
        state.is_due()
    }

    /// Has the last command of `batch` profiled.
    #[cold]
    fn attach(&self, note: Note, load: Load, batch: &mut Batch) {
        if let Some(Command::Dispatch(_)) = batch.commands.last() {
            self.probe.count_launch();
        }
        batch.notes.push((batch.commands.len() - 1, load.continues, note));
    }

    /// Seals the open batch, and returns the ticket of the last batch that has not ended.
    pub fn seal(&self) -> Option<Arc<Ticket>> {
        let mut state = self.state();
        state.seal();
        self.due.notify_one();
        state.pending.back().cloned()
    }

    /// Keeps what is recorded next together in one batch, which is sealed when the result is dropped.
    pub fn hold(&self) -> Hold<'_> {
        self.state().holds += 1;
        Hold(self)
    }

    /// How many commands the open batch has, if nothing is ahead of it and it would run for no longer than a submission takes.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn brief_len(&self) -> Option<usize> {
        let state = self.state();
        (state.pending.is_empty() && state.open.cost < self.capacity.cost / BRIEF).then(|| state.open.commands.len())
    }

    /// Seals the batch of `ticket`, if it is still open.
    pub(super) fn seal_through(&self, ticket: &Ticket) {
        let mut state = self.state();
        if state.open.ticket.serial == ticket.serial {
            state.seal();
        }
    }

    /// Blocks until every call made so far has run, where blocking is possible.
    pub(super) fn drain(&self) {
        if let Some(last) = self.seal() {
            drop(self.wait_while("memory", |_| !last.ended.is_set()));
        }
    }

    /// The batch that must end before there is room for more, if there is none now.
    pub fn obstacle(&self) -> Result<Option<Arc<Ticket>>> {
        let state = self.state();
        state.check()?;
        Ok(state.pending.front().filter(|_| state.is_full()).cloned())
    }

    /// The next batch to submit.
    pub(super) fn next(&self) -> Option<Batch> {
        let mut state = self.state();
        if state.sealed.is_empty() && state.is_hungry() && state.holds == 0 {
            state.seal();
        }
        state.lost.is_none().then(|| state.sealed.pop_front())?
    }

    /// Ends the oldest batches, as far as they have come back.
    pub(super) fn retire(&self) {
        let mut tickets = Vec::new();
        let in_order = lock(&self.ending);
        while let Some(flight) = self.pop_landed() {
            tickets.push(flight.ticket().clone());
            if let Err(lost @ Error::DeviceLost(_)) = flight.end(&self.timer) {
                self.lose(lost);
            }
        }
        drop(in_order);
        tickets.iter().for_each(|ticket| ticket.ended.set());

        let mut state = self.state();
        state.pending.retain(|ticket| !ticket.ended.is_set());
        if state.blocked > 0 {
            self.ended.notify_all();
        }
        if state.is_due() {
            self.due.notify_one();
        }
    }

    /// Whether no batch is running or ending.
    #[cfg(unix)]
    pub(super) fn is_quiet(&self) -> bool {
        self.state().running.is_empty() && self.ending.try_lock().is_ok()
    }

    fn pop_landed(&self) -> Option<Flight> {
        let mut state = self.state();
        state.running.front()?.has_landed().then(|| state.running.pop_front())?
    }

    /// Fails every waiter, and every later call. It drops no wgpu object, as wgpu may call it under its own locks.
    pub(super) fn lose(&self, error: Error) {
        let mut state = self.state();
        state.lost.get_or_insert(error);
        let tickets: Vec<_> = state.pending.iter().chain([&state.open.ticket]).cloned().collect();
        drop(state);
        tickets.iter().for_each(|ticket| ticket.ended.set());
        let _state = self.state();
        self.ended.notify_all();
    }
}
