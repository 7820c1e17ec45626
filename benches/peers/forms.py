"""Cases that a peer can do in several ways."""

import sys
from collections.abc import Sequence

from .common import Array, Timing, Wait, Work, check, measure

# A name, work that gives a sequence of arrays, and how to wait for them.
Form = tuple[str, Work, Wait]


def fastest(forms: Sequence[Form], exact: Sequence[Array], tolerance: float) -> Timing:
    """Checks every form against `exact`, and then times each. The arrays may be any library's."""
    import torch

    for _, work, wait in forms:
        results = work()
        wait(results)
        for result, reference in zip(results, exact, strict=True):
            check(torch.from_dlpack(result), torch.from_dlpack(reference), tolerance)
    times = {name: measure(work, wait) for name, work, wait in forms}
    for name, seconds in times.items():
        print(f"  {name}: {seconds * 1e3:.3f} ms", file=sys.stderr)
    best = min(times, key=times.__getitem__)
    return {"seconds": times[best], "peer": best, "forms": times}
