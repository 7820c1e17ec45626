//! Frame loops, which never block and may run for ever.

use lanework::prelude::*;

use crate::harness::platform::host_bytes;
use crate::harness::{eventually, open};

const RAISE: &str = "
    @group(0) @binding(0) var<storage, read_write> grid: array<f32>;
    @group(0) @binding(1) var<uniform> amount: f32;
    @compute @workgroup_size(16) fn main(@builtin(global_invocation_id) id: vec3u) { grid[id.x] += amount; }";

gpu_tests! {
    async fn work_is_submitted_and_a_read_finishes_with_no_further_call() {
        let gpu = open().await?;
        let buffer = gpu.zeros::<u32>(1)?;
        eventually("the batch stayed behind", || gpu.stats().submissions == 1).await;
        let mut read = buffer.read();
        eventually("the read never finished", || read.is_done()).await;
        assert_eq!(read.await?, [0]);
    }

    async fn a_hundred_thousand_frames_hold_memory_flat() {
        const WARM_UP: usize = 20_000;
        let gpu = open().await?;
        let (shift, raise) = (Stencil::<f32>::new(|u| u.at([0, 1])).boundary(Boundary::Periodic), Kernel::new(&gpu, RAISE)?);
        let mut grid = Array::from_slice(&gpu, [1, 3], &[0.0, 1.0, 2.0])?;
        let mut warm = None;
        for frame in 1..=100_000 {
            grid = shift.run(&grid, 1)?;
            raise.args().output("grid", &mut grid).value("amount", 1.0f32).launch(3)?;
            gpu.ready().await?;
            if frame % 1000 == 0 {
                assert_eq!(grid.read().await?, [0, 1, 2].map(|x| ((x + frame) % 3 + frame) as f32));
                let stats = gpu.stats();
                assert!(stats.allocated_bytes < 64 << 10 && stats.staging_bytes < 1 << 20, "frame {frame}: {stats:?}");
                let held = (stats.used_bytes, stats.compiled_pipelines, stats.cached_plans, host_bytes());
                if frame >= WARM_UP {
                    assert_eq!(held, *warm.get_or_insert(held), "frame {frame}");
                }
            }
        }
    }
}
