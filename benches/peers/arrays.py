"""Expressions, views, reductions and random numbers, on arrays that are already on the device."""

from collections.abc import Callable
from functools import partial

from .common import DEVICE, LAUNCHES, TINY, Array, Named, Sized, Timing, check, measure, random


def add(n: int) -> Timing:
    a, b = random(n), random(n)
    check(a + b, a.cpu() + b.cpu())
    return {"seconds": measure(lambda: a + b), "peer": "PyTorch"}


def launch() -> Timing:
    def chain(x: Array, b: Array) -> Array:
        for _ in range(LAUNCHES):
            x = x + b
        return x

    x, b = random(TINY), random(TINY)
    check(chain(x, b), chain(x.cpu(), b.cpu()))
    return {"seconds": measure(lambda: chain(x, b)), "peer": "PyTorch"}


def compiled(function: Callable[..., Array], *inputs: Array) -> Timing:
    import torch

    work = partial(torch.compile(function, mode="max-autotune-no-cudagraphs", fullgraph=True, dynamic=False), *inputs)
    check(work(), function(*(each.double() for each in inputs)), 1e-6)
    return {"seconds": measure(work), "peer": "torch.compile"}


def fused(n: int) -> Timing:
    return compiled(lambda a, b, c: (a * b + c).relu() * 0.5, random(n), random(n), random(n))


def broadcast(height: int, width: int) -> Timing:
    return compiled(lambda a, row, column: a + row * column, random(height, width), random(width), random(height, 1))


def device_copy(source: Array) -> Timing:
    check(source.clone().float(), source.float())
    return {"seconds": measure(source.clone), "peer": "a device copy"}


def add_u8(n: int) -> Timing:
    import torch

    return device_copy(torch.randint(256, (n,), dtype=torch.uint8, device=DEVICE))


def transpose(height: int, width: int) -> Timing:
    return device_copy(random(height, width))


def sum_all(n: int) -> Timing:
    a = random(n)
    # The sum of numbers of both signs may be near zero.
    check(a.sum() + n**0.5, a.double().sum() + n**0.5, 1e-4)
    return {"seconds": measure(a.sum), "peer": "PyTorch"}


def sum_columns(height: int, width: int) -> Timing:
    a = random(height, width)
    check(a.sum(0), a.double().sum(0), 1e-4)
    return {"seconds": measure(lambda: a.sum(0)), "peer": "PyTorch"}


def softmax(height: int, width: int) -> Timing:
    a = random(height, width)
    check(a.softmax(1), a.double().softmax(1), 1e-5)
    return {"seconds": measure(lambda: a.softmax(1)), "peer": "PyTorch"}


def normal(n: int) -> Timing:
    import torch

    work = partial(torch.randn, n, device=DEVICE)
    check(work().square().mean(), torch.ones((), device=DEVICE), 5 * (2 / n) ** 0.5)
    return {"seconds": measure(work), "peer": "PyTorch"}


NAMED: Named = {
    "add": partial(add, 1 << 26),
    "launch": launch,
    "fused": partial(fused, 1 << 26),
    "broadcast": partial(broadcast, 8191, 8193),
    "add_u8": partial(add_u8, 1 << 28),
    "sum": partial(sum_all, 1 << 26),
    "sum_columns": partial(sum_columns, 8192, 8192),
    "softmax": partial(softmax, 8192, 8192),
    "transpose": partial(transpose, 8192, 8192),
    "normal": partial(normal, 1 << 26),
}
SIZED: Sized = {
    "add:N": add,
    "fused:N": fused,
    "broadcast:HxW": broadcast,
    "add_u8:N": add_u8,
    "sum:N": sum_all,
    "sum_columns:HxW": sum_columns,
    "softmax:HxW": softmax,
    "transpose:HxW": transpose,
    "normal:N": normal,
}
