//! Stencils: a rule that gives a cell's next value from the cells around it, applied for many steps.
//!
//! A call [lowers](lower) the rules to a [`System`](system::System), [joins](run) that to its buffers, and
//! [plans](plan) passes of one of two kernels: [`fused`] takes many steps in a pass, and [`direct`] any rule.

pub(crate) mod boundary;
mod direct;
pub(crate) mod expression;
pub(crate) mod field;
pub(crate) mod fused;
mod kernel;
pub(crate) mod lower;
mod memory;
pub(crate) mod plan;
mod rules;
pub(crate) mod run;
mod sharded;
mod stage;
pub(crate) mod system;
mod tuning;

use std::fmt;
use std::marker::PhantomData;

use compute_core::{Error, Gpu, Result, Storage};

pub use self::boundary::{Boundary, Edges};
use self::expression::Grid;
pub use self::field::Field;
pub use self::fused::Team;
pub use self::kernel::StencilKernel;
use self::plan::Target;
use self::rules::Rules;
pub(crate) use self::tuning::{five_point_path, knobs};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::{Array, Element, Expr, Select};

/// An update rule for a grid of 1, 2 or 3 axes. The manual's page `docs/stencils.md` has the whole of it.
///
/// Several steps are fused into each pass over memory. The rule's scalars and arrays are run-time arguments, so one that
/// differs only in them compiles nothing. A rule that cannot be run is reported when it is.
///
/// ```
/// use compute_core::Gpu;
/// use kernels::{Array, Boundary, Stencil};
///
/// let gpu = Gpu::open().wait()?;
/// let drift = Stencil::new(|u| u.at([0, -1]) * 2.0).boundary(Boundary::Periodic);
/// let start = Array::from_slice(&gpu, [1, 3], &[1.0f32, 0.0, 0.0])?;
/// assert_eq!(drift.run(&start, 2)?.read().wait()?, [0.0, 0.0, 4.0]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Stencil<T = f32> {
    rules: Rules,
    element: PhantomData<T>,
}

impl<T: Element> Stencil<T> {
    /// A stencil of one field with fixed edges, whose next value is the expression that `rule` builds. Its state is an
    /// array of the grid's shape.
    pub fn new(rule: impl FnOnce(&Field<T>) -> Expr<T>) -> Self {
        let field = Field::new("the field");
        Self::single(&field, rule(&field))
    }

    /// As [`new`](Self::new), for a `rule` that can fail, as one with a [`take`](Expr::take) can.
    pub fn try_new(rule: impl FnOnce(&Field<T>) -> Result<Expr<T>>) -> Result<Self> {
        let field = Field::new("the field");
        Ok(Self::single(&field, rule(&field)?))
    }

    fn single(field: &Field<T>, rule: Expr<T>) -> Self {
        let mut stencil = Self::of([field]).stage([(field, rule)]);
        stencil.rules.is_single = true;
        stencil
    }

