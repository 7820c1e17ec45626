//! Runs its own WGSL kernel as the guest of an application that owns the wgpu device, and hands it a texture.

use anyhow::{Result, ensure};
use lanework::prelude::*;
use lanework::{include_kernel, wgpu};

const SIZE: u32 = 500;
const STEPS: u32 = 30;

/// As `View` in the WGSL. A launch checks that the sizes agree.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct View {
    centre: [f32; 2],
    pitch: f32,
    size: u32,
}

fn main() -> Result<()> {
    env_logger::init();
    let (device, queue, texture) = pollster::block_on(application())?;
    let gpu = Gpu::wrap(&device, &queue)?;

    // An application goes on drawing while this compiles.
    let compiling = gpu.compile(|gpu| include_kernel!("custom_kernel.wgsl").constant("STEPS", STEPS).build(gpu));
    let palette =
        gpu.upload(&(0..=STEPS).map(|step| u32::from_le_bytes([step as u8, 0, 0, 255])).collect::<Vec<_>>())?;
    let mut pixels = gpu.empty::<u32>((SIZE * SIZE) as usize)?;
    let paint = compiling.wait()?;

    let view = View { centre: [-0.6, 0.0], pitch: 3.0 / SIZE as f32, size: SIZE };
    paint
        .args()
        .value("view", view)
        .input("palette", &palette)
        .output("pixels", &mut pixels)
        .launch([SIZE as usize; 2])?;
    gpu.copy_to_texture(&pixels, &texture)?.wait()?;

    // The application would draw the texture now. Here it comes back, to be shown and checked.
    let mut texels = gpu.empty::<[u8; 4]>(pixels.len())?;
    gpu.copy_from_texture(&texture, &mut texels)?;
    let steps: Vec<_> = texels.read().wait()?.iter().map(|texel| u32::from(texel[0])).collect();
    for row in steps.chunks(SIZE as usize).step_by(20) {
        println!(
            "{}",
            row.iter().step_by(7).map(|step| b" .:-=+*#%@"[(step * 9 / STEPS) as usize] as char).collect::<String>()
        );
    }
    // Rounding decides a few points on the set's edge.
    let differing = steps.iter().zip(0..).filter(|&(&steps, i)| steps != escape(view, i % SIZE, i / SIZE)).count();
    ensure!(differing < steps.len() / 1000, "{differing} pixels differ from the host's");
    Ok(())
}

/// What a program that draws with wgpu has already.
async fn application() -> Result<(wgpu::Device, wgpu::Queue, wgpu::Texture)> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let (device, queue) =
        instance.request_adapter(&Default::default()).await?.request_device(&Default::default()).await?;
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("picture"),
        size: wgpu::Extent3d { width: SIZE, height: SIZE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    Ok((device, queue, texture))
}

fn escape(view: View, x: u32, y: u32) -> u32 {
    let [re, im] = [0, 1].map(|axis| view.centre[axis] + ([x, y][axis] as f32 - (view.size / 2) as f32) * view.pitch);
    let orbit = std::iter::successors(Some((0.0f32, 0.0f32)), |(x, y)| Some((x * x - y * y + re, 2.0 * x * y + im)));
    orbit.take(STEPS as usize).take_while(|(x, y)| x * x + y * y < 4.0).count() as u32
}
