//! Whether a job is worth offloading: what the card can do, and what follows from that.

mod estimate;
mod measure;
mod rig;

use std::fmt;
use std::sync::Mutex;

pub use estimate::{Bound, Estimate, Job};

use crate::platform::{lock, run_blocking};
use crate::profile::{billions, time, unrecorded};
use crate::{Capabilities, Gpu, Pending};

/// The latest calibration of each kind of device that this process has measured.
static KNOWN: Mutex<Vec<((wgpu::AdapterInfo, Capabilities), Calibration)>> = Mutex::new(Vec::new());

/// What a card can do through Lanework, on this machine. See [`Gpu::calibrate`].
///
/// It is plain data, so one can also be written down for a card that is not there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    /// Bytes a second from a slice to a buffer.
    pub upload: f64,
    /// Bytes a second from a buffer into a slice.
    pub download: f64,
    /// Bytes a second through a [stream](Gpu::stream), which moves each of them both ways.
    pub stream: f64,
    /// Bytes a second that a kernel reads from and writes to device memory, together.
    pub memory: f64,
    /// `f32` operations a second. A multiply-add is two.
    pub arithmetic: f64,
    /// Seconds for each of many small launches in a row.
    pub launch: f64,
    /// Seconds from a small launch until its result is on the host.
    pub round_trip: f64,
}

impl Gpu {
    /// Measures the card, in under two seconds. Other work on it or on the host lowers the figures. No profile
    /// records it.
    ///
    /// ```
    /// use compute_core::{Gpu, Job};
    ///
    /// let gpu = Gpu::open().wait()?;
    /// let card = gpu.calibrate().wait()?;
    /// // c = a + b on ten million floats, from the host and back, which takes the CPU 5 ms.
    /// let job = Job { upload: 8e7, download: 4e7, bytes: 12e7, operations: 1e7, cpu_seconds: 5e-3, ..Job::default() };
    /// println!("{}", card.estimate(&job)?);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn calibrate(&self) -> Pending<'static, Calibration> {
        let (gpu, kind) = (self.clone(), self.kind());
        let measured = run_blocking(move || unrecorded(measure::all(gpu)));
        Pending::new(async move {
            let calibration = measured.await??;
            let mut known = lock(&KNOWN);
            known.retain(|(other, _)| *other != kind);
            known.push((kind, calibration));
            Ok(calibration)
        })
    }

    /// The latest calibration, or else a new one. A profile is still of use without.
    pub(crate) async fn ceilings(&self) -> Option<Calibration> {
        let kind = self.kind();
        let known = lock(&KNOWN).iter().find_map(|(other, calibration)| (*other == kind).then_some(*calibration));
        match known {
            None => self.calibrate().await.inspect_err(|error| log::warn!("profile: no ceilings: {error}")).ok(),
            known => known,
        }
    }

    fn kind(&self) -> (wgpu::AdapterInfo, Capabilities) {
        (self.info().clone(), self.capabilities().clone())
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [upload, download, stream, memory, arithmetic] =
            [self.upload, self.download, self.stream, self.memory, self.arithmetic].map(billions);
        let [launch, round_trip] = [self.launch, self.round_trip].map(time);
        write!(
            f,
            "upload {upload} GB/s, download {download} GB/s, stream {stream} GB/s, memory {memory} GB/s, \
             arithmetic {arithmetic} GFLOP/s, launch {launch}, round trip {round_trip}"
        )
    }
}
