"""The benchmark cases on NVIDIA's libraries. Each area is a module with two tables: `NAMED` and `SIZED`.

The libraries take seconds to import, so each function imports its own, and their arrays go untyped.
"""

from functools import partial

from . import arrays, convolution, fft, filters, matmul, ordering, runtime, stencil, sweep
from .common import Case, Named, Sized

AREAS = (arrays, matmul, convolution, stencil, filters, fft, ordering, runtime)

NAMED: Named = {name: case for area in AREAS for name, case in area.NAMED.items()}
SIZED: Sized = {pattern: case for area in AREAS for pattern, case in area.SIZED.items()}
KNOWN = ", ".join([*NAMED, *SIZED])


def find_case(case: str) -> Case:
    if case in NAMED:
        return NAMED[case]
    if "/" in case:
        return partial(sweep.run, case)
    name, _, shape = case.partition(":")
    patterns = [pattern for pattern in SIZED if pattern.startswith(f"{name}:")]
    if not patterns:
        raise ValueError(f"no such case; there are {KNOWN}")
    sizes = shape.split("x")
    for pattern in patterns:
        wanted = pattern.partition(":")[2].split("x")
        if len(sizes) == len(wanted) and all(size.isdecimal() and int(size) > 0 for size in sizes):
            return partial(SIZED[pattern], *map(int, sizes))
    raise ValueError(f"expected {' or '.join(patterns)}, with sizes from 1 up")
