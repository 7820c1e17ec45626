"""Times Lanework and its CUDA peers, one after the other, and prints both with the peer's time over ours.

Runs in a folder written by `cargo xtask bench-pack`, and writes every measurement to results.jsonl there.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from ranking import Record, report

HERE = Path(__file__).resolve().parent
LANEWORK = [str(HERE / "lanework"), "bench"]
CUDA = [sys.executable, str(HERE / "cuda.py")]

STARTUP = "startup"
STARTUP_RUNS = 5
WITHOUT_PEER = ("overlap", "profiled", "brighten:", "upload:", "download:", "fft_ready:", "sharded_")
NO_SHADER_CACHES = {"__GL_SHADER_DISK_CACHE": "0", "MESA_SHADER_CACHE_DISABLE": "true"}


class BenchError(Exception):
    """A side did not deliver all that it was asked for."""


def bench(program: list[str], cases: list[str]) -> Iterator[Record]:
    """Yields a side's records as it prints them."""
    name = " ".join(Path(word).name for word in program)
    timed = set()
    with subprocess.Popen([*program, "--json", *cases], stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            if not line.startswith("{"):
                # Drivers and compilers print notices of their own.
                sys.stderr.write(line)
                continue
            record = json.loads(line)
            timed.add(record["case"])
            yield record
    if process.returncode != 0:
        raise BenchError(f"`{name}` failed with status {process.returncode}")
    if missing := [case for case in cases if case not in timed]:
        raise BenchError(f"`{name}` gave no time for {', '.join(missing)}")
    if not timed:
        raise BenchError(f"`{name}` timed nothing")


def peers_of(records: list[Record]) -> Iterator[Record]:
    """The peers of the cases that `records` holds when the first is asked for."""
    if records:
        yield from bench(CUDA, [record["case"] for record in records])


def time_to_first_product() -> float:
    """Seconds from the start of the process until it reports its product; closing the device does not count."""
    command, environment = [*LANEWORK, "--first-product"], os.environ | NO_SHADER_CACHES
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        line = next(iter(process.stdout or ()), None)
        seconds = time.perf_counter() - start
        process.communicate()
    if process.returncode != 0 or line is None:
        raise BenchError(f"`lanework bench --first-product` gave no product (status {process.returncode})")
    return seconds


def startup() -> Iterator[Record]:
    runs = [time_to_first_product() for _ in range(STARTUP_RUNS)]
    yield {"case": STARTUP, "library": "lanework", "seconds": statistics.median(runs), "runs": runs}


def duration(record: Record | None) -> str:
    if record is None or "seconds" not in record:
        return "-"
    seconds = record["seconds"]
    scale, unit = (1, "s ") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{seconds * scale:.2f} {unit}"


def print_table(records: list[Record]) -> None:
    by_side = {(record["case"], record["library"]): record for record in records}
    rows = [("case", "lanework", "cuda", "ratio", "our rate", "peer")]
    for case in dict.fromkeys(record["case"] for record in records):
        ours, peer = by_side.get((case, "lanework")), by_side.get((case, "cuda"))
        ratio = f"{peer['seconds'] / ours['seconds']:.3f}" if ours and peer else "-"
        rate = f"{ours['rate']:.2f} {ours['unit']}" if ours and "rate" in ours else ""
        rows.append((case, duration(ours), duration(peer), ratio, rate, peer.get("peer", "") if peer else ""))

    for library, device in sorted({(record["library"], record["device"]) for record in records if "device" in record}):
        print(f"{library}: {device}")
    width = max(len(row[0]) for row in rows)
    for row in rows:
        print(f"{row[0]:<{width}}  {row[1]:>10}  {row[2]:>10}  {row[3]:>7}  {row[4]:<18}  {row[5]}".rstrip())


def main() -> int:
    parser = argparse.ArgumentParser(prog="run.sh", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"a case of `lanework bench`, or {STARTUP}")
    parser.add_argument("--sweep", metavar="SEED", help="run the cases drawn from a seed, and rank the gaps")
    options = parser.parse_args()
    cases: list[str] = options.cases
    if cases and options.sweep:
        parser.error("a sweep draws its own cases: give --sweep or CASE, not both")
    records: list[Record] = []

    ours = [case for case in cases if case != STARTUP]
    paired = [case for case in ours if not case.startswith(WITHOUT_PEER)]
    sources = []
    if options.sweep:
        sources += [bench([*LANEWORK, "--sweep", options.sweep], []), peers_of(records)]
    else:
        if not cases or STARTUP in cases:
            sources.append(startup())
        if not cases or ours:
            sources.append(bench(LANEWORK, ours))
        if not cases or paired:
            sources.append(bench(CUDA, paired))

    errors: list[Exception] = []
    # Line by line, so that a run that is cut short keeps what it has measured.
    with (HERE / "results.jsonl").open("w", buffering=1) as results:
        for source in sources:
            try:
                for record in source:
                    records.append(record)
                    print(json.dumps(record), file=results)
                    print(f"{record['library']} {record['case']}: {duration(record)}", file=sys.stderr)
            except (BenchError, OSError, json.JSONDecodeError) as error:
                errors.append(error)

    if options.sweep:
        errors += [BenchError(f"{case}: the results differ") for case in report(records)]
    else:
        print_table(records)
    sys.stdout.flush()
    for failure in errors:
        print(f"error: {failure}", file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
