//! A window's surface and device, in plain wgpu.

use std::sync::Arc;

use anyhow::{Context, Result};
use lanework::wgpu::util::TextureBlitter;
use lanework::wgpu::{self, CurrentSurfaceTexture, TextureFormat, TextureUsages};
use winit::window::Window;

pub struct Screen {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// What [`show`](Self::show) stretches over the window.
    pub picture: wgpu::Texture,
    pub window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    blitter: TextureBlitter,
}

impl Screen {
    pub async fn new(window: Window, [height, width]: [u32; 2]) -> Result<Self> {
        let window = Arc::new(window);
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(window.clone())));
        let surface = instance.create_surface(window.clone())?;
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options =
            wgpu::RequestAdapterOptions { power_preference, compatible_surface: Some(&surface), ..Default::default() };
        let adapter = instance.request_adapter(&options).await?;
        // Lanework runs on any device, and faster on one with subgroups.
        let required_features = adapter.features() & wgpu::Features::SUBGROUP;
        let (device, queue) =
            adapter.request_device(&wgpu::DeviceDescriptor { required_features, ..Default::default() }).await?;

        let mut config =
            surface.get_default_config(&adapter, width, height).context("the adapter cannot draw on the window")?;
        config.present_mode = wgpu::PresentMode::AutoVsync;
        surface.configure(&device, &config);
        let picture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("picture"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: if config.format.has_srgb_suffix() {
                TextureFormat::Rgba8UnormSrgb
            } else {
                TextureFormat::Rgba8Unorm
            },
            usage: TextureUsages::COPY_DST | TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let blitter = wgpu::util::TextureBlitterBuilder::new(&device, config.format)
            .sample_type(wgpu::FilterMode::Linear)
            .build();
        Ok(Self { device, queue, picture, window, surface, config, blitter })
    }

    /// Draws a frame, or skips it if the window is hidden or has just changed.
    pub fn show(&mut self) {
        let size = self.window.inner_size();
        let size = (size.width.max(1), size.height.max(1));
        if size != (self.config.width, self.config.height) {
            (self.config.width, self.config.height) = size;
            self.surface.configure(&self.device, &self.config);
        }
        let frame = match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => frame,
            CurrentSurfaceTexture::Outdated => return self.surface.configure(&self.device, &self.config),
            _ => return,
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let [picture, target] = [&self.picture, &frame.texture].map(|texture| texture.create_view(&Default::default()));
        self.blitter.copy(&self.device, &mut encoder, &picture, &target);
        self.queue.submit([encoder.finish()]);
        self.queue.present(frame);
    }
}
