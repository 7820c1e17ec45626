//! One rank of a job. With no argument it runs the suite's comparisons of sharded and plain arrays. With one, the last
//! rank fails in that way while the others wait for its halos.

#[allow(dead_code, unused_macros)]
#[path = "../../../tests/harness/mod.rs"]
mod harness;

#[path = "../../../tests/shard/compare/mod.rs"]
mod compare;

#[allow(dead_code)]
#[path = "../../../tests/stencil"]
mod stencil {
    pub mod model;
}

use lanework::Error;
use lanework::prelude::*;

fn main() {
    let failure = std::env::args().nth(1);
    lanework_mpi::run_with(harness::builder().limits(compare::limits()), |devices| {
        let Some(failure) = failure else {
            harness::platform::run(compare::everything(&devices));
            return Ok(());
        };
        let rod = Sharded::<f32>::zeros(&devices.slabs(100, 1)?, [100])?;
        let is_last = devices.rank() + 1 == devices.count();
        if failure == "handled" {
            // The last rank's halo is spoiled after a step. It lets the error pass, and goes on to another call.
            let table = Array::from_slice(devices.gpu(), [1], &[0u32])?;
            let mut rod =
                Sharded::from_expr(&devices.slabs(100, 1)?, [100], rod.coordinate(0)?.equal(90).cast::<u32>())?;
            let stencil = Stencil::<u32>::try_new(|u| table.take(u.at([-1]), 0))?.steps_per_exchange(1);
            let _ = stencil.run_sharded_in_place(&mut rod, 10).wait();
            return devices.measured().wait().map(drop);
        }
        let steps = match failure.as_str() {
            "error" if is_last => return Err(Error::other("its input is missing")),
            "panic" if is_last => panic!("its index is out of range"),
            "return" if is_last => return Ok(()),
            "disagree" if is_last => 11,
            _ => 10,
        };
        Stencil::new(|u| u.at([-1]) + u.at([1])).run_sharded(&rod, steps).wait().map(drop)
    });
}
