"""The peers of `benches/src/sweep/variations.rs`, but for those that differ from another only by a function's name."""

import math
from functools import partial

from .common import DEVICE, Array, Work
from .sweep_data import Inputs, Peers, copied, in_cupy


def variations(x: Inputs, a: Array) -> Peers:
    import cupy
    import torch
    from cupyx.scipy import ndimage
    from torch.nn import functional

    shape, n, axis, mapped = x.shape, x.n, x.n[0], x.mapped
    leading, window = list(range(min(len(shape), 3))), (n[0], n[0], 1)

    def linear() -> Work:
        product, b, bias = torch.addmm if a.dim() == 2 else torch.baddbmm, x.factor(), x.dense(2, [n[0]])
        return lambda: product(bias, a, b, beta=-0.5, alpha=2).relu_()

    def separable() -> Work:
        image, weights = cupy.asarray(a), cupy.asarray(x.dense(1, [n[0]]))
        return lambda: ndimage.correlate1d(ndimage.correlate1d(image, weights, 0), weights, 1)

    def sobel() -> Work:
        """SciPy's own would smooth across the channels too."""
        weights = cupy.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], dtype=cupy.float32)
        return in_cupy(ndimage.correlate, a, weights[..., None], cupy.float32)

    def cross() -> Array:
        is_middle = cupy.arange(n[0]) == n[0] // 2
        return is_middle[:, None, None] | is_middle[:, None]

    def sort_by_key(values: Array) -> Work:
        return lambda: values.gather(axis, a.argsort(dim=axis, stable=True))

    def key_bits(keys: Array) -> Work:
        return lambda: keys.sort(axis).values

    def scatter(rows: Array) -> Work:
        return lambda: a.new_zeros(shape).index_copy_(0, rows, a)

    return {
        "re": lambda: copied(a.real),
        "im": lambda: copied(a.imag),
        "shift_left": lambda: mapped(torch.bitwise_left_shift, a, 3),
        "shift_right": lambda: mapped(torch.bitwise_right_shift, a, 3),
        "clamp": lambda: mapped(torch.clamp, a, 0.25, 0.75),
        "mul_add": lambda: mapped(torch.addcmul, x.viewed(2), a, x.viewed(1)),
        "pow": lambda: mapped(torch.pow, a, 3),
        "powi": lambda: mapped(torch.pow, a, 5),
        "permute": lambda: copied(a.movedim(0, -1)),
        "broadcast_to": lambda: copied(a.expand(2, *shape)),
        "windows": lambda: copied(a.unfold(axis, min(n[1], 4), 2)),
        "stack": lambda: partial(torch.stack, [a, x.viewed(1)], axis),
        "pad_reflect": lambda: in_cupy(cupy.pad, a, [(n[0], n[0]), (n[0], n[0]), (0, 0)], "reflect"),
        "zeros": lambda: partial(a.new_zeros, shape),
        "identity": lambda: partial(torch.eye, math.isqrt(shape[0]), device=DEVICE),
        "linspace": lambda: partial(torch.linspace, 0, 1, shape[0], device=DEVICE),
        "integers": lambda: partial(torch.randint, 1000, shape, dtype=a.dtype, device=DEVICE),
        "sharded_add": lambda: partial(a.contiguous().add, 1),
        "min": lambda: partial(a.amin, axis),
        "argmax": lambda: partial(a.argmax, axis),
        "variance": lambda: partial(a.var, axis, correction=0),
        "all": lambda: partial((a > 1).contiguous().all, axis),
        "sum_ends": lambda: partial(a.sum, (0, 2)),
        "matmul_split": lambda: partial(torch.matmul, a, x.factor()),
        "linear": linear,
        "conv2d_dilated": lambda: x.conv2d(a, dilation=2),
        "mean_inside": lambda: partial(functional.avg_pool2d, a, n[1], n[2], n[1] // 2, count_include_pad=False),
        "convolve": lambda: in_cupy(ndimage.convolve, a, cupy.asarray(x.dense(1, list(window)))),
        "separable": separable,
        "box_blur": lambda: in_cupy(ndimage.uniform_filter, a, window),
        "sobel": sobel,
        "dilate": lambda: in_cupy(ndimage.grey_dilation, a, size=window),
        "erode_by": lambda: in_cupy(ndimage.grey_erosion, a, footprint=cross()),
        "dilate_by": lambda: in_cupy(ndimage.grey_dilation, a, footprint=cross()),
        "ifft": lambda: partial(torch.fft.ifft, a, dim=axis),
        "fftn": lambda: partial(torch.fft.fftn, a, dim=leading),
        "rfftn": lambda: partial(torch.fft.rfftn, a, dim=leading),
        "irfftn": lambda: partial(torch.fft.irfftn, torch.fft.rfftn(a, dim=leading), shape[: len(leading)], leading),
        "fftshift": lambda: partial(torch.fft.fftshift, a, axis),
        "fftfreq": lambda: partial(torch.fft.fftfreq, shape[0], device=DEVICE),
        "cumprod": lambda: partial(a.cumprod, axis),
        "cummin": lambda: lambda: a.cummin(axis).values,
        "sort_descending": lambda: lambda: a.sort(axis, descending=True).values,
        "sort_by_key": lambda: sort_by_key(x.viewed(1)),
        "key_bits": lambda: key_bits(x.indices(shape, 1 << 12)),
        "segment_min": lambda: x.segments(a, "min", initial=1),
        "segment_max": lambda: x.segments(a, "max", initial=0),
        "segment_product": lambda: x.segments(a, "prod", initial=1),
        "scatter": lambda: scatter(x.dense(7, shape, "i32").argsort(stable=True)),
    }
