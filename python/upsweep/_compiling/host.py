"""Kernels for the CPU, from the system's C++ compiler."""

import ctypes
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from .cache import INCLUDE_OPTIONS, cached, file_identity

_OPTIONS = (
    *("-std=c++17", "-O2", "-DNDEBUG", "-ffp-contract=off", "-fopenmp"),
    *("-shared", "-fPIC", "-fvisibility=hidden"),
)


def find() -> list[str] | None:
    """The command, with the compiler's whole path."""
    words = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    path = shutil.which(words[0])
    return None if path is None else [path, *words[1:]]


def _compile(command: list[str], source: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "kernel.so")
        finished = subprocess.run(
            [*command, *_OPTIONS, *INCLUDE_OPTIONS, "-xc++", "-", "-o", built],
            input=source,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if finished.returncode != 0:
            raise RuntimeError(
                f"{command[0]} could not build the scan, which needs C++17 and OpenMP:\n"
                + finished.stderr
            )
        return built.read_bytes()


@cache
def kernel(source: str) -> Callable[[bytes], bool]:
    if (command := find()) is None:
        raise RuntimeError(
            "associative_scan on a CPU needs a C++ compiler, so install g++ or name one in CXX"
        )
    key = source, _OPTIONS, command, file_identity(command[0]), os.uname().machine
    code = cached(key, lambda: _compile(command, source))
    # From a copy, which nothing else can change while it is mapped.
    try:
        with tempfile.NamedTemporaryFile(suffix=".so") as copy:
            copy.write(code)
            copy.flush()
            function = ctypes.CDLL(copy.name).upsweep_scan
    except OSError as failure:
        message = (
            "a compiled scan needs TMPDIR to name a folder that it can be written to and run from"
        )
        raise RuntimeError(f"{message}: {failure}") from failure
    function.restype = ctypes.c_bool
    return function
