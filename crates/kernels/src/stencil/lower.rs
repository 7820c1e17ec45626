//! From a user's fields and expressions to a [`System`], with every check that needs no buffer of state.

use std::sync::Arc;

use compute_core::{Error, Result, Storage};

use super::Boundary;
use super::boundary::{Boundaries, constant_words};
use super::field::{Leaf, Named};
use super::memory::Strides;
use super::stage::{Operand, Stage};
use super::system::{Edge, FieldUse, System, Tap, sides};
use crate::element::Type;
use crate::expr::Flat;
use crate::expr::node::{Input, Term};
use crate::view::{Layout, View};

/// The most operations in all stages together.
pub(super) const MAX_OPERATIONS: usize = 10_000;

/// The most cells that a stage reads. Drivers take more than linear time to compile them.
const MAX_CELLS: usize = 1024;

/// The most fields and arrays together.
const MAX_FIELDS: usize = 128;

/// Fields with their new values, as they are stored.
pub(crate) type Updates = Vec<(Arc<Named>, Term)>;

/// What a field of the system stands for.
enum Origin {
    Named(Arc<Named>),
    /// An array that a rule holds as it is.
    Array(View),
}

fn holds_slabs() -> Error {
    invalid("a rule reads a sharded array, so it needs a sharded state and `run_sharded`".into())
}

/// A system in the making.
pub(crate) struct Lowering<'a> {
    pub grid: &'a [usize],
    boundaries: &'a Boundaries,
    origins: Vec<Origin>,
    tables: usize,
    pub system: System,
    pub scalars: Vec<u32>,
    /// The views after the state's, each with the grid's shape, or with no axis if it is a table.
    pub coefficients: Vec<View>,
}

pub(super) fn invalid(what: String) -> Error {
    Error::Invalid(format!("stencil: {what}"))
}

impl<'a> Lowering<'a> {
    /// `grid` has 1 to 3 axes.
    pub fn new(grid: &'a [usize], boundaries: &'a Boundaries) -> Self {
        let system =
            System { fields: Vec::new(), stages: Vec::new(), scalars: 0, outside: Edge::Periodic, channels: 1 };
        Self { grid, boundaries, origins: Vec::new(), tables: 0, system, scalars: Vec::new(), coefficients: Vec::new() }
    }

    /// The system's axis for the grid's first.
    fn first_axis(&self) -> usize {
        3 - self.grid.len()
    }

    fn push_scalars(&mut self, words: &[u32]) -> u32 {
        self.scalars.extend(words);
        std::mem::replace(&mut self.system.scalars, self.scalars.len() as u32)
    }

    pub fn find(&self, field: &Arc<Named>) -> Option<usize> {
        self.origins.iter().position(|origin| matches!(origin, Origin::Named(named) if Arc::ptr_eq(named, field)))
    }

    /// Adds a field that a pass reads as number `source` of the state, and writes as number `target` of the result.
    pub fn declare(&mut self, field: &Arc<Named>, source: Option<usize>, target: Option<usize>) -> Result<usize> {
        let (mut edges, first) = ([[Edge::Periodic; 2]; 3], self.first_axis());
        for (axis, side) in sides().filter(|&(axis, _)| axis >= first) {
            edges[axis][side] = match self.boundaries.of(field, axis - first, side) {
                Boundary::Constant(value) => {
                    Edge::Constant(self.push_scalars(&constant_words(field.ty, value)[..field.ty.words() as usize]))
                }
                other => Edge::of(other),
            };
        }
        let source = source.map(|index| [0, index]);
        self.add(Origin::Named(field.clone()), FieldUse { element: field.ty, edges, source, target })
    }

    fn check_room(&self) -> Result<()> {
        if self.origins.len() + self.tables == MAX_FIELDS {
            return Err(Error::Limit(format!("stencil: more than the limit of {MAX_FIELDS} fields and arrays")));
        }
        Ok(())
    }

    fn add(&mut self, origin: Origin, field: FieldUse) -> Result<usize> {
        self.check_room()?;
        self.origins.push(origin);
        self.system.fields.push(field);
        Ok(self.origins.len() - 1)
    }

    /// `layout`, which errors call `what`, over the whole grid.
    fn over_grid(&self, what: &str, layout: &Layout) -> Result<Layout> {
        (layout.broadcast_to("stencil", self.grid))
            .map_err(|_| invalid(format!("{what} has the shape {:?}, and the grid {:?}", layout.shape, self.grid)))
    }

    /// Adds a view for `values`, which errors call `what`.
    fn source(&mut self, what: &str, values: &View) -> Result<Option<[usize; 2]>> {
        self.coefficients.push(View { layout: self.over_grid(what, &values.layout)?, ..values.clone() });
        Ok(Some([self.coefficients.len(), 0]))
    }

    fn table(&mut self, storage: &Arc<Storage>, ty: Type) -> Result<Operand> {
        let is_same =
            |known: &View| Arc::ptr_eq(&known.storage, storage) && known.ty == ty && known.layout.shape.is_empty();
        if let Some(known) = self.coefficients.iter().position(is_same) {
            return Ok(Operand::Table(1 + known));
        }
        self.check_room()?;
        self.tables += 1;
        self.coefficients.push(View { storage: storage.clone(), ty, layout: Layout::default() });
        Ok(Operand::Table(self.coefficients.len()))
    }

