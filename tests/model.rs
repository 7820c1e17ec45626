//! Random sequences of calls against a model on the host, under a budget that makes allocations fail.

use std::collections::VecDeque;

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Error, Pending};

use crate::harness::{Outcome, builder, words};

const MIX: &str = "
    @group(0) @binding(0) var<storage> x: array<u32>;
    @group(0) @binding(1) var<storage, read_write> y: array<u32>;
    @group(0) @binding(2) var<uniform> factor: u32;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] = y[id.x] * factor + x[id.x]; }";

/// Buffers, each with what it should hold.
pub struct Model {
    gpu: Gpu,
    rng: Rng,
    mix: Kernel,
    add: VectorAdd<u32>,
    buffers: Vec<(Buffer<u32>, Vec<u32>)>,
    reads: VecDeque<(Pending<'static, Vec<u32>>, Vec<u32>)>,
    pub failed_allocations: usize,
    pub checked_reads: usize,
}

impl Model {
    pub fn new(gpu: &Gpu, seed: u64) -> Result<Self, Error> {
        let (mix, add, rng) = (Kernel::new(gpu, MIX)?, VectorAdd::builder().build(gpu)?, Rng::with_seed(seed));
        Ok(Self {
            gpu: gpu.clone(),
            rng,
            mix,
            add,
            buffers: Vec::new(),
            reads: VecDeque::new(),
            failed_allocations: 0,
            checked_reads: 0,
        })
    }

    /// Makes `calls` random calls, and then checks every buffer.
    pub async fn run(&mut self, calls: usize) -> Outcome {
        for _ in 0..calls {
            match self.call() {
                Err(Error::OutOfMemory(_)) => self.failed_allocations += 1,
                other => other?,
            }
            if self.buffers.len() < 2 {
                // With nothing to read, nothing else would let a browser free what queued work holds.
                self.gpu.finish().await?;
            }
            self.settle(6).await?;
        }
        self.reads.extend(self.buffers.iter().map(|(buffer, host)| (buffer.read(), host.clone())));
        self.settle(0).await
    }

    async fn settle(&mut self, left: usize) -> Outcome {
        while self.reads.len() > left
            && let Some((read, expected)) = self.reads.pop_front()
        {
            assert!(read.await? == expected, "a read differs from the model");
            self.checked_reads += 1;
        }
        Ok(())
    }

    /// The model changes only after the call has succeeded, so a failed one must have changed nothing.
    fn call(&mut self) -> Outcome {
        let Self { gpu, rng, buffers, .. } = self;
        if buffers.len() < 2 || (buffers.len() < 12 && rng.u8(..6) == 0) {
            let bits = rng.u32(1..16);
            let len = rng.usize(1..1 << bits);
            let host = if rng.bool() { words(rng, len) } else { vec![0; len] };
            buffers.push((if host[0] == 0 { gpu.zeros(len) } else { gpu.upload(&host) }?, host));
            return Ok(());
        }
        rng.shuffle(buffers);
        let [(target, to), (source, from), ..] = &mut buffers[..] else { unreachable!() };
        let len = rng.usize(1..=to.len().min(from.len()));
        let [written, read] = [to.len(), from.len()]
            .map(|all| if rng.bool() { 0 } else { rng.usize(..=all - len) })
            .map(|at| at..at + len);
        let value = rng.u32(..);
        match rng.u8(..9) {
            0 => {
                let data = words(rng, len);
                target.slice_mut(written.clone())?.write(&data)?;
                to[written].copy_from_slice(&data);
            }
            1 => {
                target.slice_mut(written.clone())?.fill(value)?;
                to[written].fill(value);
            }
            2 => {
                target.slice_mut(written.clone())?.copy_from(source.slice(read.clone())?)?;
                to[written].copy_from_slice(&from[read]);
            }
            3 | 4 => {
                let args = self
                    .mix
                    .args()
                    .input("x", source.slice(read.clone())?)
                    .output("y", target.slice_mut(written.clone())?);
                let args = args.value("factor", value);
                if rng.u8(..4) == 0 { args.launch_indirect(&gpu.upload(&[len as u32])?) } else { args.launch(len) }?;
                to[written].iter_mut().zip(&from[read]).for_each(|(y, x)| *y = y.wrapping_mul(value).wrapping_add(*x));
            }
            5 => {
                let mut sum = gpu.empty(source.len())?;
                self.add.run(source, source, &mut sum)?;
                (*target, *to) = (sum, from.iter().map(|x| x.wrapping_mul(2)).collect());
            }
            6 => self.reads.push_back((source.slice(read.clone())?.read(), from[read].into())),
            7 => drop(source.read()),
            _ => drop(buffers.pop()),
        }
        Ok(())
    }
}

gpu_tests! {
    async fn random_calls_match_the_model_though_allocations_fail() {
        for (seed, budget) in [(1, 200_000), (2, 400_000), (3, u64::MAX)] {
            let gpu = builder().memory_budget(budget).open().await?;
            let mut model = Model::new(&gpu, seed)?;
            model.run(2000).await?;
            assert!(model.checked_reads > 100 && gpu.stats().allocated_bytes <= budget);
            assert!(seed == 2 || (model.failed_allocations > 0) == (seed == 1), "{} failed", model.failed_allocations);
            drop(model);
            assert_eq!(gpu.stats().used_bytes, 0);
        }
    }
}
