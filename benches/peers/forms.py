"""Cases that a peer can do in several ways. The arrays may be any library's."""

import sys
from collections.abc import Mapping, Sequence

from .common import Array, Timing, Wait, Work, check, measure

# A name, work that gives a sequence of arrays, and how to wait for them.
Form = tuple[str, Work, Wait]


def least(times: Mapping[str, float]) -> Timing:
    """Prints the time of each form, and gives the record of the fastest."""
    for name, seconds in times.items():
        print(f"  {name}: {seconds * 1e3:.3f} ms", file=sys.stderr)
    best = min(times, key=times.__getitem__)
    return {"seconds": times[best], "peer": best, "forms": times}


def fastest(forms: Mapping[str, Work], exact: Array, tolerance: float = 0.0) -> Timing:
    """Checks each form against the tensor `exact`, and times it."""
    import torch

    times = {}
    for name, work in forms.items():
        check(torch.from_dlpack(work()), exact, tolerance)
        times[name] = measure(work)
    return least(times)


def fastest_of_fields(forms: Sequence[Form], exact: Sequence[Array], tolerance: float) -> Timing:
    """As `fastest`, for forms that give several arrays. All are checked, and so compiled, before any is timed."""
    import torch

    for _, work, wait in forms:
        results = work()
        wait(results)
        for result, reference in zip(results, exact, strict=True):
            check(torch.from_dlpack(result), torch.from_dlpack(reference), tolerance)
    return least({name: measure(work, wait) for name, work, wait in forms})
