"""Draws the chart and fills in the tables of docs/performance.md from the benchmark's JSON.

Usage: report.py DOCS_FOLDER RESULTS.json...

Upsweep's GPU figures come from the first GPU run, and one version of CUB's from each. Each CPU run
gives a column.
"""

import json
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

CHARTED = (
    "one line/i32 sum",
    "one line/f32 sum",
    "one line/f64 sum",
    "one line/bf16 sum",
    "one line/u8 sum",
    "one line/affine maps",
    "rows/f32 width 4",
    "rows/f32 width 4096",
    "rows/f32 width 50257",
    "axes/16384 x 16384",
    "axes/2^22 x 64",
    "by offsets/f32 mean 16",
    "by offsets/f32 power law",
    "by keys/f32 mean 1000",
    "recurrence/f32 last axis",
    "compact/i32 predicate, 50%",
    "reduce/f32 one line",
    "reduce/f32 width 32",
)


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    floor: int
    copy_us: float
    upsweep_us: float
    noise: float
    peer: str
    peer_us: float
    items: float = 0  # Given where a case is held to its peer rather than to a copy.
    bytes: int = 0  # Given in the sweep.

    @property
    def title(self) -> str:
        return f"{self.group}/{self.name}"


@dataclass(frozen=True)
class CpuCase:
    """Rates are in billions of items a second, and 0 for a peer that was not timed."""

    name: str
    floor: int
    upsweep: float
    copy: float
    serial: float
    parallel: float


@dataclass(frozen=True)
class CpuRun:
    threads: int
    cases: list[CpuCase]


@dataclass(frozen=True)
class Series:
    """One library's figures from one run, by the title of the case."""

    label: str
    percent: dict[str, float]
    microseconds: dict[str, float]


def series_of(label: str, cases: list[Case], of_peer: bool) -> Series:
    times = {case.title: case.peer_us if of_peer else case.upsweep_us for case in cases}
    timed = [case for case in cases if times[case.title] > 0]
    return Series(label, {c.title: 100 * c.copy_us / times[c.title] for c in timed}, times)


