//! What the templates in `shaders/fft` take.

use compute_core::Result;
use compute_core::plan::Source;

use super::tables::{Twiddles, root};
use super::tuning::{RADIX, Stage, Task, Tile};
use crate::access::Access;
use crate::template::{Value, context, list, render};

/// What is stored of a result.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) enum Stored {
    Complex,
    Real,
    /// Each part by itself.
    Parts,
}

#[derive(Hash)]
pub(super) struct FftShader {
    pub access: Access,
    pub tile: Tile,
    pub stored: Stored,
    /// Whether it follows another pass.
    pub joins: bool,
    pub tangles: bool,
    pub untangles: bool,
    pub is_chirped: bool,
    pub is_cropped: bool,
}

/// The rows of the matrix as which a butterfly takes its `size` values. It is `size` itself for a prime.
fn rows(size: usize) -> usize {
    [4, 2, 3, 5].into_iter().find(|&rows| rows < size && size.is_multiple_of(rows)).unwrap_or(size)
}

/// The butterflies of `radices`, and the smaller ones that they are made of.
fn butterflies(radices: &[usize]) -> Value {
    let is_wanted = |size: usize| radices.iter().any(|&radix| is_part_of(radix, size));
    let butterfly = |size: usize| {
        let roots = (0..size as u64).map(|k| root(k, size as u64)).map(|z| vec![z.re, z.im]);
        context! { size, rows => rows(size), roots => list(roots) }
    };
    list((1..=RADIX).filter(|&size| is_wanted(size)).map(butterfly))
}

fn is_part_of(radix: usize, size: usize) -> bool {
    radix == size || (rows(radix) < radix && (is_part_of(rows(radix), size) || is_part_of(radix / rows(radix), size)))
}

impl Source for FftShader {
    const LABEL: &str = "fft";

    fn wgsl(&self) -> Result<String> {
        let Self { ref tile, joins, tangles, untangles, is_chirped, is_cropped, .. } = *self;
        let Tile { task: Task { ty, len, is_filtered, loads_across, stores_across }, rows, team, shelf_rows, .. } =
            *tile;
        let starts = Twiddles::new(tile, 0, 1).starts();
        let stage = |(i, Stage { radix, done, padding }): (usize, Stage)| {
            let seat = if i == 0 { "reader" } else { "writer" };
            context! { radix, done, padding, seat, count => len / radix, held => tile.held(radix), twiddles => starts[i] }
        };
        let untangling = starts[starts.len() - 1];
        let context = context! {
            len, rows, team, shelf_rows, loads_across, stores_across,
            is_filtered, joins, tangles, untangles, is_chirped, is_cropped, untangling,
            joining => untangling + usize::from(untangles) * len,
            complex => ty.context(),
            C => ty.register(),
            stored => format!("{:?}", self.stored),
            // A chirp fills half of a row at most. The rest goes in as zeros, and is not wanted afterwards.
            live => if is_chirped { len.div_ceil(2) } else { len },
            pitch => tile.pitch(),
            registers => tile.registers(),
            parts => if tile.is_split { vec![".x", ".y"] } else { vec![""] },
            stages => list(tile.stages().enumerate().map(stage)),
            butterflies => butterflies(&tile.radices),
            ..self.access.context(2 + usize::from(is_filtered))?
        };
        render("fft/main.wgsl", context)
    }
}
