"""Reports the Python package on a GPU, from python.json and python-sweep.json."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sweep_report
from report_tools import (
    Case,
    Report,
    draw_bars,
    headline_rows,
    job_table,
    matching,
    read_json,
    rows_of,
    short_name,
    span,
    table,
    time_table,
)

LIBRARIES = ("PyTorch", "CuPy", "JAX")
CHARTED = {
    "one line/f32": "One line, f32",
    "one line/bf16": "One line, bf16",
    "one line/bool into i64": "One line, bool into i64",
    "rows/f32 width 4": "Rows of 4",
    "rows/f32 width 100": "Rows of 100",
    "rows/f32 width 4096": "Rows of 4,096",
    "rows/f32 width 50257": "Rows of 50,257",
    "axes/16384 x 16384": "16,384 columns",
    "axes/2^22 x 64": "64 columns",
    "axes/8 x 8192 x 2048": "Middle of 8 x 8192 x 2048",
}
CHARTED_STEPS = {
    f"training/step, {name}": name
    for name in (
        "f32, time last",
        "bf16, time last",
        "f32, time in the middle",
        "bf16, time in the middle",
        "f32 a and bf16 b",
        "bf16, 29 packed sequences",
    )
}
# The label of each row, and a pattern for its cases' "group/name".
JOBS = {
    "`cumsum` of one line": r"one line/(?!.* into )",
    "`cumsum` into a wider type": r".* into ",
    "`cumsum` along rows": r"rows/.32 width",
    "`cumsum` along another axis": r"axes/\d",
    "`cumsum` of segments": r"others/cumsum by|axes/packed",
    "`cumprod` and `cummax`": r"others/cum(prod|max)",
    "`logcumsumexp` along rows": r"others/logcumsumexp",
    "`linear_recurrence`": r"recurrence/",
    "`associative_scan` of pairs": r"associative_scan/",
}
TRAINING = {
    "Step, f32, time last": r"training/step, f32, time last",
    "Step, f32, time in the middle": r"training/step, f32, time in",
    "Step, bf16, either order": r"training/step, bf16, time",
    "Step, bf16, 29 packed sequences": r"training/step, bf16, 29",
    "Step, bf16, only 4 x 256 x 256": r"training/step, bf16, 4 x",
    "Step of `associative_scan` of f32 pairs": r"training/step, associative_scan",
    "Decoding one token, 32 x 1 x 1536": r"training/decoding",
}
# The same for the sweep's named cases, whose group is their function.
AWKWARD = {
    "Bools or bytes into int64, down 3 to 1023 columns": r"cumsum/.* to int64 \d+x",
    "Rows of 2 to 8 with `include_initial`": r"cumsum/.*axis 1, include_initial",
    "Offsets, mostly empty or of one item each": r"cumsum/.*(empty offsets|of one item)",
    "Slices of a larger array": r"cumsum/.*(axis from 1|half of last axis)",
    "A transposed input": r"cumsum/.*transposed$",
    "A transposed input, with a result in the other order": r"cumsum/.*transposed, ",
    "`logcumsumexp` of one line": r"logcumsumexp/.*axis 0",
}
LARGE_SUMS = r"one line/(?!.* into )|rows/.32 width|axes/\d"
# A case of the sweep is large if it reads and writes this much.
LARGE_BYTES = 64 << 20


def call_of(fields: dict[str, Any]) -> Case:
    """Upsweep's own time is the one on PyTorch tensors."""
    ours = {f"Upsweep in {library}": us for library, us in fields["upsweep_us"].items()}
    us = ours.pop("Upsweep in PyTorch")
    return Case(fields["group"], fields["name"], us, fields["copy_us"], fields["peer_us"], ours)


def step_of(fields: dict[str, Any]) -> Case:
    """Upsweep's own time is the first, and the names of its other ways begin with "Upsweep"."""
    (_, us), *others = fields["us"].items()
    variants = {name: each for name, each in others if name.startswith("Upsweep")}
    peers = {name: each for name, each in others if name not in variants}
    return Case("training", fields["name"], us, peers.pop("copy", 0), peers, variants)


def time_in(library: str, case: Case) -> float:
    return case.us if library == "PyTorch" else case.variants.get(f"Upsweep in {library}", 0)


