//! The loop of a stream.
//!
//! Each turn moves every chunk that is under way one stage on. The host fills the newest chunk while it delivers the
//! oldest result. The GPU gets one pass that fetches a result, sends a chunk and runs a step, on three different
//! chunks, so that no barrier parts them.

use std::collections::VecDeque;

use bytemuck::Pod;

use super::link::Link;
use super::{Chunk, Source};
use crate::profile::Kind;
use crate::transfer::{Arrived, Piece};
use crate::{Buffer, Gpu, Result};

/// The results on their way back before the host waits for the oldest.
const RESULTS_IN_FLIGHT: usize = 3;

/// `sink` gets each result, and how many elements it has.
pub(crate) async fn run<S: Source, U: Pod>(
    gpu: Gpu,
    mut source: S,
    mut step: impl FnMut(Chunk<S::Element>) -> Result<Buffer<U>>,
    mut sink: impl FnMut(Arrived, usize) -> Result<()>,
) -> Result<()> {
    let (link, queue) = (Link::new(&gpu)?, gpu.queue());
    let mut reserve = || -> Result<_> {
        let Some((data, own)) = source.next_chunk()? else { return Ok(None) };
        let bytes = gpu.capabilities().buffer_bytes::<S::Element>("stream", data.as_ref().len() as u128)?;
        Ok(Some((data, own, link.reserve(bytes)?)))
    };
    let mut deliver = |result: Option<(Option<Piece>, usize)>| match result {
        Some((Some(piece), len)) => {
            let _copying = queue.probe().span(Kind::Download, "download");
            piece.deliver(queue, |arrived| sink(arrived, len))?
        }
        Some((None, _)) => sink(Arrived::Receipt(&[]), 0),
        None => Ok(()),
    };

    let (mut index, mut start) = (0, 0);
    let (mut reserved, mut sent, mut computed) = (reserve()?, None, None::<Buffer<U>>);
    let mut fetched = VecDeque::<(Option<Piece>, usize)>::new();
    // An error of the source or the step waits until the results before it are delivered.
    let mut failure = Ok(());
    while reserved.is_some() || sent.is_some() || computed.is_some() || !fetched.is_empty() {
        let is_draining = reserved.is_none() && sent.is_none() && computed.is_none();
        let mut oldest = (is_draining || fetched.len() >= RESULTS_IN_FLIGHT).then(|| fetched.pop_front()).flatten();
        if let Some((Some(piece), _)) = &oldest {
            piece.arrival(queue).await;
        }
        gpu.ready().await?;
        let filled = match reserved.take() {
            Some((data, own, inlet)) => {
                link.open(&inlet).await?;
                let mut delivered = Ok(());
                link.fill(&inlet, bytemuck::cast_slice(data.as_ref()), &mut || delivered = deliver(oldest.take()))?;
                delivered?;
                drop(data);
                reserved = reserve().map_err(|error| failure = Err(error)).ok().flatten();
                Some((own, inlet))
            }
            None => deliver(oldest).map(|()| None)?,
        };

        let pass = queue.timeline.hold();
        // It lives to the end of the pass, or the pool would hand its memory to the step, and a barrier with it.
        let result = computed.take();
        if let Some(result) = &result {
            fetched.push_back((link.fetch(&result.storage)?, result.len()));
        }
        let newest =
            filled.map(|(own, inlet)| link.send(inlet).map(|storage| (own, Buffer::new(storage)))).transpose()?;
        if let Some((own, buffer)) = std::mem::replace(&mut sent, newest) {
            let own: std::ops::Range<usize> = own;
            let chunk = Chunk { buffer, index, start, own: own.clone() };
            (index, start) = (index + 1, start + own.len() as u64);
            match link.step(|| step(chunk)) {
                Ok(result) => computed = Some(result),
                Err(error) => (failure, reserved, sent) = (Err(error), None, None),
            }
        }
        drop(pass);
        queue.kick_if_due();
    }
    failure
}
