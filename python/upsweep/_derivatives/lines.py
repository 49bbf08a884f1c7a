"""Whole-array steps along a call's lines, from which its derivatives are made.

Each is a function of the framework's or another call, and so has derivatives of its own.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from .._calls import Array, Call, Marking, Recurrence, Scalar, Scan, Shape, is_one, with_length
from .._types import BOOL, FLOAT32, ItemType


class Framework(Protocol):
    # `torch` or `jax.numpy`, of which only the functions that they share are used.
    xp: Any
    # Whether the gradient of a complex product has the conjugate of the other factor.
    conjugates: bool

    def run(self, call: Call, operands: Sequence[Any]) -> list[Array]: ...

    def type_of(self, name: str, array: Array) -> ItemType: ...

    def sum_type(self, item: ItemType) -> ItemType: ...

    def cast(self, array: Array, item: ItemType) -> Array:
        """It drops an imaginary part that the type has no room for."""

    def full(self, shape: Shape, number: Scalar, beside: Array) -> Array:
        """A broadcast, on the device of that array."""

    def roll(self, array: Array, shift: int, axis: int) -> Array: ...

    def broadcast(self, array: Array, shape: Shape) -> Array: ...

    def swap_axes(self, array: Array, first: int, second: int) -> Array: ...

    def sum_steps(self, array: Array, axis: int) -> Array:
        """Along the scanned axis."""


class Wanted(NamedTuple):
    """An operand whose gradient is asked for."""

    item: ItemType
    shape: Shape


def summed_to(framework: Framework, gradient: Array, operand: Wanted) -> Array:
    """Undoes a broadcast."""
    sizes = zip(
        gradient.shape, (*[1] * gradient.ndim, *operand.shape)[-gradient.ndim :], strict=False
    )
    axes = tuple(axis for axis, (own, size) in enumerate(sizes) if is_one(size) and not is_one(own))
    if axes:
        gradient = framework.xp.sum(gradient, axes)
    if gradient.ndim != len(operand.shape):
        gradient = gradient.reshape(operand.shape)
    return framework.cast(gradient, operand.item)


def narrowed(array: Array, axis: int, first: int | None, end: int | None) -> Array:
    return array[(*[slice(None)] * axis, slice(first, end))]


class Lines:
    """Earlier and later are in the call's order. Masks broadcast with its items."""

    def __init__(
        self, framework: Framework, call: Call, shape: Shape, marks: Array, beside: Array
    ) -> None:
        self.framework, self.xp, self._beside = framework, framework.xp, beside
        self.axis, self.reverse, self.sequential = call.axis, call.reverse, call.sequential
        self.shape, self.marking, self.marks = shape, call.marking, marks
        self.length, self.index_type = shape[call.axis], framework.sum_type(BOOL)

    def full(self, number: complex, item: ItemType, shape: Shape = ()) -> Array:
        return self.framework.full(shape, Scalar(item, number), self._beside)

    def array(self, operand: Array | Scalar, item: ItemType) -> Array:
        if isinstance(operand, Scalar):
            operand = self.framework.full((), operand, self._beside)
        return self.framework.cast(operand, item)

    def along_axis(self, steps: Array) -> Array:
        """For an array whose last axis is the scanned one."""
        above, below = self.axis + 1 - steps.ndim, len(self.shape) - self.axis - 1
        return steps[(*[None] * above, ..., *[None] * below)]

    def _firsts(self, reverse: bool, marking: Marking) -> Array:
        """They are the items before which a scan has seen no other."""
        shape = tuple(self.marks.shape) if marking in ("flags", "keys") else (self.length,)
        call = Scan("maximum", len(shape) - 1, BOOL, True, reverse, False, False, marking, False)
        operands = self.full(True, BOOL, shape), self.marks if marking else None
        return self.along_axis(~self.framework.run(call, operands)[0])

    @cached_property
    def heads(self) -> Array:
        return self._firsts(self.reverse, self.marking)

    @cached_property
    def ends(self) -> Array:
        return self.later(self.heads)

    @cached_property
    def finals(self) -> Array:
        """The items whose states a recurrence returns as final, and any outside the offsets."""
        return (
            self._firsts(not self.reverse, "") if self.marking in ("flags", "keys") else self.ends
        )

    @cached_property
    def has_state(self) -> Array:
        """Whether `initial` has a state for an item's segment."""
        if self.marking != "offsets":
            return self.full(True, BOOL)
        return self.spread(Scalar(FLOAT32, 1), FLOAT32) != 0

    def _rolled(self, array: Array, shift: int) -> Array:
        axis = self.axis - len(self.shape) + array.ndim
        if axis < 0 or (is_one(array.shape[axis]) and not is_one(self.length)):
            return array
        return self.framework.roll(array, -shift if self.reverse else shift, axis)

    def earlier(self, array: Array) -> Array:
        """Each step's item of the step before. A line's first has that of its last."""
        return self._rolled(array, 1)

    def later(self, array: Array) -> Array:
        return self._rolled(array, -1)

    def earlier_or(self, at_heads: Array | int, array: Array) -> Array:
        """As `earlier`, but nothing crosses from one line or segment to another."""
        return self.xp.where(self.heads, at_heads, self.earlier(array))

    def later_or(self, at_ends: Array | int, array: Array) -> Array:
        return self.xp.where(self.ends, at_ends, self.later(array))

    def recur(
        self,
        item: ItemType,
        a: Array | Scalar,
        b: Array,
        initial: Array | Scalar | None = None,
        *,
        backwards: bool = False,
        has_final: bool = False,
    ) -> list[Array]:
        options = self.reverse != backwards, self.sequential, self.marking, item, has_final
        return self.framework.run(
            Recurrence(self.axis, item, *options), (b, a, initial, self.marks)
        )

    def spread(self, states: Array | Scalar, item: ItemType) -> Array:
        """Each item's state from an array of them, or 0 outside the offsets."""
        own = () if isinstance(states, Scalar) else tuple(states.shape)
        if self.marking != "offsets":
            own = (*[1] * (len(self.shape) - 1 - len(own)), *own)
            return self.array(states, item).reshape((*own[: self.axis], 1, *own[self.axis :]))
        shape = with_length((*[1] * (len(self.shape) - len(own)), *own), self.axis, self.length)
        # It is a recurrence, and those have no narrow integers.
        wide = item if item.bits >= 32 else FLOAT32
        nothing = self.full(0 if wide.is_integral else -0.0, wide, shape)
        (spread,) = self.recur(wide, Scalar(wide, 1), nothing, self.array(states, wide))
        return self.framework.cast(spread, item)

    def collect(self, items: Array, item: ItemType) -> Array:
        """The sum of the items that share each state. They have the call's shape."""
        if self.marking != "offsets":
            return self.framework.sum_steps(items, self.axis)
        return self.recur(item, Scalar(item, 1), items, has_final=True)[1]

    def only_if_empty(self, states: Array, item: ItemType) -> Array:
        """The states of lines and segments that have no steps, with 0 for the rest."""
        is_empty = self.full(type(self.length) is int and self.length == 0, BOOL)
        if self.marking == "offsets":
            is_empty = self.along_axis(self.marks[1:] == self.marks[:-1])
        return self.xp.where(is_empty, self.array(states, item), 0)
