"""Writes the manual's figures and charts from the benchmarks' JSON in docs/results.

Usage: report.py FULL_TABLES.md

In README.md and docs/performance.md it rewrites what lies between each <!-- name --> and its
<!-- end -->. Those give ranges, and FULL_TABLES.md receives every case. Only gpu.json is required.
"""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import cpu_report
import gpu_report
import python_report
from report_tools import NOT_MEASURED, Case, span, table

PROJECT = Path(__file__).parents[1]
DOCS = PROJECT / "docs"
RESULTS = DOCS / "results"


def fill(page: Path, blocks: dict[str, str]) -> None:
    def filled(marker: re.Match[str]) -> str:
        block = blocks.get(marker[1], NOT_MEASURED)
        if block == NOT_MEASURED:
            print(f"{page.name} has no results for {marker[1]}.")
        return f"<!-- {marker[1]} -->\n{block}\n<!-- end -->"

    text = page.read_text(encoding="utf-8")
    text = re.sub(r"<!-- ([a-z-]+) -->\n.*?<!-- end -->", filled, text, flags=re.DOTALL)
    page.write_text(text, encoding="utf-8")


def full_table(cases: Sequence[Case]) -> str:
    rows = [
        [
            case.title,
            f"{case.us:,.1f}",
            span([case.percent], 1),
            f"{case.speed_up:.2f}" if case.peers else "-",
            "; ".join(f"{name}: {us:,.1f}" for name, us in (case.peers | case.variants).items()),
        ]
        for case in cases
    ]
    return table(["Case", "Upsweep, µs", "% of copy", "Speed-up", "Others, µs"], rows)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    reports = [
        gpu_report.report(RESULTS, DOCS),
        python_report.report(RESULTS, DOCS),
        python_report.sweep(RESULTS),
        cpu_report.report(RESULTS),
        cpu_report.from_python(RESULTS),
    ]
    blocks = {name: block for each in reports for name, block in each.blocks.items()}
    headlines = [row for each in reports for row in each.headlines]
    blocks["headlines"] = table(["Job", "Where", "Upsweep", "Best peer"], headlines)
    fill(PROJECT / "README.md", blocks)
    fill(DOCS / "performance.md", blocks)

    runs = [run for each in reports for run in each.runs.items()]
    sections = (f"## {heading}\n\n{full_table(cases)}\n" for heading, cases in runs)
    Path(sys.argv[1]).write_text("\n".join(sections), encoding="utf-8")


if __name__ == "__main__":
    main()
