//! A [`Stencil`](super::Stencil) without its type, and how it is checked against a state.

use std::sync::Arc;

use compute_core::{Error, Gpu, Result};

use super::boundary::Boundaries;
use super::field::Named;
use super::lower::{Lowering, Updates, invalid};
use super::plan::Target;
use super::run::{Order, Run};
use super::tuning::Options;
use crate::element::Type;
use crate::view::{Layout, Shape, axis_size};

/// The furthest that a window reaches along an axis.
pub(super) const MAX_REACH: u32 = 32;

/// A pass carries them among its parameters.
const MAX_PROBES: usize = 1024;

/// Each is a kernel of its own if steps are not fused.
const MAX_STAGES: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Rules {
    pub fields: Vec<Arc<Named>>,
    /// Whether there is one field, and the state has no axis that counts it.
    pub is_single: bool,
    pub stages: Vec<Updates>,
    pub boundaries: Boundaries,
    pub first_step: u32,
    pub probes: Vec<Shape>,
    pub options: Options,
    pub steps_per_exchange: Option<u32>,
}

impl Rules {
    pub fn number_of(&self, field: &Arc<Named>) -> Result<usize> {
        let number = self.fields.iter().position(|known| Arc::ptr_eq(known, field));
        number.ok_or_else(|| invalid(format!("`{}` is not one of its fields", field.name)))
    }

    /// The grid's part of a state's `shape`.
    pub fn grid_of<'a>(&self, shape: &'a [usize]) -> Result<&'a [usize]> {
        let count = self.fields.len();
        let grid = match shape {
            _ if self.is_single => shape,
            [first, grid @ ..] if *first == count => grid,
            _ => {
                return Err(invalid(format!(
                    "the state's first axis must count the {count} fields, and its shape is {shape:?}"
                )));
            }
        };
        if !(1..=3).contains(&grid.len()) {
            return Err(invalid(format!("a grid has 1, 2 or 3 axes, and this one has the shape {grid:?}")));
        }
        Ok(grid)
    }

    /// The shape of all fields, from that of each.
    pub fn common_shape<'a>(&self, shapes: &[&'a [usize]]) -> Result<&'a [usize]> {
        if shapes.len() != self.fields.len() || shapes.is_empty() {
            return Err(invalid(format!("{} arrays given for {} fields", shapes.len(), self.fields.len())));
        }
        match self.fields.iter().zip(shapes).find(|(_, shape)| **shape != shapes[0]) {
            Some((field, shape)) => Err(invalid(format!(
                "the fields have different shapes: `{}` has {:?}, and `{}` {shape:?}",
                self.fields[0].name, shapes[0], field.name
            ))),
            None => Ok(shapes[0]),
        }
    }

    pub fn lower<'a>(&'a self, grid: &'a [usize]) -> Result<Lowering<'a>> {
        if self.stages.is_empty() || self.stages.iter().any(Vec::is_empty) {
            return Err(invalid("it needs a stage, and each stage a rule".into()));
        }
        if self.stages.len() > MAX_STAGES {
            return Err(Error::Limit(format!("stencil: {} stages, past the limit of {MAX_STAGES}", self.stages.len())));
        }
        let mut lowering = Lowering::new(grid, &self.boundaries);
        for (number, field) in self.fields.iter().enumerate() {
            if field.values.is_some() || lowering.find(field).is_some() {
                let fault = if field.values.is_some() { "is a coefficient" } else { "comes twice" };
                return Err(invalid(format!("`{}`, among its fields, {fault}", field.name)));
            }
            lowering.declare(field, Some(number), Some(number))?;
        }
        self.stages.iter().try_for_each(|updates| lowering.stage(updates, MAX_REACH))?;
        for (edges, _) in &self.boundaries.0 {
            edges.axis.iter().try_for_each(|&axis| axis_size("stencil: a boundary", grid, axis).map(drop))?;
            edges
                .field
                .iter()
                .filter(|field| field.values.is_none())
                .try_for_each(|field| self.number_of(field).map(drop))?;
        }
        Ok(lowering)
    }

    /// The probes' positions in a dense state of `shape`.
    pub fn probes(&self, shape: &[usize]) -> Result<Vec<u32>> {
        if self.probes.len() > MAX_PROBES {
            return Err(Error::Limit(format!("stencil: {} probes, past the limit of {MAX_PROBES}", self.probes.len())));
        }
        let position = |probe: &Shape| {
            if probe.len() != shape.len() || probe.iter().zip(shape).any(|(at, size)| at >= size) {
                return Err(invalid(format!("the probe {probe:?} is no position in a state of {shape:?}")));
            }
            Ok(probe.iter().zip(shape).fold(0, |position, (&at, &size)| position * size as u64 + at as u64) as u32)
        };
        self.probes.iter().map(position).collect()
    }

    /// The run of `steps` steps on a state of this type and layout in a buffer of so many bytes, unless it is empty.
    pub fn prepare(
        &self,
        gpu: &Gpu,
        (ty, layout, bytes): (Type, &Layout, u64),
        steps: u64,
        target: Target,
        records: bool,
    ) -> Result<Option<Run>> {
        let lowered = self.lower(self.grid_of(&layout.shape)?)?;
        let probes = if records { self.probes(&layout.shape)? } else { Vec::new() };
        if layout.len() == 0 {
            return Ok(None);
        }
        let Self { first_step, options, .. } = *self;
        let (state, probes) = ((ty, layout, bytes), if steps == 0 { &[] } else { &probes[..] });
        Run::new(gpu, lowered, Order { operation: "stencil", state, steps, first_step, probes, target, options })
            .map(Some)
    }
}
