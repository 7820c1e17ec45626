//! The simulation. It knows nothing of windows.

use lanework::Result;
use lanework::prelude::*;

const FEED: f32 = 0.04;
const KILL: f32 = 0.06;

/// A periodic dish in which `v` eats `u`.
pub struct Dish {
    stencil: Stencil,
    v: Field<f32>,
    state: Array<f32>,
}

fn laplacian(u: &Field<f32>) -> Expr<f32> {
    u.at([-1, 0]) + u.at([1, 0]) + u.at([0, -1]) + u.at([0, 1]) - u.at([0, 0]) * 4.0
}

impl Dish {
    /// A dish full of `u`, with a few seeds of `v`.
    pub fn new(gpu: &Gpu, grid @ [height, width]: [usize; 2]) -> Result<Self> {
        let [u, v] = ["u", "v"].map(Field::<f32>::new);
        let (food, eater) = (u.at([0, 0]), v.at([0, 0]));
        let eaten = &food * &eater * &eater;
        let stencil = Stencil::of([&u, &v])
            .stage([
                (&u, &food + laplacian(&u) * 0.16 - &eaten + (1.0 - &food) * FEED),
                (&v, &eater + laplacian(&v) * 0.08 + &eaten - &eater * (FEED + KILL)),
            ])
            .boundary(Boundary::Periodic);

        let none = Array::zeros(gpu, grid)?;
        let state = stencil.state([&(&none + 1.0).eval()?, &none])?;
        let (mut dish, mut rng) = (Self { stencil, v, state }, fastrand::Rng::with_seed(1));
        for _ in 0..24 {
            dish.sow([rng.f32() * height as f32, rng.f32() * width as f32])?;
        }
        Ok(dish)
    }

    /// Puts a drop of `v` at `[row, column]`.
    pub fn sow(&mut self, [row, column]: [f32; 2]) -> Result<()> {
        let [down, right] =
            [self.state.coordinate(1)?.cast::<f32>() - row, self.state.coordinate(2)?.cast::<f32>() - column];
        let (is_near, drop) =
            ((&down * &down + &right * &right).less(36.0), self.state.coordinate(0)?.equal(0).select(0.5, 0.25));
        self.state.update(|state| is_near.select(drop, state))
    }

    pub fn advance(&mut self, steps: u64) -> Result<()> {
        self.stencil.run_in_place(&mut self.state, steps)
    }

    /// `v` as RGBA, from black through blue to white.
    pub fn colours(&self) -> Result<Array<u8>> {
        let level = self.stencil.field(&self.state, &self.v)?.expand_dims(2)? * 1600.0;
        let start = Array::from_slice(self.state.gpu(), [4], &[-340.0, -160.0, 20.0, 255.0])?;
        (level + start).cast().eval()
    }
}
