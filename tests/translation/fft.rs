//! Transforms that between them reach every line of their templates, and each device's largest workgroups.

use lanework::prelude::*;
use lanework::wgpu::Features;
use lanework::{Complex, Error, Extent};

use crate::harness::Outcome;

type Transform = fn(&Gpu) -> Outcome;

fn zeros(gpu: &Gpu, shape: &[usize]) -> Result<Array<Complex<f32>>, Error> {
    Array::zeros(gpu, shape)
}

/// Those whose kernels are as large as the device allows.
pub const LARGEST: [(&str, Transform); 4] = [
    ("fft of 8192", |gpu| zeros(gpu, &[8192])?.fft(0).map(drop)),
    ("fft of columns of 2048", |gpu| zeros(gpu, &[2048, 16])?.fft(0).map(drop)),
    ("fft of columns of 1024", |gpu| zeros(gpu, &[1024, 16])?.fft(0).map(drop)),
    ("fft of 2039", |gpu| zeros(gpu, &[2039])?.fft(0).map(drop)),
];

/// Those that are the same on all devices.
pub const OTHERS: [(&str, Transform); 8] = [
    ("fft of 1", |gpu| zeros(gpu, &[1])?.fft(0).map(drop)),
    ("fft of 1001", |gpu| zeros(gpu, &[1001])?.fft(0).map(drop)),
    ("rfft of 2048", |gpu| zeros(gpu, &[2048])?.re().rfft(0).map(drop)),
    ("rfft of 8198 and back", |gpu| zeros(gpu, &[2 * 4099])?.re().rfft(0)?.irfft(0, 2 * 4099).map(drop)),
    ("irfft of 9", |gpu| zeros(gpu, &[5])?.irfft(0, 9).map(drop)),
    ("irfft of 4", |gpu| zeros(gpu, &[3])?.irfft(0, 4).map(drop)),
    ("fft_convolve", |gpu| zeros(gpu, &[40])?.re().fft_convolve(zeros(gpu, &[3])?.re(), Extent::Same).map(drop)),
    ("fft in f64", |gpu| match gpu.capabilities().features.contains(Features::SHADER_F64) {
        true => zeros(gpu, &[6])?.cast::<Complex<f64>>().fft(0).map(drop),
        false => Ok(()),
    }),
];
