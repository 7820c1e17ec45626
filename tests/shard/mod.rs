//! Sharded arrays: on one device, on several `Gpu`s of one adapter, and on ranks.

mod compare;
mod failures;
mod features;
mod memory;
mod network;
mod refusals;

use fastrand::Rng;
use lanework::Error;
use lanework::prelude::*;

use self::compare::{arrays, everything, stencils};
use self::network::on_ranks;
use crate::harness::{builder, effort};
use crate::stencil::model::Model;

async fn open(count: usize) -> Result<Vec<Gpu>, Error> {
    let mut gpus = Vec::new();
    for _ in 0..count {
        gpus.push(builder().limits(compare::limits()).open().await?);
    }
    Ok(gpus)
}

/// A device that has only `budget` bytes.
async fn open_with(budget: u64) -> Result<Gpu, Error> {
    builder().limits(compare::limits()).memory_budget(budget).open().await
}

gpu_tests! {
    // One test, so that each `Gpu` compiles its kernels once.
    async fn results_equal_plain_ones_on_any_devices_and_ranks() {
        let gpus = open(effort(3, 4)).await?;
        for count in 1..=3 {
            everything(&Devices::new(&gpus[..count])?).await?;
        }
        let [a, b, c, d] = [0, 1, 2, gpus.len() - 1].map(|number| &gpus[number..=number]);
        for ranks in [&[a][..], &[&gpus[..2], c], &[a, b, c, d]] {
            on_ranks(ranks, everything).await?;
        }
    }

    async fn every_reduction_equals_the_plain_one() {
        let devices = Devices::new(&open(2).await?)?;
        arrays::all_reductions(&devices, effort(&[&[0]], &[&[0], &[1], &[0, 1]])).await?;
        arrays::reductions(&devices, &[&[1]]).await?;
    }

    async fn random_rules_equal_plain_ones() {
        stencils::random_rules(&Devices::new(&open(effort(1, 2)).await?)?, effort(2..4, 60..160)).await?;
    }

    async fn fused_steps_cross_the_cuts() {
        let (devices, mut rng) = (Devices::new(&open(2).await?)?, Rng::with_seed(5));
        let window = [vec![-1, 0], vec![0, 1], vec![1, 0]];
        for boundary in effort(&[Boundary::Periodic][..], &crate::stencil::model::BOUNDARIES) {
            let model = Model::<f32>::of_window(&mut rng, &[90, 24], &window, *boundary);
            stencils::check(&devices, &mut rng, &model, |stencil| stencil.steps_per_pass(2), (12, &[2, 4])).await?;
        }
    }

    async fn halos_of_bytes_start_anywhere_in_a_word() {
        let (devices, mut rng) = (Devices::new(&open(2).await?)?, Rng::with_seed(6));
        let model = Model::<u8>::of_window(&mut rng, &[30, 7], &[vec![-1, 1], vec![1, 0]], Boundary::Periodic);
        stencils::check(&devices, &mut rng, &model, Stencil::unfused, (4, &[1, 2])).await?;
    }
}
