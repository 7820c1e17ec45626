//! Which rows lie on which device.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use compute_core::{Error, Result};

use super::Devices;
use super::devices::Member;
use crate::Element;

/// A reduction has a few operations for each, and they must fit one expression.
const MAX_SLABS: usize = 8192;

/// A cut of some rows into slabs, each on one of some [`Devices`]. Arrays that are used together share one.
///
/// ```
/// # use kernels::Devices;
/// # let gpu = compute_core::Gpu::open().wait()?;
/// let devices = Devices::new([&gpu])?;
/// assert!(devices.slabs_for::<f32>([65_536, 65_536])?.iter().len() >= 8);
/// assert_eq!(devices.slabs(10, 3)?.iter().collect::<Vec<_>>(), [(0, 0..3), (0, 3..6), (0, 6..10)]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Slabs {
    pub(crate) devices: Devices,
    pub(crate) list: Arc<[Slab]>,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Slab {
    pub device: usize,
    pub rows: Range<usize>,
}

impl Devices {
    /// Shares the first axis of `shape` out by the weights, in as few slabs as keep an array of `T` within the devices'
    /// buffers. For a stencil's state, give the number of its fields as one more axis at the end.
    pub fn slabs_for<T: Element>(&self, shape: impl AsRef<[usize]>) -> Result<Slabs> {
        let shape = shape.as_ref();
        let Some((&rows, row)) = shape.split_first() else {
            return Err(Error::Invalid("slabs: an array of rank 0 has no rows to cut".into()));
        };
        let bytes = row.iter().fold(size_of::<T>() as u64, |bytes, &size| bytes.saturating_mul(size as u64)).max(1);
        if let Some(Member { room, .. }) = self.members.iter().find(|member| member.room < bytes) {
            return Err(Error::Limit(format!(
                "slabs: one row of {shape:?} takes {bytes} bytes, past a device's limit of {room} for a buffer; \
                 give the array more rows, and shorter ones"
            )));
        }
        // The pool wastes nothing on a power of two, and a stencil's spare slabs stay small.
        let most = |member: &Member| ((1u64 << member.room.ilog2()).min(1 << 30) / bytes).max(1) as usize;
        self.cut(rows, 1, |member, share| share.div_ceil(most(member)))
    }

    /// Shares `rows` out by the weights, in `each` slabs on every device.
    pub fn slabs(&self, rows: usize, each: usize) -> Result<Slabs> {
        if each == 0 {
            return Err(Error::Invalid("slabs: 0 slabs on each device; it must be at least 1".into()));
        }
        self.cut(rows, each, |_, _| each)
    }

    /// These slabs in this order, each as its device's number and its number of rows. Every device needs one.
    pub fn slabs_of(&self, slabs: impl IntoIterator<Item = (usize, usize)>) -> Result<Slabs> {
        let (mut list, mut start, count) = (Vec::new(), 0usize, self.count());
        for (device, rows) in slabs {
            if list.len() == MAX_SLABS {
                return Err(Error::Limit(format!("slabs: more than the limit of {MAX_SLABS} slabs")));
            }
            let Some(end) = start.checked_add(rows).filter(|_| device < count && rows > 0) else {
                return Err(Error::Invalid(format!(
                    "slabs: a slab of {rows} rows on device {device}; each needs a row, and one of the {count} devices"
                )));
            };
            list.push(Slab { device, rows: std::mem::replace(&mut start, end)..end });
        }
        if let Some(idle) = (0..count).find(|&device| list.iter().all(|slab| slab.device != device)) {
            return Err(Error::Invalid(format!("slabs: device {idle} has no slab; every device needs one")));
        }
        Ok(Slabs { devices: self.clone(), list: list.into() })
    }

    /// Gives each device at least `least` rows, and cuts its share evenly into `pieces`.
    fn cut(&self, rows: usize, least: usize, pieces: impl Fn(&Member, usize) -> usize) -> Result<Slabs> {
        let (count, total) = (self.count(), self.weights.iter().sum::<f64>());
        if least.saturating_mul(count) > rows {
            return Err(Error::Invalid(format!(
                "slabs: more slabs than rows: {least} on each of {count} devices, for {rows} rows"
            )));
        }
        let (mut weight, mut start) = (0.0, 0);
        self.slabs_of(self.members.iter().enumerate().flat_map(|(device, member)| {
            weight += self.weights[device];
            let (fair, left) = ((weight / total * rows as f64).round() as usize, least * (count - 1 - device));
            let end = if left == 0 { rows } else { fair.clamp(start + least, rows - left) };
            let share = end - std::mem::replace(&mut start, end);
            let pieces = pieces(member, share);
            let before = move |piece: usize| (share as u128 * piece as u128 / pieces as u128) as usize;
            (0..pieces).map(move |piece| (device, before(piece + 1) - before(piece)))
        }))
    }

    /// A slab on each device, for an array that each holds whole.
    pub(crate) fn copies(&self) -> Slabs {
        Slabs { devices: self.clone(), list: (0..self.count()).map(|device| Slab { device, rows: 0..1 }).collect() }
    }
}

impl Slabs {
    /// The devices that they are on.
    pub fn devices(&self) -> &Devices {
        &self.devices
    }

    /// The rows of all together.
    pub fn rows(&self) -> usize {
        self.list.last().map_or(0, |slab| slab.rows.end)
    }

    /// Each slab's device, by its number, and its rows.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, Range<usize>)> {
        self.list.iter().map(|slab| (slab.device, slab.rows.clone()))
    }

    pub(crate) fn member(&self, slab: usize) -> &Member {
        &self.devices.members[self.list[slab].device]
    }

    pub(crate) fn check_devices(&self, operation: &str, other: &Self) -> Result<()> {
        let (own, others) = (&self.devices, &other.devices);
        if own.is_same(others) {
            return Ok(());
        }
        Err(Error::Invalid(format!("{operation}: two operands are on different devices: {own:?} and {others:?}")))
    }

    /// An error from `operation`, unless `other` has the same rows on the same devices.
    pub(crate) fn check_lined_up(&self, operation: &str, other: &Self) -> Result<()> {
        self.check_devices(operation, other)?;
        let slab = |slabs: &Self, number: usize| match slabs.list.get(number) {
            Some(Slab { device, rows }) => format!("the rows {rows:?} on device {device}"),
            None => "no rows".into(),
        };
        match (0..self.list.len().max(other.list.len())).find(|&i| self.list.get(i) != other.list.get(i)) {
            None => Ok(()),
            Some(number) => Err(Error::Invalid(format!(
                "{operation}: the slabs of two operands do not line up: slab {number} has {} in one, and {} in the \
                 other; make both from one `Slabs`",
                slab(self, number),
                slab(other, number)
            ))),
        }
    }
}

/// It is the same on every rank.
impl Hash for Slabs {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.list.hash(state);
    }
}

impl fmt::Debug for Slabs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
