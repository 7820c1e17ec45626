//! The calibration's jobs. They use plain WGSL, so that a browser program needs no parser for them.

use smallvec::smallvec;
use wgpu::DeviceType;

use crate::pipeline::Pipeline;
use crate::plan::Work;
use crate::platform::block;
use crate::profile::Purpose;
use crate::queue::Dispatch;
use crate::stream::pump;
use crate::{Buffer, Chunk, Gpu, Result};

/// The bytes of a job of size 1.
const UNIT_BYTES: u64 = 1 << 20;

/// The turns of the loop in `shaders/runtime/arithmetic.wgsl`, and the operations in each.
const TURNS: u32 = 16;
const OPERATIONS_A_TURN: u64 = 512;

/// What an invocation of `shaders/runtime/ferry.wgsl` copies in a turn.
const FERRIED_BYTES: u64 = 64;

#[derive(Clone, Copy)]
pub(super) enum Trial {
    Arithmetic,
    Memory,
    Launch,
    RoundTrip,
    Upload,
    Download,
    Stream,
}

pub(super) struct Rig {
    gpu: Gpu,
    /// A source and a destination on each side, larger than its caches if there is room.
    device: [Buffer<u8>; 2],
    host: [Vec<u8>; 2],
}

/// `total` in parts of at most `most`.
fn parts(total: u64, most: u64) -> impl Iterator<Item = u64> {
    (0..total.div_ceil(most)).map(move |i| most.min(total - i * most))
}

impl Rig {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let capabilities = gpu.capabilities();
        let room = capabilities.max_buffer_bytes().min(gpu.queue().pools.budget() / 8).max(256);
        let wanted = if capabilities.device_type == DeviceType::Cpu { 32 << 20 } else { 256 << 20 };
        let on_device = 1 << room.min(wanted).ilog2();
        // Linear memory never shrinks.
        let on_host = on_device.min(if cfg!(target_family = "wasm") { 32 << 20 } else { 128 << 20 });
        let device = [gpu.zeros(on_device)?, gpu.zeros(on_device)?];
        Ok(Self { gpu: gpu.clone(), device, host: [vec![1; on_host], vec![2; on_host]] })
    }

    /// Runs a job of `size` to its end, and returns how many operations, bytes or launches that was.
    pub async fn run(&mut self, trial: Trial, size: u64) -> Result<f64> {
        let (gpu, bytes, on_host) = (self.gpu.clone(), size * UNIT_BYTES, self.host[0].len() as u64);
        let amount = match trial {
            Trial::Arithmetic => self.compute(size)?,
            Trial::Memory => {
                parts(bytes, self.device[0].len() as u64).try_for_each(|part| self.copy(part)).map(|()| 2 * bytes)?
            }
            Trial::Launch => (0..size).try_for_each(|_| self.copy(256)).map(|()| size)?,
            Trial::RoundTrip => {
                for _ in 0..size {
                    self.copy(256)?;
                    block(self.device[1].slice(..4)?.read()).await?;
                }
                size
            }
            Trial::Upload => {
                for part in parts(bytes, on_host).map(|part| ..part as usize) {
                    gpu.ready().await?;
                    self.device[0].slice_mut(part)?.write(&self.host[0][part])?;
                }
                bytes
            }
            Trial::Download => {
                for part in parts(bytes, on_host).map(|part| ..part as usize) {
                    block(self.device[0].slice(part)?.read_into(&mut self.host[1][part])).await?;
                }
                bytes
            }
            Trial::Stream => self.stream(bytes).await?,
        };
        block(gpu.finish()).await?;
        Ok(amount as f64)
    }

    /// Queues `workgroups` of arithmetic, and returns their operations.
    fn compute(&self, workgroups: u64) -> Result<u64> {
        let (gpu, capabilities) = (&self.gpu, self.gpu.capabilities());
        let pipeline = Pipeline::of_runtime(gpu, "arithmetic", shaders::runtime::ARITHMETIC, &[16])?;
        let each = u64::from(Pipeline::runtime_workgroup_size(gpu) * TURNS) * OPERATIONS_A_TURN;
        let most =
            (capabilities.max_cost / each).clamp(1, capabilities.limits.max_compute_workgroups_per_dimension.into());
        for part in parts(workgroups, most) {
            let storage = self.device.iter().map(|buffer| buffer.storage.region(0, 256)).collect();
            let work = Work { bytes: 0, operations: part * each };
            let dispatch = Dispatch::new(pipeline.clone(), storage, [part as u32, 1, 1], Purpose::kernel("", work));
            gpu.queue().dispatch(dispatch, &[&TURNS.to_le_bytes()], work.cost())?;
        }
        Ok(workgroups * each)
    }

    fn copy(&self, bytes: u64) -> Result<()> {
        ferry(&self.device[0], &self.device[1], bytes)
    }

    /// Streams about `bytes` there and back, going round the host's memory, and returns how many.
    async fn stream(&mut self, bytes: u64) -> Result<u64> {
        let [from, to] = &mut self.host;
        let len = self.gpu.default_chunk_len::<u8>().min(from.len()).min(bytes as usize);
        let (count, places) = (bytes / len as u64, from.len() / len);
        let source = self.gpu.stream_chunks(from.chunks_exact(len).cycle().take(count as usize)).source;
        let step = |Chunk { buffer, .. }: Chunk<u8>| {
            let result = buffer.gpu().empty(len)?;
            ferry(&buffer, &result, len as u64).map(|()| result)
        };
        let mut place = 0;
        let sink = |result: crate::transfer::Arrived, _| {
            result.copy_to(&mut to[place * len..][..len], 0);
            place = (place + 1) % places;
            Ok(())
        };
        pump::run(self.gpu.clone(), source, step, sink).await.map(|()| count * len as u64)
    }
}

/// Queues a copy of `bytes` by a kernel that has the whole card.
fn ferry(from: &Buffer<u8>, to: &Buffer<u8>, bytes: u64) -> Result<()> {
    let (gpu, bytes) = (from.gpu(), bytes.next_multiple_of(16));
    let pipeline = Pipeline::of_runtime(gpu, "ferry", shaders::runtime::FERRY, &[])?;
    let groups = bytes.div_ceil(FERRIED_BYTES * u64::from(Pipeline::runtime_workgroup_size(gpu)));
    let groups = groups.min(gpu.capabilities().limits.max_compute_workgroups_per_dimension.into()) as u32;
    let storage = smallvec![from.storage.region(0, bytes), to.storage.region(0, bytes)];
    let dispatch = Dispatch::new(pipeline, storage, [groups, 1, 1], Purpose::moving(2 * bytes));
    gpu.queue().dispatch(dispatch, &[], crate::transfer::moving(2 * bytes).cost)
}
