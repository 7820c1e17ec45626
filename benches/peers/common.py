"""How a case gets its data, is checked and is timed. `benches/src/timing.rs` times Lanework the same way."""

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

Array = Any
Work = Callable[[], Array]
Wait = Callable[[Array], object]
Timing = dict[str, Any]
Case = Callable[[], Timing]
Named = dict[str, Case]
# By a pattern such as "matmul:MxKxN". The function takes one integer for each size.
Sized = dict[str, Callable[..., Timing]]

# PyTorch's name for the device, and JAX's.
DEVICE = "cuda"

TINY = 1024
LAUNCHES = 10_000


class Effort(NamedTuple):
    warm_up_seconds: float
    batch_seconds: float
    batches: int


THOROUGH = Effort(warm_up_seconds=1.0, batch_seconds=0.05, batches=7)


def synchronize(_: Array) -> None:
    import torch

    torch.cuda.synchronize()


def measure(work: Work, wait: Wait = synchronize, effort: Effort = THOROUGH) -> float:
    """The seconds that one call of `work` takes. `wait` is given the last result of a batch."""

    def batch(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats - 1):
            work()
        wait(work())
        return (time.perf_counter() - start) / repeats

    # An idle card drops its clock. The batches that raise it also find the batch size.
    repeats, warm = 1, time.perf_counter() + effort.warm_up_seconds
    while time.perf_counter() < warm:
        repeats = max(1, round(effort.batch_seconds / batch(repeats)))
    return statistics.median(batch(repeats) for _ in range(effort.batches))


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
