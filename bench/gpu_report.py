"""Reports the C++ benchmark on a GPU, from gpu.json and any gpu-cub-*.json."""

import sys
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
    peer_names,
    read_json,
    rows_of,
    short_name,
    span,
    speed_ups,
    table,
    time_table,
    with_peers,
)

CHARTED = {
    "one line/f32 sum": "One line, f32",
    "one line/f64 sum": "One line, f64",
    "one line/bf16 sum": "One line, bf16",
    "one line/u8 sum": "One line, u8",
    "rows/f32 width 4": "Rows of 4",
    "rows/f32 width 4096": "Rows of 4,096",
    "rows/f32 width 50257": "Rows of 50,257",
    "axes/16384 x 16384": "16,384 columns",
    "axes/2^22 x 64": "64 columns",
    "by offsets/f32 mean 16": "Offsets, mean length 16",
    "by keys/f32 mean 1000": "Keys, mean length 1,000",
    "recurrence/f32 last axis": "Recurrence along rows",
    "compact/i32 predicate, 50%": "Compaction, half kept",
    "reduce/f32 one line": "Reduce one line",
    "reduce/f32 width 32": "Reduce rows of 32",
}
# For each table, the label of each row and a pattern for its cases' "group/name".
JOBS = {
    "gpu-scans": {
        "One line of 4- or 8-byte items": r"one line/[if](32|64) ",
        "One line of 1- or 2-byte items": r"one line/(u8|i16|bf16) ",
        "One line, into a wider type": r"awkward/.* to [^,]*, \d+$",
        "Rows, from 3 to 2^24 items wide": r"rows/.32 width",
        "Rows of 2 to 8 with `init_from` or `totals`": r"awkward/.*(init_from|totals)",
        "Smaller batches: 1024 x 4096 and 64 x 128256": r"rows/.32 \d",
        "Columns, or the middle of three axes": r"axes/",
        "Columns of bytes, or of bools into i64": r"awkward/[^,]*, \d+ x \d+$",
        "Segments by offsets": r"by offsets/",
        "Offsets, 90% empty or of one item each": r"awkward/.*, mean",
        "Segments by flags": r"by flags/",
        "Segments by keys": r"by keys/",
        "Packed sequences, down 8 to 1536 columns": r"packed ",
    },
    "gpu-operators": {
        "Products of f32 or f64": r"products/",
        "Recurrences of f32": r"recurrence/f32",
        "Recurrences of f64 or bf16": r"recurrence/(f64|bf16)",
        "Recurrences of complex numbers or 2 x 2 matrices": r"arrays/.*recurrence",
        "Your own operator: affine maps, argmax, variance": r"one line/affine|arrays/(?!.*recur)",
        "`log_add_exp` along one line of f32": r"awkward/.*log_add_exp",
        "`sequential`, 256 lines": r"sequential/.*, 256 ",
        "`sequential`, 2,048 or 4,096 lines": r"sequential/.*, (2048|4096) ",
        "`sequential`, 8,192 or 65,536 lines": r"sequential/.*, (8192|65536) ",
    },
    "gpu-reductions": {
        "Reduce one line": r"reduce/.32 one line",
        "Reduce rows or segments": r"reduce/.32 width|reduce segments/",
        "Reduce by key": r"runs/reduce",
        "Run-length encode": r"runs/encode",
        "Run-length decode": r"runs/decode",
        "Compact or partition 4- or 8-byte items": r"compact/i|runs/partition",
        "Compact bytes, or list where they match": r"compact/u8|runs/find",
    },
}
SMALL_CALLS = {
    "One call, 2^10 to 2^13 items": r"cold sizes/.*\^1[0-3]",
    "One call, 2^14 to 2^20 items": r"cold sizes/.*\^(1[4-9]|20)",
    "Calls back to back, 2^10 to 2^20 items": r"back to back/.*\^(1\d|20)",
    "One compaction, 2^10 to 2^19 items": r"compact sizes/.*\^1\d",
}
IN_KERNEL = {
    "A plain scan, of 1 or 8 items a thread": "(in|ex)clusive",
    "A segmented scan, of 1 or 8 items a thread": "segmented",
    "48 KiB of shared memory, by flags": "range",
}
HEADLINES = {
    "One line of 4- or 8-byte items": r"one line/[if](32|64) ",
    "Sums along rows, from 3 to 2^24 items wide": r"rows/.32 width",
    "Sums of segments": r"by (offsets|flags|keys)/",
    "Linear recurrences of f32": r"recurrence/f32",
}
# Small cases, those whose number of lines sets their speed, and the sweep, which goes by size.
NOT_AMONG_SLOWEST = r"back to back/|\w+ sizes/|rows/.32 \d|sequential/|sweep/"


