//! What the runtime calls as it works. With no profiler running, each call is one load of a flag.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::marker::PhantomData;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::LocalKey;

use super::Kind;
use super::tally::{Entry, Key, Lane, Name, Path, Recorder};
use crate::platform::lock;
use crate::{Gpu, Instant};

/// Deeper scopes count as their parents, and longer names are cut, so that a row's size is bounded.
const MAX_DEPTH: usize = 16;
pub(super) const MAX_NAME_CHARS: usize = 200;

thread_local! {
    /// The scopes that this thread is in, the innermost last.
    static OPEN: RefCell<Vec<Arc<Place>>> = const { RefCell::new(Vec::new()) };
    /// Whether a future is being asked if it is done, and not waited for.
    static PEEKING: Cell<bool> = const { Cell::new(false) };
    static UNRECORDED: Cell<bool> = const { Cell::new(false) };
    static THREAD: u32 = {
        static THREADS: AtomicU32 = AtomicU32::new(1);
        THREADS.fetch_add(1, Relaxed)
    };
}

/// Where in the program a call is made.
#[derive(Default)]
pub(super) struct Place {
    /// The address of its device's probe.
    probe: usize,
    pub path: Path,
    pub hidden: Option<&'static str>,
}

/// A call's place, and who was recording when it was made.
#[derive(Clone)]
pub(crate) struct Note {
    pub(super) recorders: Arc<Vec<Arc<Recorder>>>,
    pub(super) place: Arc<Place>,
    /// The device's launches before it.
    launches: u64,
}

#[derive(Default)]
pub(crate) struct Probe {
    is_on: AtomicBool,
    recorders: Mutex<Arc<Vec<Arc<Recorder>>>>,
    root: Arc<Place>,
    launches: AtomicU64,
    launches_at_readback: AtomicU64,
}

impl Probe {
    pub(super) fn start(&self, gpu: &Gpu) -> Arc<Recorder> {
        let recorder = Arc::new(Recorder::new(gpu));
        let mut recorders = lock(&self.recorders);
        Arc::make_mut(&mut recorders).push(recorder.clone());
        self.is_on.store(true, Relaxed);
        recorder
    }

    pub(super) fn stop(&self, recorder: &Arc<Recorder>) {
        let mut recorders = lock(&self.recorders);
        Arc::make_mut(&mut recorders).retain(|other| !Arc::ptr_eq(other, recorder));
        self.is_on.store(!recorders.is_empty(), Relaxed);
    }

    #[inline]
    pub fn note(&self) -> Option<Note> {
        (self.is_on.load(Relaxed) && !UNRECORDED.get()).then(|| self.take_note())
    }

    #[cold]
    fn take_note(&self) -> Note {
        let ours = |open: &RefCell<Vec<Arc<Place>>>| {
            open.borrow().iter().rfind(|place| place.probe == std::ptr::from_ref(self) as usize).cloned()
        };
        let place = OPEN.try_with(ours).ok().flatten().unwrap_or_else(|| self.root.clone());
        Note { recorders: lock(&self.recorders).clone(), place, launches: self.launches.load(Relaxed) }
    }

    pub(super) fn scope(&self, name: &dyn fmt::Display) -> Scope {
        let Some(mut note) = self.note().filter(|note| note.place.path.len() < MAX_DEPTH) else {
            return Scope::enter(None);
        };
        let name: String = name.to_string().chars().take(MAX_NAME_CHARS).collect();
        note.place = self.place(note.place.path.iter().cloned().chain([name.into()]).collect(), note.place.hidden);
        let mut scope = note.resume();
        scope.span = Some(note.span(Kind::Scope, ""));
        scope
    }

    pub fn hide(&self, reason: &'static str) -> Scope {
        Scope::enter(self.note().map(|note| self.place(note.place.path.clone(), note.place.hidden.or(Some(reason)))))
    }

    fn place(&self, path: Path, hidden: Option<&'static str>) -> Arc<Place> {
        Arc::new(Place { probe: std::ptr::from_ref(self) as usize, path, hidden })
    }

    /// Times the host from now until the result is dropped.
    #[inline]
    pub fn span(&self, kind: Kind, name: &'static str) -> Option<Span> {
        self.note().map(|note| note.span(kind, name))
    }

