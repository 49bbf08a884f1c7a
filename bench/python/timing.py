"""Wall-clock times of calls that queue work on a GPU."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import jax
import torch


def seconds_a_call(run: Callable[[], Any], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        result = run()
    last = result[-1] if isinstance(result, tuple | list) else result
    if isinstance(last, jax.Array):
        last.block_until_ready()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def microseconds(runs: list[Callable[[], Any]]) -> list[float]:
    """Medians of batches of about 20 ms, taken in rotation because the host's speed drifts."""
    singles = []
    for run in runs:
        # The first call compiles and allocates.
        seconds_a_call(run, 1)
        singles.append(seconds_a_call(run, 1))
    samples = [[single] if single > 0.1 else [] for single in singles]
    for _ in range(11):
        for run, single, taken in zip(runs, singles, samples, strict=True):
            if single <= 0.1:
                taken.append(seconds_a_call(run, max(1, round(0.02 / single))))
    return [round(1e6 * statistics.median(taken), 1) for taken in samples]


def copy_of(moved_bytes: int) -> Callable[[], Any]:
    """A copy that reads and writes this much in all."""
    shape = (2, moved_bytes // 256 * 128)
    source, target = torch.randint(256, shape, dtype=torch.uint8, device="cuda")
    return lambda: target.copy_(source)
