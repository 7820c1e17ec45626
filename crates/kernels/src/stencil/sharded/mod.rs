//! Stencils on sharded states.
//!
//! The kernels know nothing of slabs. The grid is covered by [`patches`], each of which is stepped as a grid of its own
//! with the [`local`] form of the rules, and a [`run`] puts the rows that came out right back together.

mod local;
mod patches;
mod run;

use compute_core::{Pending, Result};

use self::run::Run;
use super::lower::invalid;
use super::{Field, Stencil};
use crate::shard::parts::Placement;
use crate::{Array, Element, Select, Sharded};

const OPERATION: &str = "stencil";

impl<T: Element> Stencil<T> {
    /// Takes this many steps of a sharded state between exchanges of halos, which are as deep as those steps reach.
    pub fn steps_per_exchange(mut self, steps: u32) -> Self {
        self.rules.steps_per_exchange = Some(steps);
        self
    }

    /// As [`run`](Self::run), on a state that is cut along its grid's first axis. Arrays in the rules may be sharded
    /// alike, replicated, or on any one `Gpu`.
    ///
    /// The steps are queued as the future is awaited. Beside the result it needs two slabs on each device, and the seams.
    ///
    /// ```
    /// # use kernels::{Boundary, Devices, Sharded, Stencil};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let drift = Stencil::new(|u| u.at([-1])).boundary(Boundary::Periodic);
    /// let start = Sharded::from_slice(&Devices::new([&gpu])?.slabs(5, 2)?, [5], &[1, 2, 3, 4, 5])?;
    /// assert_eq!(drift.run_sharded(&start, 2).wait()?.read().wait()?, [4, 5, 1, 2, 3]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn run_sharded(&self, state: &Sharded<T>, steps: u64) -> Pending<'static, Sharded<T>> {
        let (stencil, mut state) = (self.clone(), state.clone());
        Pending::new(async move { stencil.run_sharded_in_place(&mut state, steps).await.map(|()| state) })
    }

    /// As [`run_sharded`](Self::run_sharded), where each slab's memory goes to the next one's result.
    ///
    /// Bad input leaves the state as it was. A run that fails later, or is dropped, leaves one that gives an error.
    pub fn run_sharded_in_place<'a>(&self, state: &'a mut Sharded<T>, steps: u64) -> Pending<'a, ()> {
        let rules = self.rules.clone();
        Pending::new(async move { Run::new(&rules, state.parts(), steps, false).await?.advance(state).await })
    }

    /// As [`run_sharded_in_place`](Self::run_sharded_in_place), and gives the probes' values as
    /// [`record`](Self::record) does, replicated.
    pub fn record_sharded<'a>(&self, state: &'a mut Sharded<T>, steps: u64) -> Pending<'a, Sharded<T>> {
        let rules = self.rules.clone();
        Pending::new(async move {
            let mut run = Run::new(&rules, state.parts(), steps, true).await?;
            run.advance(state).await?;
            run.record().await
        })
    }

    /// As [`state`](Self::state), from arrays whose slabs line up. Each slab of the state holds its rows of all fields.
    pub fn state_sharded<'a>(&self, fields: impl IntoIterator<Item = &'a Sharded<T>>) -> Result<Sharded<T>> {
        let fields: Vec<_> = fields.into_iter().collect();
        let grid = self.rules.common_shape(&fields.iter().map(|field| field.shape()).collect::<Vec<_>>())?;
        let first = fields[0].placement();
        if fields.iter().any(|field| field.axis() != Some(0)) {
            return Err(invalid("each field must be cut along its first axis".into()));
        }
        fields.iter().try_for_each(|field| first.check_operand(OPERATION, field.parts()))?;
        if self.rules.is_single {
            return Ok(fields[0].clone());
        }
        let stack = |slab, _: &_, _: &_| {
            let slabs: Vec<_> = fields.iter().map(|field| Array::new(field.parts().view(slab).clone())).collect();
            Ok(self.state(&slabs)?.view().clone())
        };
        let placement = Placement { shape: [&[fields.len()], grid].concat().into(), axis: Some(1), ..first.clone() };
        placement.fill(OPERATION, T::TYPE, stack).map(Sharded::new)
    }

    /// A view of `field` in a sharded `state`.
    pub fn field_sharded(&self, state: &Sharded<T>, field: &Field<T>) -> Result<Sharded<T>> {
        let (parts, grid) = (state.parts().check(OPERATION)?, self.rules.state_grid(state.placement())?);
        let number = self.rules.number_of(&field.named)?;
        if self.rules.is_single {
            return Ok(state.clone());
        }
        let pick = |slab, _: &_, _: &_| {
            Ok(Array::<T>::new(parts.view(slab).clone()).slice([Select::from(number)])?.view().clone())
        };
        grid.fill(OPERATION, T::TYPE, pick).map(Sharded::new)
    }
}

impl super::Rules {
    /// The grid of a sharded `state`.
    fn state_grid(&self, state: &Placement) -> Result<Placement> {
        let (grid, axis) = (self.grid_of(&state.shape)?, usize::from(!self.is_single));
        if state.axis != Some(axis) {
            return Err(invalid(format!(
                "the state {:?} must be cut along axis {axis}, its grid's first; `state_sharded` joins fields that way",
                state.shape
            )));
        }
        Placement::new(OPERATION, &state.slabs, grid)
    }
}
