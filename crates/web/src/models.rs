//! What a plate can simulate. Each model is at rest when all is 0, and shows its first field from 0 to 1.

use lanework::{Boundary, Expr, Field, Stencil};

fn laplacian(u: &Field<f32>) -> Expr<f32> {
    u.at([-1, 0]) + u.at([1, 0]) + u.at([0, -1]) + u.at([0, 1]) - u.at([0, 0]) * 4.0
}

/// A plate that cools slowly.
fn heat() -> Stencil {
    const DIFFUSION: f32 = 0.2;
    const RETENTION: f32 = 0.9996;
    let u = Field::new("heat");
    Stencil::of([&u]).stage([(&u, (u.at([0, 0]) + laplacian(&u) * DIFFUSION) * RETENTION)])
}

/// Gray and Scott's reaction, in which `v` eats `u`. The fields are `v / PEAK` and `1 - u`.
fn gray_scott() -> Stencil {
    const FEED: f32 = 0.04;
    const KILL: f32 = 0.06;
    const PEAK: f32 = 0.45;
    let [eater, lack] = ["eater", "lack"].map(Field::<f32>::new);
    let (v, w) = (eater.at([0, 0]), lack.at([0, 0]));
    let eaten = (1.0 - &w) * &v * &v * PEAK;
    Stencil::of([&eater, &lack]).stage([
        (&eater, &v * (1.0 - FEED - KILL) + laplacian(&eater) * 0.08 + &eaten),
        (&lack, &w * (1.0 - FEED) + laplacian(&lack) * 0.16 + &eaten * PEAK),
    ])
}

/// The periodic stencil of the model `name`, and the number of its fields.
pub(crate) fn find(name: &str) -> Option<(Stencil, usize)> {
    let (stencil, fields) = match name {
        "heat" => (heat(), 1),
        "gray-scott" => (gray_scott(), 2),
        _ => return None,
    };
    Some((stencil.boundary(Boundary::Periodic), fields))
}