    /// Awaits `future`, and records the time from when someone first waits for it.
    pub async fn waiting(&self, name: &'static str, future: impl Future<Output = ()>) {
        let (mut future, mut span) = (pin!(future), None);
        std::future::poll_fn(|context| {
            if span.is_none() && self.is_on.load(Relaxed) && !PEEKING.get() {
                span = self.span(Kind::Wait, name);
            }
            future.as_mut().poll(context)
        })
        .await;
    }

    /// Looks whether `data` has been uploaded before.
    #[inline]
    pub fn uploads(&self, data: &[u8]) {
        if let Some(note) = self.note() {
            note.recorders.iter().for_each(|recorder| lock(&recorder.repeats).see(data, &note.place.path));
        }
    }

    pub fn count_launch(&self) {
        self.launches.fetch_add(1, Relaxed);
    }

    /// The read that was `begun` has ended. It was a round trip if it waited for new kernels, with none queued behind it.
    pub fn read_back(&self, begun: &Note) {
        let launches = self.launches.load(Relaxed);
        if launches == begun.launches && self.launches_at_readback.swap(launches, Relaxed) != launches {
            begun.recorders.iter().for_each(|recorder| lock(&recorder.tally).round_trip(&begun.place.path));
        }
    }
}

/// Runs `poll` with `flag` set.
fn flagged<T>(flag: &'static LocalKey<Cell<bool>>, poll: impl FnOnce() -> T) -> T {
    struct Restore(&'static LocalKey<Cell<bool>>, bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }
    let _restore = Restore(flag, flag.replace(true));
    poll()
}

/// Runs `poll`, which does not wait for the futures that it polls.
pub(crate) fn peek<T>(poll: impl FnOnce() -> T) -> T {
    flagged(&PEEKING, poll)
}

/// Awaits `future`, whose calls no profiler sees.
pub(crate) async fn unrecorded<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    std::future::poll_fn(|context| flagged(&UNRECORDED, || future.as_mut().poll(context))).await
}

impl Note {
    /// Goes back to this place, for work that a call has left for later or to another thread.
    pub fn resume(&self) -> Scope {
        Scope::enter(Some(self.place.clone()))
    }

    pub fn span(self, kind: Kind, name: &'static str) -> Span {
        Span { note: self, kind, name: Name::of(name), thread: THREAD.with(|thread| *thread), start: Instant::now() }
    }
}

/// Something that the host is doing.
pub(crate) struct Span {
    note: Note,
    kind: Kind,
    name: Name,
    thread: u32,
    start: Instant,
}

impl Span {
    pub fn rename(&mut self, label: &Arc<str>) {
        self.name = Name { operation: "", label: Some(label.clone()) };
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let entry = Entry {
            key: Key { path: self.note.place.path.clone(), kind: self.kind, name: self.name.clone() },
            lane: Lane::Thread(self.thread),
            time: self.start..Instant::now(),
            // A transfer's calls and bytes are counted on the device.
            calls: u64::from(!matches!(self.kind, Kind::Upload | Kind::Download)),
            work: Default::default(),
            is_small: false,
            is_estimate: false,
        };
        self.note.recorders.iter().for_each(|recorder| lock(&recorder.tally).add(&entry));
    }
}

/// A part of the program, which ends when this is dropped. See [`Gpu::scope`].
///
/// It belongs to its thread. While it is held across an `await`, it also takes in that thread's other tasks.
#[must_use = "a scope ends when it is dropped: bind it, as in `let _scope = ...`"]
pub struct Scope {
    place: Option<Arc<Place>>,
    span: Option<Span>,
    thread: PhantomData<*const ()>,
}

impl Scope {
    #[inline]
    fn enter(place: Option<Arc<Place>>) -> Self {
        if let Some(place) = &place {
            _ = OPEN.try_with(|open| open.borrow_mut().push(place.clone()));
        }
        Self { place, span: None, thread: PhantomData }
    }
}

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        let Some(place) = &self.place else { return };
        // Scopes need not end in the order in which they began.
        _ = OPEN.try_with(|open| {
            let open = &mut *open.borrow_mut();
            open.iter().rposition(|other| Arc::ptr_eq(other, place)).map(|at| open.remove(at))
        });
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scope").field(&self.place.as_ref().map(|place| &place.path)).finish()
    }
}
