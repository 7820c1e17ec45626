"""Times the benchmark cases on NVIDIA's libraries, through PyTorch, JAX and CuPy.

Each case runs on random data, is checked against a reference, keeps the card busy for a second, and then reports the
median of several batches that each end in one wait. The time is that of the whole case, output allocation included.
"""

import argparse
import json
import os
import statistics
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

# The libraries take seconds to import, so each function imports its own, and their arrays go untyped.
Array = Any
Work = Callable[[], Array]
Wait = Callable[[Array], object]
Timing = dict[str, Any]

# PyTorch's name for the device, and JAX's.
DEVICE = "cuda"

WARM_UP_SECONDS = 1.0
BATCH_SECONDS = 0.05
BATCHES = 7

TINY = 1024
LAUNCHES = 10_000
TRANSFER_FLOATS = (128 << 20) // 4
FRAMES = (20, 2160, 3840, 3)
BRIGHTER = 40

SAXPY = """
extern "C" __global__ void saxpy(float alpha, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = alpha * x[i] + y[i];
}
"""


def synchronize(_: Array) -> None:
    import torch

    torch.cuda.synchronize()


def measure(work: Work, wait: Wait = synchronize) -> float:
    """The seconds that one call of `work` takes. `wait` is given the last result of a batch."""

    def batch(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats - 1):
            work()
        wait(work())
        return (time.perf_counter() - start) / repeats

    # An idle card drops its clock. The batches that raise it also find the batch size.
    repeats, warm = 1, time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm:
        repeats = max(1, round(BATCH_SECONDS / batch(repeats)))
    return statistics.median(batch(repeats) for _ in range(BATCHES))


def check(result: Array, reference: Array, tolerance: float = 0.0) -> None:
    """Raises unless two tensors agree within `tolerance` times the reference's largest magnitude."""
    if result.shape != reference.shape:
        raise ValueError(f"wrong result: shape {tuple(result.shape)}, expected {tuple(reference.shape)}")
    error = (result.to(reference) - reference).abs().max().item()
    limit = tolerance * reference.abs().max().item()
    # Written so that a NaN fails.
    if not error <= limit:
        raise ValueError(f"wrong result: off by {error:.3g}, where the limit is {limit:.3g}")


def random(*shape: int, low: float = -1.0) -> Array:
    """A tensor of f32 on the device, uniform from `low` to 1."""
    import torch

    return torch.empty(shape, dtype=torch.float32, device=DEVICE).uniform_(low, 1.0)


def repeat(step: Callable[[Array], Array], times: int, value: Array) -> Array:
    for _ in range(times):
        value = step(value)
    return value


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


def matmul(m: int, k: int, n: int) -> Timing:
    import torch

    torch.set_float32_matmul_precision("highest")
    a, b = random(m, k), random(k, n)
    # TF32 is off by about 3e-4, so this also shows that it is not in use.
    check(a @ b, a.double() @ b.double(), 1e-4)
    return {"seconds": measure(lambda: a @ b), "peer": "cuBLAS"}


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


