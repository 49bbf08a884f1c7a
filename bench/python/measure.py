"""Times the Python package beside PyTorch, CuPy and JAX on a GPU, and writes the figures as JSON.

Usage: measure.py RESULTS.json [PATTERN]     PATTERN is a regular expression on "group/name".
"""

import json
import os
import re
import sys
from functools import partial
from pathlib import Path
from typing import Any

import cupy
import jax
import ml_dtypes  # noqa: F401 (CuPy takes its bfloat16 from here.)
import torch

from cases import CASES, Case
from first_calls import first_calls
from timing import copy_of, microseconds
from training import TRAINING_CASES, measure_training, peer_versions

IMPORTERS = {"PyTorch": lambda x: x, "CuPy": cupy.from_dlpack, "JAX": jax.numpy.from_dlpack}


def as_tensors(result: Any) -> list[Any]:
    return [*map(torch.from_dlpack, result if isinstance(result, tuple) else [result])]


def measure(case: Case) -> dict[str, Any]:
    tensors = case.inputs()
    torch.cuda.synchronize()
    inputs = {library: [*map(share, tensors)] for library, share in IMPORTERS.items()}
    peers = {name: jax.jit(peer) if name == "JAX" else peer for name, peer in case.peers.items()}
    ours = {name: partial(case.ours, *arrays) for name, arrays in inputs.items()}
    if case.is_jitted:
        ours["JAX"] = partial(jax.jit(case.ours), *inputs["JAX"])
    expected = as_tensors((case.answer or peers["JAX"])(*inputs["JAX"]))
    tolerance = 1e-4 if case.name == "logcumsumexp" else 0
    for run in ours.values():
        torch.testing.assert_close(as_tensors(run()), expected, rtol=tolerance, atol=tolerance)

    moved = sum(each.nbytes for each in (*tensors, *expected))
    theirs = [partial(peer, *inputs[name]) for name, peer in peers.items()]
    copy, *times = microseconds([copy_of(moved), *ours.values(), *theirs])
    return {
        "group": case.group,
        "name": case.name,
        "copy_us": copy,
        "upsweep_us": dict(zip(inputs, times[: len(ours)], strict=True)),
        "peer_us": dict(zip(peers, times[len(ours) :], strict=True)),
    }


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax.config.update("jax_enable_x64", True)
    torch.manual_seed(0)
    figures = []
    for case in CASES:
        if re.search("".join(sys.argv[2:]), f"{case.group}/{case.name}"):
            figures.append(measure(case))
            print(*figures[-1].values(), flush=True)
    versions = {"PyTorch": torch.__version__, "CuPy": cupy.__version__, "JAX": jax.__version__}
    versions |= peer_versions()
    run: dict[str, Any] = {
        "device": torch.cuda.get_device_name(),
        "libraries": versions,
        "cases": figures,
    }
    run["training"] = []
    for name, make in TRAINING_CASES.items():
        if re.search("".join(sys.argv[2:]), f"training/{name}"):
            run["training"].append({"name": name, **measure_training(make())})
            print(*run["training"][-1].values(), flush=True)
    if re.search("".join(sys.argv[2:]), "first calls"):
        run["first_calls"] = first_calls()
    Path(sys.argv[1]).write_text(json.dumps(run, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
