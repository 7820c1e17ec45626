//! From a sharded array to the host.

use std::ops::Range;

use compute_core::{Error, Pending, Result};

use super::Sharded;
use super::parts::{Parts, Placement};
use super::ranks::ranks_differ;
use super::rows::{Cut, overlap, with_rows};
use crate::element::from_stored;
use crate::view::len;
use crate::{Array, Element, Select};

/// The most bytes that are on their way at once. A longer read would first be copied on its device.
const WINDOW: usize = 64 << 20;

impl<T: Element> Sharded<T> {
    /// Copies all elements to the host, in row-major order. Every rank gets them.
    pub fn read(&self) -> Pending<'static, Vec<T>> {
        match self.slabs() {
            Some(slabs) => self.read_rows(0..slabs.rows()),
            None => self.read_copy("read", |copy| Ok(copy.read())),
        }
    }

    /// As [`read`](Self::read), of only these `rows` along the [axis that is cut](Self::axis), or else the first.
    pub fn read_rows(&self, rows: Range<usize>) -> Pending<'static, Vec<T>> {
        let Some(axis) = self.axis() else {
            return self.read_copy("read", |copy| Ok(copy.slice([Select::from(rows)])?.read()));
        };
        let parts = self.parts().clone();
        Pending::new(async move {
            let Placement { shape, slabs, .. } = &parts.check("read")?.placement;
            if rows.start > rows.end || rows.end > slabs.rows() {
                return Err(Error::Invalid(format!("read: {rows:?} is no range of {} rows", slabs.rows())));
            }
            slabs.devices.agree("read", (&parts.placement, &rows, T::TYPE)).await?;
            let count = len(&with_rows(shape, axis, rows.len()));
            let host = usize::try_from(count).ok().and_then(|count| bytemuck::try_zeroed_vec(count).ok());
            let host = host.ok_or_else(|| {
                Error::OutOfMemory(format!("read: the host has no room for {count} elements; `read_rows` reads fewer"))
            });
            let mut host: Vec<T::Stored> = slabs.devices.settle(host).await?;
            parts.read(axis, &rows, bytemuck::cast_slice_mut(&mut host)).await?;
            Ok(from_stored(host))
        })
    }

    /// Copies the only element to the host. An array with more or fewer gives an error.
    pub fn item(&self) -> Pending<'static, T> {
        if self.len() != 1 {
            return Pending::failed(Error::Invalid(format!("item: the shape {:?} is not one element", self.shape())));
        }
        self.read().map(|elements| elements[0])
    }

    fn read_copy(
        &self,
        operation: &str,
        read: impl FnOnce(Array<T>) -> Result<Pending<'static, Vec<T>>>,
    ) -> Pending<'static, Vec<T>> {
        let first = |parts: &Parts| parts.views.iter().flatten().next().cloned().expect("every rank has a copy");
        self.parts().check(operation).and_then(|parts| read(Array::new(first(parts)))).unwrap_or_else(Pending::failed)
    }
}

impl Parts {
    /// Fills `host` with `rows`: first with those of this rank, and then with the others'.
    async fn read(&self, axis: usize, rows: &Range<usize>, host: &mut [u8]) -> Result<()> {
        let Placement { shape, slabs, .. } = &self.placement;
        let cut = Cut { ty: self.ty, shape, axis };
        // Each run of bytes with its place on the host, its slab, and where that has it.
        let mut runs = Vec::new();
        for (number, slab) in slabs.list.iter().enumerate() {
            let Some(shared) = overlap(rows, &slab.rows) else { continue };
            let first = shared.start - slab.rows.start;
            let mut from = self.views[number].iter().flat_map(|view| cut.runs_in(view, first, shared.len()));
            runs.extend(
                cut.runs(rows.len(), shared.start - rows.start, shared.len()).map(|to| (to, number, from.next())),
            );
        }
        runs.sort_by_key(|(to, ..)| to.start);

        let own = async {
            let (mut rest, mut reads, mut bytes) = (&mut *host, Vec::new(), 0);
            for (to, slab, from) in &runs {
                let to = rest.split_off_mut(..to.len()).expect("the runs fill the host's array");
                let Some(from) = from else { continue };
                for (to, start) in to.chunks_mut(WINDOW).zip(from.clone().step_by(WINDOW)) {
                    bytes += to.len();
                    reads
                        .push(self.view(*slab).storage.as_buffer::<u8>().slice(start..start + to.len())?.read_into(to));
                    if bytes >= WINDOW {
                        bytes = 0;
                        all(std::mem::take(&mut reads)).await?;
                    }
                }
            }
            all(reads).await
        };
        slabs.devices.settle(own.await).await?;

        let Some(transport) = &slabs.devices.transport else { return Ok(()) };
        let own: Vec<_> = runs.iter().filter(|(.., from)| from.is_some()).map(|(to, ..)| &host[to.clone()]).collect();
        let gathered = transport.gather(own.concat()).await?;
        let mut unread: Vec<_> = gathered.iter().map(Vec::as_slice).collect();
        for (to, slab, _) in runs {
            let data = unread.get_mut(slabs.member(slab).rank).and_then(|bytes| bytes.split_off(..to.len()));
            host[to].copy_from_slice(data.ok_or_else(|| ranks_differ("read"))?);
        }
        Ok(())
    }
}

/// Awaits each of `begun`.
pub(super) async fn all(begun: Vec<Pending<'_, ()>>) -> Result<()> {
    for pending in begun {
        pending.await?;
    }
    Ok(())
}
