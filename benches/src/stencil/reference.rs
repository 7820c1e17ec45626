//! The rules, and checks of them that stay quick at full size.

use anyhow::{Result, ensure};
use lanework::{Boundary, Stencil};

/// How much of the difference to its neighbours a cell takes on in a step.
pub(crate) const DIFFUSION: f32 = 0.2;

/// The 5-point heat equation on a periodic grid.
pub fn heat() -> Stencil {
    Stencil::new(|u| {
        let around = u.at([-1, 0]) + u.at([1, 0]) + u.at([0, -1]) + u.at([0, 1]);
        u.at([0, 0]) + (around - u.at([0, 0]) * 4.0) * DIFFUSION
    })
    .boundary(Boundary::Periodic)
}

/// Checks that `after` is `steps` steps of [`heat`] from `before`: that no heat is lost, and cell by cell in two
/// patches, one of them across the corner.
pub fn check_heat([height, width]: [usize; 2], steps: usize, before: &[f32], after: &[f32]) -> Result<()> {
    let mean = |grid: &[f32]| grid.iter().map(|&cell| f64::from(cell)).sum::<f64>() / grid.len() as f64;
    let tolerance = 1e-6 + 2e-8 * steps as f64;
    ensure!((mean(before) - mean(after)).abs() < tolerance, "the grid's total heat has changed");

    for centre in [[0, 0], [height / 2, width / 2]] {
        // Along each axis: the patch's cells, and how many at each end go stale for want of neighbours.
        let [(rows, stale_rows), (columns, stale_columns)] =
            [(height, centre[0]), (width, centre[1])].map(|(size, centre)| {
                let len = size.min(2 * steps + 128);
                (
                    (0..len).map(|i| (centre + size + i - len / 2) % size).collect::<Vec<_>>(),
                    if len < size { steps } else { 0 },
                )
            });
        let line = |&y: &usize| columns.iter().map(|x| f64::from(before[y * width + x])).collect();
        let patch = (0..steps).fold(rows.iter().map(line).collect(), |patch: Vec<_>, _| heat_step(&patch));
        for (y, line) in rows.iter().zip(&patch).take(rows.len() - stale_rows).skip(stale_rows) {
            for (x, exact) in columns.iter().zip(line).take(columns.len() - stale_columns).skip(stale_columns) {
                let got = after[y * width + x];
                ensure!((f64::from(got) - exact).abs() < tolerance, "cell [{y}, {x}] is {got}, and should be {exact}");
            }
        }
    }
    Ok(())
}

fn heat_step(grid: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let around = |i: usize, len: usize| [if i == 0 { len - 1 } else { i - 1 }, if i + 1 == len { 0 } else { i + 1 }];
    let step_line = |(y, line): (usize, &Vec<f64>)| {
        let [above, below] = around(y, grid.len()).map(|y| &grid[y]);
        let step_cell = |(x, cell): (usize, &f64)| {
            let [left, right] = around(x, line.len()).map(|x| line[x]);
            cell + (above[x] + below[x] + left + right - cell * 4.0) * f64::from(DIFFUSION)
        };
        line.iter().enumerate().map(step_cell).collect()
    };
    grid.iter().enumerate().map(step_line).collect()
}
