//! The variants of the stencils' and the filters' kernels.

use lanework::prelude::*;
use lanework::{Element, Error, Team};

use super::variants::{Variant, variant};

pub fn square(reach: i32) -> Vec<[i32; 2]> {
    (-reach..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| [dy, dx])).collect()
}

pub fn mean<const RANK: usize>(taps: &[[i32; RANK]]) -> Stencil {
    Stencil::new(|u| {
        let sum = taps.iter().map(|tap| u.at(tap)).reduce(|sum, cell| sum + cell);
        sum.expect("a window has cells") * (1.0 / taps.len() as f32)
    })
}

/// Two stages, a mask, a moving source, several boundaries and a probe.
fn everything(gpu: &Gpu, width: usize) -> Result<Stencil, Error> {
    let [e, h] = ["e", "h"].map(Field::<f32>::new);
    let wall = Field::coefficient("wall", &Array::<bool>::zeros(gpu, [width])?);
    let source = e.coordinate(1).equal(e.step().cast::<i32>()).cast::<f32>();
    Ok(Stencil::of([&e, &h])
        .stage([(&h, h.at([0, 0]) + e.at([1, 0]) - e.at([0, 1]))])
        .stage([(&e, wall.at([0, -1]).select(source, h.at([-1, 0]) - h.at([0, -1])))])
        .boundary_at(lanework::Edges::low(0), Boundary::Constant(1.0))
        .boundary_at(lanework::Edges::high(1), Boundary::Mirror)
        .probe([0, 1, 1]))
}

/// A table that a cell picks from, and a padded array, with bytes whose rows share words.
fn gathers(gpu: &Gpu) -> Result<Stencil<u8>, Error> {
    let (table, u) = (Array::<u8>::zeros(gpu, [60])?, Field::<u8>::new("u"));
    Ok(Stencil::of([&u]).stage([(&u, table.take(u.at([0, 1]), 0)? + table.pad([[3, 4]], Pad::Wrap)?)]))
}

fn of<T: Element>(
    name: &str,
    shape: &[usize],
    stencil: impl Fn(&Gpu) -> Result<Stencil<T>, Error> + 'static,
) -> Variant {
    let shape = shape.to_vec();
    // A multiple of every number of steps to a pass, so that no shorter pass is compiled as well.
    variant(format!("stencil {name} on {shape:?}"), move |gpu| stencil(gpu)?.build(gpu, &shape, 480)?.wgsl())
}

fn filter(name: &str, filter: Filter) -> Variant {
    variant(format!("filter {name}"), move |gpu| filter.wgsl::<u8, u8>(gpu, [64, 64, 3]))
}

/// What the plans choose for typical jobs. Only with `every_branch`, the variants that depend on no limit or feature.
pub fn all(every_branch: bool) -> Vec<Variant> {
    const CROSS: [[i32; 2]; 5] = [[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]];
    const STAR: [[i32; 3]; 7] = [[0, 0, 0], [-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]];
    let mut variants = vec![
        of("5-point", &[2048, 2048], |_| Ok(mean(&CROSS))),
        of("5-point", &[256, 256], |_| Ok(mean(&CROSS).boundary(Boundary::Periodic))),
        of("7-point", &[128, 128, 128], |_| Ok(mean(&STAR).boundary(Boundary::Periodic))),
        of("of everything", &[2, 2048, 1024], |gpu| everything(gpu, 1024)),
        filter("Gaussian", Filter::gaussian(3.0)),
    ];
    if every_branch {
        let team = Team { tiled: false, lanes: [1, 32], cells: [1, 4], shuffles: false, in_flight: 1 };
        let shift = move || Stencil::<u8>::new(|u| u.at([1])).boundary(Boundary::Periodic).team(team).steps_per_pass(1);
        variants.extend([
            of("3-point", &[1 << 21], |_| Ok(mean(&[[-1], [0], [1]]))),
            of("3x3", &[2048, 1023], |_| Ok(mean(&square(1)).boundary(Boundary::Reflect))),
            of("5x5", &[2048, 1024], |_| Ok(mean(&square(2)))),
            of("13x13", &[2048, 1024], |_| Ok(mean(&square(6)))),
            of("of everything, unfused", &[2, 64, 64], |gpu| Ok(everything(gpu, 64)?.unfused())),
            of("of one stage, unfused", &[64], |_| {
                Ok(mean(&[[1]]).boundary(Boundary::Constant(0.0)).probe([0]).unfused())
            }),
            of("of bytes", &[64], move |_| Ok(shift())),
            of("of bytes, unfused", &[64], move |_| Ok(shift().unfused())),
            of("of gathers", &[1, 3, 67], move |gpu| Ok(gathers(gpu)?.team(team).steps_per_pass(1))),
            of("of gathers, unfused", &[1, 3, 67], |gpu| Ok(gathers(gpu)?.unfused())),
            of("of one odd pass", &[3, 67], move |_| Ok(mean(&CROSS).team(team).steps_per_pass(1))),
            filter("median", Filter::median_3x3()),
            filter("of a wide box", Filter::box_blur([200, 200]).boundary(Boundary::Constant(0.0))),
            filter("of a wide erosion", Filter::erode([200, 200])),
        ]);
    }
    variants
}