    /// A stencil of several fields with fixed edges, which [`stage`](Self::stage) gives its rules. Its state is an
    /// array whose first axis counts the fields, and whose others are the grid's.
    ///
    /// ```
    /// # use kernels::{Array, Boundary, Field, Stencil};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let (x, v) = (Field::new("x"), Field::new("v"));
    /// let leapfrog = Stencil::of([&x, &v])
    ///     .stage([(&v, v.at([0]) + x.at([-1]) + x.at([1]) - x.at([0]) * 2)])
    ///     .stage([(&x, x.at([0]) + v.at([0]))])
    ///     .boundary(Boundary::Constant(0.0));
    /// let start = leapfrog.state([&Array::from_slice(&gpu, [3], &[0, 1, 0])?, &Array::zeros(&gpu, [3])?])?;
    /// assert_eq!(leapfrog.field(&leapfrog.run(&start, 1)?, &x)?.read().wait()?, [1, -1, 1]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn of<'a>(fields: impl IntoIterator<Item = &'a Field<T>>) -> Self {
        let fields = fields.into_iter().map(|field| field.named.clone()).collect();
        Self { rules: Rules { fields, ..Rules::default() }, element: PhantomData }
    }

    /// Adds a stage to the step, which gives each of these fields its new value, all at once. Later stages read those.
    pub fn stage<'a>(mut self, rules: impl IntoIterator<Item = (&'a Field<T>, Expr<T>)>) -> Self {
        self.rules.stages.push(rules.into_iter().map(|(field, rule)| (field.named.clone(), rule.stored())).collect());
        self
    }

    /// Sets what happens at every edge of every field and coefficient.
    pub fn boundary(self, boundary: Boundary) -> Self {
        self.boundary_at(Edges::all(), boundary)
    }

    /// Sets what happens at `edges`, in place of what was set before.
    pub fn boundary_at(mut self, edges: Edges, boundary: Boundary) -> Self {
        self.rules.boundaries.0.push((edges, boundary));
        self
    }

    /// Gives a run's first step the number `step`, and not 0.
    pub fn starting_at(mut self, step: u32) -> Self {
        self.rules.first_step = step;
        self
    }

    /// Adds a cell for [`record`](Self::record) to watch, by its position in the state. There may be 1,024.
    pub fn probe(mut self, position: impl AsRef<[usize]>) -> Self {
        self.rules.probes.push(position.as_ref().into());
        self
    }

    /// Fuses this many steps into each pass over memory, and not as many as suit the rule and the device.
    pub fn steps_per_pass(mut self, steps: u32) -> Self {
        self.rules.options.steps_per_pass = Some(steps);
        self
    }

    /// Steps the grid with teams of this shape, and not the one that suits the rule and the device.
    pub fn team(mut self, team: Team) -> Self {
        self.rules.options.team = Some(team);
        self
    }

    /// Takes a pass over memory for each stage of each step. That is slow, and the quickest to compile.
    pub fn unfused(mut self) -> Self {
        self.rules.options.unfused = true;
        self
    }

    /// A state from one array for each field, in their order.
    pub fn state<'a>(&self, fields: impl IntoIterator<Item = &'a Array<T>>) -> Result<Array<T>> {
        let arrays: Vec<_> = fields.into_iter().collect();
        let grid = self.rules.common_shape(&arrays.iter().map(|array| array.shape()).collect::<Vec<_>>())?;
        if self.rules.is_single {
            return Ok(arrays[0].clone());
        }
        let mut state = Array::zeros(arrays[0].gpu(), [&[arrays.len()], grid].concat())?;
        for (number, array) in arrays.into_iter().enumerate() {
            state.assign([Select::from(number)], array)?;
        }
        Ok(state)
    }

    /// A view of `field` in `state`.
    pub fn field(&self, state: &Array<T>, field: &Field<T>) -> Result<Array<T>> {
        self.rules.grid_of(state.shape())?;
        let number = self.rules.number_of(&field.named)?;
        if self.rules.is_single { Ok(state.clone()) } else { state.slice([Select::from(number)]) }
    }

    /// The state after `steps` steps. It needs one scratch copy of the state while it runs.
    pub fn run(&self, state: &Array<T>, steps: u64) -> Result<Array<T>> {
        Ok(self.run_to_new(state, steps, false)?.0)
    }

    /// As [`run`](Self::run), in the state's own memory. A state gets new memory if it is a view or is shared.
    pub fn run_in_place(&self, state: &mut Array<T>, steps: u64) -> Result<()> {
        self.advance(state, steps, false).map(drop)
    }

    /// As [`run_in_place`](Self::run_in_place), and gives the [probes](Self::probe)' values after each step, with the
    /// shape `[steps, probes]`.
    ///
    /// ```
    /// # use kernels::{Array, Stencil};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let count = Stencil::new(|u| u.at([0]) + u.step()).probe([0]).probe([2]);
    /// let mut state = Array::from_slice(&gpu, [3], &[0, 10, 20])?;
    /// assert_eq!(count.record(&mut state, 3)?.read().wait()?, [0, 20, 1, 21, 3, 23]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn record(&self, state: &mut Array<T>, steps: u64) -> Result<Array<T>> {
        let record = self.advance(state, steps, true)?;
        kernel::record_array(state.gpu(), record, steps, self.rules.probes.len())
    }

    fn run_to_new(&self, state: &Array<T>, steps: u64, records: bool) -> Result<(Array<T>, Option<Storage>)> {
        let view = state.view();
        let place = (view.ty, &view.layout, view.storage.bytes());
        let Some(run) = self.rules.prepare(state.gpu(), place, steps, Target::Roomy, records)? else {
            return Ok((state.clone(), None));
        };
        let (after, record) = run.queue_new(&run.program()?, &view.storage, state.shape())?;
        Ok((Array::new(after), record))
    }

    fn advance(&self, state: &mut Array<T>, steps: u64, records: bool) -> Result<Option<Storage>> {
        let (gpu, layout) = (state.gpu().clone(), state.view().layout.clone());
        if state.view().is_dense() && state.is_sole_owner(0) {
            let storage = state.storage_mut();
            let run = self.rules.prepare(&gpu, (T::TYPE, &layout, storage.bytes()), steps, Target::InPlace, records)?;
            return run.map_or(Ok(None), |run| run.queue(&run.program()?, None, storage));
        }
        let (after, record) = self.run_to_new(state, steps, records)?;
        *state = after;
        Ok(record)
    }

    /// One step of a stencil of one field, as an expression that fuses with what is made of it.
    ///
    /// ```
    /// # use kernels::{Array, Stencil};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let jacobi = Stencil::new(|u| (u.at([-1]) + u.at([1])) * 0.5);
    /// let u = Array::from_slice(&gpu, [4], &[0.0f32, 0.0, 0.0, 6.0])?;
    /// let residual = jacobi.apply(&u)? - &u;
    /// assert_eq!((&residual * &residual).sum()?.item().wait()?, 9.0);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn apply(&self, state: impl Into<Expr<T>>) -> Result<Expr<T>> {
        if !self.rules.is_single {
            return Err(Error::Invalid(
                "stencil: `apply` is for `Stencil::new`; several fields need `apply_fields`".into(),
            ));
        }
        Ok(self.apply_fields(state)?.remove(0))
    }

    /// As [`apply`](Self::apply), with an expression for each field.
    pub fn apply_fields(&self, state: impl Into<Expr<T>>) -> Result<Vec<Expr<T>>> {
        let state = state.into();
        let (gpu, shape) = Flat::new("stencil", [&state.node], MAX_OPERATIONS)?.place("stencil")?;
        let grid = Grid { gpu, shape: self.rules.grid_of(&shape)?, boundaries: &self.rules.boundaries };
        let lowered = self.rules.lower(grid.shape)?;
        let field =
            |number: usize| if self.rules.is_single { Ok(state.clone()) } else { state.slice([Select::from(number)]) };
        let fields = (0..self.rules.fields.len()).map(|number| Ok(field(number)?.stored())).collect::<Result<_>>()?;
        let fields = if shape.contains(&0) { fields } else { self.rules.step(&grid, &lowered, fields)? };
        Ok(fields.into_iter().map(Expr::new).collect())
    }

    /// Compiles `steps` steps ahead of use, for row-major states of `shape` in plain buffers.
    pub fn build(&self, gpu: &Gpu, shape: impl AsRef<[usize]>, steps: u64) -> Result<StencilKernel<T>> {
        StencilKernel::new(&self.rules, gpu, shape.as_ref(), steps)
    }
}

impl<T> fmt::Debug for Stencil<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stencil of {:?} in {} stages", self.rules.fields, self.rules.stages.len())
    }
}
