//! The one engine that runs every plan.

use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Plan, Role, Slot, Step, Word};
use crate::cache::Key;
use crate::capabilities::PADDING;
use crate::memory::Memory;
use crate::pipeline::{Pipeline, Signature};
use crate::queue::{Dispatch, Region};
use crate::{Capabilities, Error, Gpu, Result, Storage};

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
        self.0.programs.get_or_make(&Key::of(key), || self.compile(plan(self.capabilities())?))
    }

    fn compile(&self, plan: Plan) -> Result<Program> {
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
            let (label, text) = (step.shader.label, step.shader.wgsl()?);
            match Pipeline::new(self, label, wgpu::ShaderSource::Wgsl(text.as_str().into()), signature, plan.checks) {
                // wgpu's error lacks the place of a mistake. A browser logs its own, and is spared the parser's size.
                Err(error) if cfg!(not(target_family = "wasm")) => crate::wgsl::parse(label, &text).and(Err(error)),
                pipeline => pipeline.map(Arc::new),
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
        let scratch: Vec<_> =
            plan.sizes(Role::Scratch).map(|bytes| Storage::allocate(self, bytes)).collect::<Result<_>>()?;

        outputs.iter_mut().for_each(|output| output.renew());
        let (mut input, mut output, mut lent) = (inputs.iter(), outputs.iter(), scratch.iter());
        let next = |&(role, _): &(Role, u64)| match role {
            Role::Input => input.next().map(|storage| &storage.memory),
            Role::Output => output.next().map(|storage| &storage.memory),
            Role::Scratch => lent.next().map(|storage| &storage.memory),
        };
        let memory: SmallVec<[_; 8]> = plan.slots.iter().filter_map(next).collect();
        self.record(compiled, &memory, arguments)
            .inspect_err(|error| outputs.iter().for_each(|output| output.spoil(error)))
    }

    fn record(&self, compiled: &Compiled, memory: &[&Arc<Memory>], arguments: &[u32]) -> Result<()> {
        let region = |&Slot(slot): &Slot| Region {
            memory: memory[slot].clone(),
            offset: 0,
            bytes: padded(compiled.plan.slots[slot].1),
        };
        let word = |word: &Word| match *word {
            Word::Fixed(value) => value,
            Word::Argument(index) => arguments[index],
        };
        for (round, pipelines) in compiled.plan.rounds.iter().zip(&compiled.pipelines) {
            for (step, pipeline) in (0..round.times).flat_map(|_| round.steps.iter().zip(pipelines)) {
                let params: SmallVec<[u32; 32]> = step.params.iter().map(word).collect();
                let storage = step.reads.iter().chain(&step.writes).map(region).collect();
                let dispatch = Dispatch::new(pipeline.clone(), storage, step.grid);
                self.queue().dispatch(dispatch, &[bytemuck::cast_slice(&params)], step.work.cost())?;
            }
        }
        Ok(())
    }
}

fn padded(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(PADDING)
}

impl Plan {
    fn invalid(&self, what: String) -> Error {
        Error::Invalid(format!("{}: {what}", self.operation))
    }

    fn sizes(&self, wanted: Role) -> impl Iterator<Item = u64> {
        self.slots.iter().filter(move |(role, _)| *role == wanted).map(|&(_, bytes)| bytes)
    }

    /// Finds on the host what would otherwise fail a whole batch on the device.
    fn check(&self, capabilities: &Capabilities) -> Result<()> {
        for &(_, bytes) in &self.slots {
            capabilities.buffer_bytes::<u8>(self.operation, bytes.into())?;
        }
        let limits = &capabilities.limits;
        for step in self.steps() {
            for (what, value, limit) in [
                (
                    "workgroups along an axis",
                    step.grid.into_iter().fold(0, u32::max).into(),
                    limits.max_compute_workgroups_per_dimension.into(),
                ),
                ("bytes of parameters", padded(4 * step.params.len() as u64), crate::queue::max_uniform_bytes(limits)),
            ] {
                if value > limit {
                    return Err(Error::Limit(format!(
                        "{}: {value} {what}, past this device's limit of {limit}",
                        self.operation
                    )));
                }
            }
            let bound = || step.reads.iter().chain(&step.writes);
            if bound().any(|slot| slot.0 >= self.slots.len()) {
                return Err(self.invalid("a step binds a slot of another plan".into()));
            }
            if step
                .writes
                .iter()
                .any(|slot| self.slots[slot.0].0 == Role::Input || bound().filter(|s| *s == slot).count() > 1)
            {
                return Err(self.invalid("a step writes an input, or a buffer that it binds twice".into()));
            }
        }
        Ok(())
    }

    fn check_buffers<'a>(
        &self,
        gpu: &Gpu,
        role: Role,
        given: impl ExactSizeIterator<Item = &'a Storage>,
    ) -> Result<()> {
        let what = if role == Role::Input { "an input" } else { "an output" };
        let needed = self.sizes(role).count();
        if given.len() != needed {
            return Err(self.invalid(format!("{} buffers given as {what}, {needed} needed", given.len())));
        }
        for (storage, bytes) in given.zip(self.sizes(role)) {
            gpu.check_same(storage.gpu(), self.operation, what)?;
            if storage.bytes() != bytes {
                return Err(self.invalid(format!("{what} has {} bytes, where {bytes} are needed", storage.bytes())));
            }
        }
        Ok(())
    }
}
