"""Draws the sweep's chart and fills in its tables in docs/performance.md.

Usage: sweep_report.py DOCS_FOLDER RESULTS.json...

The chart and the slow cases are from the first run, and each run gives a row of the summary.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from report import Case, markdown, new_figure, rewrite_tables, save_figure

LARGE_BYTES = 256 << 20
ALLOWED_LAG = 1.05


@dataclass(frozen=True)
class Run:
    gpu: str
    cub: str
    cases: list[Case]


def load(path: str) -> Run:
    run = json.loads(Path(path).read_bytes())
    cases = [Case(**fields) for fields in run["cases"] if fields["group"] == "sweep"]
    if not cases:
        sys.exit(f"{path} has no case of the sweep")
    return Run(run["gpu"].removeprefix("NVIDIA ").split()[0], run["cub"], cases)


def percent(case: Case) -> float:
    return 100 * case.copy_us / case.upsweep_us


def peer_percent(case: Case) -> float:
    return 100 * case.copy_us / case.peer_us


def summary_row(label: str, cases: list[Case]) -> list[str]:
    held = [case for case in cases if case.floor > 0]
    behind = [case for case in cases if case.upsweep_us > ALLOWED_LAG * case.peer_us]
    return [
        label,
        f"{median(map(percent, held)):.0f}",
        f"{min(map(percent, held)):.0f}",
        f"{median(map(peer_percent, held)):.0f}",
        f"{sum(percent(case) < case.floor for case in held)} of {len(held)}",
        f"{len(behind)} of {len(cases)}",
    ]


def summary(runs: list[Run]) -> str:
    heading = ["", "Median", "Lowest", "CUB's median", "Under 70%", "Over 5% behind CUB"]
    layouts: dict[str, list[Case]] = {}
    for case in runs[0].cases:
        layouts.setdefault(case.name.partition(",")[0], []).append(case)
    rows = [summary_row(f"{run.gpu}, all", run.cases) for run in runs]
    rows += [summary_row(f"{runs[0].gpu}, {name}", cases) for name, cases in layouts.items()]
    return markdown([heading, ["---"] * len(heading), *rows])


def slow_cases(run: Run) -> str:
    heading = ["% of copy", "Upsweep", "CUB"]
    slow = sorted((case for case in run.cases if percent(case) < case.floor), key=percent)
    rows = [[case.name, f"{percent(case):.0f}", f"{peer_percent(case):.0f}"] for case in slow]
    return markdown([heading, ["---"] * len(heading), *rows])


def draw(image: Path, run: Run) -> None:
    figure, axes = new_figure(8, 4.5)
    sizes = [case.bytes for case in run.cases]
    for label, measure, colour in (
        (f"CUB {run.cub}", peer_percent, "#8c959f"),
        ("Upsweep", percent, "#1f6feb"),
    ):
        axes.scatter(sizes, [measure(case) for case in run.cases], s=9, color=colour, label=label)
    axes.axvline(LARGE_BYTES, color="#8c959f", linewidth=0.5)
    axes.set_xscale("log", base=2)
    ticks = {1 << 10: "1 KiB", 1 << 15: "32 KiB", 1 << 20: "1 MiB", 1 << 25: "32 MiB"}
    ticks |= {LARGE_BYTES: "256 MiB", 1 << 32: "4 GiB"}
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xlabel(f"Size of the input, in {len(run.cases)} random cases")
    axes.set_ylabel(f"Percent of copy speed, {run.gpu}")
    axes.set_ylim(bottom=0)
    save_figure(figure, image, legend_columns=2)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    docs = Path(sys.argv[1])
    runs = [load(path) for path in sys.argv[2:]]
    draw(docs / "performance-sweep.svg", runs[0])
    tables = {"sweep-summary": summary(runs), "sweep-slow": slow_cases(runs[0])}
    rewrite_tables(docs / "performance.md", "|".join(tables), lambda name: tables[name])


if __name__ == "__main__":
    main()
