"""What is left of a call once it has been checked, apart from its arrays."""

from typing import Any, NamedTuple, TypeAlias

from ._core import Marking, Operation
from ._types import ItemType

# An array of whichever library the call is for.
Array: TypeAlias = Any
Number: TypeAlias = int | float
Shape: TypeAlias = tuple[int, ...]


class Scan(NamedTuple):
    operation: Operation
    axis: int
    result: ItemType
    exclusive: bool
    reverse: bool
    sequential: bool
    include_initial: bool
    # It means nothing in a call without marks.
    marking: Marking

    def result_shape(self, shape: Shape) -> Shape:
        if not self.include_initial:
            return shape
        return (*shape[: self.axis], shape[self.axis] + 1, *shape[self.axis + 1 :])

    def as_exclusive(self) -> "Scan":
        """The same results, once each line has been given one more item at its far end."""
        return self._replace(exclusive=True, include_initial=False)


class Recurrence(NamedTuple):
    shape: Shape
    axis: int
    result: ItemType
    reverse: bool
    sequential: bool
    # The type in which the kernel reads and writes. It is wider than the result only for the sake
    # of an `a` or an `initial` that a narrower one would spoil.
    working: ItemType

    @property
    def state_shape(self) -> Shape:
        return (*self.shape[: self.axis], *self.shape[self.axis + 1 :])
