//! The cases' stencils, each beside the same rule for the host.

use lanework::{Array, Boundary, Expr, Field, Stencil};

use super::patch::{Cell, HostRule};

const VELOCITIES: [[i32; 2]; 9] = [[0, 0], [0, 1], [1, 0], [0, -1], [-1, 0], [1, 1], [1, -1], [-1, -1], [-1, 1]];
const OPPOSITE: [usize; 9] = [0, 3, 4, 1, 2, 7, 8, 5, 6];
pub(super) const WEIGHTS: [f32; 9] = {
    let [straight, diagonal] = [1.0 / 9.0, 1.0 / 36.0];
    [4.0 / 9.0, straight, straight, straight, straight, diagonal, diagonal, diagonal, diagonal]
};

fn laplacian(u: &Field<f32>) -> Expr<f32> {
    u.at([-1, 0]) + u.at([1, 0]) + u.at([0, -1]) + u.at([0, 1]) - u.at([0, 0]) * 4.0
}

fn host_laplacian(cell: &Cell, field: usize) -> f64 {
    let around = [[-1, 0], [1, 0], [0, -1], [0, 1]].map(|offset| cell.at(field, offset));
    around.iter().sum::<f64>() - 4.0 * cell.at(field, [0, 0])
}

pub(super) const HEAT_EDGES: &[HostRule] = &[|cell, new| {
    let is_inner = (0..2).all(|axis| (1..cell.grid[axis] - 1).contains(&cell.position[axis]));
    new[0] += if is_inner { 0.2 * host_laplacian(cell, 0) } else { 0.0 };
}];

pub(super) fn heat_3d() -> Stencil {
    let rule = |u: &Field<f32>| {
        let around = u.at([-1, 0, 0])
            + u.at([1, 0, 0])
            + u.at([0, -1, 0])
            + u.at([0, 1, 0])
            + u.at([0, 0, -1])
            + u.at([0, 0, 1]);
        u.at([0; 3]) + (around - u.at([0; 3]) * 6.0) * 0.125
    };
    Stencil::new(rule).boundary(Boundary::Periodic)
}

pub(super) const HEAT_3D: &[HostRule] = &[|cell, new| {
    let around = [[-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]].map(|offset| cell.at(0, offset));
    new[0] += 0.125 * (around.iter().sum::<f64>() - 6.0 * new[0]);
}];

pub(super) fn gray_scott() -> Stencil {
    let [u, v] = ["u", "v"].map(Field::<f32>::new);
    let (food, eater) = (u.at([0, 0]), v.at([0, 0]));
    let reaction = &food * &eater * &eater;
    let rules = [
        (&u, &food + laplacian(&u) * 0.16 - &reaction + (1.0 - &food) * 0.04),
        (&v, &eater + laplacian(&v) * 0.08 + &reaction - &eater * 0.1),
    ];
    Stencil::of([&u, &v]).stage(rules).boundary(Boundary::Periodic)
}

pub(super) const GRAY_SCOTT: &[HostRule] = &[|cell, new| {
    let reaction = new[0] * new[1] * new[1];
    new[0] += 0.16 * host_laplacian(cell, 0) - reaction + 0.04 * (1.0 - new[0]);
    new[1] += 0.08 * host_laplacian(cell, 1) + reaction - 0.1 * new[1];
}];

/// Yee's scheme with no field outside the grid, and a source in its middle.
pub(super) fn fdtd(material: &Array<f32>) -> Stencil {
    let [ez, hx, hy] = ["ez", "hx", "hy"].map(Field::<f32>::new);
    let [is_row, is_column] = [0, 1].map(|axis| ez.coordinate(axis).equal(material.shape()[axis] as i32 / 2));
    let source = (is_row & is_column).select((ez.step().cast::<f32>() * 0.1).sin(), 0.0);
    let curl = hy.at([0, 0]) - hy.at([0, -1]) - hx.at([0, 0]) + hx.at([-1, 0]);
    Stencil::of([&ez, &hx, &hy])
        .stage([
            (&hx, hx.at([0, 0]) - (ez.at([1, 0]) - ez.at([0, 0])) * 0.5),
            (&hy, hy.at([0, 0]) + (ez.at([0, 1]) - ez.at([0, 0])) * 0.5),
        ])
        .stage([(&ez, ez.at([0, 0]) + material * curl + source)])
        .boundary(Boundary::Constant(0.0))
}

pub(super) const FDTD: &[HostRule] = &[
    |cell, new| {
        new[1] -= 0.5 * (cell.inside(0, [1, 0]) - new[0]);
        new[2] += 0.5 * (cell.inside(0, [0, 1]) - new[0]);
    },
    |cell, new| {
        let is_source = (0..2).all(|axis| cell.position[axis] == cell.grid[axis] / 2);
        new[0] += new[3] * (new[2] - cell.inside(2, [0, -1]) - new[1] + cell.inside(1, [-1, 0]));
        new[0] += if is_source { (cell.step as f64 * 0.1).sin() } else { 0.0 };
    },
];

/// D2Q9 on a periodic grid: each population streams, and then collides or, in a solid cell, turns back.
pub(super) fn lattice_boltzmann(solid: &Array<bool>) -> Stencil {
    let fields: [Field<f32>; 9] = std::array::from_fn(|i| Field::new(format!("f{i}")));
    let f: [_; 9] = std::array::from_fn(|i| fields[i].at(VELOCITIES[OPPOSITE[i]]));
    let density = f[1..].iter().fold(f[0].clone(), |sum, f| sum + f);
    let uy = (&f[2] + &f[5] + &f[6] - &f[4] - &f[7] - &f[8]) / &density;
    let ux = (&f[1] + &f[5] + &f[8] - &f[3] - &f[6] - &f[7]) / &density;
    let rest = 1.0 - (&ux * &ux + &uy * &uy) * 1.5;
    let collide = |i: usize| {
        let along = &ux * VELOCITIES[i][1] as f32 + &uy * VELOCITIES[i][0] as f32;
        let balance = &density * WEIGHTS[i] * (&rest + &along * (&along * 4.5 + 3.0));
        (&fields[i], solid.select(&f[OPPOSITE[i]], &f[i] + (balance - &f[i]) * 1.25))
    };
    Stencil::of(&fields).stage((0..9).map(collide)).boundary(Boundary::Periodic)
}

pub(super) const LATTICE_BOLTZMANN: &[HostRule] = &[|cell, new| {
    let f: [_; 9] = std::array::from_fn(|i| cell.at(i, VELOCITIES[i].map(|cells| -cells)));
    let density: f64 = f.iter().sum();
    let speed = [0, 1].map(|axis| (0..9).map(|i| f[i] * f64::from(VELOCITIES[i][axis])).sum::<f64>() / density);
    for i in 0..9 {
        let along = speed[0] * f64::from(VELOCITIES[i][0]) + speed[1] * f64::from(VELOCITIES[i][1]);
        let shape = 1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (speed[0] * speed[0] + speed[1] * speed[1]);
        new[i] =
            if new[9] != 0.0 { f[OPPOSITE[i]] } else { f[i] + 1.25 * (density * f64::from(WEIGHTS[i]) * shape - f[i]) };
    }
}];
