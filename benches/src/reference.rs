//! Random inputs, and checks on the host that stay quick at full size. The examples use them too.

use anyhow::{Result, ensure};
use lanework::{Boundary, Stencil};

/// `len` numbers from -1 to 1, the same for the same `seed`.
pub fn random(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.f32() * 2.0 - 1.0).collect()
}

/// `len` bytes, the same for the same `seed`.
pub fn random_bytes(len: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Checks that `sum` is `a + b` exactly.
pub fn check_sum(a: &[f32], b: &[f32], sum: &[f32]) -> Result<()> {
    ensure!(a.iter().zip(b).map(|(a, b)| a + b).eq(sum.iter().copied()), "the sum is wrong");
    Ok(())
}

/// Checks all of `c = a * b` by multiplying both sides by a random vector in `f64`, and returns the relative error.
pub fn check_product([_, k, n]: [usize; 3], a: &[f32], b: &[f32], c: &[f32]) -> Result<f64> {
    let times = |matrix: &[f32], vector: &[f64]| -> Vec<f64> {
        matrix.chunks(vector.len()).map(|row| row.iter().zip(vector).map(|(&x, y)| f64::from(x) * y).sum()).collect()
    };
    let vector: Vec<_> = random(n, 99).into_iter().map(f64::from).collect();
    let (exact, got) = (times(a, &times(b, &vector)), times(c, &vector));
    let norm = |values: &mut dyn Iterator<Item = f64>| values.map(|x| x * x).sum::<f64>().sqrt();
    // Against the size that such a product has on average, since a single one may cancel to almost nothing.
    let typical =
        norm(&mut a.iter().map(|&x| x.into())) * norm(&mut b.iter().map(|&x| x.into())) / (3.0 * k as f64).sqrt();
    let error = norm(&mut exact.iter().zip(&got).map(|(exact, got)| exact - got)) / typical;
    ensure!(error < 2e-5, "the product is wrong: its relative error is {error:.1e}");
    Ok(error)
}

/// How much of the difference to its neighbours a cell takes on in a step.
const DIFFUSION: f32 = 0.2;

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
