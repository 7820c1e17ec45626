//! Operands with their channels last, for the matrix units, which are fed eight halves at a time.
//!
//! A patch then runs by row, column and channel. Zeros fill the channels of a group up to whole loads.

use compute_core::Result;

use crate::matmul::Call;
use crate::matmul::job::{Choices, Image};
use crate::view::{Layout, Select, Shape, len};
use crate::{Array, Factor};

const RUN: usize = 8;

/// Times, where a tile takes 1 for each element of a patch that it loads singly: for one that it loads in a run, for
/// copying one, and on each core for the launches of the copies.
const IN_RUNS: f64 = 0.37;
const COPY: f64 = 2.;
const LAUNCHES: f64 = 65_536.;

/// The rows of a usual tile, which share a load.
const SHARING: usize = 128;

/// Whether products of `[m, k]` by `[k, n]` are done sooner by [`product`]. Neither array may be empty.
pub(super) fn pays<T: Factor>([images, filters]: [&Array<T>; 2], [m, k, n]: [usize; 3]) -> bool {
    let capabilities = images.gpu().capabilities();
    let sizes = [images, filters].map(|array| len(&filled(array.shape())) as f64);
    let fits = 2. * sizes[0].max(sizes[1]) <= capabilities.max_buffer_bytes() as f64;
    let patches = (images.shape()[0] * images.shape()[3]) as f64 * n as f64 * m.div_ceil(SHARING) as f64;
    let saved = patches * (k as f64 - IN_RUNS * sizes[1] / filters.shape()[0] as f64);
    let copies = COPY * (sizes[0] + sizes[1]) + LAUNCHES * f64::from(capabilities.cores());
    capabilities.matrix_units.is_some() && fits && m.min(n) > 1 && (has_runs(images) || saved > copies)
}

/// The product that has a result of this `shape`. The `images` are by image, row, column, group and channel, and the
/// `filters` by filter, row, column and channel.
pub(super) fn product<T: Factor>([images, filters]: [Array<T>; 2], shape: Shape, patches: Image) -> Result<Call> {
    let (images, filters) = (in_runs(images)?, in_runs(filters)?);
    let &[count, height, width, groups, depth] = images.shape() else { unreachable!("the images have five axes") };
    let (m, k) = (filters.shape()[0] / groups, filters.len() / filters.shape()[0]);
    let (pixel, n) = ((groups * depth) as i64, shape[shape.len() - 2] * shape[shape.len() - 1]);
    let [in_filters, in_images] = [
        Layout::of([(count, 0), (groups, (m * k) as i64), (m, k as i64), (k, 1)], filters.view().layout.offset),
        Layout::of(
            [(count, (height * width) as i64 * pixel), (groups, depth as i64), (k, 1), (n, 0)],
            images.view().layout.offset,
        ),
    ];
    let operands = [(filters.view(), &in_filters), (images.view(), &in_images)];
    let mut call = Call::new("conv2d", shape, operands, Choices::default())?;
    call.job.b.image = Some(Image { strides: [width as i64 * pixel, pixel], channels: Some(depth as u32), ..patches });
    Ok(call)
}

fn filled(shape: &[usize]) -> Shape {
    let mut filled = Shape::from_slice(shape);
    filled[shape.len() - 1] = shape[shape.len() - 1].next_multiple_of(RUN);
    filled
}

fn has_runs<T: Factor>(array: &Array<T>) -> bool {
    let layout = &array.view().layout;
    layout.is_contiguous() && layout.offset % RUN as i64 == 0 && array.shape() == &filled(array.shape())[..]
}

/// `array` in row-major order, with whole runs along its last axis.
fn in_runs<T: Factor>(array: Array<T>) -> Result<Array<T>> {
    if has_runs(&array) {
        return Ok(array);
    }
    let (shape, _hidden) = (filled(array.shape()), array.gpu().hidden_copy("putting channels last"));
    if array.shape() == &shape[..] {
        return array.eval();
    }
    let mut runs = Array::zeros(array.gpu(), &shape)?;
    let own: Vec<Select> = array.shape().iter().map(|&size| (..size).into()).collect();
    runs.assign(own, &array).map(|()| runs)
}
