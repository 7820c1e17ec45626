//! Bringing rows to the devices that want them: by a copy on one `Gpu`, through the host between two, and by the
//! transport between ranks.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use compute_core::{Buffer, Gpu, Pending, Result};
use smallvec::{SmallVec, smallvec};

use super::Transport;
use super::devices::{Member, ranks_differ};
use super::parts::{Parts, in_order, narrowed, with_rows};
use crate::element::Type;
use crate::view::{Layout, Shape, View, len};

/// Ranges of rows, which are held one after the other.
pub(crate) type Rows = SmallVec<[Range<usize>; 2]>;

/// The rows that two ranges share.
pub(crate) fn overlap(a: &Range<usize>, b: &Range<usize>) -> Option<Range<usize>> {
    Some(a.start.max(b.start)..a.end.min(b.end)).filter(|shared| !shared.is_empty())
}

/// An array in row-major order, as rows along one of its axes.
#[derive(Clone, Copy)]
pub(crate) struct Cut<'a> {
    pub ty: Type,
    pub shape: &'a [usize],
    pub axis: usize,
}

impl Cut<'_> {
    /// The bytes of `count` rows from row `first`, in an array of `held` rows: a range for each position along the
    /// earlier axes.
    pub fn runs(self, held: usize, first: usize, count: usize) -> impl Iterator<Item = Range<usize>> {
        let row = len(&self.shape[self.axis + 1..]) as usize * self.ty.size() as usize;
        let outer = if row == 0 { 0 } else { len(&self.shape[..self.axis]) as usize };
        (0..outer).map(move |outer| (outer * held + first) * row).map(move |start| start..start + count * row)
    }

    /// As [`runs`](Self::runs), in the buffer of `view`.
    pub fn runs_in(self, view: &View, first: usize, count: usize) -> impl Iterator<Item = Range<usize>> {
        let start = view.layout.offset as usize * self.ty.size() as usize;
        self.runs(view.layout.shape[self.axis], first, count).map(move |run| start + run.start..start + run.end)
    }
}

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

/// Rows that are on their way. Every rank starts it with the same lists, so all know each message's contents.
pub(crate) struct Transfer {
    operation: &'static str,
    ty: Type,
    transport: Option<Arc<dyn Transport>>,
    targets: Vec<Target>,
    crossing: Vec<(Place, Pending<'static, Vec<u8>>)>,
    leaving: BTreeMap<usize, Vec<Pending<'static, Vec<u8>>>>,
    arriving: BTreeMap<usize, Vec<Place>>,
}

impl Transfer {
    /// Queues the copies and the reads, which see the rows as they are now. `held` is in the order of its rows.
    pub fn start(
        operation: &'static str,
        transport: Option<&Arc<dyn Transport>>,
        cut: Cut,
        held: &[Held],
        wanted: &[Wanted],
    ) -> Result<Self> {
        let (transport, targets, crossing) = (transport.cloned(), Vec::new(), Vec::new());
        let (leaving, arriving) = Default::default();
        let mut transfer = Self { operation, ty: cut.ty, transport, targets, crossing, leaving, arriving };
        for wanted in wanted {
            let target = transfer.request(cut, held, wanted)?;
            transfer.targets.push(target);
        }
        // The reads go in batches of their own, so that they need not wait for the work that is queued next.
        if !(transfer.crossing.is_empty() && transfer.leaving.is_empty()) {
            held.iter().flat_map(|held| &held.view).for_each(|view| view.storage.gpu().flush());
        }
        Ok(transfer)
    }

    fn request(&mut self, cut: Cut, held: &[Held], Wanted { member, rows }: &Wanted) -> Result<Target> {
        let (mut pieces, mut count) = (Vec::new(), 0);
        for range in rows {
            for held in &held[held.partition_point(|held| held.rows.end <= range.start)..] {
                let Some(shared) = overlap(range, &held.rows) else { break };
                pieces.push((held, shared.start - held.rows.start..shared.end - held.rows.start, count));
                count += shared.len();
            }
        }
        let shape = with_rows(cut.shape, cut.axis, count);
        let mut buffer = match (&member.gpu, &pieces[..]) {
            (None, _) => None,
            (Some(gpu), [(Held { view: Some(view), .. }, rows, _)]) if view.storage.gpu() == gpu => {
                return Ok(Target::Found(View { layout: narrowed(&view.layout, cut.axis, rows), ..view.clone() }));
            }
            (Some(gpu), _) => Some(cut.ty.allocate(gpu, self.operation, &shape)?.into_buffer::<u8>()),
        };
        for (held, rows, at) in pieces {
            let places = cut.runs(count, at, rows.len()).map(|bytes| (self.targets.len(), bytes));
            let Some(view) = &held.view else {
                if buffer.is_some() {
                    self.arriving.entry(held.rank).or_default().extend(places);
                }
                continue;
            };
            for (from, place) in cut.runs_in(view, rows.start, rows.len()).zip(places) {
                let from = view.storage.as_buffer::<u8>().slice(from)?;
                match &mut buffer {
                    Some(buffer) if buffer.gpu() == from.gpu() => buffer.slice_mut(place.1)?.copy_from(from)?,
                    Some(_) => self.crossing.push((place, from.read())),
                    None => self.leaving.entry(member.rank).or_default().push(from.read()),
                }
            }
        }
        Ok(buffer.map_or(Target::Elsewhere, |buffer| Target::Filling(buffer, shape)))
    }

