"""Times the benchmark cases on NVIDIA's libraries, through PyTorch, JAX and CuPy.

Each case runs on random data, is checked against a reference, keeps the card busy for a second, and then reports the
median of several batches that each end in one wait. The time is that of the whole case, output allocation included.
"""

import argparse
import json
import os
import sys
import traceback

from peers import KNOWN, NAMED, find_case
from peers.common import Case, Timing


def run(case: Case) -> Timing:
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
    for case in options.cases or NAMED:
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
        elif "seconds" in timing:
            print(f"{case:<24} {timing['seconds'] * 1e3:>10.4f} ms  {timing['peer']}, {timing['device']}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
