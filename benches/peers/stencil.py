"""Stencils. Each model's step is written once for both libraries, and is timed in several forms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from .common import DEVICE, Array, Named, Sized, Timing, random, synchronize
from .forms import Form, fastest_of_fields

Fields = tuple[Array, ...]
# A field's values at an offset from each cell.
Window = Callable[..., Array]

VELOCITIES = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)]
WEIGHTS = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4


@dataclass(frozen=True)
class Library:
    """`torch` or `jax.numpy`, and whether neighbours come from rolling a field or from slicing a padded one."""

    xp: Any
    pads: bool

    @property
    def is_torch(self) -> bool:
        return bool(self.xp.__name__ == "torch")

    def coordinates(self, u: Array) -> Fields:
        where = {"device": u.device} if self.is_torch else {}
        rows, columns = (self.xp.arange(size, dtype=self.xp.int32, **where) for size in u.shape)
        return rows[:, None], columns[None, :]

    def window(self, u: Array, periodic: bool = True) -> Window:
        """Outside a grid that is not periodic, a padded form reads zeros, and a rolled one is the caller's concern."""
        if not self.pads:
            return lambda *offset: self.xp.roll(u, [-cells for cells in offset], list(range(u.ndim)))
        if self.is_torch:
            p = self.xp.nn.functional.pad(u[None], [1, 1] * u.ndim, "circular" if periodic else "constant")[0]
        else:
            p = self.xp.pad(u, 1, "wrap" if periodic else "constant")
        return lambda *offset: p[tuple(slice(1 + at, 1 + at + size) for at, size in zip(offset, u.shape, strict=True))]


# From the library, the fields, the read-only arrays and the step's number, to the fields one step later.
Step = Callable[[Library, Fields, Fields, Array], Fields]


def laplacian(u: Array, at: Window) -> Array:
    return at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - u * 4.0


def heat_step(library: Library, fields: Fields, _: Fields, __: Array) -> Fields:
    (u,) = fields
    return (u + laplacian(u, library.window(u)) * 0.2,)


def heat_edges_step(library: Library, fields: Fields, _: Fields, __: Array) -> Fields:
    (u,) = fields
    y, x = library.coordinates(u)
    inner = (y > 0) & (y < u.shape[0] - 1) & (x > 0) & (x < u.shape[1] - 1)
    return (library.xp.where(inner, u + laplacian(u, library.window(u, periodic=False)) * 0.2, u),)


def heat_3d_step(library: Library, fields: Fields, _: Fields, __: Array) -> Fields:
    (u,) = fields
    at = library.window(u)
    around = at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) + at(0, 0, 1)
    return (u + (around - u * 6.0) * 0.125,)


def gray_scott_step(library: Library, fields: Fields, _: Fields, __: Array) -> Fields:
    u, v = fields
    reaction = u * v * v
    return (
        u + laplacian(u, library.window(u)) * 0.16 - reaction + (1.0 - u) * 0.04,
        v + laplacian(v, library.window(v)) * 0.08 + reaction - v * 0.1,
    )