def by_library(cases: Sequence[Case]) -> str:
    large = matching(cases, LARGE_SUMS)
    small = matching(cases, "small/")
    rows = [
        [
            library,
            span((100 * c.copy_us / us for c in large if (us := time_in(library, c))), unit="%"),
            span((time_in(library, case) for case in small), 1),
            span((case.peers.get(library, 0) for case in small), 1),
        ]
        for library in LIBRARIES
    ]
    return table(["Arrays of", "Large sums", "Small sums, µs", "The library's own, µs"], rows)


def first_calls(seconds: dict[str, list[float]]) -> str:
    empty, filled = zip(*seconds.values(), strict=True)
    return (
        f"A first call took {span(empty, 1)} s with an empty cache, and {span(filled, 2)} s in a "
        "new process with a filled one."
    )


def peak_memory(trials: Sequence[dict[str, Any]]) -> str:
    peaks = [each for trial in trials for each in trial.get("peak", {}).items()]
    ours = span((peak for name, peak in peaks if name == "Upsweep"), 1)
    theirs = span((peak for name, peak in peaks if not name.startswith("Upsweep")), 1)
    return (
        f"Beyond its inputs, a recurrence's step allocates {ours} times the size of `b` at its "
        f"peak. The peers allocate {theirs} times."
    )


def random_call_of(fields: dict[str, Any]) -> Case:
    """Its group is its function. A name reads "random/cumsum float32 8x512, axis 0"."""
    name = fields["name"].partition("/")[2]
    peers = {"PyTorch": fields["torch_us"]} if "torch_us" in fields else {}
    us, copy_us = fields["upsweep_us"], fields["copy_us"]
    return Case(name.split()[0], name, us, copy_us, peers, bytes=fields["bytes"])


def sweep(results: Path) -> Report:
    run = read_json(results / "python-sweep.json")
    if run is None:
        return Report()
    passed = [fields for fields in run["cases"] if "failure" not in fields]
    cheap = [random_call_of(fields) for fields in passed if fields["is_cheap"]]
    costly = [random_call_of(fields) for fields in passed if not fields["is_cheap"]]
    named = [random_call_of(fields) for fields in passed if fields["name"].startswith("named/")]
    rows = {"Sums, products, extrema, recurrences": cheap, "`logcumsumexp`, own operators": costly}
    large = sweep_report.large([*cheap, *costly], LARGE_BYTES)
    counts = f"These are {len(run['cases'])} cases on an {run['device']}."
    if failures := len(run["cases"]) - len(passed):
        counts += f" Those that failed, {failures} in all, are left out."
        print(f"python-sweep.json has {failures} failed cases.")
    parts = (
        counts,
        sweep_report.summary(rows, LARGE_BYTES),
        f"Of the cases, {len(named)} are not random, but were chosen because they are awkward:",
        job_table(rows_of(AWKWARD, named)),
        "The slowest large cases, with at most two of each function:",
        sweep_report.slowest(large, 5, 2),
    )
    return Report(
        {"python-sweep": "\n\n".join(parts)},
        sweep_report.headline_rows(large, f"Python, {short_name(run['device'])}"),
        {f"Random cases from Python on {run['device']}": [*cheap, *costly]},
    )


def report(results: Path, docs: Path) -> Report:
    run = read_json(results / "python.json")
    if run is None:
        return Report()
    gpu, trials = short_name(run["device"]), run.get("training", [])
    calls = [call_of(fields) for fields in run["cases"]]
    steps = [step_of(fields) for fields in trials]
    draw_bars(docs / "performance-python.svg", CHARTED, calls, gpu)
    draw_bars(docs / "performance-training.svg", CHARTED_STEPS, steps, gpu)

    versions = ", ".join(f"{name} {v.partition('+')[0]}" for name, v in run["libraries"].items())
    blocks = {
        "python-machine": f"The Python figures are from an {run['device']}, with {versions}.",
        "python-jobs": job_table(rows_of(JOBS, calls)),
        "python-libraries": by_library(calls),
    }
    if run.get("first_calls"):
        blocks["python-first"] = first_calls(run["first_calls"])
    if steps:
        times = time_table(rows_of(TRAINING, steps), decimals=0)
        blocks["python-training"] = f"{times}\n\n{peak_memory(trials)}"
    headlines = headline_rows({"`cumsum` along any axis": LARGE_SUMS}, calls, f"Python, {gpu}")
    return Report(blocks, headlines, {f"Python on {run['device']}": [*calls, *steps]})
