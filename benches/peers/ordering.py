"""Scans, sorts, compaction and histograms."""

from functools import partial

from .common import DEVICE, Array, Named, Sized, Timing, Work, check, measure, random
from .forms import fastest, least


def words(n: int) -> Array:
    """Random 32-bit integers. PyTorch's are signed, which costs its scans and sorts nothing."""
    import torch

    return torch.randint(-(1 << 31), 1 << 31, (n,), dtype=torch.int32, device=DEVICE)


def cumsum_u32(n: int) -> Timing:
    import cupy
    import torch

    a = words(n)
    shared = cupy.from_dlpack(a)
    forms: dict[str, Work] = {
        "PyTorch": lambda: a.cumsum(0, dtype=torch.int32),
        "CuPy": lambda: shared.cumsum(dtype=cupy.int32),
    }
    return fastest(forms, a.cumsum(0).int().double())


def cumsum_f32(n: int) -> Timing:
    a = random(n)
    check(a.cumsum(0), a.double().cumsum(0), 1e-3)
    return {"seconds": measure(lambda: a.cumsum(0)), "peer": "PyTorch"}


def sort(n: int) -> Timing:
    import cupy

    a = words(n)
    return fastest({"CuPy": partial(cupy.sort, cupy.from_dlpack(a))}, a.sort().values.double())


def sort_with_positions(a: Array) -> Timing:
    """The positions are the values that go with the keys."""
    keys, positions = a.sort(stable=True)
    check(a.gather(-1, positions).double(), keys.double())
    if (keys[..., 1:] < keys[..., :-1]).any():
        raise ValueError("wrong result: the keys are not in order")
    return {"seconds": measure(lambda: a.sort(stable=True)), "peer": "torch.sort"}


def sort_pairs(n: int) -> Timing:
    return sort_with_positions(words(n))


def sort_rows(height: int, width: int) -> Timing:
    return sort_with_positions(random(height, width))


def compact(n: int) -> Timing:
    a, mask = random(n), random(n) < 0
    check(a.masked_select(mask).sum(), (a.double() * mask).sum(), 1e-2)
    return {"seconds": measure(lambda: a.masked_select(mask)), "peer": "torch.masked_select"}


def histogram(n: int) -> Timing:
    """Each library on the slower of random and constant data."""
    import cupy
    import torch

    noise = torch.randint(256, (n,), dtype=torch.uint8, device=DEVICE)
    times: dict[str, float] = {}
    for data in [noise, torch.full_like(noise, 77)]:
        forms: dict[str, Work] = {
            "PyTorch": partial(torch.bincount, data, minlength=256),
            "CuPy": partial(cupy.bincount, cupy.from_dlpack(data), minlength=256),
        }
        for name, seconds in fastest(forms, data.int().bincount(minlength=256).double())["forms"].items():
            times[name] = max(seconds, times.get(name, 0.0))
    return least(times)


NAMED: Named = {
    "cumsum_u32": partial(cumsum_u32, 1 << 26),
    "cumsum_f32": partial(cumsum_f32, 1 << 26),
    "sort": partial(sort, 1 << 26),
    "sort_pairs": partial(sort_pairs, 1 << 26),
    "sort_rows": partial(sort_rows, 65_536, 1024),
    "compact": partial(compact, 1 << 26),
    "histogram": partial(histogram, 1 << 28),
}
SIZED: Sized = {
    "cumsum_u32:N": cumsum_u32,
    "cumsum_f32:N": cumsum_f32,
    "sort:N": sort,
    "sort_pairs:N": sort_pairs,
    "sort_rows:HxW": sort_rows,
    "compact:N": compact,
    "histogram:N": histogram,
}
