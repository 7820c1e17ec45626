//! An expression over sharded arrays, as an ordinary one for each slab.

use compute_core::{Error, Gpu, Result};

use super::parts::{Parts, Placement};
use super::rows::narrowed;
use crate::expr::node::{self, Input, Term};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::map::evaluate_over;
use crate::view::{Layout, Shape, broadcast};

pub(crate) struct Spread<'a> {
    operation: &'static str,
    flat: Flat<'a>,
    pub placement: Placement,
}

fn sharded<'a>(flat: &Flat<'a>) -> impl Iterator<Item = &'a Parts> {
    flat.inputs.iter().filter_map(|input| if let Input::Sharded(parts) = input { Some(&**parts) } else { None })
}

/// The shape to which its arrays broadcast. Only a slab's has limits.
fn shape_of(operation: &str, flat: &Flat) -> Result<Shape> {
    let mut shape = Shape::new();
    let plain = flat.inputs.iter().filter_map(|input| input.layout()).map(|layout| &layout.shape);
    plain
        .chain(sharded(flat).map(|parts| &parts.placement.shape))
        .try_for_each(|own| broadcast(operation, &mut shape, own))?;
    Ok(shape)
}

impl Placement {
    /// The axis of an array of `shape` that has this one's rows, when it broadcasts to this one.
    pub fn axis_in(&self, shape: &[usize]) -> Option<usize> {
        let axis = (self.axis? + shape.len()).checked_sub(self.shape.len())?;
        (shape[axis] == self.slabs.rows()).then_some(axis)
    }

    /// An error from `operation`, unless an array of `shape` broadcasts to this one.
    pub fn check_fits(&self, operation: &str, shape: &[usize]) -> Result<()> {
        Layout::of(shape.iter().map(|&size| (size, 0)), 0).broadcast_to(operation, &self.shape).map(drop)
    }

    /// An error from `operation`, unless each of these slabs finds what it needs of `operand` on its own device.
    pub fn check_operand(&self, operation: &str, operand: &Parts) -> Result<()> {
        let other = &operand.check(operation)?.placement;
        let Some(axis) = other.axis else { return self.slabs.check_devices(operation, &other.slabs) };
        let Some(own) = self.axis else {
            return Err(Error::Invalid(format!(
                "{operation}: an operand of {:?} is cut into slabs, where a replicated one is needed",
                other.shape
            )));
        };
        self.slabs.check_lined_up(operation, &other.slabs)?;
        if self.axis_in(&other.shape) != Some(axis) {
            return Err(Error::Invalid(format!(
                "{operation}: the slabs of two operands do not line up: {:?} is cut along axis {own}, and {:?} along \
                 its axis {axis}, which does not broadcast to that one",
                self.shape, other.shape
            )));
        }
        Ok(())
    }
}

impl<'a> Spread<'a> {
    /// On the slabs of its own sharded arrays.
    pub fn new(operation: &'static str, root: &'a Term) -> Result<Self> {
        let flat = Flat::new(operation, [root], MAX_OPERATIONS)?;
        let shape = shape_of(operation, &flat)?;
        let Some(lead) = sharded(&flat).min_by_key(|parts| parts.placement.axis.is_none()) else {
            return Err(Error::Invalid(format!(
                "{operation}: the expression holds no sharded array, so it has no slabs; `Sharded::from_expr` takes them"
            )));
        };
        let Placement { shape: own, axis, slabs } = lead.placement.clone();
        let axis = axis.map(|axis| axis + shape.len() - own.len());
        if axis.is_some_and(|axis| shape[axis] != slabs.rows()) {
            return Err(Error::Invalid(format!(
                "{operation}: the one row of a sharded {own:?} cannot be repeated to fill {shape:?}; replicate it"
            )));
        }
        Self::checked(operation, flat, Placement { shape, axis, slabs })
    }

    /// On `placement`, to whose shape it must broadcast.
    pub fn onto(operation: &'static str, root: &'a Term, placement: Placement) -> Result<Self> {
        let flat = Flat::new(operation, [root], MAX_OPERATIONS)?;
        placement.check_fits(operation, &shape_of(operation, &flat)?)?;
        Self::checked(operation, flat, placement)
    }

    /// Whole on each device of `beside`.
    pub fn replicated(operation: &'static str, root: &'a Term, beside: &Placement) -> Result<Self> {
        let flat = Flat::new(operation, [root], MAX_OPERATIONS)?;
        let (shape, slabs) = (shape_of(operation, &flat)?, beside.slabs.devices.copies());
        Self::checked(operation, flat, Placement { shape, axis: None, slabs })
    }

    fn checked(operation: &'static str, flat: Flat<'a>, placement: Placement) -> Result<Self> {
        sharded(&flat).try_for_each(|parts| placement.check_operand(operation, parts))?;
        let mut held =
            flat.inputs.iter().filter(|input| !matches!(input, Input::Index(..))).filter_map(|input| input.gpu());
        if let Some(gpu) = held.find(|&gpu| placement.slabs.devices.gpus().any(|other| other != gpu)) {
            return Err(Error::Invalid(format!(
                "{operation}: an `Array` is on {gpu:?} alone, and the slabs are on {:?}; `Sharded::replicate` copies it \
                 to each",
                placement.slabs.devices
            )));
        }
        Ok(Self { operation, flat, placement })
    }

    /// The expression of a slab of this rank.
    pub fn term(&self, slab: usize, gpu: &Gpu) -> Result<Term> {
        let own = &self.placement.slabs.list[slab];
        self.flat.rebuild(|input| {
            let whole = match input {
                Input::Sharded(parts) if parts.placement.axis.is_some() => {
                    return Ok(node::input(Input::View(parts.view(slab).clone())));
                }
                Input::Sharded(parts) => Input::View(parts.view(own.device).clone()),
                Input::Index(_, layout) => Input::Index(gpu.clone(), layout.clone()),
                other => other.clone(),
            };
            let rows = |layout: &Layout| Some(narrowed(layout, self.placement.axis_in(&layout.shape)?, &own.rows));
            Ok(node::input(whole.layout().and_then(rows).map_or_else(|| whole.clone(), |rows| whole.with_layout(rows))))
        })
    }

    /// Computes it into a new array.
    pub fn evaluate(&self) -> Result<Parts> {
        let Self { operation, flat, placement } = self;
        placement.clone().fill(operation, flat.code.type_of(flat.code.outputs[0]), |slab, gpu, shape| {
            evaluate_over(operation, gpu, shape, &self.term(slab, gpu)?)
        })
    }
}
