"""Compiled kernels on disk.

An entry is a checksum and then the kernel. It appears under its name only when it is whole, so
processes need no lock. One that cannot be read or written is simply compiled.
"""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from threading import Lock

from .. import _core

LIBRARY_HEADERS = Path(_core.__file__).with_name("include")
PACKAGE_HEADERS = Path(__file__).parents[1] / "_kernels"
INCLUDE_OPTIONS = (f"-I{LIBRARY_HEADERS}", f"-I{PACKAGE_HEADERS}")

# JAX calls from a thread for each device at once, and one compilation serves them all.
_turns: dict[Path, Lock] = {}
os.register_at_fork(after_in_child=_turns.clear)


def folder() -> Path | None:
    """None for a user who has no home."""
    if chosen := os.environ.get("UPSWEEP_CACHE_DIR"):
        return Path(chosen)
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "upsweep")
    except RuntimeError:
        return None


def file_identity(path: str) -> tuple[object, ...]:
    """It changes when a compiler is upgraded in place, even by a patch."""
    status = os.stat(path)
    return os.path.realpath(path), status.st_size, status.st_mtime_ns


@cache
def _headers_digest() -> str:
    digest = sha256()
    for root in (LIBRARY_HEADERS, PACKAGE_HEADERS):
        for parent, _, names in sorted(os.walk(root)):
            for name in sorted(names):
                digest.update(os.fsencode(name) + Path(parent, name).read_bytes())
    return digest.hexdigest()


def _checksum(path: Path, kernel: bytes) -> bytes:
    return sha256(path.name.encode() + kernel).digest()


def _read(path: Path) -> bytes | None:
    with suppress(OSError), path.open("rb") as file:
        checksum, kernel = file.read(sha256().digest_size), file.read()
        # It will be run, so another user's is not taken.
        is_trusted = os.fstat(file.fileno()).st_uid in (0, os.geteuid())
        if is_trusted and checksum == _checksum(path, kernel):
            return kernel
    return None


def _write(path: Path, kernel: bytes) -> None:
    with suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as aside:
            Path(aside, path.name).write_bytes(_checksum(path, kernel) + kernel)
            os.replace(Path(aside, path.name), path)


def cached(key: tuple[object, ...], compile_it: Callable[[], bytes]) -> bytes:
    """`key` has all that the kernel depends on, apart from the headers."""
    if (root := folder()) is None:
        return compile_it()
    path = root / sha256(ascii((key, _headers_digest())).encode()).hexdigest()
    with _turns.setdefault(path, Lock()):
        if (kernel := _read(path)) is None:
            _write(path, kernel := compile_it())
    return kernel
