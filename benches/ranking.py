"""What a sweep shows: wrong results, the gaps to the peer, and steps where time or memory grows too fast."""

import math
import statistics
from typing import Any

Record = dict[str, Any]

LARGE = 1 << 22
SHOWN = 40
# What ten times the work may cost.
STEP = 15


def shape(case: str) -> list[int]:
    return [int(size) for size in case.split("/")[3].split("x")]


def agree(case: str, ours: list[float | None], theirs: list[float]) -> bool:
    """Within rounding of the largest. JSON has no NaN or infinity, so ours come as None."""
    finite = [abs(value) for value in theirs if math.isfinite(value)]
    limit = (2e-2 if case.split("/")[1] in ("f16", "u8") else 1e-3) * max(finite, default=0) + 1e-6
    return len(ours) == len(theirs) and all(
        not math.isfinite(b) if a is None else abs(a - b) <= limit for a, b in zip(ours, theirs, strict=True)
    )


def tenfold(case: str) -> str:
    parts, (first, *rest) = case.split("/"), shape(case)
    return "/".join([*parts[:3], "x".join(map(str, [10 * first, *rest])), parts[4]])


def report(records: list[Record]) -> list[str]:
    """Prints the ranking, and returns the cases whose results differ."""
    ours, peers = (
        {record["case"]: record for record in records if record["library"] == library and "seconds" in record}
        for library in ("lanework", "cuda")
    )
    paired = [case for case in ours if case in peers]
    wrong = [c for c in paired if peers[c]["sample"] and not agree(c, ours[c]["sample"], peers[c]["sample"])]
    ratios = {case: peers[case]["seconds"] / ours[case]["seconds"] for case in paired if case not in wrong}

    for case in sorted(ratios, key=ratios.__getitem__)[:SHOWN]:
        times = (f"{side[case]['seconds'] * 1e6:10.1f} us" for side in (ours, peers))
        print(f"{case:<56}{''.join(times)}{ratios[case]:7.2f}  {peers[case]['peer']}")
    for name, is_large in (("below", False), ("from", True)):
        if group := [ratio for case, ratio in ratios.items() if (math.prod(shape(case)) >= LARGE) == is_large]:
            mean = statistics.geometric_mean(group)
            print(f"{name} 2^22 elements: {len(group)} cases, geometric mean {mean:.2f}, least {min(group):.2f}")
    print(f"{len(ours) - len(paired)} cases have no peer")

    for case, small in ours.items():
        large = ours.get(tenfold(case))
        for what in ("seconds", "bytes"):
            if large and small[what] and large[what] > STEP * small[what]:
                print(f"step: ten times {case} takes {large[what] / small[what]:.1f} times the {what}")
    return wrong
