//! Plans: what an algorithm wants the GPU to do, as plain data.
//!
//! An algorithm turns shapes and [`Capabilities`](crate::Capabilities) into a [`Plan`]. [`Gpu::program`] compiles and
//! caches it, and [`Gpu::run`] runs it on buffers. Pooling, batching and limits are the engine's concern.
//!
//! ```
//! use compute_core::plan::{Plan, Shader, Source, Step, Word, Work};
//! use compute_core::{Gpu, Result};
//!
//! #[derive(Hash)]
//! struct Fill;
//!
//! impl Source for Fill {
//!     const LABEL: &str = "fill";
//!     fn wgsl(&self) -> Result<String> {
//!         Ok("@group(0) @binding(0) var<uniform> value: u32;
//!             @group(0) @binding(1) var<storage, read_write> out: array<u32>;
//!             @compute @workgroup_size(4)
//!             fn main(@builtin(local_invocation_index) i: u32) { out[i] = value + i; }".into())
//!     }
//! }
//!
//! let gpu = Gpu::open().wait()?;
//! let program = gpu.program(&Fill, |_| {
//!     let mut plan = Plan::builder("fill");
//!     let writes = vec![plan.output(16)];
//!     let params = vec![Word::Argument(0)];
//!     let work = Work { bytes: 16, operations: 4 };
//!     plan.step(Step { shader: Shader::new(Fill), params, reads: vec![], writes, grid: [1, 1, 1], work });
//!     Ok(plan.build())
//! })?;
//! let mut out = gpu.empty::<u32>(4)?;
//! gpu.run(&program, &[], &mut [out.storage_mut()], &[10])?;
//! assert_eq!(out.read().wait()?, [10, 11, 12, 13]);
//! # Ok::<(), compute_core::Error>(())
//! ```

mod aliases;
mod check;
mod engine;
mod shader;

pub use engine::Program;
pub use shader::{Shader, Source};

use crate::Error;
#[cfg(doc)]
use crate::Gpu;
pub use crate::kernel::UserFunction;
use crate::pipeline::Checks;

/// One of a plan's buffers. It is bound at its declared size, rounded up to 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Input,
    Output,
    /// An output that keeps what is not written.
    Update,
    Scratch,
}

/// Four bytes of a step's uniform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// A value that is part of the plan.
    Fixed(u32),
    /// The argument with this index, given at each run.
    Argument(usize),
    /// How many times the steps that [repeat](PlanBuilder::repeat) with this one have run before.
    Repeat,
}

/// How much a step does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// Bytes read from and written to device memory.
    pub bytes: u64,
    /// Arithmetic operations.
    pub operations: u64,
}

impl Work {
    /// One number for both, in operations. A byte takes as long as about eight of them.
    pub fn cost(self) -> u64 {
        self.operations.saturating_add(self.bytes.saturating_mul(8))
    }

    /// The work of `count` such steps.
    #[must_use]
    pub fn times(self, count: u64) -> Self {
        Self { bytes: self.bytes.saturating_mul(count), operations: self.operations.saturating_mul(count) }
    }
}

/// One dispatch.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// What runs.
    pub shader: Shader,
    /// The contents of its uniform.
    pub params: Vec<Word>,
    /// The buffers that it binds read-only.
    pub reads: Vec<Slot>,
    /// The buffers that it binds read-write.
    pub writes: Vec<Slot>,
    /// Workgroups along each axis.
    pub grid: [u32; 3],
    /// What it costs.
    pub work: Work,
}

/// Steps that run in order, `times` over.
#[derive(Clone, Debug)]
struct Round {
    times: u64,
    steps: Vec<Step>,
}

/// Buffers and the steps over them.
#[derive(Clone, Debug)]
pub struct Plan {
    operation: &'static str,
    slots: Vec<(Role, u64)>,
    rounds: Vec<Round>,
    zeroed: Vec<Slot>,
    status: Option<Status>,
    checks: Checks,
}

/// Where steps report what only the device can check.
#[derive(Clone, Copy, Debug)]
struct Status {
    slot: Slot,
    complaint: fn(u32) -> Error,
}

impl Plan {
    /// Starts a plan. Its errors begin with `operation`.
    pub fn builder(operation: &'static str) -> PlanBuilder {
        let (slots, rounds, zeroed) = Default::default();
        PlanBuilder(Self { operation, slots, rounds, zeroed, status: None, checks: Checks::On })
    }

    /// The size of each output.
    pub fn output_bytes(&self) -> impl Iterator<Item = u64> {
        self.sizes(Role::Output)
    }

    /// The steps in order, a repeated one once.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.rounds.iter().flat_map(|round| &round.steps)
    }
}

/// A [`Plan`] in the making.
#[derive(Debug)]
pub struct PlanBuilder(Plan);

impl PlanBuilder {
    fn slot(&mut self, role: Role, bytes: u64) -> Slot {
        self.0.slots.push((role, bytes));
        Slot(self.0.slots.len() - 1)
    }

    /// Declares the next input, of exactly `bytes`.
    pub fn input(&mut self, bytes: u64) -> Slot {
        self.slot(Role::Input, bytes)
    }

    /// Declares the next output, of exactly `bytes`. The steps write all of it, without reading what it held before.
    pub fn output(&mut self, bytes: u64) -> Slot {
        self.slot(Role::Output, bytes)
    }

    /// Declares the next output, of exactly `bytes`, as one that the steps may read, and need not write whole.
    pub fn update(&mut self, bytes: u64) -> Slot {
        self.slot(Role::Update, bytes)
    }

    /// The plan's one status word, which starts each run as 0. If the steps leave anything else there, the error that
    /// `complaint` makes of it sticks to all outputs.
    pub fn status(&mut self, complaint: fn(u32) -> Error) -> Slot {
        let slot = self.0.status.map(|status| status.slot).unwrap_or_else(|| {
            let slot = self.scratch(4);
            self.zero(slot);
            slot
        });
        self.0.status.insert(Status { slot, complaint }).slot
    }

    /// Declares a buffer that the engine lends for each run.
    pub fn scratch(&mut self, bytes: u64) -> Slot {
        self.slot(Role::Scratch, bytes)
    }

    /// Has an output or a scratch buffer start each run as zeros, which counts as writing it.
    pub fn zero(&mut self, slot: Slot) {
        self.0.zeroed.push(slot);
    }

    /// Leaves the zeroing of `slot`, such as the [status](Self::status) word, to the first step, which saves a dispatch.
    pub fn zero_in_first_step(&mut self, slot: Slot) {
        self.0.zeroed.retain(|&other| other != slot);
    }

    /// Adds a step.
    pub fn step(&mut self, step: Step) {
        self.repeat(1, [step]);
    }

    /// Adds steps that run in order, `times` over.
    #[inline(never)]
    pub fn repeat(&mut self, times: u64, steps: impl IntoIterator<Item = Step>) {
        if times > 0 {
            self.0.rounds.push(Round { times, steps: steps.into_iter().collect() });
        }
    }

    /// Finishes the plan.
    pub fn build(self) -> Plan {
        self.0
    }

    /// Finishes a plan whose shaders run without wgpu's run-time checks. Integer division stays checked.
    ///
    /// # Safety
    ///
    /// Whatever the buffers and arguments hold, every step must index inside its bindings and arrays, leave every
    /// loop, and write workgroup memory before it reads it.
    pub unsafe fn build_unchecked(self) -> Plan {
        Plan { checks: Checks::Off, ..self.0 }
    }
}
