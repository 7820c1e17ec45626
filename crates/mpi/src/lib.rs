//! Lanework's [sharded arrays](lanework::Sharded) across the ranks of an MPI job. It needs the feature `mpi`.
//!
//! Every rank runs the same program, and holds the slabs of its own GPU. MPI only carries bytes between them.
#![cfg(feature = "mpi")]
//!
//! ```no_run
//! use lanework::prelude::*;
//!
//! lanework_mpi::run(|devices| {
//!     let ones = Sharded::full(&devices.slabs(1000, 1)?, [1000, 1000], 1u32)?;
//!     assert_eq!(ones.sum().wait()?.item().wait()?, 1_000_000);
//!     Ok::<(), lanework::Error>(())
//! });
//! ```

mod transport;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lanework::{Devices, Gpu, GpuBuilder};
use mpi::Threading;
use mpi::traits::Communicator;

use self::transport::{Mpi, abort};

/// Starts MPI, runs `job` on the devices of all ranks, and ends MPI once every rank's has returned. Each rank opens the
/// [card](GpuBuilder::card) whose number is its own among the ranks of its machine.
///
/// If `job` gives an error or panics, that is printed with the rank, and the whole job ends with status 1. So it does if
/// a rank returns while another still waits for it, or fails while rows are on their way.
///
/// # Panics
///
/// If this process has started MPI before.
pub fn run<T, E: Display>(job: impl FnOnce(Devices) -> Result<T, E>) -> T {
    run_with(Gpu::builder(), job)
}

/// As [`run`], with each rank's `Gpu` from `builder`.
pub fn run_with<T, E: Display>(builder: GpuBuilder, job: impl FnOnce(Devices) -> Result<T, E>) -> T {
    let (universe, threading) = mpi::initialize_with_threading(Threading::Serialized).expect("MPI starts only once");
    if threading < Threading::Serialized {
        abort("this MPI library allows calls from one thread only, and a future may run on any");
    }
    let (world, transport) = (universe.world(), Mpi::new());
    let card = world.split_shared(world.rank()).rank() as usize;
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let devices = builder.card(card).open().wait().and_then(|gpu| Devices::join([&gpu], transport.clone()).wait());
        job(devices.unwrap_or_else(|error| abort(error))).unwrap_or_else(|error| abort(format_args!("{error:#}")))
    }));
    // The panic's own message has been printed.
    let value = outcome.unwrap_or_else(|_| abort("it panicked"));
    transport.leave();
    value
}
