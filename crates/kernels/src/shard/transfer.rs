//! Bringing rows to the devices that want them: by a copy on one `Gpu`, through the host between two, and by the
//! transport between ranks.

use std::collections::BTreeMap;
use std::ops::Range;

use compute_core::{Buffer, Error, Gpu, Result};
use smallvec::smallvec;

use super::Transport;
use super::devices::Member;
use super::parts::{Parts, Placement};
use super::ranks::Awaited;
use super::read::all;
use super::rows::{Cut, Rows, as_row, from_row, in_order, narrowed, overlap, with_rows};
use crate::view::{Shape, View};

/// Rows that some rank holds.
pub(crate) struct Held {
    pub rows: Range<usize>,
    pub rank: usize,
    /// In row-major order. Only its own rank has it.
    pub view: Option<View>,
}

/// Rows that a device wants in one array.
pub(crate) struct Wanted {
    pub member: Member,
    pub rows: Rows,
}

enum Target {
    Elsewhere,
    /// They are on the device already.
    Found(View),
    Filling(Buffer<u8>, Shape),
}

/// Bytes of a target, by its number.
type Place = (usize, Range<usize>);

/// Bytes of what is held, by its number.
type Source = (usize, Range<usize>);

/// What goes through the host.
#[derive(Default)]
struct Hops {
    /// To other ranks, between the `Gpu`s of this one, and from other ranks.
    leaving: BTreeMap<usize, Vec<Source>>,
    crossing: Vec<(Source, Place)>,
    arriving: BTreeMap<usize, Vec<Place>>,
}

/// Rows to move. Every rank has the same lists, so all know what each message holds.
pub(crate) struct Transfer<'a> {
    pub operation: &'static str,
    pub transport: Option<&'a dyn Transport>,
    pub cut: Cut<'a>,
    /// In the order of their rows.
    pub held: Vec<Held>,
    pub wanted: &'a [Wanted],
}

fn bytes_of<'a>(runs: impl IntoIterator<Item = &'a (usize, Range<usize>)>) -> usize {
    runs.into_iter().map(|(_, bytes)| bytes.len()).sum()
}

/// Takes the first `bytes` off `host`.
fn take<'h>(host: &mut &'h mut [u8], bytes: usize) -> &'h mut [u8] {
    host.split_off_mut(..bytes).expect("the host has room for every hop")
}

