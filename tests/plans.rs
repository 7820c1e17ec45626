//! The engine, on a plan that a user wrote, and the caches.

use lanework::plan::{Plan, PlanBuilder, Shader, Slot, Source, Step, Word, Work};
use lanework::prelude::*;
use lanework::{Error, Result};

use crate::harness::{open, refused};

/// `out = input * factor + argument`, on four words.
#[derive(Hash)]
struct Affine(&'static str);

impl Source for Affine {
    const LABEL: &str = "affine";

    fn wgsl(&self) -> Result<String> {
        Ok(format!(
            "@group(0) @binding(0) var<uniform> offset: u32;
             @group(0) @binding(1) var<storage> input: vec4u;
             @group(0) @binding(2) var<storage, read_write> out: vec4u;
             @compute @workgroup_size(1) fn main() {{ out = input * {} + offset; }}",
            self.0
        ))
    }
}

fn step(factor: &'static str, from: Slot, to: Slot) -> Step {
    let (shader, params) = (Shader::new(Affine(factor)), vec![Word::Argument(0)]);
    Step { shader, params, reads: vec![from], writes: vec![to], grid: [1; 3], work: Work::default() }
}

fn plan(steps: impl FnOnce(&mut PlanBuilder, Slot, Slot)) -> Result<Plan> {
    let mut plan = Plan::builder("affine");
    let (input, output) = (plan.input(16), plan.output(16));
    steps(&mut plan, input, output);
    Ok(plan.build())
}

gpu_tests! {
    async fn a_plan_with_scratch_and_repeats_runs() {
        let gpu = open().await?;
        let program = gpu.program(&"repeats", |_| plan(|plan, input, output| {
            let scratch = plan.scratch(16);
            plan.step(step("1", input, output));
            plan.repeat(300, [step("3", output, scratch), step("1", scratch, output)]);
        }))?;
        let (input, mut output) = (gpu.upload(&[0u32, 1, 2, 3])?, gpu.empty::<u32>(4)?);
        gpu.run(&program, &[input.storage()], &mut [output.storage_mut()], &[5])?;
        let exact = [0u32, 1, 2, 3].map(|x| (0..300).fold(x + 5, |x, _| x.wrapping_mul(3).wrapping_add(10)));
        assert_eq!(output.read().await?, exact);

        refused(gpu.run(&program, &[input.storage()], &mut [output.storage_mut()], &[]), &["0 arguments"]);
        refused(gpu.run(&program, &[], &mut [output.storage_mut()], &[5]), &["0 buffers", "input"]);
        refused(gpu.run(&program, &[gpu.zeros::<u8>(15)?.storage()], &mut [output.storage_mut()], &[5]), &["15 bytes", "16"]);
        refused(open().await?.run(&program, &[], &mut [], &[]), &["another device"]);
        assert_eq!(output.read().await?, exact);
    }

    async fn a_wrong_plan_is_refused() {
        let gpu = open().await?;
        refused(gpu.program(&1, |_| plan(|plan, input, output| plan.step(step("1", output, input)))), &["writes an input"]);
        refused(gpu.program(&2, |_| plan(|plan, _, output| plan.step(step("1", output, output)))), &["twice"]);
        let wide = |plan: &mut PlanBuilder, input, output| plan.step(Step { grid: [1, u32::MAX, 1], ..step("1", input, output) });
        refused(gpu.program(&3, |_| plan(wide)), &["4294967295 workgroups"]);
        let typo = |gpu: &Gpu| gpu.program(&4, |_| plan(|plan, input, output| plan.step(step("typo", input, output))));
        // In a browser only the browser parses a plan's WGSL, and it answers late.
        let built = if cfg!(target_family = "wasm") { gpu.compile(typo).await } else { typo(&gpu) };
        let error = refused(built, &["affine", "typo"]);
        assert!(matches!(error, Error::Shader(_)));
    }

    async fn lengths_and_scalars_share_a_pipeline_and_the_plan_cache_is_bounded() {
        let gpu = open().await?;
        let mut reads = Vec::new();
        for len in 1..=600u32 {
            let a = Array::from_slice(&gpu, [len as usize], &vec![1; len as usize])?;
            reads.push((len, (&a * len).eval()?.read()));
        }
        for (len, read) in reads {
            assert_eq!(read.await?, vec![len; len as usize]);
        }
        assert_eq!((gpu.stats().compiled_pipelines, gpu.stats().cached_plans), (1, 512));
    }

    async fn the_pipeline_cache_is_bounded_and_a_built_kernel_outlasts_it() {
        let gpu = open().await?;
        let matmul = Matmul::builder(1, 1, 1).build(&gpu)?;
        for size in 1..=130 {
            VectorAdd::<u32>::builder().workgroup_size(size).build(&gpu)?;
            VectorAdd::<f32>::builder().workgroup_size(size).build(&gpu)?;
        }
        let (a, mut c) = (gpu.upload(&[3.0])?, gpu.empty(1)?);
        matmul.run(&a, &a, &mut c)?;
        assert_eq!(c.read().await?, [9.0]);
        assert_eq!((gpu.stats().compiled_pipelines, gpu.stats().cached_pipelines), (261, 256));
    }
}
