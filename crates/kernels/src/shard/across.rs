//! A reduction across slabs. The first device combines their results in the order of the rows, and sends the outcome to
//! all, so that every rank gets the same bits.

use std::ops::Range;

use compute_core::Result;
use smallvec::smallvec;

use super::Devices;
use super::combine::Partials;
use super::parts::{Parts, Placement};
use super::rows::{Cut, as_row, from_row, with_rows};
use super::spread::Spread;
use super::transfer::{Held, Transfer, Wanted};
use crate::element::Type;
use crate::expr::node::{self, Input, Term};
use crate::map::evaluate_one;
use crate::reduce::Options;
use crate::view::{Shape, View, len};
use crate::{Along, Element, Expr};

/// The most bytes of results that are on their way at once, unless two are more.
const GROUP_BYTES: u64 = 64 << 20;

/// What a reduction takes from each slab, and how those of several slabs become that of all their rows.
pub(super) struct Part<T: Element> {
    pub ty: Type,
    pub of_slab: fn(&Along<T>) -> Result<View>,
    pub combine: fn(&Partials) -> Term,
}

pub(super) struct Across<T: Element> {
    pub operation: &'static str,
    /// The reduction's own, and then the one that helps to combine it, if it needs one.
    pub parts: Vec<Part<T>>,
    pub term: Term,
    pub options: Options,
    /// That of the reduced array, with only the reduced axes.
    pub reduced: Placement,
    pub result: Shape,
}

/// Moves whole arrays of one type and shape. `held` has each with its device, and `wanted` a device with an array's number.
async fn carry(
    operation: &'static str,
    devices: &Devices,
    (ty, shape): (Type, &[usize]),
    held: Vec<(usize, Option<View>)>,
    wanted: Vec<(usize, usize)>,
) -> Result<Vec<Option<View>>> {
    let shape = [&[held.len()], shape].concat();
    let hold = |(row, (device, view)): (usize, (usize, Option<View>))| Held {
        rows: row..row + 1,
        rank: devices.members[device].rank,
        view: view.as_ref().map(as_row),
    };
    let want = |(device, row): (usize, usize)| Wanted {
        member: devices.members[device].clone(),
        rows: smallvec![row..row + 1],
    };
    let held: Vec<_> = held.into_iter().enumerate().map(hold).collect();
    let wanted: Vec<_> = wanted.into_iter().map(want).collect();
    let cut = Cut { ty, shape: &shape, axis: 0 };
    let brought =
        Transfer { operation, transport: devices.transport.as_deref(), cut, held, wanted: &wanted }.run().await?;
    Ok(brought.into_iter().map(|view| view.map(from_row)).collect())
}

impl<T: Element> Across<T> {
    /// Takes the slabs in groups. The outcome of those before a group joins it as one more slab.
    pub async fn run(self) -> Result<Parts> {
        let Self { operation, ref parts, ref reduced, ref result, .. } = self;
        let (spread, slabs) = (Spread::new(operation, &self.term)?, &reduced.slabs);
        let (devices, ty) = (&slabs.devices, parts[0].ty);
        devices.agree(operation, (reduced, result, T::TYPE, self.options.ddof)).await?;
        let bytes = len(result).saturating_mul(parts.iter().map(|part| u64::from(part.ty.size())).sum());
        let group = (GROUP_BYTES.min(devices.members[0].room) / bytes.max(1)).max(2) as usize;

        let mut outcome = Vec::new();
        for first in (0..slabs.list.len()).step_by(group) {
            let (numbers, mut lists) = (first..slabs.list.len().min(first + group), Vec::new());
            for (number, part) in parts.iter().enumerate() {
                let own = numbers.clone().map(|slab| Ok((slabs.list[slab].device, self.of_slab(&spread, part, slab)?)));
                let held = devices.settle(own.collect::<Result<Vec<_>>>()).await?;
                let wanted = (0..held.len()).map(|slab| (0, slab)).collect();
                let views = carry(operation, devices, (part.ty, result), held, wanted).await?;
                let views = outcome.get(number).cloned().into_iter().chain(views.into_iter().flatten());
                lists.push(views.map(|view| node::input(Input::View(view))).collect());
            }
            outcome = devices.settle(self.combine(numbers, lists).await).await?;
        }

        let (outcome, mut views) = (outcome.into_iter().next(), Vec::new());
        for first in (0..devices.count()).step_by(group) {
            let wanted = (first..devices.count().min(first + group)).map(|device| (device, 0)).collect();
            views.extend(carry(operation, devices, (ty, result), vec![(0, outcome.clone())], wanted).await?);
        }
        Ok(Parts { ty, placement: Placement { shape: result.clone(), axis: None, slabs: devices.copies() }, views })
    }

    /// The `part` of `slab`, if that is on this rank.
    fn of_slab(&self, spread: &Spread, part: &Part<T>, slab: usize) -> Result<Option<View>> {
        let Some(gpu) = &self.reduced.slabs.member(slab).gpu else { return Ok(None) };
        let options = Options { ddof: 0, ..self.options.clone() };
        (part.of_slab)(&Along { expr: Expr::new(spread.term(slab, gpu)?), options }).map(Some)
    }

    /// The parts of all rows up to the end of a `group` of slabs, if this rank has the first device.
    async fn combine(&self, group: Range<usize>, lists: Vec<Vec<Term>>) -> Result<Vec<View>> {
        let Placement { shape, axis, slabs } = &self.reduced;
        let Some(gpu) = &slabs.devices.members[0].gpu else { return Ok(Vec::new()) };
        let (is_last, group, axis) = (group.end == slabs.list.len(), &slabs.list[group], axis.expect("it is cut"));
        let before = Some(0..group[0].rows.start).filter(|rows| !rows.is_empty());
        let rows = before.into_iter().chain(group.iter().map(|slab| slab.rows.clone())).collect();
        let shape = with_rows(shape, axis, group[group.len() - 1].rows.end);
        let (mut lists, ddof) = (lists.into_iter(), if is_last { self.options.ddof } else { 0 });
        let [own, helping] = [(); 2].map(|()| lists.next().unwrap_or_default());
        let partials = Partials { own, helping, rows, shape, axis, ddof };
        let evaluate = |part: &Part<T>| evaluate_one(self.operation, &node::stored((part.combine)(&partials), part.ty));
        if is_last {
            return Ok(vec![evaluate(&self.parts[0])?]);
        }
        gpu.ready().await?;
        self.parts.iter().map(evaluate).collect()
    }
}
