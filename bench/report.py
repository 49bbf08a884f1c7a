"""Draws the chart and fills in the tables of docs/performance.md from the benchmark's JSON.

Usage: report.py RESULTS.json DOCS_FOLDER
"""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt

CHARTED = (
    "one line/i32 sum",
    "one line/f32 sum",
    "one line/f64 sum",
    "one line/bf16 sum",
    "one line/u8 sum",
    "one line/affine maps",
    "rows/f32 width 4",
    "rows/f32 width 1023",
    "rows/f32 width 4096",
    "rows/f32 width 50257",
    "rows/f32 width 16777216",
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

    @property
    def upsweep_percent(self) -> float:
        return 100 * self.copy_us / self.upsweep_us

    @property
    def peer_percent(self) -> float:
        return 100 * self.copy_us / self.peer_us


def table(cases: list[Case], in_microseconds: bool) -> str:
    """Gives a row to each name, with the figures of its item types side by side."""
    types = ("i32", "f32", "i64", "f64")
    rows: dict[str, list[Case]] = {}
    for case in cases:
        item, _, rest = case.name.partition(" ")
        rows.setdefault(rest if item in types else case.name, []).append(case)

    if in_microseconds:
        lines = ["| Items | Upsweep, µs | CUB, µs |", "|---|---|---|"]
    else:
        lines = ["| Case | Upsweep, % of copy | CUB, % of copy | Target |", "|---|---|---|---|"]
    for name, alike in rows.items():
        ours = [c.upsweep_us if in_microseconds else c.upsweep_percent for c in alike]
        theirs = [c.peer_us if in_microseconds else c.peer_percent for c in alike]
        cells = [name, *(", ".join(f"{x:.1f}" for x in figures) for figures in (ours, theirs))]
        if not in_microseconds:
            cells.append(str(alike[0].floor))
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def fill_tables(page: Path, cases: list[Case]) -> None:
    """Rewrites what lies between each <!-- group --> and the next <!-- end -->."""

    def filled(marker: re.Match[str]) -> str:
        group = [case for case in cases if case.group == marker[1]]
        if not group:
            sys.exit(f"the results have no case in the group '{marker[1]}'")
        return f"<!-- {marker[1]} -->\n{table(group, group[0].floor == 0)}\n<!-- end -->"

    text = page.read_text(encoding="utf-8")
    text = re.sub(r"<!-- ([a-z ]+) -->\n.*?<!-- end -->", filled, text, flags=re.DOTALL)
    page.write_text(text, encoding="utf-8")


def draw_chart(image: Path, cases: list[Case], gpu: str, cub: str) -> None:
    by_title = {f"{case.group}/{case.name}": case for case in cases}
    shown = [by_title[title] for title in CHARTED]
    plt.rcParams.update({"svg.hashsalt": "upsweep", "svg.fonttype": "none"})
    figure, axes = plt.subplots(figsize=(8, 6), layout="constrained")
    for offset, label, colour, percents in (
        (-0.2, "Upsweep", "#1f6feb", [case.upsweep_percent for case in shown]),
        (0.2, f"CUB {cub}", "#9aa4af", [case.peer_percent for case in shown]),
    ):
        places = [row + offset for row in range(len(shown))]
        bars = axes.barh(places, percents, height=0.4, color=colour, label=label)
        axes.bar_label(bars, fmt="%.0f", padding=2, fontsize=8)
    axes.set_yticks(range(len(shown)), [title.replace("/", ": ") for title in CHARTED])
    axes.invert_yaxis()
    axes.set_xlabel(f"Percent of copy speed, 1 GiB of input, {gpu}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(image, metadata={"Date": None, "Creator": None})


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    results = json.loads(Path(sys.argv[1]).read_bytes())
    docs = Path(sys.argv[2])
    cases = [Case(**fields) for fields in results["cases"]]
    draw_chart(docs / "performance.svg", cases, results["gpu"], results["cub"])
    fill_tables(docs / "performance.md", cases)


if __name__ == "__main__":
    main()
