"""Times and checks many awkward calls on PyTorch's GPU tensors, and writes the figures as JSON.

Usage: sweep.py [--dry-run] RESULTS.json [PATTERN]

PATTERN is a regular expression on the names. --dry-run makes the calls on tiny CPU tensors.
"""

import json
import multiprocessing
import os
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from sweep_calls import Call, call_for
from sweep_cases import MIB, SHAPES_OF_A_KIND, Case, all_cases
from sweep_reference import difference, expected_results

Row = dict[str, Any]

LARGE_BYTES = 64 * MIB
# A call that takes longer is not repeated.
_SLOW_US = 10_000
_BATCHES, _CALLS_IN_A_BATCH = 3, 4
# The GPU spins for about 2 ms while a batch is queued, so that the host's time is left out.
_SPIN_CYCLES = 4_000_000
_MOST_WORKERS = 16
_MOST_CACHED_BYTES = 24 << 30


def _batch_us(run: Callable[[], Any], calls: int, device: str) -> float:
    if device == "cpu":
        began = time.perf_counter()
        for _ in range(calls):
            run()
        return 1e6 * (time.perf_counter() - began) / calls
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    torch.cuda._sleep(_SPIN_CYCLES)
    start.record()
    for _ in range(calls):
        run()
    end.record()
    end.synchronize()
    return 1e3 * float(start.elapsed_time(end)) / calls


def _microseconds(run: Callable[[], Any], device: str) -> float:
    # The first call may load a kernel and allocate.
    run()
    if (single := _batch_us(run, 1, device)) > _SLOW_US:
        return round(single, 1)
    batches = (_batch_us(run, _CALLS_IN_A_BATCH, device) for _ in range(_BATCHES))
    return round(statistics.median(batches), 1)


def _time_peer(call: Call, our_us: float, device: str) -> Row:
    """PyTorch takes seconds on some long lines. The time for their start then serves as a bound."""
    length, steps = call.case.shape[call.case.axis], 1 << 15
    while steps < length:
        (start := call.peer(steps))()
        if (taken := _batch_us(start, 1, device)) > max(_SLOW_US, 2 * our_us):
            return {"torch_us": round(taken, 1), "torch_is_lower_bound": True}
        steps *= 4 if taken > _SLOW_US / 16 else 16
    return {"torch_us": _microseconds(call.peer(length), device), "torch_is_lower_bound": False}


def _measure(case: Case, device: str) -> Row:
    torch.manual_seed(0)
    call = call_for(case, device)
    # It comes first, since the call may overwrite its input.
    expected = expected_results(call)
    row: Row = {"bytes": call.moved_bytes(expected)}
    if wrong := difference(call, call.run(), expected):
        row["failure"] = wrong
    shape = (2, row["bytes"] // 256 * 128)
    source, target = torch.randint(256, shape, dtype=torch.uint8, device=device)
    row["copy_us"] = _microseconds(partial(target.copy_, source), device)
    row["upsweep_us"] = _microseconds(call.run, device)
    return row | (_time_peer(call, row["upsweep_us"], device) if call.has_peer else {})


def _try_to_measure(case: Case, device: str) -> Row:
    """It raises only if this process can no longer use the GPU."""
    try:
        row = _measure(case, device)
    except Exception as failure:
        row = {"failure": repr(failure)}
    if device == "cuda":
        torch.cuda.synchronize()
        if torch.cuda.memory_reserved() > _MOST_CACHED_BYTES:
            torch.cuda.empty_cache()
    return row


def _compile(cases: list[Case], device: str) -> None:
    """Leaves kernels in Upsweep's cache. A failure is reported when its case is measured."""
    for case in cases:
        with suppress(Exception):
            call_for(case, device).run()
            torch.cuda.empty_cache()


def _processes(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def _compile_all(cases: list[Case], device: str) -> None:
    # Neighbours mostly share a kernel.
    groups = [cases[at : at + SHAPES_OF_A_KIND] for at in range(0, len(cases), SHAPES_OF_A_KIND)]
    workers = min(len(os.sched_getaffinity(0)), _MOST_WORKERS, len(groups))
    with _processes(workers) as pool:
        for worker in range(workers):
            pool.submit(_compile, [*chain(*groups[worker::workers])], device)


def _rows(cases: list[Case], device: str) -> Iterator[Row]:
    """They are measured in another process, which is replaced if a kernel faults."""
    pool = _processes(1)
    for case in cases:
        try:
            row = pool.submit(_try_to_measure, case, device).result()
        except Exception as failure:
            row = {"failure": repr(failure)}
            pool.shutdown()
            pool = _processes(1)
        yield {"name": case.name, "is_cheap": case.is_cheap, **row}
    pool.shutdown()


def _percent_of_copy(row: Row) -> float:
    return float(100 * row["copy_us"] / row["upsweep_us"])


def _line(row: Row) -> str:
    figures = ""
    if "upsweep_us" in row:
        figures = f"{row['bytes'] // MIB:4} MiB {row['upsweep_us']:8.1f} us"
        figures += f" {_percent_of_copy(row):4.0f}% of copy"
    if "torch_us" in row:
        bound = ">" if row["torch_is_lower_bound"] else " "
        figures += f" {bound}{row['torch_us'] / row['upsweep_us']:6.2f}x PyTorch"
    return f"{figures:52}{row['name']}" + (
        f"  FAILED: {row['failure']}" if "failure" in row else ""
    )


def _print_summary(rows: list[Row]) -> None:
    large = sorted((x for x in rows if x.get("bytes", 0) >= LARGE_BYTES), key=_percent_of_copy)
    with_peer, cheap = [x for x in large if "torch_us" in x], [x for x in large if x["is_cheap"]]
    slower = [x for x in with_peer if x["upsweep_us"] > x["torch_us"]]
    far_from_copy = [x for x in cheap if _percent_of_copy(x) < 50]
    for title, some, among in (
        ("large cases with a cheap operator are under 50% of copy", far_from_copy, cheap),
        ("large cases are slower than PyTorch", slower, with_peer),
        ("cases failed", [x for x in rows if "failure" in x], rows),
    ):
        print(f"\n{len(some)} of {len(among)} {title}", *map(_line, some), sep="\n")
    if large:
        median = statistics.median(map(_percent_of_copy, large))
        print(f"\nThe median case of {LARGE_BYTES // MIB} MiB or more has {median:.0f}% of copy.")


def main() -> None:
    arguments = [each for each in sys.argv[1:] if each != "--dry-run"]
    if len(arguments) not in (1, 2):
        sys.exit(__doc__)
    device = "cpu" if "--dry-run" in sys.argv else "cuda"
    cases = [each for each in all_cases() if re.search("".join(arguments[1:]), each.name)]
    if device == "cpu":
        cases = [each.tiny() for each in cases]
    name = torch.cuda.get_device_name() if device == "cuda" else "CPU"
    began = time.perf_counter()
    if cases:
        _compile_all(cases, device)
    print(f"Compiling took {time.perf_counter() - began:.0f} s.", flush=True)
    rows: list[Row] = []
    run = {"device": name, "libraries": {"PyTorch": torch.__version__}, "cases": rows}
    for row in _rows(cases, device):
        rows.append(row)
        print(_line(row), flush=True)
        # After each case, so that a run which is cut short leaves its figures.
        Path(arguments[0]).write_text(json.dumps(run, indent=1) + "\n", encoding="utf-8")
    _print_summary(rows)
    print(f"The sweep took {time.perf_counter() - began:.0f} s.")
    sys.exit(any("failure" in row for row in rows))


if __name__ == "__main__":
    main()
