//! The layout of the kernel that fuses nothing, `shaders/stencil/direct.wgsl`.

use std::sync::Arc;

use compute_core::Result;
use compute_core::plan::Source;

use super::memory::Access;
use super::system::{Edge, System, Tap, sides};
use crate::template::{context, list, render};

#[derive(Hash)]
pub(super) struct Direct {
    pub system: Arc<System>,
    /// Without one it copies the state.
    pub stage: Option<usize>,
    pub access: Access,
    pub workgroup_size: u32,
}

impl Source for Direct {
    const LABEL: &str = "stencil";

    fn wgsl(&self) -> Result<String> {
        let (system, stage) = (&*self.system, self.stage.map(|stage| &self.system.stages[stage]));
        let is_computed = |field| stage.is_some_and(|stage| stage.outputs.iter().any(|output| output.field == field));

        // Taps share their folded coordinates.
        let mut shifts = Vec::new();
        let tap = |tap: &Tap| {
            let edges = system.fields[tap.field].edges;
            let numbers = [0, 1, 2].map(|axis| {
                let cells = tap.offset[axis];
                let shift = (axis, cells, edges[axis][usize::from(cells > 0)].fold());
                shifts.iter().position(|known| *known == shift).unwrap_or_else(|| {
                    shifts.push(shift);
                    shifts.len() - 1
                })
            });
            let constants = sides().filter_map(|(axis, side)| match (edges[axis][side], tap.toward(axis, side)) {
                (Edge::Constant(word), cells @ 1..) => Some(context! { axis, side, cells, word }),
                _ => None,
            });
            context! { field => tap.field, shifts => numbers.to_vec(), constants => list(constants) }
        };
        let taps = list(stage.iter().flat_map(|stage| &stage.taps).map(tap));
        let context = context! {
            taps,
            shifts => list(shifts.iter().map(|&(axis, cells, fold)| context! { axis, cells, fold })),
            stage => self.stage.map(|number| system.stages[number].context(system, number)).transpose()?,
            copied => list(system.stored().filter(|&field| !is_computed(field))),
            workgroup_size => self.workgroup_size,
            ..self.access.context(system)
        };
        render("stencil/direct.wgsl", context)
    }
}
