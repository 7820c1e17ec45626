//! What ranks need of the network between them.

use compute_core::wgpu::WasmNotSendSync;
use compute_core::{Error, Pending};

/// Carries bytes between the ranks of a job, for [`Devices::join`](super::Devices::join). The package `lanework-mpi`
/// has one on MPI.
///
/// Every rank makes the same calls in the same order, and awaits each before it makes the next. A call may block, as the
/// GPU's work has been queued by then.
pub trait Transport: WasmNotSendSync + 'static {
    /// The number of this rank, from 0.
    fn rank(&self) -> usize;

    /// Sends each of `sends` to its rank, and fills each of `receives` from its rank. Each list names a rank once at
    /// most, and never this one. A message of another length is an error.
    fn exchange<'a>(&'a self, sends: Vec<(usize, &'a [u8])>, receives: Vec<(usize, &'a mut [u8])>) -> Pending<'a, ()>;

    /// For each of `values`, the greatest that any rank has in its place.
    fn all_reduce_max(&self, values: Vec<u64>) -> Pending<'_, Vec<u64>>;

    /// Every rank's `bytes`, in the order of the ranks. Their lengths may differ.
    fn gather(&self, bytes: Vec<u8>) -> Pending<'_, Vec<Vec<u8>>>;

    /// Ends the job with `error`, as this rank cannot go on and others may wait for it. Either every rank's process ends,
    /// or every rank's calls fail from now on, also those that are under way. It may be called more than once.
    fn abandon(&self, error: &Error);
}