impl Transfer<'_> {
    /// The array of each that is wanted, if it is wanted on this rank.
    pub async fn run(self) -> Result<Vec<Option<View>>> {
        self.run_beside(&mut Vec::new(), || Ok(())).await
    }

    /// As [`run`](Self::run), by way of `host`. Once the rows have set out, and what held them has been let go,
    /// `meanwhile` queues work for the devices.
    pub async fn run_beside(
        self,
        host: &mut Vec<u8>,
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<Option<View>>> {
        let awaited = Awaited { operation: self.operation, transport: self.transport };
        awaited.finish(self.travel(host, meanwhile).await)
    }

    async fn travel(self, host: &mut Vec<u8>, meanwhile: impl FnOnce() -> Result<()>) -> Result<Vec<Option<View>>> {
        let mut hops = Hops::default();
        let targets = self.wanted.iter().enumerate().map(|(number, wanted)| self.request(number, wanted, &mut hops));
        let mut targets: Vec<_> = targets.collect::<Result<_>>()?;
        let (Self { operation, transport, cut, held, .. }, Hops { leaving, crossing, arriving }) = (self, hops);
        let sources: Vec<_> = leaving.values().flatten().chain(crossing.iter().map(|(from, _)| from)).collect();
        let places: Vec<_> = crossing.iter().map(|(_, to)| to).chain(arriving.values().flatten()).collect();
        let sent = bytes_of(leaving.values().flatten());
        let needed = sent + bytes_of(places.iter().copied());
        host.try_reserve_exact(needed.saturating_sub(host.len())).map_err(|_| {
            Error::OutOfMemory(format!("{operation}: the host has no room for {needed} bytes that go between devices"))
        })?;
        host.resize(needed, 0);

        let (mut rest, mut reads) = (&mut host[..], Vec::new());
        for (number, bytes) in sources {
            let view = held[*number].view.as_ref().expect("only this rank's are read");
            reads.push(view.storage.as_buffer::<u8>().slice(bytes.clone())?.read_into(take(&mut rest, bytes.len())));
        }
        // The reads go in batches of their own, so that they need not wait for the work that is queued next.
        for view in held.into_iter().filter_map(|held| held.view).filter(|_| !reads.is_empty()) {
            view.storage.gpu().flush();
        }
        meanwhile()?;
        all(reads).await?;

        if let Some(transport) = transport {
            let mut rest = &mut host[..];
            let sends = leaving.iter().map(|(&rank, runs)| (rank, &*take(&mut rest, bytes_of(runs)))).collect();
            take(&mut rest, bytes_of(crossing.iter().map(|(from, _)| from)));
            let receives = arriving.iter().map(|(&rank, runs)| (rank, take(&mut rest, bytes_of(runs)))).collect();
            transport.exchange(sends, receives).await?;
        }
        let mut rest = &mut host[sent..];
        for (number, bytes) in places {
            let Target::Filling(buffer, _) = &mut targets[*number] else { unreachable!("only these have places") };
            buffer.slice_mut(bytes.clone())?.write(take(&mut rest, bytes.len()))?;
        }
        let view = |target| match target {
            Target::Elsewhere => None,
            Target::Found(view) => Some(view),
            Target::Filling(buffer, shape) => Some(View::dense(buffer.into_storage(), cut.ty, &shape)),
        };
        Ok(targets.into_iter().map(view).collect())
    }

    /// Queues the copies that stay on one `Gpu` for the target with this `number`, and lists the others.
    #[inline]
    fn request(&self, number: usize, Wanted { member, rows }: &Wanted, hops: &mut Hops) -> Result<Target> {
        let (Self { cut, held, .. }, mut pieces, mut count) = (self, Vec::new(), 0);
        for range in rows {
            for (source, held) in
                held.iter().enumerate().skip(held.partition_point(|held| held.rows.end <= range.start))
            {
                let Some(shared) = overlap(range, &held.rows) else { break };
                pieces.push((source, held, shared.start - held.rows.start..shared.end - held.rows.start, count));
                count += shared.len();
            }
        }
        let shape = with_rows(cut.shape, cut.axis, count);
        let mut buffer = match (&member.gpu, &pieces[..]) {
            (None, _) => None,
            (Some(gpu), [(_, Held { view: Some(view), .. }, rows, _)]) if view.storage.gpu() == gpu => {
                return Ok(Target::Found(View { layout: narrowed(&view.layout, cut.axis, rows), ..view.clone() }));
            }
            (Some(gpu), _) => Some(cut.ty.allocate(gpu, self.operation, &shape)?.into_buffer::<u8>()),
        };
        for (source, held, rows, at) in pieces {
            let mut sources = held
                .view
                .iter()
                .flat_map(|view| cut.runs_in(view, rows.start, rows.len()).map(move |from| (view, from)));
            for to in cut.runs(count, at, rows.len()) {
                match (sources.next(), &mut buffer) {
                    (Some((view, from)), Some(buffer)) if buffer.gpu() == view.storage.gpu() => {
                        buffer.slice_mut(to)?.copy_from(view.storage.as_buffer::<u8>().slice(from)?)?;
                    }
                    (Some((_, from)), Some(_)) => hops.crossing.push(((source, from), (number, to))),
                    (Some((_, from)), None) => hops.leaving.entry(member.rank).or_default().push((source, from)),
                    (None, Some(_)) => hops.arriving.entry(held.rank).or_default().push((number, to)),
                    (None, None) => break,
                }
            }
        }
        Ok(buffer.map_or(Target::Elsewhere, |buffer| Target::Filling(buffer, shape)))
    }
}

impl Placement {
    /// The transfer of the rows that are `wanted` from `parts`, which lie here and are cut along `axis`.
    pub fn transfer<'a>(
        &'a self,
        operation: &'static str,
        parts: &Parts,
        axis: usize,
        wanted: &'a [Wanted],
    ) -> Transfer<'a> {
        let hold = |(slab, view): (usize, &Option<View>)| Held {
            rows: self.slabs.list[slab].rows.clone(),
            rank: self.slabs.member(slab).rank,
            view: view.clone(),
        };
        let (cut, held) =
            (Cut { ty: parts.ty, shape: &self.shape, axis }, parts.views.iter().enumerate().map(hold).collect());
        Transfer { operation, transport: self.slabs.devices.transport.as_deref(), cut, held, wanted }
    }
}

/// Some rows along an axis of an array that this rank holds, or else all of it, on `gpu`. Axes that only repeat their
/// elements come back with the size 1.
pub(crate) async fn bring(
    operation: &'static str,
    view: &View,
    part: Option<(usize, &Rows)>,
    gpu: &Gpu,
) -> Result<View> {
    let view = as_row(&view.unrepeated());
    let (axis, rows) = match part {
        Some((axis, rows)) if view.layout.shape[axis + 1] > 1 => (axis + 1, rows.clone()),
        _ => (0, smallvec![Range { start: 0, end: 1 }]),
    };
    let piece = |rows: &Range<usize>| View { layout: narrowed(&view.layout, axis, rows), ..view.clone() };
    if rows.len() == 1 && view.storage.gpu() == gpu {
        return Ok(from_row(piece(&rows[0])));
    }
    let held =
        |rows: &Range<usize>| Ok(Held { rows: rows.clone(), rank: 0, view: Some(in_order(operation, piece(rows))?) });
    let held: Vec<_> = rows.iter().map(held).collect::<Result<_>>()?;
    let (cut, member) = (Cut { ty: view.ty, shape: &view.layout.shape, axis }, Member::local(0, gpu));
    let brought = Transfer { operation, transport: None, cut, held, wanted: &[Wanted { member, rows }] }.run().await?;
    Ok(from_row(brought.into_iter().flatten().next().expect("it was wanted on this rank")))
}
