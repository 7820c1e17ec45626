"""Stencils."""

import sys
from collections.abc import Callable, Iterator
from functools import partial

from .common import DEVICE, Array, Named, Sized, Timing, Wait, Work, check, measure, random, repeat, synchronize


def diffuse(u: Array, roll: Callable[[Array, int, int], Array]) -> Array:
    around = roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1)
    return u + (around - u * 4.0) * 0.2


def heat_in_jax(start: Array, steps: int, thorough: bool) -> Iterator[tuple[str, Work, Wait]]:
    import jax
    import jax.numpy as jnp

    def rolled(u: Array) -> Array:
        return diffuse(u, jnp.roll)

    def padded(u: Array) -> Array:
        p = jnp.pad(u, 1, mode="wrap")
        return u + (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - u * 4.0) * 0.2

    def loop(step: Callable[[Array], Array], unroll: int, u: Array) -> Array:
        return jax.lax.fori_loop(0, steps, lambda _, u: step(u), u, unroll=unroll)

    # A loop's state stays in one buffer and a stencil cannot run in place, so a loop not unrolled copies every step.
    forms = [(rolled, 2), (padded, 2)] + ([(rolled, 8), (padded, 8)] if thorough else [])
    u = jax.device_put(start.cpu().numpy(), jax.devices(DEVICE)[0])
    for step, unroll in forms:
        work = partial(jax.jit(partial(loop, step, unroll)), u)
        yield f"JAX ({step.__name__}, unroll {unroll})", work, jax.block_until_ready


def heat_in_torch(start: Array, steps: int) -> Iterator[tuple[str, Work, Wait]]:
    import torch

    def step(u: Array) -> Array:
        return diffuse(u, torch.roll)

    # CUDA graphs would copy the grid in at every step, to save a launch that is already hidden.
    for mode in ["default", "max-autotune-no-cudagraphs"]:
        compiled = torch.compile(step, mode=mode, fullgraph=True, dynamic=False)
        yield f"torch.compile ({mode})", partial(repeat, compiled, steps, start), synchronize


def heat(height: int, width: int, steps: int, thorough: bool = False) -> Timing:
    """The fastest of several forms. Only a thorough run pays for torch.compile's compilation."""
    import torch

    start = random(height, width, low=0.0)
    reference = repeat(partial(diffuse, roll=torch.roll), steps, start.double())
    forms = [*heat_in_jax(start, steps, thorough), *(heat_in_torch(start, steps) if thorough else [])]
    times: dict[str, float] = {}
    for name, work, wait in forms:
        result = work()
        check(result if torch.is_tensor(result) else torch.tensor(result.__array__()), reference, 1e-4)
        times[name] = measure(work, wait)
        print(f"  {name}: {times[name] * 1e3:.3f} ms", file=sys.stderr)
    best = min(times, key=times.__getitem__)
    return {"seconds": times[best], "peer": best if thorough else f"{best}; torch.compile not tried", "forms": times}


NAMED: Named = {
    "heat": partial(heat, 8192, 8192, 240, thorough=True),
}
SIZED: Sized = {"heat:HxWxSTEPS": heat}
