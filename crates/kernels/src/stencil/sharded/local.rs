//! A stencil's rules for one patch: with its rows of every array, and with the whole grid's coordinates.

use std::sync::Arc;

use compute_core::{Error, Gpu, Result};

use super::OPERATION;
use super::patches::Patch;
use crate::element::Type;
use crate::expr::Flat;
use crate::expr::node::{self, Input, Term, call, cast, scalar, test};
use crate::shard::parts::Placement;
use crate::shard::rows::with_rows;
use crate::shard::transfer::{Wanted, bring};
use crate::stencil::Boundary;
use crate::stencil::field::{Leaf, Named};
use crate::stencil::lower::{MAX_OPERATIONS, invalid};
use crate::stencil::rules::{MAX_REACH, Rules};
use crate::view::{Layout, View, forgiving};

/// What the rules read.
pub(super) struct Survey<'a> {
    rules: &'a Rules,
    /// Cut along its first axis.
    grid: Placement,
    /// Each with the rows that it and those before it reach.
    stages: Vec<(Flat<'a>, u64)>,
    /// The different arrays and tables, and the coefficients among them.
    arrays: Vec<&'a Input>,
    coefficients: Vec<&'a Arc<Named>>,
    /// The rows that a step reaches. A boundary may turn an offset round, so it is the further way.
    pub reach: u64,
    /// Whether any field is periodic along the rows.
    pub wraps: bool,
}

fn is_same(a: &Input, b: &Input) -> bool {
    match (a, b) {
        (Input::View(a), Input::View(b)) => {
            Arc::ptr_eq(&a.storage, &b.storage) && (a.ty, &a.layout) == (b.ty, &b.layout)
        }
        (Input::Table(a, of_a), Input::Table(b, of_b)) => Arc::ptr_eq(a, b) && of_a == of_b,
        (Input::Sharded(a), Input::Sharded(b)) => Arc::ptr_eq(a, b),
        _ => false,
    }
}

impl<'a> Survey<'a> {
    #[inline]
    pub fn new(rules: &'a Rules, grid: Placement) -> Result<Self> {
        let flatten =
            |updates: &'a Vec<(_, Term)>| Flat::new(OPERATION, updates.iter().map(|(_, rule)| rule), MAX_OPERATIONS);
        let stages: Vec<_> = rules.stages.iter().map(flatten).collect::<Result<_>>()?;
        let (arrays, coefficients) = (Vec::new(), Vec::new());
        let mut survey = Self { rules, grid, stages: Vec::new(), arrays, coefficients, reach: 0, wraps: false };
        for stage in stages {
            let reach =
                stage.inputs.iter().try_fold(0, |reach, input| Ok::<_, Error>(survey.note(input)?.max(reach)))?;
            survey.reach += u64::from(reach);
            survey.stages.push((stage, survey.reach));
        }
        // These come first, so that no rank waits for rows of one that has failed by itself.
        let is_cut = |input: &&Input| matches!(input, Input::Sharded(parts) if parts.placement.axis.is_some());
        let others: Vec<_> = survey.arrays.extract_if(.., |input| !is_cut(input)).collect();
        survey.arrays.extend(others);
        Ok(survey)
    }

    /// Gives the rows that `input` reaches.
    fn note(&mut self, input: &'a Input) -> Result<u32> {
        match input {
            Input::Stencil(Leaf::Tap(field, offset)) => {
                self.wraps |= (0..2).any(|side| self.rules.boundaries.of(field, 0, side) == Boundary::Periodic);
                if let Some(values) = &field.values
                    && !self.coefficients.iter().any(|known| Arc::ptr_eq(known, field))
                {
                    self.coefficients.push(field);
                    self.note(values)?;
                }
                // Lowering refuses one that is further.
                return Ok(offset.first().map_or(0, |rows| rows.unsigned_abs().min(MAX_REACH)));
            }
            Input::Stencil(Leaf::Coordinate(0)) if self.grid.slabs.rows() - 1 > i32::MAX as usize => {
                return Err(invalid(format!("the coordinates of {} rows do not fit an `i32`", self.grid.slabs.rows())));
            }
            Input::Sharded(parts) => {
                self.grid.check_operand(OPERATION, parts)?;
                self.grid.check_fits(OPERATION, &parts.placement.shape)?;
            }
            other => other.layout().iter().try_for_each(|layout| self.grid.check_fits(OPERATION, &layout.shape))?,
        }
        if is_same(input, input) && !self.arrays.iter().any(|known| is_same(known, input)) {
            self.arrays.push(input);
        }
        Ok(0)
    }

    /// The rules of each of `patches` that is on this rank, for rounds of `per_round` steps.
    pub async fn localize(&self, patches: &[&Patch], per_round: u64) -> Result<Vec<Option<Rules>>> {
        let members = &self.grid.slabs.devices.members;
        let want = |patch: &&Patch| Wanted { member: members[patch.device].clone(), rows: patch.rows.clone() };
        let wanted: Vec<_> = patches.iter().map(want).collect();
        let mut views = vec![Vec::new(); patches.len()];
        for input in &self.arrays {
            if let Input::Sharded(parts) = input
                && let Some(axis) = parts.placement.axis
            {
                let brought = parts.placement.transfer(OPERATION, parts, axis, &wanted).run().await?;
                views.iter_mut().zip(brought).for_each(|(views, view)| views.extend(view));
                continue;
            }
            // The patches of a device share what each needs whole.
            let mut copies = vec![None; members.len()];
            for (views, patch) in views.iter_mut().zip(patches) {
                let Some(gpu) = &members[patch.device].gpu else { continue };
                let (whole, axis) = match input {
                    Input::View(view) => (view.clone(), self.grid.axis_in(&view.layout.shape)),
                    Input::Sharded(parts) => {
                        (parts.view(patch.device).clone(), self.grid.axis_in(&parts.placement.shape))
                    }
                    Input::Table(storage, ty) => {
                        let layout = Layout::dense(&[storage.bytes() as usize / ty.size() as usize]);
                        (View { storage: storage.clone(), ty: *ty, layout }, None)
                    }
                    _ => unreachable!("only these hold elements"),
                };
                let part = axis.filter(|&axis| whole.layout.strides[axis] != 0).map(|axis| (axis, &patch.rows));
                let view = match copies[patch.device].take() {
                    Some(copy) => copy,
                    None => bring(OPERATION, &whole, part, gpu).await?,
                };
                copies[patch.device] = part.is_none().then(|| view.clone());
                views.push(view);
            }
        }
        let rules = |(patch, views): (&&Patch, Vec<View>)| {
            members[patch.device].gpu.as_ref().map(|gpu| self.rules_of(patch, gpu, &views, per_round)).transpose()
        };
        patches.iter().zip(views).map(rules).collect()
    }

