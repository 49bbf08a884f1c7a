"""Fast cumulative operations for PyTorch, CuPy, JAX and NumPy."""

from . import _core
from ._associative import associative_scan
from ._compiling.cache import LIBRARY_HEADERS as _LIBRARY_HEADERS
from ._config import show_config
from ._cumulative import cummax, cummin, cumprod, cumsum, logcumsumexp, validate_offsets
from ._recurrence import linear_recurrence

__all__ = [
    "associative_scan",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "include_dir",
    "linear_recurrence",
    "logcumsumexp",
    "show_config",
    "validate_offsets",
]
__version__: str = _core.version


def include_dir() -> str:
    """The folder to give a compiler with -I, for `#include <upsweep/upsweep.hpp>`."""
    return str(_LIBRARY_HEADERS)
