//! A simulation to paint on.

use lanework::wgpu::web_sys::HtmlCanvasElement;
use lanework::{Buffer, Gpu, Kernel, StencilKernel, include_kernel};
use wasm_bindgen::prelude::*;

use crate::device::Device;
use crate::screen::Screen;
use crate::{models, thrown};

/// A periodic plate, and the canvas that shows it. It allocates nothing after its first frames.
#[wasm_bindgen]
pub struct Plate {
    size: [u32; 2],
    cells: Buffer<f32>,
    /// A frame steps there and back, so that the screen can keep `cells` bound.
    halfway: Buffer<f32>,
    half_frame: StencilKernel,
    brush: Kernel,
    screen: Screen,
}

#[wasm_bindgen]
impl Plate {
    /// A plate of `width` × `height` cells at rest, on which `model` takes an even number of `steps` in a frame.
    pub async fn create(
        device: &Device,
        canvas: HtmlCanvasElement,
        model: &str,
        width: u32,
        height: u32,
        steps: u32,
    ) -> Result<Plate, JsError> {
        let (stencil, fields) = models::find(model).ok_or_else(|| JsError::new(&format!("no model `{model}`")))?;
        let (gpu, shape) = (&device.0, [fields, height as usize, width as usize]);
        let brush = include_kernel!("wgsl/brush.wgsl");
        let compile = move |gpu: &Gpu| Ok((stencil.build(gpu, shape, (steps / 2).into())?, brush.build(gpu)?));
        let (half_frame, brush) = gpu.compile(compile).await?;

        let len = shape.iter().product();
        let (cells, halfway) = (gpu.zeros(len)?, gpu.empty(len)?);
        let screen = Screen::new(canvas, &cells, [width, height]).await.map_err(thrown)?;
        Ok(Self { size: [width, height], cells, halfway, half_frame, brush, screen })
    }

    /// Raises the first field within `radius` of a line. All lengths are in cells.
    pub fn paint(&mut self, from_x: f32, from_y: f32, to_x: f32, to_y: f32, radius: f32) -> Result<(), JsError> {
        let args = self.brush.args().output("cells", &mut self.cells).value("size", self.size);
        let args = args.value("stroke", [from_x, from_y, to_x, to_y]).value("radius", radius);
        Ok(args.launch(self.size.map(|cells| cells as usize))?)
    }

    /// Puts it back at rest.
    pub fn clear(&mut self) -> Result<(), JsError> {
        Ok(self.cells.fill(0.0)?)
    }

    /// Takes one frame's steps.
    pub fn advance(&mut self) -> Result<(), JsError> {
        self.half_frame.run(&self.cells, &mut self.halfway)?;
        Ok(self.half_frame.run(&self.halfway, &mut self.cells)?)
    }

    /// Shows the plate as it is after all calls so far.
    pub fn draw(&self) -> Result<(), JsError> {
        // The same handle each time. Asking submits the calls before the drawing, and reports their failures.
        self.cells.export()?;
        self.screen.draw().map_err(thrown)
    }
}