    /// `views` has the patch's part of each of the arrays.
    #[inline]
    fn rules_of(&self, patch: &Patch, gpu: &Gpu, views: &[View], per_round: u64) -> Result<Rules> {
        let view = |input: &Input| self.arrays.iter().position(|known| is_same(known, input)).map(|i| views[i].clone());
        let cut = |field: &&Arc<Named>| {
            let (values, name) = (field.values.as_ref().and_then(view).map(Input::View), field.name.clone());
            Arc::new(Named { name, values, ..***field })
        };
        let coefficients: Vec<_> = self.coefficients.iter().map(cut).collect();
        let local = |field: &Arc<Named>| {
            self.coefficients
                .iter()
                .position(|known| Arc::ptr_eq(known, field))
                .map_or(field, |i| &coefficients[i])
                .clone()
        };

        let row = node::input(Input::Stencil(Leaf::Coordinate(0)));
        let is_before = |position: usize| test("less", [row.clone(), scalar(position as i32)]);
        // What `make` gives in each range of rows, from how much further on the grid has them than the patch.
        let by_range = |make: &dyn Fn(usize) -> Term| match &patch.rows[..] {
            [first, second] => {
                node::select(is_before(first.len()), make(first.start), make(second.start - first.len()))
            }
            rows => make(rows[0].start),
        };
        let coordinate = by_range(&|shift| call("add", [row.clone(), scalar(shift as i32)]));
        let index = |layout: &Layout| match self.grid.axis_in(&layout.shape) {
            Some(axis) => by_range(&|shift| {
                let offset = layout.offset + shift as i64 * layout.strides[axis];
                node::index(
                    gpu,
                    Layout { shape: with_rows(&layout.shape, axis, patch.len()), offset, ..layout.clone() },
                )
            }),
            None => node::index(gpu, layout.clone()),
        };
        let replace = |input: &Input| {
            Ok(match (input, view(input)) {
                (Input::Table(_, ty), Some(view)) => node::input(Input::Table(view.storage, *ty)),
                (_, Some(view)) => node::input(Input::View(view)),
                (Input::Index(_, layout), _) => index(layout),
                (Input::Stencil(Leaf::Coordinate(0)), _) => coordinate.clone(),
                (Input::Stencil(Leaf::Tap(field, at)), _) => {
                    node::input(Input::Stencil(Leaf::Tap(local(field), at.clone())))
                }
                (other, _) => node::input(other.clone()),
            })
        };

        let mut rules = Rules { probes: Vec::new(), ..self.rules.clone() };
        for (updates, (flat, reached)) in rules.stages.iter_mut().zip(&self.stages) {
            // A row that a cut has spoiled may give any index, and must report none.
            let rebuilt = match self.feeds_target(patch, per_round, *reached) {
                Some(feeds) => flat.rebuild_with(replace, forgiving(call("not", [feeds]))),
                None => flat.rebuild_with(replace, node::apply),
            };
            updates.iter_mut().zip(rebuilt?).for_each(|((_, rule), new)| *rule = new);
        }
        for field in rules.boundaries.0.iter_mut().flat_map(|(edges, _)| &mut edges.field) {
            *field = local(field);
        }
        Ok(rules)
    }

    /// Whether the rest of a round can carry a cell of `patch` to its target, after a stage that has `reached` so many rows
    /// in its step. All such cells are right. There is no need to ask if the patch has no halo.
    fn feeds_target(&self, patch: &Patch, per_round: u64, reached: u64) -> Option<Term> {
        if patch.len() == self.grid.slabs.rows() || per_round * self.reach == 0 {
            return None;
        }
        let number = |value: u64| scalar(value as u32);
        let taken = call("subtract", [node::input(Input::Stencil(Leaf::Step)), scalar(self.rules.first_step)]);
        let spent = call("multiply", [call("wrap", [taken, number(per_round)]), number(self.reach)]);
        let margin = call("subtract", [number(per_round * self.reach - reached), spent]);
        let first = call("subtract", [number(patch.position(patch.target.start) as u64), margin.clone()]);
        let count = call("add", [number(patch.target.len() as u64), call("add", [margin.clone(), margin])]);

        // A row before the first is a huge number. On a ring, the margin may go on at the patch's other end.
        let past = call("subtract", [cast(node::input(Input::Stencil(Leaf::Coordinate(0))), Type::U32), first]);
        let period = number(if self.wraps { patch.len() as u64 } else { 0 });
        let turned = ["add", "subtract"].map(|name| call(name, [past.clone(), period.clone()]));
        Some(test("less", [call("minimum", [past, call("minimum", turned)]), count]))
    }
}
