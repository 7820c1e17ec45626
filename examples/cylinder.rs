//! Steady flow around a cylinder in a channel, by the D2Q9 lattice-Boltzmann method: case 2D-1 of Schäfer and Turek's
//! benchmark. Prints the drag, and writes the flow's speed to `cylinder.png`.
//!
//! The argument is the cells across the cylinder, a multiple of 10. The default is 50, or 10 on a software adapter.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use image::ColorType;
use lanework::Edges;
use lanework::prelude::*;
use lanework::wgpu::DeviceType;

const PUBLISHED_DRAG: f32 = 5.5795;
const PUBLISHED_PRESSURE_DIFFERENCE: f32 = 0.11752;
/// From this many cells across the cylinder, the drag is within 3%.
const FULL_SIZE: usize = 50;

const REYNOLDS: f32 = 20.0;
/// The inflow's mean speed, in the benchmark's units and in cells a step.
const REAL_SPEED: f32 = 0.2;
const SPEED: f32 = 0.04;

/// Each population's rows and columns a step, and its weight.
const VELOCITIES: [[i32; 2]; 9] = [[0, 0], [0, 1], [1, 0], [0, -1], [-1, 0], [1, 1], [1, -1], [-1, -1], [-1, 1]];
const OPPOSITE: [usize; 9] = [0, 3, 4, 1, 2, 7, 8, 5, 6];

fn weight(i: usize) -> f32 {
    [4.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0][VELOCITIES[i].iter().filter(|&&cells| cells != 0).count()]
}

/// The excess density and the velocity of populations that are stored less their values at rest.
fn moments(f: &[Expr<f32>]) -> [Expr<f32>; 3] {
    let density = f[1..].iter().fold(f[0].clone(), |sum, f| sum + f);
    [density, &f[2] + &f[5] + &f[6] - &f[4] - &f[7] - &f[8], &f[1] + &f[5] + &f[8] - &f[3] - &f[6] - &f[7]]
}

/// Population `i` in balance, in He and Luo's form for incompressible flow.
fn balance(i: usize, [density, down, right]: &[Expr<f32>; 3]) -> Expr<f32> {
    let along = down * VELOCITIES[i][0] as f32 + right * VELOCITIES[i][1] as f32;
    (density + &along * (&along * 4.5 + 3.0) - (down * down + right * right) * 1.5) * weight(i)
}

/// The inflow's speed in `row`.
fn inflow(row: Expr<f32>, height: usize) -> Expr<f32> {
    let across = (row + 0.5) * (1.0 / height as f32);
    &across * (1.0 - &across) * (6.0 * SPEED)
}

/// The populations, and the cylinder as they see it.
struct Lattice {
    fields: [Field<f32>; 9],
    solid: Field<bool>,
    /// For a population that comes off the cylinder, how much of a neighbour makes up for a surface that is not halfway
    /// between two cells: of the next cell if it is positive, and of the other direction if it is negative.
    blends: Vec<Array<f32>>,
    grid: [usize; 2],
}

impl Lattice {
    fn new(gpu: &Gpu, diameter: usize) -> Result<Self> {
        let (grid, radius) = ([diameter * 41 / 10, diameter * 22], diameter as f32 / 2.0);
        let [y, x] = Expr::coordinates(gpu, grid)?.map(|coordinate| coordinate.cast::<f32>() + (0.5 - 4.0 * radius));
        let outside = |y: &Expr<f32>, x: &Expr<f32>| y * y + x * x - radius * radius;
        // Bouzidi's rule, from the share of the link that lies in the fluid.
        let blend = |[down, right]: [f32; 2]| {
            let (along, length) = (&y * down + &x * right, down * down + right * right);
            let share = (&along - (&along * &along - outside(&y, &x) * length).sqrt()) / length;
            let blend = share.less(0.5).select(1.0 - &share * 2.0, 0.5 / &share - 1.0);
            (outside(&(&y - down), &(&x - right)).less(0.0) & outside(&y, &x).greater(0.0)).select(blend, 0.0).eval()
        };
        Ok(Self {
            fields: std::array::from_fn(|i| Field::new(format!("f{i}"))),
            solid: Field::coefficient("solid", &outside(&y, &x).less(0.0).eval()?),
            blends: VELOCITIES.iter().map(|link| blend(link.map(|cells| cells as f32))).collect::<Result<_, _>>()?,
            grid,
        })
    }

    fn here(&self, i: usize) -> Expr<f32> {
        self.fields[i].at([0, 0])
    }

    fn streamed(&self, i: usize) -> Expr<f32> {
        self.fields[i].at(VELOCITIES[OPPOSITE[i]])
    }

    /// What comes from a solid cell is what this one sent there.
    fn bounced(&self, i: usize) -> Expr<f32> {
        let (sent, blend) = (self.here(OPPOSITE[i]), &self.blends[i]);
        &sent + (blend.greater(0.0).select(self.streamed(OPPOSITE[i]), self.here(i)) - &sent) * blend.abs()
    }

