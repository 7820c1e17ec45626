//! Drawing a buffer of temperatures on a canvas with plain wgpu, straight from device memory.

use anyhow::{Context, Result, bail};
use lanework::wgpu::web_sys::HtmlCanvasElement;
use lanework::{Buffer, Gpu, wgpu};

pub(crate) struct Screen {
    gpu: Gpu,
    surface: wgpu::Surface<'static>,
    pipeline: wgpu::RenderPipeline,
    cells: wgpu::BindGroup,
}

impl Screen {
    /// Stretches `cells`, which is `height` rows of `width`, over `canvas`.
    pub async fn new(canvas: HtmlCanvasElement, cells: &Buffer<f32>, [width, height]: [u32; 2]) -> Result<Self> {
        let (gpu, device) = (cells.gpu().clone(), cells.gpu().device());
        let (surface, format) = surface(device, canvas).await?;

        let module = device.create_shader_module(wgpu::include_wgsl!("wgsl/screen.wgsl"));
        let constants = [("WIDTH", width.into()), ("HEIGHT", height.into())];
        let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("screen"),
            layout: None,
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module: &module,
                entry_point: None,
                compilation_options: options,
                targets: &[Some(format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let cells = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("screen"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: cells.export()?.as_entire_binding() }],
        });
        Ok(Self { gpu, surface, pipeline, cells })
    }

    pub fn draw(&self) -> Result<()> {
        use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
        let (Success(frame) | Suboptimal(frame)) = self.surface.get_current_texture() else {
            bail!("the canvas gives no texture to draw on");
        };
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &frame.texture.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.cells, &[]);
        pass.draw(0..3, 0..1);
        drop(pass);
        let queue = self.gpu.wgpu_queue();
        queue.submit([encoder.finish()]);
        queue.present(frame);
        Ok(())
    }
}

/// In a browser any instance's surface works with any device.
async fn surface(
    device: &wgpu::Device,
    canvas: HtmlCanvasElement,
) -> Result<(wgpu::Surface<'static>, wgpu::TextureFormat)> {
    let (instance, width, height) = (wgpu::Instance::default(), canvas.width(), canvas.height());
    let surface = instance.create_surface(wgpu::SurfaceTarget::Canvas(canvas)).ok().context("the canvas is in use")?;
    let adapter = instance.request_adapter(&Default::default()).await?;
    let config = surface.get_default_config(&adapter, width, height).context("the adapter cannot draw on a canvas")?;
    surface.configure(device, &config);
    Ok((surface, config.format))
}
