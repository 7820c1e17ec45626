//! The heat simulation.

use lanework::wgpu::web_sys::HtmlCanvasElement;
use lanework::{Boundary, Buffer, Kernel, Stencil, StencilKernel, include_kernel};
use wasm_bindgen::prelude::*;

use crate::device::Device;
use crate::screen::Screen;
use crate::thrown;

/// How much of the difference to its neighbours a cell takes on in a step.
const DIFFUSION: f32 = 0.2;
/// How much of its heat a cell keeps in a step.
const RETENTION: f32 = 0.9996;

/// A periodic plate that cools slowly, and the canvas that shows it. It allocates nothing after its first frames.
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
    /// A cold plate of `width` × `height` cells that takes an even number of `steps` in a frame.
    pub async fn create(
        device: &Device,
        canvas: HtmlCanvasElement,
        width: u32,
        height: u32,
        steps: u32,
    ) -> Result<Plate, JsError> {
        let (gpu, shape) = (&device.0, [height as usize, width as usize]);
        let heat = Stencil::new(|u| {
            let around = u.at([-1, 0]) + u.at([1, 0]) + u.at([0, -1]) + u.at([0, 1]);
            (u.at([0, 0]) + (around - u.at([0, 0]) * 4.0) * DIFFUSION) * RETENTION
        });
        let heat = heat.boundary(Boundary::Periodic).builder(shape, (steps / 2).into());
        let brush = include_kernel!("wgsl/brush.wgsl");
        let (half_frame, brush) = gpu.compile(move |gpu| Ok((heat.build(gpu)?, brush.build(gpu)?))).await?;

        let (cells, halfway) = (gpu.zeros(shape[0] * shape[1])?, gpu.empty(shape[0] * shape[1])?);
        let screen = Screen::new(canvas, &cells, [width, height]).await.map_err(thrown)?;
        Ok(Self { size: [width, height], cells, halfway, half_frame, brush, screen })
    }

    /// Heats the cells within `radius` of a line. All lengths are in cells.
    pub fn paint(&mut self, from_x: f32, from_y: f32, to_x: f32, to_y: f32, radius: f32) -> Result<(), JsError> {
        let args = self.brush.args().output("cells", &mut self.cells).value("size", self.size);
        let args = args.value("stroke", [from_x, from_y, to_x, to_y]).value("radius", radius);
        Ok(args.launch(self.size.map(|cells| cells as usize))?)
    }

    /// Takes all heat away.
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
