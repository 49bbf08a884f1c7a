"""Reports the benchmarks on CPUs, from each cpu-*.json and python-cpu-*.json."""

import re
from pathlib import Path
from typing import Any

from report_tools import (
    Case,
    Report,
    matching,
    read_json,
    rows_of,
    span,
    table,
    time_table,
    with_peers,
)

# The label of each row, and a pattern for its cases' names.
BESIDE_MEMCPY = {
    "One line": r"(.32 2\^26 items|f32 reverse|[uif]\d+)$",
    "Rows": r"rows of",
    "Columns, or the middle of three axes": r"\d+ columns|middle of",
    "Segments of mean length 10,000": r"(offsets|flags), mean 10000",
    "Segments of mean length 16": r"(offsets|flags), mean 16",
}
BESIDE_PEERS = {
    "Speed-up over `std` and oneTBB, 2^26 items": r".32 2\^26 items",
    "Speed-up over `std` and oneTBB, 4096 items": r".32 4096 items",
    "Speed-up of `sequential` over a plain loop": r"sequential",
}


FROM_PYTHON = {
    "`cumsum`, 10,000 items": r"cumsum/f32 10000 ",
    "`cumsum`, 2^22 items": r"cumsum/f32 4194304 ",
    "`linear_recurrence`, 10,000 items": r"recurrence/f32 10000 ",
    "`linear_recurrence`, 2^22 items": r"recurrence/f32 4194304 ",
}


def case_of(fields: dict[str, Any]) -> Case:
    """Turns billions of items a second into microseconds for a million items."""
    rates = {"serial": fields["serial"], "oneTBB": fields["parallel"]}
    peers = {name: 1000 / rate for name, rate in rates.items() if rate}
    copy_us = 1000 / fields["copy"] if fields["copy"] else 0
    return Case("cpu", fields["name"], 1000 / fields["upsweep"], copy_us, peers)


def label_of(path: Path, run: Any) -> str:
    """Takes the machine from a name such as cpu-xeon-16-threads.json."""
    machine = re.sub(r"^cpu-|-\d+-threads?$", "", path.stem).replace("-", " ").title()
    return f"{machine}, {run['threads']} threads"


def cpu_table(runs: dict[str, list[Case]]) -> str:
    # A case's times are for a million items, so those of bytes are for a megabyte.
    of_bytes = [matching(cases, "cpu/u8$") for cases in runs.values()]
    rows = [
        ["`memcpy`", *(span((1000 / c.copy_us for c in each), 0, " GB/s") for each in of_bytes)]
    ]
    for label, pattern in BESIDE_MEMCPY.items():
        found = [matching(cases, f"cpu/({pattern})") for cases in runs.values()]
        if any(found):
            rows.append([label, *(span((c.percent for c in each), unit="%") for each in found)])
    for label, pattern in BESIDE_PEERS.items():
        found = [with_peers(matching(cases, f"cpu/({pattern})")) for cases in runs.values()]
        if any(found):
            rows.append([label, *(span((c.speed_up for c in each), 1) for each in found)])
    return table(["Job", *runs], rows)


def calls_of(fields: dict[str, Any]) -> list[Case]:
    """The first time is the peer's, and each other is one way to call Upsweep."""
    group, _, name = fields["name"].partition("/")
    (peer, peer_us), *ours = fields["us"].items()
    return [Case(group, f"{name}, {way}", us, 0, {peer: peer_us}) for way, us in ours]


def python_section(machine: str, cases: list[Case]) -> str:
    parts = [f"On {machine}:", time_table(rows_of(FROM_PYTHON, cases))]
    if crowds := matching(cases, "crowd/"):
        slowdowns = span((1 / case.speed_up for case in crowds), 1)
        parts.append(f"On crowded cores, a sum took {slowdowns} times as long.")
    return "\n\n".join(parts)


def from_python(results: Path) -> Report:
    runs = {}
    for path in sorted(results.glob("python-cpu-*.json")):
        run = read_json(path)
        machine = f"{run['cpu']} with {run['cores']} cores"
        runs[machine] = [case for fields in run["cases"] for case in calls_of(fields)]
    return Report(
        {"cpu-python": "\n\n".join(python_section(*run) for run in runs.items())},
        [],
        {f"Python on {machine}": cases for machine, cases in runs.items()},
    )


def report(results: Path) -> Report:
    runs = {}
    for path in sorted(results.glob("cpu-*.json")):
        run = read_json(path)
        runs[label_of(path, run)] = [case_of(fields) for fields in run["cases"]]
    return Report(
        {"cpu-jobs": cpu_table(runs)},
        [],
        {f"C++ on {label}, for a million items": cases for label, cases in runs.items()},
    )