    /// The array of each that was wanted, if it was wanted on this rank.
    pub async fn finish(self) -> Result<Vec<Option<View>>> {
        let Self { operation, ty, transport, mut targets, crossing, leaving, arriving } = self;
        let mut write = |(target, bytes): Place, data: &[u8]| {
            let Target::Filling(buffer, _) = &mut targets[target] else { unreachable!("only these have places") };
            buffer.slice_mut(bytes)?.write(data)
        };
        let mut sends = Vec::new();
        for (rank, reads) in leaving {
            let mut message = Vec::new();
            for read in reads {
                message.extend(read.await?);
            }
            sends.extend((!message.is_empty()).then_some((rank, message)));
        }
        for (place, read) in crossing {
            write(place, &read.await?)?;
        }
        if let Some(transport) = transport {
            let arriving: Vec<_> = arriving.into_iter().filter(|(_, places)| !places.is_empty()).collect();
            let length = |places: &[Place]| places.iter().map(|(_, bytes)| bytes.len()).sum();
            let receives: Vec<_> = arriving.iter().map(|(rank, places)| (*rank, length(places))).collect();
            let messages = transport.exchange(sends, receives.clone()).await?;
            if !messages.iter().map(Vec::len).eq(receives.iter().map(|&(_, length)| length)) {
                return Err(ranks_differ(operation));
            }
            for ((_, places), message) in arriving.into_iter().zip(messages) {
                places.into_iter().try_fold(&message[..], |message, place| {
                    let (data, rest) = message.split_at(place.1.len());
                    write(place, data).map(|()| rest)
                })?;
            }
        }
        let view = |target| match target {
            Target::Elsewhere => None,
            Target::Found(view) => Some(view),
            Target::Filling(buffer, shape) => Some(View::dense(buffer.into_storage(), ty, &shape)),
        };
        Ok(targets.into_iter().map(view).collect())
    }
}

impl Parts {
    /// Starts to bring the rows that are `wanted` of an array that is cut along `axis`.
    pub fn send(&self, operation: &'static str, axis: usize, wanted: &[Wanted]) -> Result<Transfer> {
        let slabs = &self.placement.slabs;
        let held = |(slab, view): (usize, &Option<View>)| Held {
            rows: slabs.list[slab].rows.clone(),
            rank: slabs.member(slab).rank,
            view: view.clone(),
        };
        let held: Vec<_> = self.check(operation)?.views.iter().enumerate().map(held).collect();
        let cut = Cut { ty: self.ty, shape: &self.placement.shape, axis };
        Transfer::start(operation, slabs.devices.transport.as_ref(), cut, &held, wanted)
    }
}

/// `view` as the only row along a new first axis.
pub(crate) fn as_row(view: &View) -> View {
    View { layout: view.layout.splice(0..0, [(1, 0)]), ..view.clone() }
}

/// The only row of `view`.
pub(crate) fn from_row(view: View) -> View {
    View { layout: view.layout.splice(0..1, []), ..view }
}

/// Some rows along an axis of an array that this rank holds, or else all of it, on `gpu`. Axes that only repeat their
/// elements come back with the size 1.
pub(crate) async fn bring(
    operation: &'static str,
    view: &View,
    part: Option<(usize, &Rows)>,
    gpu: &Gpu,
) -> Result<View> {
    let axes = view.layout.axes().map(|(size, stride)| (if stride == 0 { size.min(1) } else { size }, stride));
    let view = as_row(&View { layout: Layout::of(axes, view.layout.offset), ..view.clone() });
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
    let brought = Transfer::start(operation, None, cut, &held, &[Wanted { member, rows }])?.finish().await?;
    Ok(from_row(brought.into_iter().flatten().next().expect("it was wanted on this rank")))
}