    /// One step. The channel's walls and its inlet are solid cells outside the grid.
    fn flow(&self, viscosity: f32) -> Stencil {
        let Self { fields, solid, grid: [height, width], .. } = self;
        let pushed = solid.coordinate(1).equal(0).select(inflow(solid.coordinate(0).cast(), *height), 0.0);
        let [excess, ..] = moments(&(0..9).map(|i| self.here(i)).collect::<Vec<_>>());
        let drained = solid.coordinate(1).equal(*width as i32 - 1).select(excess, 0.0);
        // The inlet is a wall that moves, and the outlet takes away the excess density.
        let arriving = |i: usize| {
            let f = solid.at(VELOCITIES[OPPOSITE[i]]).select(self.bounced(i), self.streamed(i));
            match VELOCITIES[i][1] {
                1 => f + &pushed * (6.0 * weight(i)),
                -1 => f - &drained * weight(i),
                _ => f,
            }
        };
        let f: Vec<_> = (0..9).map(arriving).collect();
        let (moments, rate) = (moments(&f), 1.0 / (3.0 * viscosity + 0.5));
        let collide =
            |i: usize| (&fields[i], solid.at([0, 0]).select(0.0, &f[i] + (balance(i, &moments) - &f[i]) * rate));
        Stencil::of(fields)
            .stage((0..9).map(collide))
            .boundary(Boundary::Nearest)
            .boundary_at(Edges::axis(0).of(solid), Boundary::Constant(1.0))
            .boundary_at(Edges::low(1).of(solid), Boundary::Constant(1.0))
    }

    /// The force along the channel: each population that bounces off the cylinder leaves its change of momentum there.
    fn force(&self, state: &Array<f32>) -> Result<f32> {
        let push = |i: usize| {
            let is_link = self.solid.at(VELOCITIES[OPPOSITE[i]]) & !self.solid.at([0, 0]);
            is_link.select((self.here(OPPOSITE[i]) + self.bounced(i)) * -VELOCITIES[i][1] as f32, 0.0)
        };
        let pushes = (1..9).fold(Expr::from(0.0), |sum, i| sum + push(i));
        let measure =
            Stencil::of(&self.fields).stage([(&self.fields[0], pushes)]).boundary(Boundary::Nearest).unfused();
        Ok(measure.field(&measure.run(state, 1)?, &self.fields[0])?.sum()?.item().wait()?)
    }
}

fn main() -> Result<()> {
    env_logger::init();
    let gpu = Gpu::open().wait()?;
    let argument = std::env::args_os().nth(1).map(|text| text.to_string_lossy().parse::<usize>());
    let diameter = match argument {
        Some(cells) => cells.ok().filter(|cells| (10..=1000).contains(cells) && cells.is_multiple_of(10)),
        None => Some(if gpu.info().device_type == DeviceType::Cpu { 10 } else { FULL_SIZE }),
    };
    let diameter = diameter.context("the argument is the cells across the cylinder: a multiple of 10, up to 1000")?;
    let (lattice, size) = (Lattice::new(&gpu, diameter)?, diameter as f32);
    let (grid, viscosity) = (lattice.grid, SPEED * size / REYNOLDS);
    let flow = lattice.flow(viscosity);

    // It starts as the empty channel's flow, and the cylinder's sound needs this long to die down.
    let [y, x] = Expr::coordinates(&gpu, grid)?.map(|coordinate| coordinate.cast::<f32>());
    let slope = 36.0 * viscosity * SPEED / (grid[0] * grid[0]) as f32;
    let undisturbed = [(grid[1] as f32 - &x) * slope, 0.0.into(), inflow(y, grid[0])];
    let mut state = flow.state(&(0..9).map(|i| balance(i, &undisturbed).eval()).collect::<Result<Vec<_>, _>>()?)?;
    let (start, steps) = (Instant::now(), if diameter < FULL_SIZE { 500 } else { 3000 } * diameter as u64);
    flow.run_in_place(&mut state, steps)?;
    let force = lattice.force(&state)?;
    println!("{steps} steps of {} x {} on {} in {:.1?}", grid[0], grid[1], gpu.info().name, start.elapsed());

    let f = (0..9).map(|i| state.slice(s![i]).map(Expr::from)).collect::<Result<Vec<_>, _>>()?;
    let [density, down, right] = moments(&f);
    let beside = |column: usize| density.slice(s![2 * diameter, column])?.eval()?.item().wait();
    let pressure = (beside(3 * diameter / 2 - 1)? - beside(5 * diameter / 2)?) / 3.0 * (REAL_SPEED / SPEED).powi(2);
    let drag = 2.0 * force / (SPEED * SPEED * size);
    for (what, value, published) in
        [("drag coefficient", drag, PUBLISHED_DRAG), ("pressure difference", pressure, PUBLISHED_PRESSURE_DIFFERENCE)]
    {
        println!("{what:>19} {value:.4}, published {published:.4}: {:+.1}%", 100.0 * (value / published - 1.0));
    }
    let tolerance = if diameter < FULL_SIZE { 0.1 } else { 0.03 };
    ensure!((drag / PUBLISHED_DRAG - 1.0).abs() < tolerance, "the drag is off by more than {}%", 100.0 * tolerance);

    let speed = ((&down * &down + &right * &right).sqrt() * (0.5 / SPEED)).eval()?;
    speed.to_image(ColorType::L8).wait()?.save("cylinder.png").context("cannot write cylinder.png")?;
    println!("wrote cylinder.png");
    Ok(())
}
