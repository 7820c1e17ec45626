//! Sharded arrays against plain ones, on any devices. Every rank runs these alike, here and under MPI.

pub mod arrays;
pub mod stencils;

use fastrand::Rng;
use lanework::wgpu::Limits;
use lanework::{Devices, Error, Slabs};

use crate::harness::{Outcome, effort, small_limits};

/// Small buffers and dispatches.
pub fn limits() -> Limits {
    Limits { max_storage_buffers_per_shader_stage: 8, ..small_limits() }
}

/// Slabs of one row and of many, whose devices take turns at random.
pub fn uneven(rng: &mut Rng, devices: &Devices, rows: usize) -> Result<Slabs, Error> {
    let count = (devices.count() + rng.usize(1..4)).min(rows);
    let (mut sizes, mut owners) = (vec![1; count], (0..count).map(|slab| slab % devices.count()).collect::<Vec<_>>());
    let mut left = rows - count;
    while left > 0 {
        let more = rng.usize(1..=left);
        sizes[rng.usize(..count)] += more;
        left -= more;
    }
    rng.shuffle(&mut owners);
    devices.slabs_of(owners.into_iter().zip(sizes))
}

/// The kernels are the same on any devices, so that a driver's cache has them after the first time.
pub async fn everything(devices: &Devices) -> Outcome {
    arrays::expressions(devices).await?;
    arrays::products(devices).await?;
    arrays::reductions(devices, &[&[0, 1]]).await?;
    stencils::every_boundary(devices).await?;
    stencils::random_rules(devices, effort(0..2, 0..60)).await
}
