"""Times the Python package on a CPU beside PyTorch and SciPy, and writes the figures as JSON.

Usage: on_cpu.py RESULTS.json [PATTERN]     PATTERN is a regular expression on a case's name.
"""

import json
import multiprocessing
import os
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy

import upsweep
from upsweep import _core

SIZES = (10**4, 10**5, 10**6, 1 << 22)
CORES = len(os.sched_getaffinity(0))
Times = dict[str, float]


def microseconds(runs: Mapping[str, Callable[[], Any]]) -> Times:
    """Medians of batches of about 5 ms, taken in rotation because the machine's speed drifts."""

    def seconds_a_call(run: Callable[[], Any], calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            run()
        return (time.perf_counter() - start) / calls

    calls = {name: 2 + round(0.005 / seconds_a_call(run, 3)) for name, run in runs.items()}
    rounds = [{name: seconds_a_call(runs[name], calls[name]) for name in runs} for _ in range(21)]
    return {name: 1e6 * statistics.median(each[name] for each in rounds) for name in runs}


def whole_numbers(n: int) -> Any:
    """They are small, so every grouping gives the same sums."""
    return numpy.random.default_rng(0).integers(-7, 8, n).astype(numpy.float32)


def time_sums(n: int) -> Times:
    import torch

    array = whole_numbers(n)
    tensor = torch.tensor(array)
    runs = {
        "torch.cumsum": partial(torch.cumsum, tensor, 0),
        "NumPy array": partial(upsweep.cumsum, array, 0),
        "PyTorch tensor": partial(upsweep.cumsum, tensor, 0),
    }
    for run in runs.values():
        numpy.testing.assert_array_equal(run(), array.cumsum())
    return microseconds(runs)


def time_recurrences(n: int) -> Times:
    lfilter = import_module("scipy.signal").lfilter
    b, a = whole_numbers(n), numpy.float32(0.9)
    runs = {
        "lfilter": partial(lfilter, numpy.ones(1, b.dtype), numpy.array([1, -a], b.dtype), b),
        "one a": partial(upsweep.linear_recurrence, float(a), b),
        "an a for each step": partial(upsweep.linear_recurrence, numpy.full_like(b, a), b),
    }
    expected = lfilter([1.0], [1.0, -float(a)], b.astype(numpy.float64))
    for run in runs.values():
        numpy.testing.assert_allclose(run(), expected, atol=1e-4)
    return microseconds(runs)


def time_in_a_crowd(barrier: Any) -> float:
    """The mean and not the median, so that every stall counts."""
    calls, x = 500, whole_numbers(1 << 22)
    out = numpy.zeros_like(x)
    numpy.testing.assert_array_equal(upsweep.cumsum(x, out=out), x.cumsum())
    barrier.wait()
    start = time.perf_counter()
    for _ in range(calls):
        upsweep.cumsum(x, out=out)
    return 1e6 * (time.perf_counter() - start) / calls


def in_new_processes(processes: int, threads: int, work: Callable[[], Any]) -> list[Any]:
    """OpenMP reads its number of threads only as it is loaded."""
    os.environ["OMP_NUM_THREADS"] = str(threads)
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        return [each.result() for each in [pool.submit(work) for _ in range(processes)]]


def on_one_thread(measure: Callable[[int], Times], n: int) -> Times:
    times: Times = in_new_processes(1, 1, partial(measure, n))[0]
    return times


def time_crowd(processes: int, threads: int) -> Times:
    def mean_time(threads: int) -> float:
        with multiprocessing.get_context("spawn").Manager() as manager:
            work = partial(time_in_a_crowd, manager.Barrier(processes))
            return statistics.fmean(in_new_processes(processes, threads, work))

    return {"one thread each": mean_time(1), "all threads": mean_time(threads)}


def all_cases() -> dict[str, Callable[[], Times]]:
    """Each case's first time is the one that the others are measured against."""
    cases: dict[str, Callable[[], Times]] = {}
    for name, peer, measure in (
        ("cumsum", "torch", time_sums),
        ("recurrence", "scipy", time_recurrences),
    ):
        if find_spec(peer) is None:
            print(f"{peer} is not installed, so {name} is left out")
            continue
        for n in SIZES:
            cases[f"{name}/f32 {n} items, one thread"] = partial(on_one_thread, measure, n)
    for processes, threads in ((CORES, CORES), (1, 8 * CORES), (CORES, 8 * CORES)):
        name = f"crowd/{processes} x {threads} threads, 2^22 items each"
        cases[name] = partial(time_crowd, processes, threads)
    return cases


def cpu_name() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    return found[1] if found else platform.machine()


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    figures = []
    for name, measure in all_cases().items():
        if re.search("".join(sys.argv[2:]), name):
            times = measure()
            base = next(iter(times.values()))
            print(name, *(f"{k} {t:.1f} us ({t / base:.2f})" for k, t in times.items()), sep=" | ")
            figures.append({"name": name, "us": {k: round(t, 1) for k, t in times.items()}})
    run = {
        "cpu": cpu_name(),
        "cores": CORES,
        "vector_kernels": _core.has_vector_kernels(),
        "cases": figures,
    }
    Path(sys.argv[1]).write_text(json.dumps(run, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
