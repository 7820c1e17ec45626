//! The frame loop.

use anyhow::Result;
use lanework::Gpu;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use crate::dish::Dish;
use crate::screen::Screen;

const GRID: [u32; 2] = [320, 512];
const STEPS_A_FRAME: u64 = 24;

struct Live {
    gpu: Gpu,
    dish: Dish,
    screen: Screen,
    /// In cells.
    pointer: [f32; 2],
    is_pressed: bool,
}

impl Live {
    fn new(events: &ActiveEventLoop) -> Result<Self> {
        let size = LogicalSize::new(2 * GRID[1], 2 * GRID[0]);
        let window =
            events.create_window(Window::default_attributes().with_title("Gray-Scott").with_inner_size(size))?;
        let screen = pollster::block_on(Screen::new(window, GRID))?;
        let gpu = Gpu::wrap(&screen.device, &screen.queue)?;
        let dish = Dish::new(&gpu, GRID.map(|cells| cells as usize))?;
        Ok(Self { gpu, dish, screen, pointer: [0.0; 2], is_pressed: false })
    }

    fn frame(&mut self) -> Result<()> {
        if self.is_pressed {
            self.dish.sow(self.pointer)?;
        }
        self.dish.advance(STEPS_A_FRAME)?;
        // Nothing leaves the device, and nothing waits for it.
        drop(self.gpu.copy_to_texture(&self.dish.colours()?, &self.screen.picture)?);
        self.screen.show();
        self.screen.window.request_redraw();
        Ok(())
    }
}

/// Nothing before the window opens, and an error once that ends the loop.
struct App(Result<Option<Live>>);

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if matches!(self.0, Ok(None)) {
            self.0 = Live::new(events).map(Some).inspect_err(|_| events.exit());
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Ok(Some(live)) = &mut self.0 else { return };
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::MouseInput { state, .. } => live.is_pressed = state.is_pressed(),
            WindowEvent::CursorMoved { position, .. } => {
                let size = live.screen.window.inner_size();
                let share = [position.y / f64::from(size.height), position.x / f64::from(size.width)];
                live.pointer = [0, 1].map(|axis| share[axis] as f32 * GRID[axis] as f32);
            }
            WindowEvent::RedrawRequested => {
                if let Err(error) = live.frame() {
                    self.0 = Err(error);
                    events.exit();
                }
            }
            _ => {}
        }
    }
}

pub fn show(events: EventLoop<()>) -> Result<()> {
    let mut app = App(Ok(None));
    events.run_app(&mut app)?;
    app.0.map(drop)
}