def markdown(lines: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def figure_of(case: Case, figures: dict[str, float]) -> str:
    """A dash where the library was not timed."""
    return f"{figures[case.title]:.1f}" if case.title in figures else "-"


def table(cases: list[Case], libraries: list[Series]) -> str:
    """Gives a row to each name, with the figures of its item types side by side."""
    types = ("i32", "f32", "i64", "f64")
    rows: dict[str, list[Case]] = {}
    for case in cases:
        item, _, rest = case.name.partition(" ")
        rows.setdefault(rest if item in types else case.name, []).append(case)

    libraries = [each for each in libraries if cases[0].title in each.percent]
    is_percent = cases[0].group not in ("back to back", "cold sizes", "compact sizes")
    heading = ["% of copy" if is_percent else "Microseconds", *(each.label for each in libraries)]
    lines = [heading, ["---"] * len(heading)]
    for name, alike in rows.items():
        figures = [each.percent if is_percent else each.microseconds for each in libraries]
        cells = [", ".join(figure_of(case, column) for case in alike) for column in figures]
        lines.append([name, *cells])
    return markdown(lines)


def rate_table(cases: list[Case], libraries: list[Series]) -> str:
    """Gives a row to each case, and compares its rate with the fastest peer's."""
    heading = ["Billion items a second", *(each.label for each in libraries), "Times CUB"]
    lines = [heading, ["---"] * len(heading)]
    for case in cases:
        rates = [case.items / each.microseconds[case.title] / 1000 for each in libraries]
        cells = [*(f"{rate:.0f}" for rate in rates), f"{rates[0] / max(rates[1:]):.2f}"]
        lines.append([case.name, *cells])
    return markdown(lines)


def layer_table(cases: list[Case]) -> str:
    """Gives a row to each call of a drop-in layer, beside the native call."""
    heading = ["Microseconds", "Layer", "Native", "% of native speed"]
    lines = [heading, ["---"] * len(heading)]
    for case in cases:
        figures = (case.upsweep_us, case.peer_us, 100 * case.peer_us / case.upsweep_us)
        lines.append([case.name, *(f"{figure:.1f}" for figure in figures)])
    return markdown(lines)


def cpu_tables(runs: list[CpuRun]) -> str:
    """One table for the cases that have peers, and one for all the large ones beside memcpy."""
    heading = ["Billion items a second", "Threads", "Upsweep", "`std`", "oneTBB", "`memcpy`"]
    peers = [heading, ["---"] * len(heading)]
    heading = ["% of `memcpy`", *(f"{run.threads} threads" for run in runs), "Target"]
    copies = [heading, ["---"] * len(heading)]
    for alike in zip(*(run.cases for run in runs), strict=True):
        for run, case in zip(runs, alike, strict=True):
            rates = (case.upsweep, case.serial, case.parallel, case.copy)
            if case.serial:
                cells = (f"{rate:.1f}" if rate else "" for rate in rates)
                peers.append([case.name, str(run.threads), *cells])
        if alike[0].floor < 100:
            percents = (f"{100 * case.upsweep / case.copy:.0f}" for case in alike)
            copies.append([alike[0].name, *percents, str(alike[0].floor or "")])
    return f"{markdown(peers)}\n\n{markdown(copies)}"


def rewrite_tables(page: Path, names: str, table_named: Callable[[str], str]) -> None:
    """Rewrites what lies between each <!-- name --> that matches `names` and its <!-- end -->."""
    text = re.sub(
        rf"<!-- (?!end)({names}) -->\n.*?<!-- end -->",
        lambda marker: f"<!-- {marker[1]} -->\n{table_named(marker[1])}\n<!-- end -->",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    page.write_text(text, encoding="utf-8")


def fill_tables(
    page: Path, cases: list[Case], libraries: list[Series], cpu_runs: list[CpuRun]
) -> None:
    def table_of_group(name: str) -> str:
        if name == "cpu":
            return cpu_tables(cpu_runs)
        group = [case for case in cases if case.group == name]
        if not group:
            sys.exit(f"the results have no case in the group '{name}'")
        if name == "sequential":
            return table(group, [libraries[0], replace(libraries[1], label="A thread a line")])
        make = rate_table if group[0].items else table
        return layer_table(group) if name == "layers" else make(group, libraries)

    # The names in the other reports have a hyphen.
    rewrite_tables(page, "[a-z ]+", table_of_group)


def new_figure(width: float, height: float) -> tuple[Figure, Axes]:
    plt.rcParams.update({"svg.hashsalt": "upsweep", "svg.fonttype": "none"})
    figure, axes = plt.subplots(figsize=(width, height), layout="constrained")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def save_figure(figure: Figure, image: Path, legend_columns: int) -> None:
    figure.legend(loc="outside upper center", ncols=legend_columns, frameon=False)
    figure.savefig(image, metadata={"Date": None, "Creator": None})


def draw_bars(
    image: Path, titles: Sequence[str], bars: dict[str, list[float]], gpu: str, inches: float = 9
) -> None:
    """`bars` has each library's percent of copy speed for each title, Upsweep's first."""
    figure, axes = new_figure(8, inches)
    height = 0.84 / len(bars)
    colours = chain(["#1f6feb"], cycle(["#b6bec7", "#6e7781", "#32383f"]))
    for order, (label, colour) in enumerate(zip(bars, colours, strict=False)):
        places = [row - 0.42 + (order + 0.5) * height for row in range(len(titles))]
        drawn = axes.barh(places, bars[label], height=height, color=colour, label=label)
        axes.bar_label(drawn, fmt="%.0f", padding=2, fontsize=8)
    axes.set_yticks(range(len(titles)), [title.replace("/", ": ") for title in titles])
    axes.invert_yaxis()
    axes.set_xlabel(f"Percent of copy speed, {gpu}")
    save_figure(figure, image, len(bars))


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    docs = Path(sys.argv[1])
    files = [json.loads(Path(path).read_bytes()) for path in sys.argv[2:]]
    runs = [run for run in files if "gpu" in run]
    cpu_runs = [
        CpuRun(run["threads"], [CpuCase(**fields) for fields in run["cases"]])
        for run in files
        if "threads" in run
    ]
    cpu_runs.sort(key=lambda run: run.threads)
    cases = [[Case(**fields) for fields in run["cases"]] for run in runs]
    libraries = [series_of("Upsweep", cases[0], of_peer=False)]
    for run, measured in zip(runs, cases, strict=True):
        libraries.append(series_of(f"CUB {run['cub']}", measured, of_peer=True))
    bars = {each.label: [each.percent[title] for title in CHARTED] for each in libraries}
    draw_bars(docs / "performance.svg", CHARTED, bars, runs[0]["gpu"])
    fill_tables(docs / "performance.md", cases[0], libraries, cpu_runs)


if __name__ == "__main__":
    main()
