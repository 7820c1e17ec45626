//! Which team steps a system, and how many steps it fuses.
//!
//! Each team and number of steps that fits the device is [priced](price), and the cheapest wins. Of the grid's size
//! only the class counts, so that a rule has few variants.

mod bands;
mod knobs;
mod price;
mod teams;

use compute_core::wgpu::DeviceType;
use compute_core::{Capabilities, Error, Result};

pub(super) use self::bands::share_out;
use self::knobs::Taste;
pub(crate) use self::knobs::knobs;
use super::Field;
use super::boundary::Boundaries;
use super::fused::{Fused, Layout, MAX_TAPS, Team};
use super::lower::Lowering;
use super::memory::Strides;
use super::plan::{Job, Target};
use super::system::X;
use crate::element::Type;

/// The numbers of steps in a pass that are tried.
const DEPTHS: [u32; 12] = [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32];

/// What a user has asked for.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Options {
    pub steps_per_pass: Option<u32>,
    pub team: Option<Team>,
    pub unfused: bool,
}

impl Options {
    fn is_asked(self) -> bool {
        self.steps_per_pass.is_some() || self.team.is_some()
    }
}

/// How large a fused kernel may be.
#[derive(Clone, Copy, PartialEq)]
struct Budget {
    /// A lane's registers that hold cells.
    registers: u32,
    /// The registers of a whole workgroup.
    of_workgroup: u32,
    /// Operations in the unrolled loop.
    code: u32,
    in_flight: u32,
}

impl Budget {
    fn preferred(capabilities: &Capabilities) -> Self {
        let usual = Self { registers: 128, of_workgroup: 1 << 16, code: 4000, in_flight: 6 };
        match capabilities.device_type {
            // No pipeline may take 10 s to compile.
            _ if capabilities.compiles_slowly => Self { registers: 96, code: 600, in_flight: 2, ..usual },
            // Compiling takes longer than most runs, and caches hide the wait for memory.
            DeviceType::Cpu => Self { code: 400, in_flight: 1, ..usual },
            // These have 255 registers for a lane.
            DeviceType::DiscreteGpu => Self { registers: 176, ..usual },
            _ => usual,
        }
    }

    /// What a user may ask for. Past this, compiling takes seconds.
    fn largest(capabilities: &Capabilities) -> Self {
        let code = if capabilities.compiles_slowly { 900 } else { 8000 };
        Self { registers: 400, of_workgroup: u32::MAX, code, ..Self::preferred(capabilities) }
    }

    fn holds(&self, fused: &Fused, layout: &Layout) -> bool {
        let Team { cells: [rows, columns], in_flight, .. } = fused.team;
        let operations = fused.system.operations() + layout.border_operations() + fused.system.stored().count() as u32;
        let steady = fused
            .system
            .stages
            .iter()
            .map(|stage| stage.code.instructions.len().saturating_sub(stage.operations as usize));
        let before_loop = steady.sum::<usize>() as u64 * u64::from(fused.steps);
        let registers = layout.registers(&fused.system);
        registers <= self.registers
            && (registers + 24) * fused.workgroup_size() <= self.of_workgroup
            && u64::from(in_flight * fused.steps * rows * columns) * u64::from(operations) + before_loop
                <= self.code.into()
            && layout.workgroup_bytes() <= fused.room
            && !layout.written().contains(&0)
    }
}

impl Job {
    /// Whether the grid is so small that a pass takes little more than its launch.
    pub(super) fn is_small(&self, capabilities: &Capabilities) -> bool {
        self.steps > 1 && self.shape.iter().product::<u32>() <= capabilities.cores() * 8192
    }

    /// The kernel of `team` for `steps` steps, if it is right on this grid and within `budget`.
    fn fuse(&self, capabilities: &Capabilities, budget: Budget, team: Team, steps: u32) -> Option<(Fused, Layout)> {
        // A lane computes the rule thousands of times, and a driver may cut the loops in it short.
        if self.system.stages.iter().any(|stage| stage.code.most_calls(capabilities) < u32::MAX) {
            return None;
        }
        let fused = Fused {
            system: self.system.clone(),
            steps,
            team,
            teams: teams::side_by_side(capabilities, team),
            room: capabilities.limits.max_compute_workgroup_storage_size,
            access: self.usual_access(capabilities, team.cells[1]),
            ragged: !self.shape[X].is_multiple_of(team.cells[1]),
        };
        let layout = fused.layout();
        (layout.suits(self.shape) && budget.holds(&fused, &layout)).then_some((fused, layout))
    }
}

