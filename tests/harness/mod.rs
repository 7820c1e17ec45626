//! Opens the device under test, and fails any test during which wgpu, the validation layer or the browser reports an
//! error that no call returned.

mod errors;
mod grids;
#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
#[cfg_attr(target_family = "wasm", path = "browser.rs")]
pub mod platform;
pub mod tunings;

use std::fmt::Debug;
use std::time::Duration;

use lanework::wgpu::{self, Limits};
use lanework::{Error, Gpu, GpuBuilder};

pub use self::grids::{coordinates, fold};

pub type Outcome = Result<(), Error>;

/// A user's kernel: `y += alpha * x`.
pub const SAXPY: &str = include_str!("../../benches/src/wgsl/saxpy.wgsl");

/// Declares tests as async bodies, which run both natively and in a browser.
macro_rules! gpu_tests {
    ($(async fn $name:ident() $body:block)*) => {$(
        #[cfg(not(target_family = "wasm"))]
        #[test]
        fn $name() {
            crate::harness::platform::run(async {
                $body
                Ok(())
            });
        }

        #[cfg(target_family = "wasm")]
        #[wasm_bindgen_test::wasm_bindgen_test]
        async fn $name() {
            crate::harness::check(async {
                $body
                Ok(())
            })
            .await;
        }
    )*};
}

/// The builder for this pass: all that the adapter has, or WebGPU's defaults.
pub fn builder() -> GpuBuilder {
    match platform::setting("LANEWORK_TEST_DEVICE").as_deref() {
        Some("defaults") => Gpu::builder().webgpu_defaults(),
        _ => Gpu::builder(),
    }
}

/// How much a test tries: `quick` in every run, and `thorough` under `cargo xtask test --thorough`.
pub fn effort<T>(quick: T, thorough: T) -> T {
    if platform::setting("LANEWORK_TEST_THOROUGH").is_some() { thorough } else { quick }
}

pub async fn open() -> Result<Gpu, Error> {
    builder().open().await
}

/// A device whose largest buffer can be filled. In a browser that is 256 MiB at most: linear memory has no room for
/// copies of much more, and Chromium's SwiftShader cannot allocate the 1 GiB that it offers.
pub async fn open_fillable() -> Result<Gpu, Error> {
    let gpu = open().await?;
    if cfg!(not(target_family = "wasm")) {
        return Ok(gpu);
    }
    builder().limits(Limits { max_buffer_size: 256 << 20, ..gpu.capabilities().limits.clone() }).open().await
}

/// Limits far below the defaults, so that little data crosses them.
pub fn small_limits() -> Limits {
    Limits {
        max_buffer_size: 1 << 20,
        max_storage_buffer_binding_size: 1 << 20,
        max_storage_buffers_per_shader_stage: 4,
        max_compute_workgroups_per_dimension: 7,
        max_compute_invocations_per_workgroup: 32,
        max_compute_workgroup_storage_size: 4096,
        ..Limits::defaults()
    }
}

/// A device with [`small_limits`] and small submissions. In a browser it has no features either, so that the browser's
/// stricter compiler sees the kernels that do without them.
pub async fn open_small() -> Result<Gpu, Error> {
    let builder = if cfg!(target_family = "wasm") { builder().features(wgpu::Features::empty()) } else { builder() };
    builder.limits(small_limits()).max_cost(3_000_000).open().await
}

/// A device for a test to own as an application would. Lanework opens it and it is never closed, because tests run side
/// by side, and some drivers hang if devices come and go on several threads at once.
pub async fn application() -> (wgpu::Device, wgpu::Queue) {
    let gpu = builder().open().await.unwrap();
    std::mem::forget((gpu.device().clone(), gpu.wgpu_queue()));
    (gpu.device().clone(), gpu.wgpu_queue())
}

/// Waits until something `holds`, and fails with `what` if that takes a minute.
pub async fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..12_000 {
        if holds() {
            return;
        }
        platform::sleep(Duration::from_millis(5)).await;
    }
    panic!("{what}");
}

/// The comparison of a read that has begun. Firefox takes 100 ms to answer, so long loops begin all their reads first.
pub trait Check: Future<Output = Outcome> {}

impl<T: Future<Output = Outcome>> Check for T {}

pub async fn all(checks: Vec<impl Check>) -> Outcome {
    for check in checks {
        check.await?;
    }
    Ok(())
}

pub fn floats(rng: &mut fastrand::Rng, len: usize) -> Vec<f32> {
    (0..len).map(|_| rng.f32() * 2.0 - 1.0).collect()
}

pub fn words(rng: &mut fastrand::Rng, len: usize) -> Vec<u32> {
    (0..len).map(|_| rng.u32(..)).collect()
}

/// Asserts that `result` is an error whose message holds each of `parts`, and returns it.
#[track_caller]
pub fn refused<T: Debug>(result: Result<T, Error>, parts: &[&str]) -> Error {
    let error = result.expect_err("this should be refused");
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "`{error}` should name {parts:?}");
    error
}

/// Runs a test's body, and fails if it gives an error or leaves one behind.
pub async fn check(test: impl Future<Output = Outcome>) {
    errors::record();
    platform::begin();
    let outcome = test.await;
    let stray = stray_errors().await;
    if let Err(error) = outcome {
        panic!("{error}\n{}", stray.join("\n"));
    }
    assert!(stray.is_empty(), "errors were logged during this test or one beside it:\n{}", stray.join("\n"));
}

/// Takes the errors that no call returned.
pub async fn stray_errors() -> Vec<String> {
    platform::await_errors().await;
    errors::take()
}