    fn index(&mut self, layout: &Layout) -> Result<Operand> {
        let Strides { offset, strides, .. } =
            Strides::of(0, &self.over_grid("an array in a rule", layout)?, self.grid.len());
        let word = self.push_scalars(&[offset]);
        if strides == [0; 3] {
            return Ok(Operand::Number(word));
        }
        self.push_scalars(&strides);
        Ok(Operand::Index(word))
    }

    fn named(&mut self, field: &Arc<Named>) -> Result<usize> {
        match (self.find(field), &field.values) {
            (Some(number), _) => Ok(number),
            (None, None) => Err(invalid(format!("a rule reads `{}`, which is not one of its fields", field.name))),
            (None, Some(values)) => {
                let Input::View(values) = values else { return Err(holds_slabs()) };
                let number = self.declare(field, None, None)?;
                self.system.fields[number].source =
                    self.source(&format!("the coefficient `{}`", field.name), values)?;
                Ok(number)
            }
        }
    }

    fn array(&mut self, view: &View) -> Result<Tap> {
        let is_same = |origin: &Origin| matches!(origin, Origin::Array(known) if Arc::ptr_eq(&known.storage, &view.storage) && known.layout == view.layout);
        let field = match self.origins.iter().position(is_same) {
            Some(number) => number,
            None => {
                let (edges, source) = ([[Edge::Periodic; 2]; 3], self.source("an array in a rule", view)?);
                self.add(Origin::Array(view.clone()), FieldUse { element: view.ty, edges, source, target: None })?
            }
        };
        Ok(Tap { field, offset: [0; 3] })
    }

    fn tap(&mut self, field: &Arc<Named>, given: &[i32], max_reach: u32) -> Result<Tap> {
        let name = &field.name;
        if given.len() != self.grid.len() {
            return Err(invalid(format!(
                "the offset {given:?} of `{name}` is of rank {}, and the grid {:?} of rank {}",
                given.len(),
                self.grid,
                self.grid.len()
            )));
        }
        if given.iter().any(|cells| cells.unsigned_abs() > max_reach) {
            return Err(Error::Limit(format!(
                "stencil: the offset {given:?} of `{name}` reaches past the limit of {max_reach} cells"
            )));
        }
        let mut offset = [0; 3];
        offset[self.first_axis()..].copy_from_slice(given);
        Ok(Tap { field: self.named(field)?, offset })
    }

    fn operand(&mut self, input: &Input, taps: &mut Vec<Tap>, max_reach: u32) -> Result<Operand> {
        let tap = match input {
            Input::Stencil(Leaf::Step) => return Ok(Operand::Step),
            Input::Stencil(Leaf::Coordinate(axis)) => {
                crate::view::axis_size("stencil", self.grid, *axis)?;
                return Ok(Operand::Coordinate(self.first_axis() + axis));
            }
            Input::Stencil(Leaf::Tap(field, offset)) => self.tap(field, offset, max_reach)?,
            Input::View(view) => self.array(view)?,
            Input::Index(_, layout) => return self.index(layout),
            Input::Table(storage, ty) => return self.table(storage, *ty),
            Input::Sharded(_) => return Err(holds_slabs()),
            Input::Hole(_) | Input::Product(_) => {
                return Err(invalid("a rule holds a value that belongs to another operation".into()));
            }
        };
        let known = taps.iter().position(|&known| known == tap);
        if known.is_none() && taps.len() == MAX_CELLS {
            return Err(Error::Limit(format!("stencil: a stage reads more than the limit of {MAX_CELLS} cells")));
        }
        taps.extend(known.is_none().then_some(tap));
        Ok(Operand::Tap(known.unwrap_or(taps.len() - 1)))
    }

    /// Adds a stage whose offsets are at most `max_reach`.
    pub fn stage(&mut self, updates: &Updates, max_reach: u32) -> Result<()> {
        let flat = Flat::new("stencil", updates.iter().map(|(_, value)| value), MAX_OPERATIONS)?;
        let earlier: usize = self.system.stages.iter().map(|stage| stage.code.instructions.len()).sum();
        if earlier + flat.code.instructions.len() > MAX_OPERATIONS {
            return Err(Error::Limit(format!("stencil: the stages have more than {MAX_OPERATIONS} operations")));
        }
        let mut taps = Vec::new();
        let operands: Vec<_> =
            flat.inputs.iter().map(|input| self.operand(input, &mut taps, max_reach)).collect::<Result<_>>()?;

        let mut fields = Vec::new();
        for (named, _) in updates {
            let name = &named.name;
            let field = self.find(named).filter(|_| named.values.is_none());
            let field =
                field.ok_or_else(|| invalid(format!("a stage writes `{name}`, which is not one of its fields")))?;
            if fields.contains(&field) {
                return Err(invalid(format!("a stage writes `{name}` twice")));
            }
            fields.push(field);
        }
        let first_scalar = self.push_scalars(&flat.arguments);
        self.system.stages.push(Stage::new(flat.code, first_scalar, operands, taps, &fields));
        Ok(())
    }
}
