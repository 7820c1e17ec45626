"""The peers of the sweep's cases, on the data that `benches/src/sweep` makes. An operation is one library call."""

from functools import partial

from .common import DEVICE, Array, Effort, Timing, Work, measure
from .sweep_data import TYPES, WORD, Inputs, Peers, copied, in_cupy, reverse_axes
from .sweep_variations import variations

EFFORT = Effort(warm_up_seconds=0.01, batch_seconds=0.008, batches=3)
SAMPLES = 32

# PyTorch's names for the functions of one array and of two.
ROUNDINGS = ("abs", "round", "floor", "ceil", "trunc")
POWERS = ("sqrt", "exp", "exp2", "log2", "log10", "erf")
ANGLES = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "atanh")
FUNCTIONS = {
    **{name: name for name in ROUNDINGS + POWERS + ANGLES},
    **{"ln": "log", "recip": "reciprocal", "round_ties_even": "round", "fract": "frac"},
    **{"exp_m1": "expm1", "ln_1p": "log1p", "is_nan": "isnan", "is_finite": "isfinite"},
    **{"conj": "conj_physical", "arg": "angle"},
    **{"is_infinite": "isinf", "is_sign_negative": "signbit", "negate": "neg", "not": "bitwise_not"},
}
PAIRS = {
    **{name: name for name in ("add", "minimum", "maximum", "less", "hypot", "atan2", "copysign")},
    **{"powf": "pow", "equal": "eq", "xor": "bitwise_xor"},
    **{name: name for name in ("subtract", "not_equal", "less_equal", "greater", "greater_equal", "complex")},
    **{"remainder": "fmod", "and": "bitwise_and", "or": "bitwise_or"},
}
# No sample of these can be compared: they are random.
UNSAMPLED = ("uniform", "normal", "integers")


def operations(x: Inputs, a: Array) -> Peers:
    """For each operation, what prepares its work. A result is in row-major order where Lanework's is."""
    import cupy
    import torch
    from cupyx.scipy import ndimage, signal
    from torch.nn import functional

    shape, n, axis, mapped = x.shape, x.n, x.n[0], x.mapped
    sums = {"f16": torch.float, "i32": torch.int, "u8": torch.int}.get(x.element)

    def assign() -> Work:
        target = a.new_zeros([size + (i == axis) for i, size in enumerate(shape)])
        return lambda: (target.narrow(axis, 1, shape[axis]).copy_(a), target)[1]

    def matmul(b: Array) -> Work:
        """PyTorch multiplies no integers on a GPU."""
        return partial(torch.matmul, a, b) if a.is_floating_point() else in_cupy(cupy.matmul, a, cupy.asarray(b))

    def edges() -> Array:
        bins = min(n[1], 4096)
        return cupy.arange(bins + 1, dtype=cupy.float32) / bins

    def scatter_add(rows: Array) -> Work:
        return lambda: a.new_zeros(n[1]).index_add_(0, rows, a)

    return {
        **{ours: partial(mapped, getattr(torch, name), a) for ours, name in FUNCTIONS.items()},
        **dict.fromkeys(PAIRS, lambda: mapped(getattr(torch, PAIRS[x.operation]), a, x.viewed(1))),
        "cbrt": lambda: in_cupy(cupy.cbrt, a),
        "signum": lambda: partial(torch.sign, (a - 0.5).contiguous()),
        "acosh": lambda: partial(torch.acosh, (a + 1).contiguous()),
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
        "matmul": lambda: matmul(x.factor()),
        "conv2d": lambda: x.conv2d(a, dilation=1),
        "max_pool": lambda: partial(functional.max_pool2d, a, n[1], n[2], n[1] // 2),
        "mean_pool": lambda: partial(functional.avg_pool2d, a, n[1], n[2], n[1] // 2),
        "gaussian": lambda: in_cupy(ndimage.gaussian_filter, a, (n[0] / 4, n[0] / 4, 0)),
        "correlate": lambda: in_cupy(ndimage.correlate, a, cupy.asarray(x.dense(1, [n[0], n[0], 1]))),
        "erode": lambda: in_cupy(ndimage.grey_erosion, a, size=(n[0], n[0], 1)),
        "median": lambda: in_cupy(ndimage.median_filter, a, size=(3, 3, 1)),
        "fft": lambda: partial(torch.fft.fft, a, dim=axis),
        "ifftn": lambda: partial(torch.fft.ifftn, a, dim=list(range(min(len(shape), 3)))),
        "rfft": lambda: partial(torch.fft.rfft, a, dim=axis),
        "irfft": lambda: partial(torch.fft.irfft, a, max(2 * shape[axis] - 2, 1), axis),
        "fft_convolve": lambda: in_cupy(signal.oaconvolve, a, cupy.asarray(x.dense(1, [n[1]])), "same"),
        "cumsum": lambda: partial(a.cumsum, axis, dtype=a.dtype),
        "cummax": lambda: lambda: a.cummax(axis).values,
        "sort": lambda: in_cupy(cupy.sort, a) if a.dim() == 1 else lambda: a.sort(axis).values,
        "argsort": lambda: partial(a.argsort, dim=axis, stable=True),
        "top_k": lambda: lambda: a.topk(min(n[1], 100), axis).values,
        "compact": lambda: partial(a.masked_select, x.mask()),
        "nonzero": lambda: a.nonzero,
        "unique": lambda: a.unique,
        "bincount": lambda: partial(x.indices(shape, n[1]).bincount, minlength=n[1]),
        "histogram": lambda: partial(lambda *inputs: cupy.histogram(*inputs)[0], cupy.asarray(a), edges()),
        "searchsorted": lambda: partial(torch.searchsorted, x.dense(1, [n[1]]).sort().values, a, out_int32=True),
        "segment_sum": lambda: x.segments(a, "sum"),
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
    if x.element not in TYPES:
        return {}
    a = x.viewed(0)
    prepare = (operations(x, a) | variations(x, a)).get(x.operation)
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
