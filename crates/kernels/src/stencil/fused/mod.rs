//! The layout of the kernel that fuses steps, `shaders/stencil/fused.wgsl`.

mod border;
mod exchange;
mod flow;
mod regions;

use std::sync::Arc;

use compute_core::Result;
use compute_core::plan::Source;

use self::border::Border;
pub(crate) use self::border::MAX_TAPS;
use self::exchange::Exchange;
use self::flow::Flow;
pub(super) use self::regions::Regions;
use super::memory::Access;
use super::system::{Edge, Sides, System, X};
use crate::element::Type;
use crate::order::distinct;
use crate::template::{Value, context, list, render};

/// The invocations that step one block of a grid together, with the block in their registers.
///
/// A stencil chooses its own; [`Stencil::team`](super::Stencil::team) overrides that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Team {
    /// Whether the block spans the last two axes, and moves along the one before them if there is one. Otherwise it
    /// is a piece of a row that moves down the rows, and the first of `lanes` and of `cells` is 1.
    pub tiled: bool,
    /// The invocations, as rows and columns.
    pub lanes: [u32; 2],
    /// The cells that each holds, as rows and columns. The columns are 1, 2 or 4.
    pub cells: [u32; 2],
    /// Whether lanes in a row pass cells by subgroup shuffles, and not through workgroup memory.
    pub shuffles: bool,
    /// How many of the block's next positions are on their way from memory. The loop is unrolled as many times.
    pub in_flight: u32,
}

impl Team {
    /// The axis that it moves along.
    pub(super) fn walk(&self) -> usize {
        usize::from(!self.tiled)
    }

    /// The axis of its rows of lanes.
    pub(super) fn across(&self) -> usize {
        usize::from(self.tiled)
    }
}

/// One variant of the kernel.
#[derive(Clone, Hash)]
pub(super) struct Fused {
    pub system: Arc<System>,
    pub steps: u32,
    pub team: Team,
    /// Teams side by side in a workgroup. There are several only where a subgroup may be wider than one.
    pub teams: u32,
    /// The bytes of workgroup memory that it may fill.
    pub room: u32,
    pub access: Access,
    /// Whether the width is no multiple of a lane's columns.
    pub ragged: bool,
}

/// The loop of one kind of workgroup.
struct Walk {
    flow: Flow,
    exchange: Exchange,
}

/// What follows from a [`Fused`].
pub(super) struct Layout {
    team: Team,
    teams: u32,
    inner: Walk,
    /// Boundaries add taps, and so may change the flow.
    border: Walk,
    stages: Vec<Border>,
    /// The axes at whose ends the border walk is needed.
    borders: [bool; 3],
    /// Whether a lane's cells outside the grid lie apart in memory, so that the border walk loads them one by one.
    has_seam: bool,
    /// Along the last axis it is whole lanes.
    halo: Sides<u32>,
}

impl Fused {
    pub fn workgroup_size(&self) -> u32 {
        self.teams * self.team.lanes[0] * self.team.lanes[1]
    }

    /// The border walk is unrolled less, as few workgroups take it.
    pub fn border_in_flight(&self) -> u32 {
        self.team.in_flight.min(2)
    }

    pub fn layout(&self) -> Layout {
        let Self { system, steps, team, teams, .. } = self;
        let stages: Vec<_> = system.stages.iter().map(|stage| Border::new(system, stage)).collect();
        let walk = |taps: Vec<&[_]>| {
            let flow = Flow::new(system, &taps, *steps, team.walk());
            // Shelves come in two halves, and leave some room for their padding.
            Walk { exchange: Exchange::new(system, &flow, *team, self.room * 2 / 5 / self.workgroup_size()), flow }
        };
        let inner = walk(system.stages.iter().map(|stage| &stage.taps[..]).collect());
        let border = walk(stages.iter().map(|stage| &stage.taps[..]).collect());
        let mut borders = [0, 1, 2].map(|axis| stages.iter().any(|stage| stage.matters[axis]));
        let is_torn = self.ragged || system.outside != Edge::Periodic;
        let has_seam = is_torn && self.access.loads_vectors() && stages.iter().any(|stage| stage.wraps);
        borders[X] |= has_seam;
        let mut halo = border.flow.halo;
        halo[X] = halo[X].map(|cells| cells.next_multiple_of(team.cells[1]));
        Layout { team: *team, teams: *teams, inner, border, stages, borders, has_seam, halo }
    }
}

impl Layout {
    pub fn has_border(&self) -> bool {
        self.borders.contains(&true)
    }

    /// Whether it is right on a grid of `shape`.
    pub fn suits(&self, shape: [u32; 3]) -> bool {
        self.stages.iter().all(|stage| stage.suits(shape))
    }

    /// The cells that a workgroup holds, across the walk and along the last axis.
    pub fn held(&self) -> [u32; 2] {
        [self.team.lanes[0] * self.team.cells[0], self.teams * self.team.lanes[1] * self.team.cells[1]]
    }

