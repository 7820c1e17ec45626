//! The one engine that runs every plan.

use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use smallvec::SmallVec;

use super::check::{check_apart, lacks_padding, padded};
use super::{Plan, Role, Slot, Status, Step, Word, Work};
use crate::cache::Key;
use crate::memory::Memory;
use crate::pipeline::{Pipeline, Signature};
use crate::profile::{Kind, Purpose};
use crate::queue::{Dispatch, Region};
use crate::wgsl::Text;
use crate::{Capabilities, Gpu, Result, Storage, transfer};

/// A [`Plan`] whose shaders are compiled for one device. Clones are cheap.
#[derive(Clone)]
pub struct Program(Arc<Compiled>);

struct Compiled {
    plan: Plan,
    /// For each round, for each step.
    pipelines: Vec<Vec<Arc<Pipeline>>>,
    arguments: usize,
    gpu_id: u64,
}

impl Program {
    /// The plan that it runs.
    pub fn plan(&self) -> &Plan {
        &self.0.plan
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.plan().operation).finish()
    }
}

impl Gpu {
    /// The program for `key`, from the cache or by compiling what `plan` returns.
    ///
    /// The cache knows a key by its type and by the bytes that it feeds to a hasher, so it must hold all that the plan
    /// depends on, and derive `Hash`.
    pub fn program<K: Hash + 'static>(
        &self,
        key: &K,
        plan: impl FnOnce(&Capabilities) -> Result<Plan>,
    ) -> Result<Program> {
        let mut plan = Some(plan);
        self.program_for(&Key::of(key), &mut || plan.take().expect("it is called once")(self.capabilities()))
    }

    /// All of [`program`](Self::program) that is the same for every key, and so is built once.
    fn program_for(&self, key: &Key, plan: &mut dyn FnMut() -> Result<Plan>) -> Result<Program> {
        let program = self.program_cache().get_or_make(key, || self.prepare(plan()?))?;
        if cfg!(target_family = "wasm") {
            // A browser refuses a shader only after its program has been cached.
            program.0.pipelines.iter().flatten().try_for_each(|pipeline| pipeline.check())?;
        }
        Ok(program)
    }

    /// The programs in the cache, the one used last first. Their steps show the WGSL that any operation ran.
    pub fn programs(&self) -> Vec<Program> {
        self.program_cache().values()
    }

    fn prepare(&self, plan: Plan) -> Result<Program> {
        plan.check(self.capabilities())?;
        let pipelines = (plan.rounds.iter())
            .map(|round| round.steps.iter().map(|step| self.pipeline(&plan, step)).collect())
            .collect::<Result<_>>()?;
        let needs = |word: &Word| if let Word::Argument(index) = word { index.saturating_add(1) } else { 0 };
        let arguments = plan.steps().flat_map(|step| &step.params).map(needs).max().unwrap_or(0);
        Ok(Program(Arc::new(Compiled { plan, pipelines, arguments, gpu_id: self.0.id })))
    }

    fn pipeline(&self, plan: &Plan, step: &Step) -> Result<Arc<Pipeline>> {
        let signature = Signature {
            uniforms: vec![padded(4 * step.params.len() as u64)],
            writes: [vec![false; step.reads.len()], vec![true; step.writes.len()]].concat(),
        };
        let key = Key::clone(&step.shader.key).and(&signature).and(&plan.checks);
        self.0.pipelines.get_or_make(&key, || {
            let _compiling = self.queue().probe().span(Kind::Compile, step.shader.label);
            let (label, mut text) = (step.shader.label, step.shader.wgsl()?);
            if crate::driver_faults::redefines_aliases(self.info()) {
                text = super::aliases::expand(text);
            }
            match Pipeline::new(self, label, wgpu::ShaderSource::Wgsl(text.as_str().into()), signature, plan.checks) {
                // wgpu's error lacks the place of a mistake. A browser logs its own, and is spared the parser's size.
                Err(error) if cfg!(not(target_family = "wasm")) => {
                    let text = Text { file: label, source: &text };
                    text.parse().and_then(|module| text.validate(&module, self.capabilities().features)).and(Err(error))
                }
                pipeline => pipeline,
            }
        })
    }

    /// Queues `program` on `inputs` and `outputs`, each in the order in which its plan declared them.
    pub fn run(
        &self,
        program: &Program,
        inputs: &[&Storage],
        outputs: &mut [&mut Storage],
        arguments: &[u32],
    ) -> Result<()> {
        let (compiled, plan) = (&*program.0, program.plan());
        if compiled.gpu_id != self.0.id {
            return Err(plan.invalid("the program was compiled for another device".into()));
        }
        if arguments.len() < compiled.arguments {
            return Err(plan.invalid(format!("{} arguments given, {} needed", arguments.len(), compiled.arguments)));
        }
        plan.check_buffers(self, Role::Input, inputs.iter().copied())?;
        plan.check_buffers(self, Role::Output, outputs.iter().map(|output| &**output))?;
        if inputs
            .iter()
            .copied()
            .chain(outputs.iter().map(|output| &**output))
            .any(|storage| storage.memory.block.is_shared())
        {
            check_apart(plan.operation, inputs, outputs)?;
            if inputs.iter().copied().chain(outputs.iter().map(|output| &**output)).any(lacks_padding) {
                return self.run_on_copies(program, inputs, outputs, arguments);
            }
        }

        let scratch: Vec<_> =
            plan.sizes(Role::Scratch).map(|bytes| Storage::allocate(self, bytes)).collect::<Result<_>>()?;
        outputs.iter_mut().zip(plan.updates()).filter(|(_, updates)| !updates).for_each(|(output, _)| output.renew());
        let (mut input, mut output, mut lent) = (inputs.iter(), outputs.iter(), scratch.iter());
        let next = |&(role, _): &(Role, u64)| match role {
            Role::Input => input.next().map(|storage| &storage.memory),
            Role::Output | Role::Update => output.next().map(|storage| &storage.memory),
            Role::Scratch => lent.next().map(|storage| &storage.memory),
        };
        let memory: SmallVec<[_; 8]> = plan.slots.iter().filter_map(next).collect();
        let verify = |Status { slot: Slot(slot), complaint }| {
            let holder = &scratch[plan.slots[..slot].iter().filter(|(role, _)| *role == Role::Scratch).count()];
            let spoils = outputs.iter().map(|output| output.memory.clone()).collect();
            self.queue().verify(holder, 0, spoils, Box::new(complaint))
        };
        (self.record(compiled, &memory, arguments).and_then(|()| plan.status.map_or(Ok(()), verify)))
            .inspect_err(|error| outputs.iter().for_each(|output| output.spoil(error)))
    }

    /// Runs a program some of whose buffers were imported, and end inside a quad.
    fn run_on_copies(
        &self,
        program: &Program,
        inputs: &[&Storage],
        outputs: &mut [&mut Storage],
        arguments: &[u32],
    ) -> Result<()> {
        let copy = |from: &Storage, to: &Storage| {
            let _hidden = self.hidden_copy("padding an imported buffer");
            transfer::copy(self, from.words(), to.words())
        };
        let stand_in =
            |storage: &Storage| lacks_padding(storage).then(|| Storage::allocate(self, storage.bytes())).transpose();
        let padded_inputs: Vec<_> = inputs.iter().map(|input| stand_in(input)).collect::<Result<_>>()?;
        let mut padded_outputs: Vec<_> = outputs.iter().map(|output| stand_in(output)).collect::<Result<_>>()?;
        let updated = outputs.iter().map(|output| &**output).zip(&padded_outputs).zip(program.plan().updates());
        let updated = updated.filter_map(|(pair, updates)| updates.then_some(pair));
        for (input, padded) in inputs.iter().copied().zip(&padded_inputs).chain(updated) {
            padded.iter().try_for_each(|padded| copy(input, padded))?;
        }
        let read: Vec<_> =
            inputs.iter().zip(&padded_inputs).map(|(input, padded)| padded.as_ref().unwrap_or(input)).collect();
        let mut written: Vec<_> = outputs
            .iter_mut()
            .zip(&mut padded_outputs)
            .map(|(output, padded)| padded.as_mut().unwrap_or(output))
            .collect();
        self.run(program, &read, &mut written, arguments)?;
        for (output, padded) in outputs.iter_mut().zip(padded_outputs) {
            if let Some(padded) = padded {
                output.renew();
                copy(&padded, output)?;
            }
        }
        Ok(())
    }

    fn record(&self, compiled: &Compiled, memory: &[&Arc<Memory>], arguments: &[u32]) -> Result<()> {
        let region = |&Slot(slot): &Slot| Region {
            memory: memory[slot].clone(),
            offset: 0,
            bytes: padded(compiled.plan.slots[slot].1),
        };
        let word = |word: &Word, repeat: u64| match *word {
            Word::Fixed(value) => value,
            Word::Argument(index) => arguments[index],
            Word::Repeat => repeat as u32,
        };
        compiled.plan.zeroed.iter().try_for_each(|slot| transfer::clear_in_pass(self, region(slot)))?;
        for (round, pipelines) in compiled.plan.rounds.iter().zip(&compiled.pipelines) {
            let steps =
                |repeat| round.steps.iter().zip(pipelines).map(move |(step, pipeline)| (repeat, step, pipeline));
            for (repeat, step, pipeline) in (0..round.times).flat_map(steps) {
                let params: SmallVec<[u32; 32]> = step.params.iter().map(|param| word(param, repeat)).collect();
                let storage = step.reads.iter().chain(&step.writes).map(region).collect();
                let work = Work { operations: step.work.operations.saturating_mul(step.shader.speed_up), ..step.work };
                let purpose = Purpose::step(compiled.plan.operation, work, compiled.plan.checks);
                let dispatch = Dispatch::new(pipeline.clone(), storage, step.grid, purpose);
                self.queue().dispatch(dispatch, &[bytemuck::cast_slice(&params)], step.work.cost())?;
            }
        }
        Ok(())
    }
}