def fdtd_step(library: Library, fields: Fields, arrays: Fields, step: Array) -> Fields:
    (ez, hx, hy), (material,), xp = fields, arrays, library.xp
    y, x = library.coordinates(ez)
    height, width = ez.shape

    def neighbour(u: Array, offset: tuple[int, int], inside: Array) -> Array:
        values = library.window(u, periodic=False)(*offset)
        return values if library.pads else xp.where(inside, values, 0.0)

    hx = hx - (neighbour(ez, (1, 0), y < height - 1) - ez) * 0.5
    hy = hy + (neighbour(ez, (0, 1), x < width - 1) - ez) * 0.5
    curl = hy - neighbour(hy, (0, -1), x > 0) - hx + neighbour(hx, (-1, 0), y > 0)
    source = xp.where((y == height // 2) & (x == width // 2), xp.sin(step * 0.1), 0.0)
    return ez + material * curl + source, hx, hy


def lattice_boltzmann_step(library: Library, fields: Fields, arrays: Fields, _: Array) -> Fields:
    (solid,) = arrays
    f = [library.window(field)(-dy, -dx) for field, (dy, dx) in zip(fields, VELOCITIES, strict=True)]
    density = sum(f[1:], f[0])
    uy = (f[2] + f[5] + f[6] - f[4] - f[7] - f[8]) / density
    ux = (f[1] + f[5] + f[8] - f[3] - f[6] - f[7]) / density
    rest = 1.0 - (ux * ux + uy * uy) * 1.5

    def collide(i: int) -> Array:
        dy, dx = VELOCITIES[i]
        along = ux * dx + uy * dy
        balance = density * WEIGHTS[i] * (rest + along * (along * 4.5 + 3.0))
        return library.xp.where(solid, f[VELOCITIES.index((-dy, -dx))], f[i] + (balance - f[i]) * 1.25)

    return tuple(collide(i) for i in range(9))


def in_jax(step: Step, fields: Fields, arrays: Fields, steps: int, thorough: bool) -> Iterator[Form]:
    import jax
    import jax.numpy as jnp

    def loop(library: Library, unroll: int, fields: Fields, arrays: Fields) -> Any:
        return jax.lax.fori_loop(0, steps, lambda i, fields: step(library, fields, arrays, i), fields, unroll=unroll)

    given = [tuple(jax.device_put(u.cpu().numpy(), jax.devices(DEVICE)[0]) for u in us) for us in (fields, arrays)]
    # A loop's state stays in one buffer and a stencil cannot run in place, so a loop not unrolled copies every step.
    for unroll in [2, 8] if thorough and steps > 2 else [2]:
        for pads in [False, True]:
            work = partial(jax.jit(partial(loop, Library(jnp, pads), unroll)), *given)
            yield f"JAX ({'padded' if pads else 'rolled'}, unroll {unroll})", work, jax.block_until_ready


def in_torch(
    step: Callable[[Fields, Fields, Array], Fields], fields: Fields, arrays: Fields, numbers: Fields
) -> Fields:
    for number in numbers:
        fields = step(fields, arrays, number)
    return fields


def run(step: Step, fields: Fields, arrays: Fields, steps: int, thorough: bool = True, pads: bool = False) -> Timing:
    """The fastest form. Only a thorough run pays for torch.compile, which pads too if the grid is not periodic."""
    import torch

    # The step's number is a tensor, or each would be compiled anew.
    numbers = tuple(torch.tensor(number, device=DEVICE) for number in range(steps))
    forms = list(in_jax(step, fields, arrays, steps, thorough))
    if thorough:
        torch.compiler.reset()
        for padded in [False, True] if pads else [False]:
            # CUDA graphs would copy the grid in at every step, to save a launch that is already hidden.
            for mode in ["default", "max-autotune-no-cudagraphs"]:
                compiled = torch.compile(
                    partial(step, Library(torch, padded)), mode=mode, fullgraph=True, dynamic=False
                )
                name = f"torch.compile ({'padded' if padded else 'rolled'}, {mode})"
                forms.append((name, partial(in_torch, compiled, fields, arrays, numbers), synchronize))
    exact = in_torch(partial(step, Library(torch, False)), tuple(u.double() for u in fields), arrays, numbers)
    timing = fastest_of_fields(forms, exact, 1e-4)
    return timing if thorough else {**timing, "peer": f"{timing['peer']}; torch.compile not tried"}


def heat(height: int, width: int, steps: int, thorough: bool = False) -> Timing:
    return run(heat_step, (random(height, width, low=0.0),), (), steps, thorough)


def heat_edges(height: int, width: int, steps: int) -> Timing:
    return run(heat_edges_step, (random(height, width, low=0.0),), (), steps, pads=True)


def heat_3d(depth: int, height: int, width: int, steps: int) -> Timing:
    return run(heat_3d_step, (random(depth, height, width, low=0.0),), (), steps)


def gray_scott(height: int, width: int, steps: int) -> Timing:
    return run(gray_scott_step, (random(height, width) * 0.25 + 0.5, random(height, width) * 0.125 + 0.25), (), steps)


def fdtd(height: int, width: int, steps: int) -> Timing:
    fields = tuple(random(height, width) for _ in range(3))
    return run(fdtd_step, fields, (random(height, width) * 0.125 + 0.375,), steps, pads=True)


def lattice_boltzmann(height: int, width: int, steps: int) -> Timing:
    fields = tuple((random(height, width) * 0.1 + 1.0) * weight for weight in WEIGHTS)
    return run(lattice_boltzmann_step, fields, (random(height, width) > 0.8,), steps)


NAMED: Named = {
    "heat": partial(heat, 8192, 8192, 240, thorough=True),
    "heat_edges": partial(heat_edges, 8191, 8193, 240),
    "heat_once": partial(heat, 8192, 8192, 1, thorough=True),
    "heat_3d": partial(heat_3d, 512, 512, 512, 48),
    "gray_scott": partial(gray_scott, 4096, 4096, 240),
    "fdtd": partial(fdtd, 4096, 4096, 240),
    "lattice_boltzmann": partial(lattice_boltzmann, 4096, 4096, 48),
}
SIZED: Sized = {
    "heat:HxWxSTEPS": heat,
    "heat_edges:HxWxSTEPS": heat_edges,
    "heat_3d:DxHxWxSTEPS": heat_3d,
    "gray_scott:HxWxSTEPS": gray_scott,
    "fdtd:HxWxSTEPS": fdtd,
    "lattice_boltzmann:HxWxSTEPS": lattice_boltzmann,
}
