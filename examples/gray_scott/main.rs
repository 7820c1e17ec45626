//! Gray and Scott's reaction and diffusion, live in a window whose wgpu device Lanework shares. Drag to sow more.
//!
//! Given a path, or with no display, or if `LANEWORK_HEADLESS` is set, it writes a PNG: to `gray_scott.png` by default.

mod dish;
mod screen;
mod window;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use image::ColorType;
use lanework::prelude::*;
use winit::event_loop::EventLoop;

use crate::dish::Dish;

fn main() -> Result<()> {
    env_logger::init();
    let path = std::env::args_os().nth(1).map(PathBuf::from);
    if path.is_none() && std::env::var_os("LANEWORK_HEADLESS").is_none() {
        match EventLoop::new() {
            Ok(events) => return window::show(events),
            Err(_) => println!("there is no display to open a window on"),
        }
    }
    save(&path.unwrap_or("gray_scott.png".into()))
}

fn save(path: &Path) -> Result<()> {
    const STEPS: u64 = 2400;
    let gpu = Gpu::open().wait()?;
    let mut dish = Dish::new(&gpu, [200, 320])?;
    dish.advance(STEPS)?;
    let picture = dish.colours()?.to_image(ColorType::Rgba8).wait()?;
    picture.save(path).with_context(|| format!("cannot write {}", path.display()))?;
    println!("wrote {} after {STEPS} steps on {}", path.display(), gpu.info().name);
    Ok(())
}
