//! What only a browser has: a stricter compiler, and errors that come after their call.

use lanework::prelude::*;
use lanework::{Error, wgpu};

use crate::harness::platform::{is_worker, setting};
use crate::harness::{open, refused, stray_errors};

/// naga takes this, and a browser that checks uniformity does not.
const DIVERGENT: &str = "
    @group(0) @binding(0) var<storage, read_write> out: array<u32>;
    @compute @workgroup_size(2) fn divergent(@builtin(local_invocation_index) i: u32) {
        if out[i] == 0u { workgroupBarrier(); }
        out[i] = 1u;
    }";

gpu_tests! {
    async fn the_thread_is_the_one_that_this_pass_is_about() {
        if let Some(thread) = setting("LANEWORK_TEST_THREAD") {
            assert_eq!(is_worker(), thread == "worker");
        }
    }

    async fn an_error_outside_every_scope_reaches_the_harness() {
        let usage = wgpu::BufferUsages::empty();
        _ = open().await?.device().create_buffer(&wgpu::BufferDescriptor { label: None, size: 4, usage, mapped_at_creation: false });
        assert_eq!(stray_errors().await.len(), 1);
    }

    async fn a_kernel_that_the_browser_refuses_fails_its_batch_and_says_why() {
        let gpu = open().await?;
        let bystander = gpu.upload(&[7u32])?;
        gpu.finish().await?;
        let (kernel, mut out) = (Kernel::new(&gpu, DIVERGENT)?, gpu.zeros::<u32>(2)?);
        kernel.args().output("out", &mut out).launch_workgroups(1)?;
        let read = out.read().await;
        if setting("LANEWORK_TEST_UNIFORMITY").is_none() && read.is_ok() {
            assert_eq!(read?, [1, 1]);
            return Ok(());
        }
        let cause = ["kernel `divergent`", "uniform control flow"];
        refused(read, &cause);
        refused(kernel.args().output("out", &mut out).launch_workgroups(1), &cause);
        assert_eq!(bystander.read().await?, [7]);
        for gpu in [gpu, open().await?] {
            assert!(matches!(refused(gpu.compile(|gpu| Kernel::new(gpu, DIVERGENT)).await, &cause), Error::Shader(_)));
        }
    }
}
