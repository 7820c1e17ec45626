//! How long Windows' shader compiler takes over each built-in kernel.

use std::ffi::c_void;
use std::time::Duration;

use lanework::prelude::*;

use super::stencils;
use super::variants::{self, Variant};
use crate::harness::open;
use crate::harness::platform::run;

const LIMIT: Duration = Duration::from_secs(10);

/// The processor time of this process, as an FFT's kernels compile on threads of their own.
/// Other work on the machine does not count.
fn process_time() -> Duration {
    unsafe extern "system" {
        safe fn GetCurrentProcess() -> *mut c_void;
        fn GetProcessTimes(
            process: *mut c_void,
            start: &mut u64,
            end: &mut u64,
            kernel: &mut u64,
            user: &mut u64,
        ) -> i32;
    }
    let [mut start, mut end, mut kernel, mut user] = [0; 4];
    // SAFETY: the handle is this process's, and a FILETIME is a little-endian count of 100 ns in 64 bits.
    assert_ne!(unsafe { GetProcessTimes(GetCurrentProcess(), &mut start, &mut end, &mut kernel, &mut user) }, 0);
    Duration::from_nanos((kernel + user) * 100)
}

#[test]
#[ignore = "takes minutes; `cargo xtask test --dx12` runs it"]
fn no_pipeline_takes_ten_seconds_to_compile() {
    run(async {
        let gpu = open().await?;
        let mut slow = Vec::new();
        let mut time = |name: &str, compile: &dyn Fn()| {
            let start = process_time();
            compile();
            let taken = process_time() - start;
            println!("{:>6.2} s  {name}", taken.as_secs_f64());
            slow.extend((taken > LIMIT).then(|| name.to_string()));
        };
        for (name, source) in variants::of_runtime(&gpu) {
            time(name, &|| variants::compile(&gpu, &source));
        }
        time("a user's kernel", &|| drop(Kernel::new(&gpu, variants::USERS).unwrap()));
        for Variant { name, build, .. } in variants::all(true) {
            time(&name, &|| drop(build(&gpu).expect(&name)));
        }
        for (name, build) in super::matmul::variants() {
            time(&name, &|| drop(build(&gpu).expect(&name)));
        }
        let deepest = |steps: u32| {
            stencils::mean(&stencils::square(1)).steps_per_pass(steps).build(&gpu, [2048, 1023], steps.into())
        };
        time("stencil 3x3, Fixed, with the most steps a pass", &|| {
            (1..=32).rev().find_map(|steps| deepest(steps).ok()).unwrap();
        });
        let x = Array::<i32>::zeros(&gpu, [4])?;
        time("an expression of 256 operations", &|| {
            drop((0..127).fold(&x * 3 / &x, |y, i| y * i / &x).eval().unwrap())
        });
        let x = Array::<f32>::zeros(&gpu, [4])?;
        time("an expression of 30 functions", &|| drop((0..15).fold(x.exp(), |y, _| y.sin().powf(&x)).eval().unwrap()));
        time("softmax of the longest row that is held", &|| {
            drop(x.windows(0, 1, 4).unwrap().broadcast_to([2, 8191]).unwrap().softmax(1).unwrap())
        });
        time("a variance of bytes", &|| drop(Array::<u8>::zeros(&gpu, [4096]).unwrap().variance().unwrap()));
        for (name, transform) in super::fft::LARGEST.into_iter().chain(super::fft::OTHERS) {
            time(name, &|| transform(&gpu).unwrap());
        }
        assert!(slow.is_empty(), "these took more than {LIMIT:?}: {slow:#?}");
        Ok(())
    });
}
