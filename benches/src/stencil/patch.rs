//! Checks a long run on a large grid by stepping small patches of it on the host.

use anyhow::{Result, ensure};

/// The cells along each axis of a patch that are compared.
const CORE: usize = 16;

/// On two axes and on three. A patch grows with the steps, whatever the grid: these give it about 2²⁴ cells.
const MAX_STEPS: [usize; 2] = [2000, 120];

/// A stage of a step: it changes a cell's values, which are its fields and then its coefficients. The stages of a step
/// together reach one cell each way.
pub(super) type HostRule = fn(&Cell, &mut [f64]);

/// A cell of a patch, which goes on past the grid's edges as if the grid were periodic.
pub(super) struct Cell<'a> {
    pub grid: &'a [usize],
    pub position: [usize; 3],
    pub step: usize,
    values: &'a [f64],
    /// Where its values start, and how far on those of the next cell along each axis do.
    start: usize,
    strides: &'a [usize],
}

impl Cell<'_> {
    pub fn at<const RANK: usize>(&self, field: usize, offset: [i32; RANK]) -> f64 {
        let distance: isize =
            offset.iter().zip(self.strides).map(|(&cells, &stride)| cells as isize * stride as isize).sum();
        self.values[self.start.wrapping_add_signed(distance) + field]
    }

    /// As [`at`](Self::at), but 0 outside the grid.
    pub fn inside(&self, field: usize, offset: [i32; 2]) -> f64 {
        let is_inside = |axis: usize| self.position[axis].wrapping_add_signed(offset[axis] as isize) < self.grid[axis];
        if is_inside(0) && is_inside(1) { self.at(field, offset) } else { 0.0 }
    }
}

/// An error if [`check`] would need too large a patch.
pub(super) fn ensure_checkable(rank: usize, steps: usize) -> Result<()> {
    let limit = MAX_STEPS[rank - 2];
    ensure!(steps <= limit, "{steps} steps, past the limit of {limit} that the host can check on {rank} axes");
    Ok(())
}

/// Checks that the fields `after` are `steps` steps of `stages` from `before`, which holds the coefficients too. One
/// patch is across the grid's corner, and one in its middle.
pub(super) fn check(grid: &[usize], steps: usize, stages: &[HostRule], before: &[f32], after: &[f32]) -> Result<()> {
    let (cells, rank, side) = (grid.iter().product::<usize>(), grid.len(), CORE + 2 * (steps + 1));
    let width = before.len() / cells;
    let strides: Vec<_> = (0..rank).map(|axis| width * side.pow((rank - 1 - axis) as u32)).collect();
    for centre in [vec![0; rank], grid.iter().map(|size| size / 2).collect()] {
        // Along each axis, the grid's coordinate for each of the patch's.
        let ring =
            |axis: usize| (0..side).map(|i| (centre[axis] + side * grid[axis] + i - side / 2) % grid[axis]).collect();
        let rings: Vec<Vec<_>> = (0..rank).map(ring).collect();
        // Calls `visit` with the start and the position of each cell that is at least `margin` from the patch's rim.
        let sweep = |margin: usize, visit: &mut dyn FnMut(usize, [usize; 3])| {
            let range = |axis: usize| if axis < rank { margin..side - margin } else { 0..1 };
            for (i, j) in range(0).flat_map(|i| range(1).map(move |j| (i, j))) {
                for k in range(2) {
                    let at = [i, j, k];
                    let position = std::array::from_fn(|axis| rings.get(axis).map_or(0, |ring| ring[at[axis]]));
                    visit(at.iter().zip(&strides).map(|(at, stride)| at * stride).sum(), position);
                }
            }
        };
        let index = |position: [usize; 3]| grid.iter().zip(position).fold(0, |index, (size, at)| index * size + at);

        let mut values = vec![0.0; side * strides[0]];
        sweep(0, &mut |start, position| {
            (0..width).for_each(|field| values[start + field] = before[field * cells + index(position)].into());
        });
        let mut next = values.clone();
        for (step, stage) in (0..steps).flat_map(|step| stages.iter().map(move |stage| (step, stage))) {
            sweep(step + 1, &mut |start, position| {
                let new = &mut next[start..start + width];
                new.copy_from_slice(&values[start..start + width]);
                stage(&Cell { grid, position, step, values: &values, start, strides: &strides }, new);
            });
            std::mem::swap(&mut values, &mut next);
        }
        let mut errors = Vec::new();
        sweep(steps + 1, &mut |start, position| {
            let fields = after.chunks(cells).zip(&values[start..]);
            errors.extend(fields.map(|(got, exact)| (position, (f64::from(got[index(position)]) - exact).abs())));
        });
        for (position, error) in errors {
            ensure!(error < 1e-4, "the cell {:?} is off by {error:.1e}", &position[..rank]);
        }
    }
    Ok(())
}
