"""The peers of the sweep's cases, on the data that `benches/src/sweep` makes. An operation is one library call."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from .common import DEVICE, Array, Effort, Timing, Work, measure

EFFORT = Effort(warm_up_seconds=0.01, batch_seconds=0.008, batches=3)
SAMPLES = 32
WORD = 0xFFFFFFFF
TYPES = {"f16": "half", "f32": "float", "f64": "double", "i32": "int", "i64": "long", "u8": "uint8", "c64": "cfloat"}

# PyTorch's names for the functions of one array and of two.
ROUNDINGS = ("abs", "round", "floor", "ceil", "trunc")
POWERS = ("sqrt", "exp", "exp2", "log2", "log10", "erf")
ANGLES = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh")
FUNCTIONS = {
    **{name: name for name in ROUNDINGS + POWERS + ANGLES},
    **{"ln": "log", "signum": "sign", "recip": "reciprocal", "round_ties_even": "round", "fract": "frac"},
    **{"exp_m1": "expm1", "ln_1p": "log1p", "is_nan": "isnan", "is_finite": "isfinite"},
    **{"conj": "conj_physical", "arg": "angle"},
}
PAIRS = {
    **{name: name for name in ("add", "minimum", "maximum", "less", "hypot", "atan2", "copysign")},
    **{"powf": "pow", "equal": "eq", "xor": "bitwise_xor"},
}
# No sample of these can be compared: they are random, or written in place.
UNSAMPLED = ("uniform", "normal", "update", "assign")


class Inputs:
    """A case such as `sum/f32/offset/300x4001/1`."""

    def __init__(self, case: str) -> None:
        self.operation, self.element, self.view, shape, arguments = case.split("/")
        self.shape, self.n = ([int(number) for number in text.split("x")] for text in (shape, arguments))

    def hashes(self, salt: int, shape: list[int]) -> Array:
        import torch

        mixed = torch.arange(math.prod(shape), device=DEVICE).add_(salt * 0x9E3779B9).mul_(0x85EBCA6B) & WORD
        mixed = (mixed ^ (mixed >> 15)).mul_(0xC2B2AE35) & WORD
        return (mixed ^ (mixed >> 13)).view(shape)

    def dense(self, salt: int, shape: list[int], element: str = "") -> Array:
        import torch

        def fraction(hashes: Array) -> Array:
            return (hashes >> 8).float() / (1 << 24)

        hashes, dtype = self.hashes(salt, shape), getattr(torch, TYPES[element or self.element])
        if dtype.is_complex:
            return torch.complex(fraction(hashes), fraction((hashes << 16) & WORD))
        return (fraction(hashes) if dtype.is_floating_point else hashes).to(dtype)

    def viewed(self, salt: int) -> Array:
        *outer, last = self.shape
        if self.view == "transposed":
            return reverse_axes(self.dense(salt, self.shape[::-1]))
        if self.view == "offset":
            return self.dense(salt, [*outer, last + 1])[..., 1:]
        if self.view == "strided":
            return self.dense(salt, [*outer, 2 * last])[..., ::2]
        return self.dense(salt, self.shape)

    def indices(self, shape: list[int], bound: int) -> Array:
        return ((self.hashes(7, shape) >> 1) % bound).int()

    def mask(self) -> Array:
        return self.dense(8, self.shape, "f32") < 0.5


def reverse_axes(a: Array) -> Array:
    return a.permute(*reversed(range(a.dim())))


def operations(x: Inputs, a: Array) -> dict[str, Callable[[], Work]]:
    """For each operation, what prepares its work. A result is in row-major order where Lanework's is."""
    import cupy
    import torch
    from cupyx.scipy import ndimage, signal
    from torch.nn import functional

    shape, n, axis = x.shape, x.n, x.n[0]
    sums = {"f16": torch.float, "i32": torch.int, "u8": torch.int}.get(x.element)

    def mapped(function: Callable[..., Array], *operands: Array) -> Work:
        """PyTorch would give a transposed input a transposed result."""
        if x.view != "transposed":
            return partial(function, *operands)
        like = function(*operands)
        if function in (torch.isnan, torch.isfinite, torch.Tensor.float):
            return lambda: function(*operands).contiguous()
        return lambda: function(*operands, out=torch.empty(shape, dtype=like.dtype, device=DEVICE))

    def copied(view: Array) -> Work:
        return partial(view.clone, memory_format=torch.contiguous_format)

    def assign() -> Work:
        target = a.new_zeros([size + (i == axis) for i, size in enumerate(shape)])
        return lambda: target.narrow(axis, 1, shape[axis]).copy_(a)

    def conv2d() -> Work:
        groups, filters = (shape[1], shape[1]) if n[3] else (1, n[0])
        weights = x.dense(1, [filters, shape[1] // groups, n[1], n[1]])
        return partial(functional.conv2d, a, weights, stride=n[2], padding=n[1] // 2, groups=groups)

    def image(function: Callable[..., Array], *arguments: Any, **options: Any) -> Work:
        return partial(function, cupy.asarray(a), *arguments, **options)

    def edges() -> Array:
        bins = min(n[1], 4096)
        return cupy.arange(bins + 1, dtype=cupy.float32) / bins

    def scatter_add(rows: Array) -> Work:
        return lambda: a.new_zeros(n[1]).index_add_(0, rows, a)

    def segment_sum() -> Work:
        ids = x.indices(shape, n[1]).sort().values
        return lambda: torch.segment_reduce(a, "sum", offsets=torch.searchsorted(ids, bounds), unsafe=True)

    bounds = torch.arange(n[1] + 1, dtype=torch.int, device=DEVICE) if x.operation == "segment_sum" else None
    return {
        **{ours: partial(mapped, getattr(torch, name), a) for ours, name in FUNCTIONS.items()},
        **dict.fromkeys(PAIRS, lambda: mapped(getattr(torch, PAIRS[x.operation]), a, x.viewed(1))),
        "cbrt": lambda: partial(cupy.cbrt, cupy.asarray(a)),
        "multiply_row": lambda: mapped(torch.mul, a, x.dense(1, shape[axis:])),
        "divide": lambda: mapped(torch.div, a, x.dense(1, shape)),
        "select": lambda: mapped(torch.where, x.mask(), a, x.dense(1, shape)),
        "cast": lambda: partial(a.to, torch.float, memory_format=torch.contiguous_format),
        "transpose": lambda: copied(reverse_axes(a)),
        "flip": lambda: lambda: a.flip(axis).contiguous(),
        "update": lambda: partial(a.contiguous().add_, 1),
        "assign": assign,
        "concatenate": lambda: partial(torch.cat, [a, x.viewed(1)], axis),
        "pad": lambda: lambda: functional.pad(a, [0, 0] * (len(shape) - 1 - axis) + [1, 1]).contiguous(),
        "take": lambda: partial(a.index_select, axis, x.indices([shape[axis]], shape[axis])),
        "take_along_axis": lambda: partial(a.gather, axis, x.indices(shape, shape[axis]).long()),
        "full": lambda: partial(a.new_full, shape, 3),
        "arange": lambda: partial(torch.arange, shape[0], dtype=a.dtype, device=DEVICE),
        "uniform": lambda: partial(torch.rand, shape, dtype=a.dtype, device=DEVICE),
        "normal": lambda: partial(torch.randn, shape, dtype=a.dtype, device=DEVICE),
        "sum_all": lambda: partial(a.sum, dtype=sums),
        "sum": lambda: partial(a.sum, axis, dtype=sums),
        "product": lambda: partial(a.prod, axis),
        "max": lambda: partial(a.amax, axis),
        "argmin": lambda: partial(a.argmin, axis),
        "mean": lambda: partial(a.mean, axis, dtype=sums),
        "std": lambda: partial(a.std, axis, correction=0),
        "norm": lambda: partial(torch.linalg.vector_norm, a, dim=axis),
        "any": lambda: partial((a > 253).contiguous().any, axis),
        "dot": lambda: partial(a.dot, x.viewed(1)),
        "softmax": lambda: partial(a.softmax, axis),
        "layer_norm": lambda: partial(functional.layer_norm, a, shape[-1:]),
        "matmul": lambda: partial(torch.matmul, a, x.dense(1, [*shape[:-2], shape[-1], n[0]])),
        "conv2d": conv2d,
        "max_pool": lambda: partial(functional.max_pool2d, a, n[1], n[2], n[1] // 2),
        "mean_pool": lambda: partial(functional.avg_pool2d, a, n[1], n[2], n[1] // 2),
        "gaussian": lambda: image(ndimage.gaussian_filter, (n[0] / 4, n[0] / 4, 0)),
        "correlate": lambda: image(ndimage.correlate, cupy.asarray(x.dense(1, [n[0], n[0], 1]))),
        "erode": lambda: image(ndimage.grey_erosion, size=(n[0], n[0], 1)),
        "median": lambda: image(ndimage.median_filter, size=(3, 3, 1)),
        "fft": lambda: partial(torch.fft.fft, a, dim=axis),
        "ifftn": lambda: partial(torch.fft.ifftn, a, dim=list(range(min(len(shape), 3)))),
        "rfft": lambda: partial(torch.fft.rfft, a, dim=axis),
        "irfft": lambda: partial(torch.fft.irfft, a, max(2 * shape[axis] - 2, 1), axis),
        "fft_convolve": lambda: image(signal.oaconvolve, cupy.asarray(x.dense(1, [n[1]])), "same"),
        "cumsum": lambda: partial(a.cumsum, axis, dtype=a.dtype),
        "cummax": lambda: lambda: a.cummax(axis).values,
        "sort": lambda: partial(cupy.sort, cupy.asarray(a)) if a.dim() == 1 else lambda: a.sort(axis).values,
        "argsort": lambda: partial(a.argsort, dim=axis, stable=True),
        "top_k": lambda: lambda: a.topk(min(n[1], 100), axis).values,
        "compact": lambda: partial(a.masked_select, x.mask()),
        "nonzero": lambda: a.nonzero,
        "unique": lambda: a.unique,
        "bincount": lambda: partial(x.indices(shape, n[1]).bincount, minlength=n[1]),
        "histogram": lambda: partial(lambda *inputs: cupy.histogram(*inputs)[0], cupy.asarray(a), edges()),
        "searchsorted": lambda: partial(torch.searchsorted, x.dense(1, [n[1]]).sort().values, a, out_int32=True),
        "segment_sum": segment_sum,
        "scatter_add": lambda: scatter_add(x.indices(shape, n[1])),
    }


def sample(result: Array) -> list[float]:
    import torch

    flat = torch.as_tensor(result, device=DEVICE).reshape(-1)
    count = min(SAMPLES, len(flat))
    chosen = flat[[(2 * i + 1) * len(flat) // (2 * count) for i in range(count)]]
    return list((chosen.real if chosen.is_complex() else chosen).float().tolist())


def run(case: str) -> Timing:
    """A record with no time, if neither library has the operation."""
    import torch

    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False
    x = Inputs(case)
    prepare = operations(x, x.viewed(0)).get(x.operation)
    if prepare is None:
        return {}
    work = prepare()
    result = work()
    peer = "PyTorch" if isinstance(result, torch.Tensor) else "CuPy"
    if x.element == "u8" and peer == "PyTorch" and result.dtype == torch.int:
        # Sums of bytes are unsigned, which PyTorch's 32 bits cannot say.
        result = result.long() & WORD
    found = [] if x.operation in UNSAMPLED else sample(result)
    del result
    return {"seconds": measure(work, effort=EFFORT), "peer": peer, "sample": found}