    /// Those of them that it writes. One is 0 if the halo leaves nothing.
    pub fn written(&self) -> [u32; 2] {
        let [across, along] = [self.team.across(), X].map(|axis| self.halo[axis].iter().sum::<u32>());
        [self.held()[0].saturating_sub(across), self.held()[1].saturating_sub(self.teams * along)]
    }

    /// The turns that a walk takes beyond one for each row that it writes.
    pub fn warm_up(&self) -> u32 {
        self.halo[self.team.walk()].iter().sum()
    }

    /// A lane's registers for the rows that it keeps, waits for, chooses among at the border, and stores.
    pub fn registers(&self, system: &System) -> u32 {
        let words = |plane: &flow::Plane| system.fields[plane.field].element.register_bytes() / 4;
        let kept: u32 = self.border.flow.planes.iter().map(|plane| plane.kept * words(plane)).sum();
        let loading: u32 = self.border.flow.loaded().map(words).sum();
        let leaving = system.stored().count() as u32 * system.element().register_bytes() / 4;
        // At the border a tile has fewer rows in flight, which makes room for that.
        let has_room = self.team.tiled && self.team.in_flight > 2;
        let choosing = 2 * u32::from(self.has_border() && !has_room);
        (kept + loading * self.team.in_flight + leaving + choosing) * self.team.cells[0] * self.team.cells[1]
    }

    /// The operations that boundaries add to one step of one cell.
    pub fn border_operations(&self) -> u32 {
        self.stages.iter().map(Border::operations).sum()
    }

    /// An inner lane's shuffles and accesses to workgroup memory in one turn.
    pub fn transfers(&self) -> u32 {
        self.inner.exchange.transfers()
    }

    /// An inner walk's barriers in one turn.
    pub fn barriers(&self) -> u32 {
        self.inner.exchange.barriers()
    }

    fn shelves(&self) -> Vec<(Type, u32)> {
        distinct(self.inner.exchange.shelves().chain(self.border.exchange.shelves()))
    }

    /// The cells at each end of a shelf that only stale lanes read.
    fn padding(&self) -> u32 {
        self.inner.exchange.furthest().max(self.border.exchange.furthest())
    }

    pub fn workgroup_bytes(&self) -> u32 {
        let length = self.teams * self.team.lanes[0] * self.team.lanes[1] + 2 * self.padding();
        self.shelves().iter().map(|(element, _)| 2 * (element.register_bytes() * length).next_multiple_of(16)).sum()
    }
}

impl Walk {
    fn context(&self, walk: usize) -> Value {
        let Self { flow, exchange } = self;
        let plane = |plane: &flow::Plane| {
            context! { field => plane.field, delay => plane.delay, kept => plane.kept, loaded => plane.level.is_none() }
        };
        let level = |(number, level): (usize, &flow::Level)| {
            let flow::Level { stage, step, delay, .. } = *level;
            context! { stage, step, delay, writes => level.writes.clone(), ..exchange.context(number) }
        };
        context! {
            planes => list(flow.planes.iter().map(plane)),
            levels => list(flow.levels.iter().enumerate().map(level)),
            states => flow.states,
            lead => flow.halo[walk][0],
            lag => flow.halo[walk][1],
            depth => flow.planes.iter().map(|plane| plane.delay).max(),
            rounds => exchange.barriers(),
        }
    }
}

impl Source for Fused {
    const LABEL: &str = "stencil";

    fn wgsl(&self) -> Result<String> {
        let (layout, system, team) = (self.layout(), &self.system, self.team);
        let shelf = |&(element, number): &(Type, u32)| context! { type => element.cell_context(), number };
        let context = context! {
            steps => self.steps,
            workgroup_size => self.workgroup_size(),
            teams => self.teams,
            lanes => team.lanes.to_vec(),
            cells => team.cells.to_vec(),
            shuffles => team.shuffles,
            in_flight => team.in_flight,
            border_in_flight => self.border_in_flight(),
            walk_axis => team.walk(),
            across_axis => team.across(),
            halo => list(layout.halo.iter().map(|sides| sides.to_vec())),
            written => layout.written().to_vec(),
            shelves => list(layout.shelves().iter().map(shelf)),
            padding => layout.padding(),
            outside => system.outside.fold(),
            is_ring => system.outside == Edge::Periodic,
            channels => system.channels,
            has_border => layout.has_border(),
            has_seam => layout.has_seam,
            inner => layout.inner.context(team.walk()),
            border => layout.border.context(team.walk()),
            stages => system.stages.iter().enumerate().map(|(number, stage)| stage.context(system, number)).collect::<Result<Value>>()?,
            borders => list(layout.stages.iter().map(Border::context)),
            ..self.access.context(system)
        };
        render("stencil/fused.wgsl", context)
    }
}
