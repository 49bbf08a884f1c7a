"""Summarizes random cases, and finds the slowest of any cases."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median

from report_tools import (
    BLUE,
    Case,
    beside_peers,
    new_figure,
    peer_names,
    rounded,
    save_figure,
    table,
    with_peers,
)

LARGE_BYTES = 256 << 20
# A peer counts as faster once Upsweep takes this many times as long.
NOTABLE_LAG = 1.05


def large(cases: Iterable[Case]) -> list[Case]:
    return [case for case in cases if case.bytes >= LARGE_BYTES]


def behind_peer(cases: Iterable[Case]) -> list[Case]:
    return [case for case in with_peers(cases) if case.speed_up * NOTABLE_LAG < 1]


def kind_of(case: Case) -> str:
    """A random case's name begins with its layout."""
    return case.name.partition(",")[0] if case.group == "sweep" else case.group


def by_kind(cases: Iterable[Case]) -> dict[str, list[Case]]:
    kinds: dict[str, list[Case]] = {}
    for case in cases:
        kinds.setdefault(kind_of(case), []).append(case)
    return kinds


def percent_of(pick: Callable[[list[float]], float], percents: list[float]) -> str:
    return f"{rounded(pick(percents))}%" if percents else "-"


def summary_row(label: str, cases: Sequence[Case]) -> list[str]:
    ours = [case.percent for case in large(cases)]
    rivals = with_peers(cases)
    return [
        label,
        percent_of(median, ours),
        percent_of(min, ours),
        percent_of(median, [case.peer_percent for case in large(rivals)]),
        f"{len(behind_peer(rivals))} of {len(rivals)}" if rivals else "-",
    ]


def summary(kinds: dict[str, list[Case]]) -> str:
    heading = ["Cases", "Median", "Lowest", "Best peer's median", "Peer over 5% faster"]
    return table(heading, [summary_row(name, cases) for name, cases in kinds.items() if cases])


def headline(label: str, cases: Sequence[Case]) -> list[list[str]]:
    """Medians over the large cases. It takes only those that have a peer, so the two compare."""
    rivals = large(with_peers(cases))
    if not rivals:
        return []
    theirs = percent_of(median, [case.peer_percent for case in rivals])
    ours = percent_of(median, [case.percent for case in rivals])
    return [[label, ours, f"{theirs} ({peer_names(rivals)})"]]


def slowest(cases: Iterable[Case], count: int, most_of_a_kind: int) -> str:
    """The limit on each kind keeps one cause from filling the table."""
    candidates = [
        case
        for alike in by_kind(cases).values()
        for case in sorted(alike, key=lambda case: case.percent)[:most_of_a_kind]
    ]
    rows = [
        beside_peers(case.title.replace("/", ": ", 1), [case])
        for case in sorted(candidates, key=lambda case: case.percent)[:count]
    ]
    return table(["Case", "Upsweep", "Best peer", "Speed-up"], rows)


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
