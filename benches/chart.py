"""Draws a run's ratios as the chart in docs/performance.md. It needs matplotlib."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt

AHEAD, BEHIND = "#1a7f64", "#8a93a0"
TICKS = [0.25, 0.5, 1, 2, 4, 8, 16, 32]


def ratios(results: Path) -> dict[str, float]:
    """The peer's time over ours for each case that has both, from the least."""
    records = [json.loads(line) for line in results.read_text(encoding="utf-8-sig").splitlines()]
    ours, peers = (
        {record["case"]: record["seconds"] for record in records if record["library"] == library}
        for library in ("lanework", "cuda")
    )
    return dict(sorted(((case, peers[case] / ours[case]) for case in ours if case in peers), key=lambda row: row[1]))


def draw(rows: dict[str, float], picture: Path) -> None:
    # Text stays text, and the same run gives the same file.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "lanework", "font.size": 9})
    figure, axes = plt.subplots(figsize=(8, 1 + 0.16 * len(rows)), layout="constrained")
    colours = [AHEAD if ratio >= 1 else BEHIND for ratio in rows.values()]
    bars = axes.barh(list(rows), [ratio - 1 for ratio in rows.values()], left=1, color=colours)
    axes.bar_label(bars, [f"{ratio:.{2 if ratio < 10 else 1}f}" for ratio in rows.values()], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}" for tick in TICKS])
    axes.minorticks_off()
    axes.set_xlim(min(TICKS[0], *rows.values()), 1.4 * max(TICKS[-1], *rows.values()))
    axes.margins(y=0.01)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)
    axes.set_title("Lanework's speed, as a multiple of the CUDA peer's")
    figure.savefig(picture, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the results.jsonl that run.sh wrote")
    parser.add_argument("picture", type=Path, help="the .svg or .png to write")
    options = parser.parse_args()
    try:
        if not (rows := ratios(options.results)):
            parser.error(f"{options.results} has no case that both sides timed")
        draw(rows, options.picture)
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"cannot chart {options.results}: {error!r}")


if __name__ == "__main__":
    main()
