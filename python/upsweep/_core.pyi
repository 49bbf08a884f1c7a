import enum
from collections.abc import Callable

version: str
has_gpu: bool

class Operation(enum.Enum):
    sum = 0
    product = 1
    maximum = 2
    minimum = 3
    log_sum_exp = 4

class Marking(enum.Enum):
    offsets = 0
    flags = 1
    keys = 2

class View:
    """The memory of a DLPack capsule or a NumPy array. See view.hpp."""

    def __init__(self, source: object, /) -> None: ...
    def take_as_bfloat16(self) -> None: ...
    def address(self) -> int: ...
    def is_dense(self) -> bool: ...
    def may_repeat_items(self) -> bool: ...
    def is_laid_out_as(self, other: View, /) -> bool: ...
    def may_overlap(self, other: View, /) -> bool: ...

def scan(
    operation: Operation,
    x: View,
    out: View,
    axis: int,
    exclusive: bool,
    reverse: bool,
    sequential: bool,
    marking: Marking,
    marks: View | None,
    stream: int,
    allocate: Callable[[int], int],
    /,
) -> bool:
    """False, with nothing written, if no kernel takes these types and strides.

    A dense array always scans in place. An `out` that is longer than `x` includes the initial.
    On a GPU, `allocate(size)` gives the address of memory for this call's work on `stream`.
    """

def recur(
    a: View | None,
    factor: int | float,
    b: View,
    h: View,
    initial: View | None,
    axis: int,
    reverse: bool,
    sequential: bool,
    stream: int,
    allocate: Callable[[int], int],
    /,
) -> None:
    """`h` is dense, and `a` and `b` are laid out as it is. `factor` serves where `a` is None.

    `initial` holds states, and is dense with its axes in the order of those of `h`.
    """

def scratch_bytes(
    outer: int, length: int, inner: int, is_float: bool, item_bytes: int, has_marks: bool, /
) -> int:
    """The most that a call asks of `allocate` in all, for a row-major result."""

def validate_offsets(offsets: View, items: int, /) -> None: ...
def raise_earlier_errors(device: int, /) -> None:
    """Raises ValueError, once, if a kernel on this GPU has met bad offsets. It does not wait."""