pub(super) fn direct_workgroup_size(capabilities: &Capabilities) -> u32 {
    capabilities.max_workgroup_size().min(256)
}

/// The fused kernel for a full pass, or `None` if the direct one is to run. With `must_fuse` that is only if none fits.
pub(super) fn choose(job: &Job, capabilities: &Capabilities, must_fuse: bool) -> Result<Option<Fused>> {
    choose_by(Taste::of(job, capabilities), job, capabilities, must_fuse)
}

fn choose_by(taste: Taste, job: &Job, capabilities: &Capabilities, must_fuse: bool) -> Result<Option<Fused>> {
    let Options { steps_per_pass, team, unfused } = job.options;
    if steps_per_pass == Some(0) {
        return Err(Error::Invalid("stencil: 0 steps a pass; it must be at least 1".into()));
    }
    if unfused || job.steps == 0 {
        return Ok(None);
    }
    let (is_asked, budget, usual) = (job.options.is_asked(), taste.budget, Taste::usual(capabilities));
    // No grid leaves a processor waiting for launches.
    let is_small = job.is_small(capabilities) && capabilities.device_type != DeviceType::Cpu;
    let mut teams = match team {
        Some(team) => teams::check(capabilities, &job.system, team).map(|()| vec![team])?,
        None if job.system.stages.iter().any(|stage| stage.taps.len() > MAX_TAPS) => Vec::new(),
        None => teams::candidates(job, capabilities, is_small, budget.in_flight),
    };
    teams.retain(|team| taste.likes(team));
    let deepest = DEPTHS[DEPTHS.len() - 1];
    let fuse = |team, steps| (steps <= deepest).then(|| job.fuse(capabilities, budget, team, steps)).flatten();

    let mut depths = steps_per_pass.map_or(DEPTHS.to_vec(), |steps| vec![steps]);
    depths.iter_mut().for_each(|steps| *steps = job.steps.min((*steps).into()) as u32);
    depths.dedup();
    let fitting = teams.iter().flat_map(|&team| depths.iter().map_while(move |&steps| fuse(team, steps)));
    let priced = fitting
        .map(|(fused, layout)| (price::fused(capabilities, &fused, &layout, job.steps, is_small, taste.memory), fused));
    match priced.min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((price, fused)) => {
            Ok((must_fuse || is_asked || price < price::direct(&job.system, is_small, taste.memory)).then_some(fused))
        }
        None if !is_asked && taste != usual => choose_by(usual, job, capabilities, must_fuse),
        None if team.is_none() && depths[0] == 1 => Ok(None),
        None => {
            let most = teams.iter().map(|&team| (1..).map_while(|steps| fuse(team, steps)).count()).max().unwrap_or(0);
            Err(Error::Limit(match team {
                Some(team) if most == 0 => format!("stencil: this rule on this grid and device does not fit {team:?}"),
                _ => format!(
                    "stencil: {} steps a pass, where this rule on this grid and device allows at most {}",
                    steps_per_pass.unwrap_or(1),
                    most.max(1)
                ),
            }))
        }
    }
}

/// Whether a 5-point rule on a large grid is fused by shuffles, and by how many steps.
pub(crate) fn five_point_path(capabilities: &Capabilities) -> Option<(bool, u32)> {
    let (u, grid, boundaries) = (Field::<f32>::new("u"), [4096; 2], Boundaries::default());
    let around = [[-1, 0], [1, 0], [0, -1], [0, 1]].into_iter().fold(u.at([0, 0]), |sum, offset| sum + u.at(offset));
    let mut lowering = Lowering::new(&grid, &boundaries);
    lowering.declare(&u.named, Some(0), Some(0)).ok()?;
    lowering.stage(&vec![(u.named.clone(), (around * 0.2).stored())], 1).ok()?;
    let shape = [1, 4096, 4096];
    let job = Job {
        operation: "stencil",
        system: lowering.system.into(),
        shape,
        steps: 480,
        buffers: vec![(Type::F32, 4 << 24)],
        views: vec![Strides::stacked(1, shape, shape[X])],
        target: Target::Exact,
        probes: 0,
        options: Options::default(),
    };
    choose(&job, capabilities, true).ok()?.map(|fused| (fused.team.shuffles, fused.steps))
}
