//! The transport, on MPI's calls that do not block, so that a rank which waits can notice that another has left.

use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lanework::{Error, Pending, Transport};
use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::point_to_point::Status;
use mpi::request::{Request, Scope, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Equivalence, Source};
use mpi::{Count, Rank, Tag};

const ROWS: Tag = 0x4c57;
/// A rank's last message to every other, with the number of calls that it has made.
const FAREWELL: Tag = ROWS + 1;

/// MPI counts in 32 bits.
const MAX_MESSAGE: usize = 1 << 30;

fn world() -> SimpleCommunicator {
    SimpleCommunicator::world()
}

/// Ends every rank, after saying why.
pub(crate) fn abort(why: impl Display) -> ! {
    // In one write, so that other ranks' lines do not cut into it.
    let line = format!("rank {} failed: {why}\n", world().rank());
    eprint!("{line}");
    world().abort(1)
}

#[derive(Clone)]
pub(crate) struct Mpi {
    rank: usize,
    /// Its lock keeps MPI to one thread at a time.
    calls: Arc<Mutex<Calls>>,
}

#[derive(Default)]
struct Calls {
    /// With the one that is under way.
    made: u64,
    /// The ranks that have left, each with the calls that it had made.
    left: Vec<(Rank, u64)>,
    is_over: bool,
}

impl Calls {
    fn listen(&mut self) {
        while let Some((message, status)) = world().any_process().immediate_matched_probe_with_tag(FAREWELL) {
            self.left.push((status.source_rank(), message.matched_receive().0));
        }
    }

    fn wait<'a, D: ?Sized>(&mut self, mut request: Request<'a, D, impl Scope<'a>>) -> Status {
        loop {
            request = match request.test() {
                Ok(status) => return status,
                Err(request) => request,
            };
            self.listen();
            if let Some((rank, _)) = self.left.iter().find(|(_, made)| *made < self.made) {
                abort(format_args!("it waits for rank {rank}, which has finished; all ranks must make the same calls"));
            }
            std::thread::yield_now();
        }
    }

    fn exchange(&mut self, sends: Vec<(usize, &[u8])>, receives: Vec<(usize, &mut [u8])>) {
        let world = world();
        scope(|scope| {
            let (mut arriving, mut leaving) = (Vec::new(), Vec::new());
            for (rank, message) in receives {
                for part in message.chunks_mut(MAX_MESSAGE) {
                    let from = world.process_at_rank(rank as Rank);
                    arriving.push((rank, part.len(), from.immediate_receive_into_with_tag(scope, part, ROWS)));
                }
            }
            for (rank, message) in sends {
                let to = world.process_at_rank(rank as Rank);
                leaving.extend(message.chunks(MAX_MESSAGE).map(|part| to.immediate_send_with_tag(scope, part, ROWS)));
            }
            for (rank, needed, request) in arriving {
                let bytes = self.wait(request).count(u8::equivalent_datatype()) as usize;
                if bytes != needed {
                    abort(format_args!("rank {rank} sent {bytes} bytes, not {needed}; all must make the same calls"));
                }
            }
            for request in leaving {
                self.wait(request);
            }
        });
    }

    fn gather(&mut self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let (world, own) = (world(), bytes.len());
        let mut lengths = vec![0usize; world.size() as usize];
        scope(|scope| self.wait(world.immediate_all_gather_into(scope, &own, &mut lengths[..])));
        let mut gathered: Vec<_> = lengths.iter().map(|&length| Vec::with_capacity(length)).collect();
        let each = MAX_MESSAGE / lengths.len();
        for start in (0..lengths.iter().copied().fold(0, usize::max)).step_by(each) {
            let part = |length: usize| start.min(length)..(start + each).min(length);
            let counts: Vec<_> = lengths.iter().map(|&length| part(length).len() as Count).collect();
            let starts: Vec<_> =
                counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count))).collect();
            let mut all = vec![0u8; counts.iter().sum::<Count>() as usize];
            let mut parts = PartitionMut::new(&mut all[..], &counts[..], &starts[..]);
            scope(|scope| self.wait(world.immediate_all_gather_varcount_into(scope, &bytes[part(own)], &mut parts)));
            for (of_rank, (&start, &count)) in gathered.iter_mut().zip(starts.iter().zip(&counts)) {
                of_rank.extend_from_slice(&all[start as usize..][..count as usize]);
            }
        }
        gathered
    }
}

impl Mpi {
    pub fn new() -> Self {
        Self { rank: world().rank() as usize, calls: Arc::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Calls> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes a call, and blocks until it is done.
    fn call<T: Send + 'static>(&self, call: impl FnOnce(&mut Calls) -> T) -> Pending<'static, T> {
        let mut calls = self.lock();
        if calls.is_over {
            return Pending::failed(Error::Invalid("mpi: the job has ended; use its devices inside `run`".into()));
        }
        calls.made += 1;
        Pending::new(std::future::ready(Ok(call(&mut calls))))
    }

    /// Tells the other ranks that this one makes no more calls, and waits for them to say the same.
    pub fn leave(&self) {
        let (mut calls, world) = (self.lock(), world());
        let (made, others) = (calls.made, (0..world.size()).filter(|&rank| rank != world.rank()));
        calls.is_over = true;
        scope(|scope| {
            let send = |rank| world.process_at_rank(rank).immediate_send_with_tag(scope, &made, FAREWELL);
            let farewells: Vec<_> = others.map(send).collect();
            while calls.left.len() < farewells.len() {
                calls.listen();
                std::thread::sleep(Duration::from_millis(1));
            }
            farewells.into_iter().for_each(Request::wait_without_status);
        });
    }
}

impl Transport for Mpi {
    fn rank(&self) -> usize {
        self.rank
    }

    fn exchange<'a>(&'a self, sends: Vec<(usize, &'a [u8])>, receives: Vec<(usize, &'a mut [u8])>) -> Pending<'a, ()> {
        self.call(|calls| calls.exchange(sends, receives))
    }

    fn all_reduce_max(&self, values: Vec<u64>) -> Pending<'_, Vec<u64>> {
        self.call(|calls| {
            let (mut greatest, max) = (values.clone(), SystemOperation::max());
            scope(|scope| calls.wait(world().immediate_all_reduce_into(scope, &values[..], &mut greatest[..], max)));
            greatest
        })
    }

    fn gather(&self, bytes: Vec<u8>) -> Pending<'_, Vec<Vec<u8>>> {
        self.call(|calls| calls.gather(&bytes))
    }

    fn abandon(&self, error: &Error) {
        let calls = self.lock();
        if !calls.is_over {
            abort(error);
        }
    }
}
