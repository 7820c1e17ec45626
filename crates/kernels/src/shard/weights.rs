//! Measuring the devices' speeds.

use compute_core::wgpu::{DeviceType, WasmNotSend};
use compute_core::{Gpu, Instant, Pending, Result};

use super::Devices;
use crate::{Array, Stencil};

/// A card takes about a second to raise its clock. A processor needs no more than a few samples.
const SECONDS: f64 = 1.0;
const SECONDS_IN_SOFTWARE: f64 = 0.2;

/// A batch lasts at least this long, and as long as this many waits for nothing, to hide the time that waiting takes.
const BATCH_SECONDS: f64 = 0.02;
const BATCH_WAITS: f64 = 4.0;

impl Devices {
    /// The same devices, weighted by their speeds on a 5-point stencil. That takes about a second for each GPU of a rank.
    // Only a program that calls it builds its future.
    #[inline]
    pub fn measured(&self) -> Pending<'static, Self> {
        let smooth = Stencil::new(|u| (u.at([-1, 0]) + u.at([1, 0]) + u.at([0, -1]) + u.at([0, 1])) * 0.25);
        self.measure(move |gpu| {
            let capabilities = gpu.capabilities();
            let most = if capabilities.device_type == DeviceType::Cpu { 1 << 20 } else { 1 << 27 };
            let side = ((capabilities.max_buffer_bytes().min(most) / 4).isqrt() / 4 * 4) as usize;
            smooth.run_in_place(&mut Array::<f32>::zeros(gpu, [side; 2])?, 96)?;
            Ok((side * side) as f64)
        })
    }

    /// The same devices, weighted by how often each can do `work`, which queues the same job on whichever it is given.
    pub fn measured_by(
        &self,
        mut work: impl FnMut(&Gpu) -> Result<()> + WasmNotSend + 'static,
    ) -> Pending<'static, Self> {
        self.measure(move |gpu| work(gpu).map(|()| 1.0))
    }

    /// `work` gives the size of what it has queued.
    fn measure(&self, mut work: impl FnMut(&Gpu) -> Result<f64> + WasmNotSend + 'static) -> Pending<'static, Self> {
        let devices = self.clone();
        Pending::new(async move {
            devices.agree("measured", ()).await?;
            let own = async {
                let mut speeds = Vec::new();
                for gpu in devices.members.iter().flat_map(|member| &member.gpu) {
                    speeds.push(speed(gpu, &mut work).await?);
                }
                Ok(speeds)
            };
            let mut speeds = devices.settle(own.await).await?;
            if let Some(transport) = &devices.transport {
                let all = transport.gather(speeds.iter().flat_map(|speed| speed.to_le_bytes()).collect()).await?;
                speeds = all.concat().as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
            }
            let total: f64 = speeds.iter().sum();
            devices.weighted(speeds.iter().map(|speed| speed / total).collect::<Vec<_>>())
        })
    }
}

/// The most that `gpu` does in a second, over batches of `work`.
async fn speed(gpu: &Gpu, work: &mut impl FnMut(&Gpu) -> Result<f64>) -> Result<f64> {
    // The first call compiles.
    work(gpu)?;
    gpu.finish().await?;
    let limit = if gpu.capabilities().device_type == DeviceType::Cpu { SECONDS_IN_SOFTWARE } else { SECONDS };
    let begun = Instant::now();
    gpu.zeros::<u32>(1)?.read().await?;
    let batch = BATCH_SECONDS.max(BATCH_WAITS * begun.elapsed().as_secs_f64());
    let (mut calls, mut best, mut is_growing) = (1, 0f64, true);
    while is_growing || begun.elapsed().as_secs_f64() < limit {
        let (start, mut done) = (Instant::now(), 0.0);
        for _ in 0..calls {
            done += work(gpu)?;
            gpu.ready().await?;
        }
        gpu.finish().await?;
        // A browser's clock is coarse.
        let seconds = start.elapsed().as_secs_f64().max(BATCH_SECONDS / 10.0);
        best = best.max(done / seconds);
        let next = (f64::from(calls) * batch / seconds).clamp(1.0, 1e5).ceil() as u32;
        (is_growing, calls) = (next > 2 * calls, next);
    }
    Ok(best)
}
