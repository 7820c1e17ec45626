"""Element-wise work on arrays that are already on the device."""

from functools import partial

from .common import LAUNCHES, TINY, Array, Named, Sized, Timing, check, measure, random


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


NAMED: Named = {
    "add": partial(add, 1 << 26),
    "launch": launch,
}
SIZED: Sized = {"add:N": add}
