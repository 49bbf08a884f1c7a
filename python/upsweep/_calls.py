"""What is left of a call once it has been checked, apart from its arrays."""

import struct
from typing import Any, Literal, NamedTuple, TypeAlias

from ._tracing.graph import Graph
from ._types import ItemType

# An array of whichever library the call is for.
Array: TypeAlias = Any
Number: TypeAlias = int | float
Shape: TypeAlias = tuple[int, ...]
Operation: TypeAlias = Literal["sum", "product", "maximum", "minimum", "log_sum_exp"]
# What cuts lines into segments. It is empty where nothing does.
Marking: TypeAlias = Literal["", "offsets", "flags", "keys"]

# The number of the device whose memory is the host's.
HOST = -1


class Scalar(NamedTuple):
    """A number that reaches a kernel as an argument, and so is no part of its source."""

    item: ItemType
    value: complex

    def packed(self) -> bytes:
        """Each part in 8 bytes."""
        if self.item.is_integral:
            return (int(self.value.real) % (1 << 64)).to_bytes(8, "little")
        if self.item.kind == "float":
            return struct.pack("d", self.value)
        return struct.pack("dd", self.value.real, self.value.imag)


class Scan(NamedTuple):
    """Its operands are `x`, `out` and the marks."""

    operation: Operation
    axis: int
    result: ItemType
    exclusive: bool
    reverse: bool
    sequential: bool
    include_initial: bool
    marking: Marking
    # Whether the library casts `x` to the result by way of float32.
    casts_twice: bool

    def result_shape(self, shape: Shape) -> Shape:
        if not self.include_initial:
            return shape
        return (*shape[: self.axis], shape[self.axis] + 1, *shape[self.axis + 1 :])

    def as_exclusive(self) -> "Scan":
        """The same results, once each line has been given one more item at its far end."""
        return self._replace(exclusive=True, include_initial=False)


class Recurrence(NamedTuple):
    """Its operands are `b`, `a`, `initial` and the states."""

    shape: Shape
    axis: int
    result: ItemType
    reverse: bool
    sequential: bool
    # The type to which `a` and `b` are cast. It is wider than the result only for the sake of an
    # `a` or an `initial` that a narrower one would spoil.
    working: ItemType

    @property
    def state_shape(self) -> Shape:
        return (*self.shape[: self.axis], *self.shape[self.axis + 1 :])


class Associative(NamedTuple):
    """Its operands are the elements, the results, the marks, what `fn` captured, and `initial`."""

    graph: Graph
    shape: Shape
    axis: int
    results: tuple[ItemType, ...]
    exclusive: bool
    reverse: bool
    sequential: bool
    marking: Marking


Call: TypeAlias = Scan | Recurrence | Associative
