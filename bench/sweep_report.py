"""Summarizes random cases, and finds the slowest of any cases."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median

from report_tools import (
    BLUE,
    Case,
    job_table,
    new_figure,
    peer_names,
    percent_text,
    save_figure,
    table,
    with_peers,
)

LARGE_BYTES = 256 << 20
# A peer counts as faster once Upsweep takes this many times as long.
NOTABLE_LAG = 1.05
# The variant that copies only the items of a padded matrix.
PADDED_COPY = "Padded copy"


def large(cases: Iterable[Case], least_bytes: int = LARGE_BYTES) -> list[Case]:
    return [case for case in cases if case.bytes >= least_bytes]


def behind_peer(cases: Iterable[Case]) -> list[Case]:
    return [case for case in with_peers(cases) if case.speed_up * NOTABLE_LAG < 1]


def kind_of(case: Case) -> str:
    """The name of a random case in C++ begins with its layout."""
    return case.name.partition(",")[0] if case.group == "sweep" else case.group


def by_kind(cases: Iterable[Case]) -> dict[str, list[Case]]:
    kinds: dict[str, list[Case]] = {}
    for case in cases:
        kinds.setdefault(kind_of(case), []).append(case)
    return kinds


def median_of(percents: list[float]) -> str:
    return percent_text(median(percents)) if percents else "-"


def summary(rows: dict[str, list[Case]], least_bytes: int = LARGE_BYTES) -> str:
    """The percentages are of the large cases, and the count is of all that have a peer."""
    lines = []
    for label, cases in rows.items():
        rivals = with_peers(cases)
        if ours := [case.percent for case in large(cases, least_bytes)]:
            theirs = median_of([case.peer_percent for case in large(rivals, least_bytes)])
            behind = f"{len(behind_peer(rivals))} of {len(rivals)}" if rivals else "-"
            lines.append([label, median_of(ours), percent_text(min(ours)), theirs, behind])
    return table(["Cases", "Median", "Lowest", "Peer's median", "Peer over 5% faster"], lines)


def headline_rows(cases: Sequence[Case], where: str) -> list[list[str]]:
    """Takes large cases. Those with a peer get a row of their own, so that its medians compare."""
    rivals, rows = with_peers(cases), []
    if len(rivals) < len(cases):
        ours = median_of([case.percent for case in cases])
        rows.append(["Random cases of any call, median", where, ours, "-"])
    if rivals:
        ours = median_of([case.percent for case in rivals])
        theirs = f"{median_of([case.peer_percent for case in rivals])} ({peer_names(rivals)})"
        rows.append(["Random cases that have a peer, median", where, ours, theirs])
    return rows


def slowest(cases: Iterable[Case], count: int, most_of_a_kind: int) -> str:
    """The limit on each kind keeps one cause from filling the table."""
    candidates = [
        case
        for alike in by_kind(cases).values()
        for case in sorted(alike, key=lambda case: case.percent)[:most_of_a_kind]
    ]
    rows = {}
    for case in sorted(candidates, key=lambda case: case.percent)[:count]:
        label = case.name if case.bytes else f"{case.group}: {case.name}"
        if padded_us := case.variants.get(PADDED_COPY):
            label += f" (a padded copy reaches {percent_text(100 * case.copy_us / padded_us)})"
        rows[label] = [case]
    return job_table(rows)


def draw(image: Path, cases: Sequence[Case], gpu: str) -> None:
    if not cases:
        return
    figure, axes = new_figure(8, 4.5)
    rivals = with_peers(cases)
    for label, shown, percents, colour in (
        (peer_names(rivals), rivals, [case.peer_percent for case in rivals], "#8c959f"),
        ("Upsweep", cases, [case.percent for case in cases], BLUE),
    ):
        axes.scatter([case.bytes for case in shown], percents, s=9, color=colour, label=label)
    axes.axvline(LARGE_BYTES, color="#8c959f", linewidth=0.5)
    axes.set_xscale("log", base=2)
    ticks = {1 << 10: "1 KiB", 1 << 15: "32 KiB", 1 << 20: "1 MiB", 1 << 25: "32 MiB"}
    ticks |= {LARGE_BYTES: "256 MiB", 1 << 32: "4 GiB"}
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xlabel(f"Size of the input, in {len(cases)} random cases")
    axes.set_ylabel(f"Percent of copy speed, {gpu}")
    axes.set_ylim(bottom=0)
    save_figure(figure, image, legend_columns=2)
