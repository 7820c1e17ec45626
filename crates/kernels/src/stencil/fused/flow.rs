//! How values flow through the steps of one pass.
//!
//! A team walks along one axis, a row in each turn. Each stage of each step is a *level*, and each version of a field
//! a *plane*. A level runs as many turns behind the loads as it needs for its taps to exist, and a plane keeps its last
//! rows in registers for as long as a level reads them.

use crate::stencil::system::{Sides, System, Tap, sides};

#[derive(Debug)]
pub(super) struct Plane {
    pub field: usize,
    /// The level that computes it. Without one, it is loaded.
    pub level: Option<usize>,
    /// How many turns after a row's own it gets that row.
    pub delay: u32,
    /// Rows that it keeps from earlier turns.
    pub kept: u32,
    /// The cells at the rim of the team's block that are stale for want of neighbours.
    stale: Sides<u32>,
}

/// A tap, as a row in registers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Read {
    pub plane: usize,
    /// Turns since the plane got that row.
    pub age: u32,
    pub offset: [i32; 3],
}

#[derive(Debug)]
pub(super) struct Level {
    pub stage: usize,
    pub step: u32,
    pub delay: u32,
    pub reads: Vec<Read>,
    pub writes: Vec<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Flow {
    pub planes: Vec<Plane>,
    pub levels: Vec<Level>,
    /// After each step, the plane of each stored field.
    pub states: Vec<Vec<usize>>,
    /// How far blocks must overlap.
    pub halo: Sides<u32>,
}

impl Flow {
    /// The flow of `steps` steps along the axis `walk`, where each stage reads its list of `taps`.
    pub fn new(system: &System, taps: &[&[Tap]], steps: u32, walk: usize) -> Self {
        let mut flow = Self::default();
        let mut latest = vec![None; system.fields.len()];
        for step in 0..steps {
            for (stage, taps) in taps.iter().enumerate() {
                let mut stale = Sides::<u32>::default();
                let mut reads = Vec::new();
                for tap in *taps {
                    let plane = flow.plane_of(&mut latest, tap.field);
                    for (axis, side) in sides() {
                        let needed = flow.planes[plane].stale[axis][side].saturating_add_signed(tap.toward(axis, side));
                        stale[axis][side] = stale[axis][side].max(needed);
                        flow.halo[axis][side] = flow.halo[axis][side].max(needed);
                    }
                    reads.push(Read { plane, age: 0, offset: tap.offset });
                }
                let (level, delay, first) = (Some(flow.levels.len()), stale[walk][1], flow.planes.len());
                for output in &system.stages[stage].outputs {
                    latest[output.field] = Some(flow.planes.len());
                    flow.planes.push(Plane { field: output.field, level, delay, kept: 0, stale });
                }
                flow.levels.push(Level { stage, step, delay, reads, writes: (first..flow.planes.len()).collect() });
            }
            let state = system.stored().map(|field| flow.plane_of(&mut latest, field)).collect();
            flow.states.push(state);
        }
        flow.load_late(walk);
        flow.keep_rows(walk);
        flow
    }

    fn plane_of(&mut self, latest: &mut [Option<usize>], field: usize) -> usize {
        *latest[field].get_or_insert_with(|| {
            self.planes.push(Plane { field, level: None, delay: 0, kept: 0, stale: Sides::default() });
            self.planes.len() - 1
        })
    }

    /// A row that is loaded no sooner than it is needed waits in no register.
    fn load_late(&mut self, walk: usize) {
        for (number, plane) in self.planes.iter_mut().enumerate().filter(|(_, plane)| plane.level.is_none()) {
            let needs = self.levels.iter().flat_map(|level| {
                let reads = level.reads.iter().filter(|read| read.plane == number);
                reads.map(|read| level.delay.saturating_add_signed(-read.offset[walk]))
            });
            // A field that no stage writes is stored as it is loaded, which must be within the walk.
            let is_stored = self.states.iter().any(|state| state.contains(&number));
            plane.delay = if is_stored { 0 } else { needs.min().unwrap_or(0) };
        }
    }

    fn keep_rows(&mut self, walk: usize) {
        for level in &mut self.levels {
            for read in &mut level.reads {
                let plane = &mut self.planes[read.plane];
                read.age = level.delay.saturating_add_signed(-read.offset[walk]) - plane.delay;
                plane.kept = plane.kept.max(read.age);
            }
        }
    }

    pub fn loaded(&self) -> impl Iterator<Item = &Plane> {
        self.planes.iter().filter(|plane| plane.level.is_none())
    }
}
