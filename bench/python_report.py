"""Draws the Python package's chart, and fills in its tables in docs/performance.md.

Usage: python_report.py DOCS_FOLDER RESULTS.json
"""

import json
import sys
from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import Any

from report import draw_bars, markdown, rewrite_tables

LIBRARIES = ("PyTorch", "CuPy", "JAX")
CHARTED = (
    "one line/f32",
    "one line/i64",
    "one line/bf16",
    "one line/bool into i64",
    "one line/f32 reverse",
    "rows/f32 width 4",
    "rows/f32 width 100",
    "rows/f32 width 4096",
    "rows/f32 width 50257",
    "rows/f32 width 16777216",
    "axes/16384 x 16384",
    "axes/2^22 x 64",
    "axes/8 x 8192 x 2048",
)
CHARTED_STEPS = (
    "step, f32, time last",
    "step, bf16, time last",
    "step, f32, time in the middle",
    "step, bf16, time in the middle",
    "step, f32 a and bf16 b",
    "step, bf16, 29 packed sequences",
)


@dataclass(frozen=True)
class Case:
    """Times are by library: Upsweep's on that library's arrays, and the library's own."""

    group: str
    name: str
    copy_us: float
    upsweep_us: dict[str, float]
    peer_us: dict[str, float]

    def percents(self, times: dict[str, float]) -> list[str]:
        figures = (100 * self.copy_us / times[each] if each in times else 0 for each in LIBRARIES)
        return [f"{each:.0f}" if each >= 1 else f"{each:.1g}" if each else "-" for each in figures]


def large_table(cases: list[Case]) -> str:
    lines = [["% of copy", "Upsweep", *LIBRARIES, "Times the best"], ["---"] * 6]
    for case in cases:
        best = min(case.peer_us.values(), default=0)
        lead = f"{best / case.upsweep_us['PyTorch']:.2f}" if best else "-"
        ours = ", ".join(case.percents(case.upsweep_us))
        lines.append([f"{case.group}: {case.name}", ours, *case.percents(case.peer_us), lead])
    return markdown(lines)


def small_table(cases: list[Case]) -> str:
    lines = [["Microseconds", "Upsweep", *LIBRARIES], ["---"] * 5]
    for case in cases:
        ours = ", ".join(f"{case.upsweep_us[each]:.1f}" for each in LIBRARIES)
        lines.append([case.name, ours, *(f"{case.peer_us[each]:.1f}" for each in LIBRARIES)])
    return markdown(lines)


def first_calls_table(seconds: dict[str, list[float]]) -> str:
    lines = [["Seconds", "Empty cache", "Filled cache"], ["---"] * 3]
    lines += [[name, f"{empty:.1f}", f"{filled:.2f}"] for name, (empty, filled) in seconds.items()]
    return markdown(lines)


def training_table(trials: list[dict[str, Any]]) -> str:
    lines = [["Microseconds", "Upsweep", "% of copy", "Others"], ["---"] * 4]
    for trial in trials:
        times, peaks = dict(trial["us"]), trial.get("peak", {})
        copy = times.pop("copy", 0)

        def figure(name: str, times: Any = times, peaks: Any = peaks) -> str:
            rounded = f"{times[name]:,.{int(times[name] < 100)}f}"
            return f"{rounded} ({peaks[name]:g})" if name in peaks else rounded

        first, *others = times
        percent = f"{100 * copy / times[first]:.0f}" if copy else "-"
        peers = "; ".join(f"{name} {figure(name)}" for name in others)
        lines.append([trial["name"], figure(first), percent, peers or "-"])
    return markdown(lines)


def draw_training(image: Path, trials: list[dict[str, Any]], device: str) -> None:
    """A peer that has several forms is shown at its fastest."""
    charted = [each for each in trials if each["name"] in CHARTED_STEPS]
    bars = {}
    for library in ("Upsweep", "accelerated-scan", "Triton", "HGRN"):
        forms = (
            [us for name, us in each["us"].items() if name.partition(",")[0] == library]
            for each in charted
        )
        copies = (each["us"]["copy"] for each in charted)
        bars[library] = [
            100 * x / min(own, default=nan) for x, own in zip(copies, forms, strict=True)
        ]
    draw_bars(image, [each["name"].removeprefix("step, ") for each in charted], bars, device, 5)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    docs, run = Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_bytes())
    cases = [Case(**fields) for fields in run["cases"]]
    by_title = {f"{case.group}/{case.name}": case for case in cases}
    charted = [by_title[title] for title in CHARTED]
    bars = {"Upsweep": [100 * case.copy_us / case.upsweep_us["PyTorch"] for case in charted]}
    for library in LIBRARIES:
        label = f"{library} {run['libraries'][library].partition('+')[0]}"
        bars[label] = [100 * case.copy_us / case.peer_us[library] for case in charted]
    draw_bars(docs / "performance-python.svg", CHARTED, bars, run["device"])
    draw_training(docs / "performance-training.svg", run["training"], run["device"])

    tables = {
        "python-training": training_table(run["training"]),
        "python-large": large_table([case for case in cases if case.group != "small"]),
        "python-small": small_table([case for case in cases if case.group == "small"]),
        "python-first": first_calls_table(run["first_calls"]),
    }
    rewrite_tables(docs / "performance.md", "|".join(tables), lambda name: tables[name])


if __name__ == "__main__":
    main()
