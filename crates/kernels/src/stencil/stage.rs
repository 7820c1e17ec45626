//! Fields that get new values at once, and the code that gives them.

use compute_core::Result;

use super::system::{Edge, Sides, System, Tap, sides};
use crate::expr::code::{self, Code};
use crate::expr::node::Operator;
use crate::template::{Value, context, list};

/// What one input of a stage's code stands for.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) enum Operand {
    /// The stage's tap with this number.
    Tap(usize),
    Coordinate(usize),
    Step,
    /// The `u32` in this word of the system's scalars.
    Number(u32),
    /// The same, plus the cell's coordinates times the strides in the next three words.
    Index(u32),
    /// The buffer of the view with this number, from that view's offset on.
    Table(usize),
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Output {
    pub field: usize,
    /// Of the taps that it depends on.
    pub reach: Sides<u32>,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Stage {
    pub code: Code,
    /// Where the code's scalars start among the system's.
    first_scalar: u32,
    operands: Vec<Operand>,
    pub taps: Vec<Tap>,
    pub outputs: Vec<Output>,
    /// Whether each instruction is the same for all cells of a step, as a source's waveform is. A fused kernel computes
    /// those before its loop.
    steady: Vec<bool>,
    /// The cost of the others.
    pub operations: u32,
}

impl Stage {
    /// The stage whose `code` gives `fields` their values.
    pub fn new(code: Code, first_scalar: u32, operands: Vec<Operand>, taps: Vec<Tap>, fields: &[usize]) -> Self {
        // How far a value reads, unless it is steady.
        let reach_of = |results: &[Option<Sides<u32>>], value| match value {
            code::Value::Result(i) => results[i as usize],
            code::Value::Scalar(_) => None,
            code::Value::Input(i) => match operands[i as usize] {
                Operand::Tap(tap) => {
                    Some([0, 1, 2].map(|axis| [0, 1].map(|side| taps[tap].toward(axis, side).max(0) as u32)))
                }
                Operand::Coordinate(_) | Operand::Index(_) => Some(Sides::default()),
                Operand::Step | Operand::Number(_) | Operand::Table(_) => None,
            },
        };
        let further =
            |a: Sides<u32>, b: Sides<u32>| [0, 1, 2].map(|axis| [0, 1].map(|side| a[axis][side].max(b[axis][side])));
        let (mut results, mut operations) = (Vec::with_capacity(code.instructions.len()), 0);
        for instruction in &code.instructions {
            let reach = instruction.operands.iter().filter_map(|&operand| reach_of(&results, operand)).reduce(further);
            operations += reach.map_or(0, |_| code.cost_of(instruction).min(1 << 12));
            results.push(reach);
        }
        let output = |(&field, &value)| Output { field, reach: reach_of(&results, value).unwrap_or_default() };
        let outputs = fields.iter().zip(&code.outputs).map(output).collect();
        let steady = results.iter().map(Option::is_none).collect();
        Self { code, first_scalar, operands, taps, outputs, steady, operations }
    }

    /// The sides at which `output` keeps its value, each with the number of cells that do.
    pub fn held(system: &System, output: &Output) -> impl Iterator<Item = (usize, usize, u32)> {
        let edges = system.fields[output.field].edges;
        sides()
            .filter(move |&(axis, side)| edges[axis][side] == Edge::Fixed && output.reach[axis][side] > 0)
            .map(|(axis, side)| (axis, side, output.reach[axis][side]))
    }

    /// The steady instructions whose results the cells need.
    fn handed_on(&self) -> impl Iterator<Item = usize> {
        let of_cells = self.code.instructions.iter().zip(&self.steady).filter(|(_, steady)| !**steady);
        let mut is_read = vec![false; self.steady.len()];
        for value in of_cells.flat_map(|(instruction, _)| &instruction.operands).chain(&self.code.outputs) {
            if let code::Value::Result(i) = value {
                is_read[*i as usize] = true;
            }
        }
        (0..is_read.len()).filter(move |&i| is_read[i] && self.steady[i])
    }

    /// For each instruction that checks a coordinate, the numbers of the outputs that depend on it.
    fn served(&self) -> Vec<Option<Vec<usize>>> {
        let instructions = &self.code.instructions;
        let mut served: Vec<_> =
            instructions.iter().map(|each| matches!(each.operator, Operator::Check(_)).then(Vec::new)).collect();
        for (number, &output) in self.code.outputs.iter().enumerate().filter(|_| self.code.reports()) {
            let (mut is_seen, mut values) = (vec![false; instructions.len()], vec![output]);
            while let Some(value) = values.pop() {
                if let code::Value::Result(i) = value
                    && !std::mem::replace(&mut is_seen[i as usize], true)
                {
                    served[i as usize].iter_mut().for_each(|outputs| outputs.push(number));
                    values.extend(&instructions[i as usize].operands);
                }
            }
        }
        served
    }

    /// What the macros of `shaders/stencil/stage.wgsl` take, for the stage with this `number` in `system`.
    pub fn context(&self, system: &System, number: usize) -> Result<Value> {
        let look_up = format!("look_up{number}");
        let operand = |operand: &Operand| match *operand {
            Operand::Tap(tap) => context! { kind => "tap", tap },
            Operand::Coordinate(axis) => context! { kind => "coordinate", axis },
            Operand::Step => context! { kind => "step" },
            Operand::Number(word) => context! { kind => "number", word },
            Operand::Index(word) => context! { kind => "index", word },
            Operand::Table(view) => context! { kind => "table", view },
        };
        let output = |output: &Output| {
            let held = Self::held(system, output).map(|(axis, side, cells)| context! { axis, side, cells });
            context! { field => output.field, held => list(held) }
        };
        let handed = |number: usize| context! { number, type => self.code.instructions[number].ty.register() };
        Ok(context! {
            expression => self.code.emit_from(self.first_scalar as usize, &look_up)?,
            look_up,
            served => self.served(),
            steady => self.steady.clone(),
            handed_on => list(self.handed_on().map(handed)),
            operands => list(self.operands.iter().map(operand)),
            taps => list(self.taps.iter().map(|tap| tap.field)),
            outputs => list(self.outputs.iter().map(output)),
        })
    }
}
