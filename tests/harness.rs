//! Opens the device under test, and fails any test during which wgpu or the validation layer logs an error.

use std::fmt::Debug;
use std::sync::{Mutex, Once};
use std::time::Duration;

use lanework::wgpu::{self, BufferUsages, Limits};
use lanework::{Error, Gpu, GpuBuilder};

pub type Outcome = Result<(), Error>;

/// Declares tests as async bodies, so that they hold no blocking call.
macro_rules! gpu_tests {
    ($(async fn $name:ident() $body:block)*) => {$(
        #[test]
        fn $name() {
            crate::harness::run(async {
                $body
                Ok(())
            });
        }
    )*};
}

/// The builder for this pass: all that the adapter has, or WebGPU's defaults.
pub fn builder() -> GpuBuilder {
    match std::env::var("LANEWORK_TEST_DEVICE").as_deref() {
        Ok("defaults") => Gpu::builder().webgpu_defaults(),
        _ => Gpu::builder(),
    }
}

pub async fn open() -> Result<Gpu, Error> {
    builder().open().await
}

/// Limits far below the defaults, so that little data crosses them.
pub fn small_limits() -> Limits {
    Limits {
        max_buffer_size: 1 << 20,
        max_storage_buffer_binding_size: 1 << 20,
        max_storage_buffers_per_shader_stage: 3,
        max_compute_workgroups_per_dimension: 7,
        max_compute_invocations_per_workgroup: 32,
        max_compute_workgroup_storage_size: 4096,
        ..Limits::defaults()
    }
}

/// A device with [`small_limits`] and small submissions.
pub async fn open_small() -> Result<Gpu, Error> {
    builder().limits(small_limits()).max_cost(3_000_000).open().await
}

/// A device for a test to own as an application would. Lanework opens it and it is never closed, because tests run side
/// by side, and some drivers hang if devices come and go on several threads at once.
pub async fn application() -> (wgpu::Device, wgpu::Queue) {
    let gpu = builder().open().await.unwrap();
    std::mem::forget((gpu.device().clone(), gpu.wgpu_queue()));
    (gpu.device().clone(), gpu.wgpu_queue())
}

pub fn raw_buffer(device: &wgpu::Device, size: u64) -> wgpu::Buffer {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

/// Waits until something `holds`, and fails with `what` if that takes a minute.
pub async fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..12_000 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    panic!("{what}");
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

static LOGGED: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Recorder;

impl log::Log for Recorder {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() == log::Level::Error
    }

    fn log(&self, record: &log::Record) {
        // The loader reports each driver that it cannot load as an error.
        let text = record.args().to_string();
        if self.enabled(record.metadata())
            && !text.contains("Loader Message")
            && !text.trim_start().starts_with("objects:")
        {
            LOGGED.lock().unwrap().push(text);
        }
    }

    fn flush(&self) {}
}

pub fn run(test: impl Future<Output = Outcome>) {
    static LOGGER: Once = Once::new();
    LOGGER.call_once(|| {
        log::set_logger(&Recorder).unwrap();
        log::set_max_level(log::LevelFilter::Error);
    });
    if let Err(error) = pollster::block_on(test) {
        panic!("{error}");
    }
    let logged = std::mem::take(&mut *LOGGED.lock().unwrap());
    assert!(logged.is_empty(), "errors were logged during this test or one beside it:\n{}", logged.join("\n"));
}
