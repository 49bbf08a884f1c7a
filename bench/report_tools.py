"""What the reports share: one record of a timed case, and its tables and charts."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, cycle
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE = "#1f6feb"
PEER_COLOURS = ("#b6bec7", "#6e7781", "#32383f", "#d4a72c")
NOT_MEASURED = "These cases have not been measured."


@dataclass(frozen=True)
class Case:
    """Times are in microseconds. `copy_us` is 0 where no copy was timed."""

    group: str
    name: str
    us: float
    copy_us: float
    peers: dict[str, float]
    # Times that are not a peer's, such as Upsweep's on another library's arrays.
    variants: dict[str, float] = field(default_factory=dict)
    # The size of a random case's input.
    bytes: int = 0

    @property
    def title(self) -> str:
        return f"{self.group}/{self.name}"

    @property
    def best_peer(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    @property
    def percent(self) -> float:
        return 100 * self.copy_us / self.us

    @property
    def peer_percent(self) -> float:
        return 100 * self.copy_us / self.peers[self.best_peer]

    @property
    def speed_up(self) -> float:
        return self.peers[self.best_peer] / self.us


@dataclass
class Report:
    """One benchmark's share of the manual."""

    # The Markdown to put between each <!-- name --> and its <!-- end -->.
    blocks: dict[str, str] = field(default_factory=dict)
    # Its rows of the table in the README.
    headlines: list[list[str]] = field(default_factory=list)
    # Every case, under a heading for each run.
    runs: dict[str, list[Case]] = field(default_factory=dict)


def percent_text(percent: float) -> str:
    return f"{rounded(percent)}%"


def read_json(path: Path) -> Any:
    """None if there is no such file."""
    return json.loads(path.read_bytes()) if path.exists() else None


def short_name(gpu: str) -> str:
    """Turns "NVIDIA H100 80GB HBM3" into "H100"."""
    return re.sub(r"^NVIDIA | \d+GB.*", "", gpu)


def matching(cases: Iterable[Case], pattern: str) -> list[Case]:
    """The cases whose "group/name" begins with a match for the pattern."""
    return [case for case in cases if re.match(pattern, case.title)]


def with_peers(cases: Iterable[Case]) -> list[Case]:
    return [case for case in cases if case.peers]


def rounded(value: float, decimals: int = 0) -> str:
    """A value under 1 keeps a digit, and one of 10 or more does not need hundredths."""
    if value < 1 and decimals == 0:
        return f"{value:.1g}"
    return f"{value:,.{0 if value >= 10 and decimals > 1 else decimals}f}"


def span(values: Iterable[float], decimals: int = 0, unit: str = "") -> str:
    """From the lowest to the highest, leaving out zeros. A dash if that leaves none."""
    ordered = sorted(filter(None, values))
    if not ordered:
        return "-"
    ends = dict.fromkeys(rounded(each, decimals) for each in (ordered[0], ordered[-1]))
    return " to ".join(ends) + unit


def table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return NOT_MEASURED
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def peer_names(cases: Iterable[Case]) -> str:
    """Names each best peer without its version or form, as "CUB" for "CUB 3.0.1, by key"."""
    names = {re.split(r",| \d", case.best_peer)[0] for case in with_peers(cases)}
    return " or ".join(sorted(names))


def speed_ups(cases: Iterable[Case]) -> str:
    return span((case.speed_up for case in with_peers(cases)), 2)


def beside_peers(label: str, cases: Sequence[Case]) -> list[str]:
    """A row that gives the range of some cases, and of their best peers."""
    rivals = with_peers(cases)
    theirs = span((case.peer_percent for case in rivals), unit="%")
    return [
        label,
        span((case.percent for case in cases), unit="%"),
        f"{theirs} ({peer_names(rivals)})" if rivals else "-",
        speed_ups(cases),
    ]


def rows_of(jobs: dict[str, str], cases: Sequence[Case]) -> dict[str, list[Case]]:
    """`jobs` has a label and a pattern for each row. One that matches no case is left out."""
    return {label: found for label, pattern in jobs.items() if (found := matching(cases, pattern))}


def job_table(rows: dict[str, list[Case]]) -> str:
    heading = ["Job", "Upsweep", "Best peer", "Speed-up"]
    return table(heading, [beside_peers(label, cases) for label, cases in rows.items()])


def time_table(rows: dict[str, list[Case]], decimals: int = 1) -> str:
    """For jobs that are not held up by memory, or whose times a reader would recognise."""
    lines = []
    for label, cases in rows.items():
        rivals = with_peers(cases)
        theirs = span((case.peers[case.best_peer] for case in rivals), decimals)
        lines.append(
            [
                label,
                span((case.us for case in cases), decimals),
                f"{theirs} ({peer_names(rivals)})" if rivals else "-",
                speed_ups(cases),
            ]
        )
    return table(["Job", "Upsweep, µs", "Best peer, µs", "Speed-up"], lines)


def headline_rows(jobs: dict[str, str], cases: Sequence[Case], where: str) -> list[list[str]]:
    rows = (beside_peers(label, alike) for label, alike in rows_of(jobs, cases).items())
    return [[label, where, ours, theirs] for label, ours, theirs, _ in rows]


def new_figure(width: float, height: float) -> tuple[Figure, Axes]:
    plt.rcParams.update({"svg.hashsalt": "upsweep", "svg.fonttype": "none"})
    figure, axes = plt.subplots(figsize=(width, height), layout="constrained")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def save_figure(figure: Figure, image: Path, legend_columns: int) -> None:
    figure.legend(loc="outside upper center", ncols=legend_columns, frameon=False)
    figure.savefig(image, metadata={"Date": None, "Creator": None})


def draw_bars(image: Path, labels: dict[str, str], cases: Sequence[Case], gpu: str) -> None:
    """Draws the cases whose titles are in `labels`. Each peer is shown in its fastest form."""
    by_title = {case.title: case for case in cases}
    charted = [by_title[title] for title in labels if title in by_title]
    if not charted:
        return
    bars: dict[str, dict[float, float]] = {"Upsweep": {}}
    middles, place = [], 0.0
    for case in charted:
        slowest_first = sorted(case.peers.items(), key=lambda peer: -peer[1])
        fastest = {name.partition(",")[0]: us for name, us in slowest_first}
        middles.append(place + len(fastest) / 2)
        for library, us in [("Upsweep", case.us), *sorted(fastest.items())]:
            bars.setdefault(library, {})[place] = 100 * case.copy_us / us
            place += 1
        place += 0.7

    figure, axes = new_figure(8, 0.9 + 0.125 * place)
    colours = chain([BLUE], cycle(PEER_COLOURS))
    for (library, percents), colour in zip(bars.items(), colours, strict=False):
        drawn = axes.barh([*percents], [*percents.values()], height=1, color=colour, label=library)
        axes.bar_label(drawn, [*map(rounded, percents.values())], padding=2, fontsize=8)
    axes.set_yticks(middles, [labels[case.title] for case in charted])
    axes.set_ylim(place - 0.7, -1)
    axes.set_xlabel(f"Percent of copy speed, {gpu}")
    save_figure(figure, image, len(bars))
