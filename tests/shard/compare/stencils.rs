//! Stencils. Their cells are integers that wrap, so a wrong one never fades.

use std::ops::Range;

use fastrand::Rng;
use lanework::prelude::*;

use super::uneven;
use crate::harness::{Outcome, coordinates, effort};
use crate::stencil::model::{BOUNDARIES, Cell, Model, assert_close};

/// Runs `model` on uneven slabs, once for each number of steps between `exchanges`, where 0 leaves the choice
/// to the library. It is held to the host's loop, as plain arrays are in the stencils' own tests.
pub async fn check<T: Cell>(
    devices: &Devices,
    rng: &mut Rng,
    model: &Model<T>,
    tune: fn(Stencil<T>) -> Stencil<T>,
    (steps, exchanges): (u32, &[u32]),
) -> Outcome {
    let (start, shape, len) = (model.values(rng), model.shape(), model.fields * model.cells());
    let probes: Vec<_> = [0, len - 1].into_iter().chain((0..6).map(|_| rng.usize(..len))).collect();
    let (mut exact, mut samples) = (start.clone(), Vec::new());
    for step in 0..steps {
        model.step(&mut exact, step);
        samples.extend(probes.iter().map(|&probe| exact[probe]));
    }

    for &exchange in exchanges {
        let slabs = uneven(rng, devices, model.grid[0])?;
        let mut arrays = Vec::new();
        for values in start.chunks(model.cells()) {
            arrays.push(Sharded::from_slice(&slabs, &model.grid, values)?);
        }
        let mut coefficients = Vec::new();
        for (values, sharded) in start.chunks(model.cells()).zip(&arrays).skip(model.fields) {
            let plain = Array::from_slice(devices.gpu(), &model.grid, values)?;
            coefficients.push(match rng.u8(..4) {
                0 => Field::coefficient("plain", &plain),
                1 => Field::sharded_coefficient("replicated", &Sharded::replicate(devices, &plain).await?),
                _ => Field::sharded_coefficient("sharded", sharded),
            });
        }
        let stencil = tune(model.stencil_with(coefficients));
        let stencil = if exchange == 0 { stencil } else { stencil.steps_per_exchange(exchange) };
        let stencil = probes.iter().fold(stencil, |stencil, &probe| stencil.probe(coordinates(&shape, probe)));
        let (mut state, what) = (stencil.state_sharded(&arrays[..model.fields])?, (exchange, &slabs, model));
        // Probes make other kernels.
        if model.first_step % 2 == 1 {
            assert_close(&stencil.record_sharded(&mut state, steps.into()).await?.read().await?, &samples, &what);
        } else {
            state = stencil.run_sharded(&state, steps.into()).await?;
        }
        assert_eq!(state.shape(), shape);
        assert_close(&state.read().await?, &exact[..len], &what);
    }
    Ok(())
}

/// Each rule on both sides of the axis that is cut, and beside a periodic side. The window is lopsided.
pub async fn every_boundary(devices: &Devices) -> Outcome {
    let mut rng = Rng::with_seed(4);
    let alike = BOUNDARIES.map(|boundary| [boundary; 2]).into_iter();
    let mixed = BOUNDARIES.into_iter().flat_map(|low| BOUNDARIES.map(|high| [low, high]));
    let quick = alike.chain([[Boundary::Periodic, Boundary::Mirror], [Boundary::Fixed, Boundary::Periodic]]);
    for sides in effort(quick.collect::<Vec<_>>(), mixed.collect()) {
        let mut model = Model::<i32>::of_window(&mut rng, &[41, 6], &[vec![-2, 1], vec![0, 0], vec![1, -1]], sides[0]);
        model.boundaries[0][0] = sides;
        check(devices, &mut rng, &model, Stencil::unfused, (7, &[1, 2, 3, 12])).await?;
        model.grid[0] = 1000;
        check(devices, &mut rng, &model, Stencil::unfused, (7, &[0])).await?;
    }
    Ok(())
}

/// Several fields, stages and coefficients, with a boundary for each side of each, on 1 to 3 axes.
pub async fn random_rules(devices: &Devices, seeds: Range<u64>) -> Outcome {
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let grid =
            [&[rng.usize(4..60), 5][..], &[rng.usize(4..200)], &[rng.usize(4..30), 3, 4]][seed as usize % 3].to_vec();
        let mut model = Model::<i32>::random(&mut rng, &grid, [1, 2, 1, 5][seed as usize % 4]);
        model.first_step = model.first_step / 2 * 2 + (seed as u32 + 1) % 2;
        let tune = if seed % 5 == 4 { std::convert::identity } else { Stencil::unfused };
        check(devices, &mut rng, &model, tune, (6, &[2, 2, 2])).await?;
    }
    Ok(())
}