def user_launch() -> Timing:
    import cupy
    import torch

    # Halving is exact, so a fused multiply-add gives the same bits as the host's two operations.
    alpha, block = 0.5, 256
    host_x, host_y = random(TINY).cpu(), random(TINY).cpu()
    x, y = cupy.asarray(host_x.numpy()), cupy.asarray(host_y.numpy())
    saxpy = cupy.RawKernel(SAXPY, "saxpy")
    blocks, threads, arguments = (TINY // block,), (block,), (cupy.float32(alpha), x, y, cupy.int32(TINY))

    def work() -> Array:
        for _ in range(LAUNCHES):
            saxpy(blocks, threads, arguments)
        return y

    check(torch.from_numpy(work().get()), repeat(lambda y: alpha * host_x + y, LAUNCHES, host_y))
    return {"seconds": measure(work, lambda _: cupy.cuda.runtime.deviceSynchronize()), "peer": "CuPy RawKernel"}


def round_trip() -> Timing:
    a, b = random(TINY), random(TINY)
    check((a + b).cpu(), a.cpu() + b.cpu())
    return {"seconds": measure(lambda: (a + b).cpu()), "peer": "PyTorch"}


def upload() -> Timing:
    host = random(TRANSFER_FLOATS).cpu()
    work = partial(host.to, DEVICE, non_blocking=True)
    check(work(), host)
    return {"seconds": measure(work), "peer": "PyTorch, pageable"}


def download() -> Timing:
    import torch

    source, host = random(TRANSFER_FLOATS), torch.zeros(TRANSFER_FLOATS)
    work = partial(host.copy_, source)
    check(work(), source)
    return {"seconds": measure(work), "peer": "PyTorch, pageable"}


def brighten() -> Timing:
    import torch

    frames = torch.randint(256, FRAMES, dtype=torch.uint8, device=DEVICE).cpu()
    results = torch.zeros_like(frames)

    def work() -> Array:
        for frame, result in zip(frames, results, strict=True):
            # u8 addition wraps, so the clamp comes first.
            result.copy_(frame.to(DEVICE, non_blocking=True, copy=True).clamp_(max=255 - BRIGHTER).add_(BRIGHTER))
        return results

    for frame, result in zip(frames, work(), strict=True):
        check(result, (frame.short() + BRIGHTER).clamp(max=255))
    return {"seconds": measure(work), "peer": "PyTorch, pageable"}


CASES: dict[str, Callable[[], Timing]] = {
    "add": partial(add, 1 << 26),
    "launch": launch,
    "matmul_4096": partial(matmul, 4096, 4096, 4096),
    "matmul_1024": partial(matmul, 1024, 1024, 1024),
    "heat": partial(heat, 8192, 8192, 240, thorough=True),
    "user_launch": user_launch,
    "round_trip": round_trip,
    "upload": upload,
    "download": download,
    "brighten": brighten,
}
SIZED_CASES: dict[str, tuple[str, Callable[..., Timing]]] = {
    "add": ("N", add),
    "matmul": ("MxKxN", matmul),
    "heat": ("HxWxSTEPS", heat),
}
KNOWN = ", ".join([*CASES, *(f"{name}:{pattern}" for name, (pattern, _) in SIZED_CASES.items())])


def find_case(case: str) -> Callable[[], Timing]:
    if case in CASES:
        return CASES[case]
    name, _, shape = case.partition(":")
    if name not in SIZED_CASES:
        raise ValueError(f"no such case; there are {KNOWN}")
    pattern, function = SIZED_CASES[name]
    sizes = shape.split("x")
    if len(sizes) != len(pattern.split("x")) or not all(size.isdecimal() and int(size) > 0 for size in sizes):
        raise ValueError(f"expected {name}:{pattern}, with sizes from 1 up")
    return partial(function, *map(int, sizes))


def run(case: Callable[[], Timing]) -> Timing:
    import torch

    torch.manual_seed(0)
    try:
        # Eager calls are cheapest with autograd's bookkeeping off.
        with torch.inference_mode():
            return {"device": torch.cuda.get_device_name(), **case()}
    finally:
        torch.cuda.empty_cache()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{KNOWN}; default: all that have no size")
    options = parser.parse_args()

    # JAX would take most of the card's memory from the other libraries.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    # A pool of compiler processes takes longer to start than the one kernel takes to compile.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    # This script's name would hide NVIDIA's `cuda` package, which PyTorch and CuPy import.
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]

    failed = False
    for case in options.cases or CASES:
        try:
            timing = run(find_case(case))
        except Exception as error:
            failed = True
            if not isinstance(error, ValueError | ImportError):
                traceback.print_exc()
            print(f"error: {case}: {error}", file=sys.stderr)
            continue
        if options.json:
            print(json.dumps({"case": case, "library": "cuda", **timing}), flush=True)
        else:
            print(f"{case:<24} {timing['seconds'] * 1e3:>10.4f} ms  {timing['peer']}, {timing['device']}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
