//! A transport between ranks that are futures of one thread.

use std::collections::{HashMap, VecDeque};
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use lanework::{Devices, Error, Gpu, Pending, Transport};

use crate::harness::Outcome;

#[derive(Default)]
struct Post {
    /// By their senders and receivers.
    letters: HashMap<(usize, usize), VecDeque<Vec<u8>>>,
    waiting: Vec<Waker>,
    abandoned: Option<Error>,
}

struct InProcess {
    rank: usize,
    ranks: usize,
    post: Arc<Mutex<Post>>,
}

impl InProcess {
    async fn swap(&self, sends: Vec<(usize, Vec<u8>)>, senders: Vec<usize>) -> Result<Vec<Vec<u8>>, Error> {
        for (rank, bytes) in sends {
            let mut post = self.post.lock().unwrap();
            post.letters.entry((self.rank, rank)).or_default().push_back(bytes);
            post.waiting.drain(..).for_each(Waker::wake);
        }
        let mut received = Vec::new();
        for rank in senders {
            let letter = poll_fn(|context| {
                let mut post = self.post.lock().unwrap();
                post.waiting.push(context.waker().clone());
                post.abandoned.clone().map_or(Ok(()), Err)?;
                let letter = post.letters.entry((rank, self.rank)).or_default().pop_front();
                letter.map_or(Poll::Pending, |letter| Poll::Ready(Ok::<_, Error>(letter)))
            });
            received.push(letter.await?);
        }
        Ok(received)
    }
}

impl Transport for InProcess {
    fn rank(&self) -> usize {
        self.rank
    }

    fn exchange<'a>(&'a self, sends: Vec<(usize, &'a [u8])>, receives: Vec<(usize, &'a mut [u8])>) -> Pending<'a, ()> {
        let senders: Vec<_> = receives.iter().map(|(rank, _)| *rank).collect();
        assert!(sends.iter().map(|(rank, _)| rank).chain(&senders).all(|&rank| rank != self.rank));
        let sends = sends.into_iter().map(|(rank, bytes)| (rank, bytes.to_vec())).collect();
        Pending::new(self.swap(sends, senders)).map(|letters| {
            receives.into_iter().zip(letters).for_each(|((_, bytes), letter)| bytes.copy_from_slice(&letter))
        })
    }

    fn all_reduce_max(&self, values: Vec<u64>) -> Pending<'_, Vec<u64>> {
        self.gather(values.iter().flat_map(|value| value.to_le_bytes()).collect()).map(move |all| {
            let greatest = |i: usize| all.iter().map(|bytes| u64::from_le_bytes(bytes.as_chunks().0[i])).max().unwrap();
            (0..values.len()).map(greatest).collect()
        })
    }

    fn gather(&self, bytes: Vec<u8>) -> Pending<'_, Vec<Vec<u8>>> {
        Pending::new(self.swap((0..self.ranks).map(|rank| (rank, bytes.clone())).collect(), (0..self.ranks).collect()))
    }

    fn abandon(&self, error: &Error) {
        let mut post = self.post.lock().unwrap();
        post.abandoned.get_or_insert_with(|| Error::other(format!("rank {} failed: {error}", self.rank)));
        post.waiting.drain(..).for_each(Waker::wake);
    }
}

/// Runs `job` on a rank for each list of `gpus`, until all have ended or one has failed.
pub async fn on_ranks(gpus: &[&[Gpu]], job: impl AsyncFn(&Devices) -> Outcome) -> Outcome {
    let (post, job) = (Arc::<Mutex<Post>>::default(), &job);
    let start = |(rank, &own): (usize, &&[Gpu])| {
        let joined = Devices::join(own, InProcess { rank, ranks: gpus.len(), post: post.clone() });
        Box::pin(async move { job(&joined.await?).await })
    };
    let mut running: Vec<_> = gpus.iter().enumerate().map(start).collect();
    poll_fn(|context| {
        for rank in (0..running.len()).rev() {
            if running[rank].as_mut().poll(context)?.is_ready() {
                drop(running.remove(rank));
            }
        }
        if running.is_empty() { Poll::Ready(Ok(())) } else { Poll::Pending }
    })
    .await
}