def peer_of(fields: dict[str, Any], cub: str) -> dict[str, float]:
    """Puts the version into CUB's name, as in "CUB 3.0.1, by key"."""
    if not fields["peer_us"]:
        return {}
    name: str = fields["peer"]
    if name.startswith("CUB"):
        name = f"CUB {cub}, {name.removeprefix('CUB').strip()}".removesuffix(", ")
    return {name: fields["peer_us"]}


def cases_of(run: Any, other_runs: Sequence[Any]) -> list[Case]:
    """The other runs add only the times of their versions of CUB."""
    peers: dict[tuple[str, str], dict[str, float]] = {}
    for source in (run, *other_runs):
        for fields in source["cases"]:
            found = peers.setdefault((fields["group"], fields["name"]), {})
            if source is run or fields["peer"].startswith("CUB"):
                found |= peer_of(fields, source["cub"])
    return [
        Case(
            fields["group"],
            fields["name"],
            fields["upsweep_us"],
            fields["copy_us"],
            peers[fields["group"], fields["name"]],
            {sweep_report.PADDED_COPY: us} if (us := fields.get("padded_copy_us")) else {},
            fields.get("bytes", 0),
        )
        for fields in run["cases"]
    ]


def in_kernel(cases: Sequence[Case]) -> str:
    groups = ("in kernel", "any block")
    rows = [
        [label, *(speed_ups(matching(cases, f"{group}/{name}")) for group in groups)]
        for label, name in IN_KERNEL.items()
    ]
    return table(["Speed-up over CUB", "`block_scratch<int, 256>`", "`block_scratch<int>`"], rows)


def layers(cases: Sequence[Case]) -> str:
    """A layer's peer is the native call."""
    percents = span((100 * case.speed_up for case in matching(cases, "layers/")), 1, "%")
    return f"The layers run at {percents} of the speed of the native calls that do the same jobs."


def faster_peers(cases: Sequence[Case]) -> str:
    """Leaves out scans inside a kernel and the layers, whose tables show where they are behind."""
    rivals = [case for case in with_peers(cases) if case.copy_us]
    behind = sweep_report.behind_peer(rivals)
    if not behind:
        return f"In none of the {len(rivals)} cases that have a peer is it over 5% faster."
    gaps = span((case.us - case.peers[case.best_peer] for case in behind), 1)
    return (
        f"The peer ({peer_names(behind)}) is over 5% faster in {len(behind)} of the {len(rivals)} "
        f"cases that have one. Upsweep takes {span((case.us for case in behind), 1)} µs in those, "
        f"and is behind by {gaps} µs."
    )


def report(results: Path, docs: Path) -> Report:
    run = read_json(results / "gpu.json")
    if run is None:
        sys.exit(f"{results / 'gpu.json'} is missing. `make bench-gpu` measures it.")
    other_runs = []
    for path in sorted(results.glob("gpu-cub-*.json")):
        other = read_json(path)
        if other["gpu"] == run["gpu"]:
            other_runs.append(other)
        else:
            print(f"Left out {path.name}, which is from another GPU than gpu.json.")
    cases, gpu = cases_of(run, other_runs), short_name(run["gpu"])
    sweep = matching(cases, "sweep/")
    named = [case for case in cases if case.copy_us and not matching([case], NOT_AMONG_SLOWEST)]

    draw_bars(docs / "performance.svg", CHARTED, cases, gpu)
    sweep_report.draw(docs / "performance-sweep.svg", sweep, gpu)
    versions = " and ".join(each["cub"] for each in (run, *other_runs))
    machine = f"The C++ figures are from an {run['gpu']} with CUDA {run['cuda']}, beside CUB"
    slowest = sweep_report.slowest([*named, *sweep_report.large(sweep)], 8, 3)
    blocks = {name: job_table(rows_of(jobs, cases)) for name, jobs in JOBS.items()} | {
        "gpu-machine": f"{machine} {versions}.",
        "gpu-small": time_table(rows_of(SMALL_CALLS, cases)),
        "gpu-in-kernel": in_kernel(cases),
        "gpu-layers": layers(cases),
        "gpu-sweep": sweep_report.summary({"All": sweep} | sweep_report.by_kind(sweep)),
        "gpu-slowest": f"{slowest}\n\n{faster_peers(cases)}",
    }
    headlines = headline_rows(HEADLINES, cases, f"C++, {gpu}")
    headlines += sweep_report.headline_rows(sweep_report.large(sweep), f"C++, {gpu}")
    return Report(blocks, headlines, {f"C++ on {run['gpu']}": cases})
