//! An expression's code, its length and a device, to steps.

use std::collections::HashMap;

use compute_core::plan::{Plan, Program, Shader, Source, Step, Word, Work};
use compute_core::{Capabilities, Gpu, Result};
use minijinja::context;
use smallvec::SmallVec;

use super::{split, tuning};
use crate::dispatch::{check_workgroup, spread};
use crate::expr::code::{Code, Value};
use crate::template::render;

const ELEMENT_BYTES: u64 = 4;
const QUAD_BYTES: u64 = 4 * ELEMENT_BYTES;

/// All that a map's plan depends on.
#[derive(Hash)]
pub(super) struct Map {
    pub operation: &'static str,
    pub element: &'static str,
    pub code: Code,
    /// For each input, whether it is a single element that stands for all.
    pub is_scalar: SmallVec<[bool; 8]>,
    /// The size of the output, and of each input that is no scalar.
    pub bytes: u64,
    pub workgroup_size: Option<u32>,
}

#[derive(Hash)]
struct MapShader {
    element: &'static str,
    code: Code,
    is_scalar: Vec<bool>,
    outputs: Vec<u32>,
    workgroup_size: u32,
}

impl Source for MapShader {
    const LABEL: &str = "map";

    fn wgsl(&self) -> Result<String> {
        let Self { element, workgroup_size, .. } = *self;
        let (inputs, outputs) = (self.is_scalar.clone(), self.outputs.clone());
        render("map.wgsl", context! { element, workgroup_size, inputs, outputs, expression => self.code.emit(element) })
    }
}

impl Map {
    pub fn program(&self, gpu: &Gpu) -> Result<Program> {
        gpu.program(self, |capabilities| self.plan(capabilities))
    }

    fn plan(&self, capabilities: &Capabilities) -> Result<Plan> {
        let workgroup_size =
            self.workgroup_size.unwrap_or(tuning::WORKGROUP_SIZE.min(capabilities.max_workgroup_size()));
        check_workgroup(capabilities, self.operation, workgroup_size, 0)?;
        let quads = self.bytes.div_ceil(QUAD_BYTES) as u32;
        let bindings = tuning::kernel_bindings(capabilities);
        let last = self.code.instructions.len() as u32 - 1;

        let mut plan = Plan::builder(self.operation);
        let input_bytes = self.is_scalar.iter().map(|&is_scalar| if is_scalar { ELEMENT_BYTES } else { self.bytes });
        let mut slots: HashMap<_, _> =
            input_bytes.zip(0..).map(|(bytes, i)| (Value::Input(i), plan.input(bytes))).collect();
        let mut free = Vec::new();
        for part in split::split(&self.code, tuning::KERNEL_OPERATIONS, bindings as usize) {
            for &(_, result) in &part.outputs {
                let slot = if result == last {
                    plan.output(self.bytes)
                } else {
                    free.pop().unwrap_or_else(|| plan.scratch(self.bytes))
                };
                slots.insert(Value::Result(result), slot);
            }
            let reads: Vec<_> = part.inputs.iter().map(|input| slots[input]).collect();
            let writes: Vec<_> = part.outputs.iter().map(|&(_, result)| slots[&Value::Result(result)]).collect();
            free.extend(part.spent.iter().map(|&result| slots[&Value::Result(result)]));

            let quad = Work {
                bytes: (reads.len() + writes.len()) as u64 * QUAD_BYTES,
                operations: 4 * part.code.instructions.len() as u64,
            };
            let scalars = part.scalars.iter().map(|&scalar| Word::Argument(scalar as usize));
            let params = [quads, 0, 0, 0].map(Word::Fixed).into_iter().chain(scalars).collect();
            let shader = Shader::new(MapShader {
                element: self.element,
                is_scalar: part
                    .inputs
                    .iter()
                    .map(|input| matches!(input, Value::Input(i) if self.is_scalar[*i as usize]))
                    .collect(),
                outputs: part.outputs.iter().map(|&(result, _)| result).collect(),
                code: part.code,
                workgroup_size,
            });
            let one = Step { shader, params, reads, writes, grid: [1; 3], work: quad.times(workgroup_size.into()) };
            plan.repeat(1, spread(capabilities, &one, quads.div_ceil(workgroup_size)));
        }
        // SAFETY: the kernel indexes below `quads`, and every buffer but a scalar is bound as that many quads. It
        // has no loop and no workgroup memory.
        Ok(unsafe { plan.build_unchecked() })
    }
}
