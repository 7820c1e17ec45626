//! Keeping ranks in step, so that none waits for one that has failed.

use std::hash::{DefaultHasher, Hash, Hasher};

use compute_core::{Error, Result};

use super::{Devices, Transport};

/// The kinds of error that other ranks get as they are, so that a job can take the same way out on all.
const KINDS: [fn(String) -> Error; 3] = [Error::Invalid, Error::Limit, Error::OutOfMemory];

pub(super) fn ranks_differ(operation: &str) -> Error {
    Error::Invalid(format!(
        "{operation}: the ranks disagree; all must make the same calls, with the same sizes and slabs"
    ))
}

impl Devices {
    /// An error on every rank, unless all are at `operation` with the same `call`. Else some would wait for ever.
    pub(crate) async fn agree(&self, operation: &str, call: impl Hash) -> Result<()> {
        let Some(transport) = &self.transport else { return Ok(()) };
        let mut hasher = DefaultHasher::new();
        (operation, call).hash(&mut hasher);
        let own = [hasher.finish(), !hasher.finish()];
        if transport.all_reduce_max(own.into()).await? == own { Ok(()) } else { Err(ranks_differ(operation)) }
    }

    /// The `outcome` of what this rank did by itself, unless another's failed: then the first of their errors.
    pub(crate) async fn settle<T>(&self, outcome: Result<T>) -> Result<T> {
        let Some(transport) = &self.transport else { return outcome };
        let error = outcome.as_ref().err().cloned();
        let shared = async {
            if transport.all_reduce_max(vec![error.is_some().into()]).await? == [0] {
                return Ok(());
            }
            let letter = |error: &Error| {
                let kind = KINDS.iter().position(|kind| kind(error.to_string()) == *error).unwrap_or(KINDS.len());
                [&[kind as u8], error.to_string().as_bytes()].concat()
            };
            for (rank, letter) in
                transport.gather(error.as_ref().map(letter).unwrap_or_default()).await?.iter().enumerate()
            {
                let Some((&kind, text)) = letter.split_first() else { continue };
                let kind = KINDS.get(usize::from(kind)).copied().unwrap_or(Error::Other);
                return Err(kind(format!("on rank {rank}: {}", String::from_utf8_lossy(text))));
            }
            Ok(())
        };
        let others = shared.await;
        outcome.and_then(|value| others.map(|()| value))
    }
}

/// Work that other ranks wait for. It ends the job unless it is [finished](Self::finish) well.
pub(crate) struct Awaited<'a> {
    pub operation: &'static str,
    pub transport: Option<&'a dyn Transport>,
}

impl Awaited<'_> {
    pub fn finish<T>(mut self, outcome: Result<T>) -> Result<T> {
        if let (Some(transport), Err(error)) = (self.transport.take(), &outcome) {
            transport.abandon(error);
        }
        outcome
    }
}

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        if let Some(transport) = self.transport.filter(|_| !std::thread::panicking()) {
            transport.abandon(&Error::Invalid(format!("{}: its future was dropped part of the way", self.operation)));
        }
    }
}
