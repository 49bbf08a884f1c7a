"""From the shapes and strides of a call's arrays to one of the library's layouts."""

from collections.abc import Iterable, Sequence
from copy import copy
from math import prod
from typing import NamedTuple, TypeAlias

from ._calls import Shape
from ._types import ItemType

# They count items, and mean nothing where the size is 1.
Strides: TypeAlias = tuple[int, ...]
# A size and a stride.
Axis: TypeAlias = tuple[int, int]


class Strided(NamedTuple):
    """All of an array but its address."""

    item: ItemType
    shape: Shape
    strides: Strides

    def broadcast(self, dimensions: int) -> Strides:
        """Its strides as a part of a shape of this many dimensions."""
        pairs = zip(self.shape, self.strides, strict=True)
        own = (stride if size > 1 else 0 for size, stride in pairs)
        return (*[0] * (dimensions - len(self.shape)), *own)

    def _long_axes(self) -> list[Axis]:
        return [each for each in zip(self.shape, self.strides, strict=True) if each[0] > 1]

    def may_repeat_items(self) -> bool:
        """True of broadcasts and sliding windows, and of no slice or transpose."""
        span = 1
        for step, size in sorted((abs(stride), size) for size, stride in self._long_axes()):
            if step < span:
                return 0 not in self.shape
            span += step * (size - 1)
        return False

    def byte_range(self, address: int) -> range:
        if 0 in self.shape:
            return range(0)
        reaches = [(size - 1) * stride for size, stride in self._long_axes()]
        low, high = sum(min(each, 0) for each in reaches), sum(max(each, 0) for each in reaches)
        size = self.item.bits // 8
        return range(address + low * size, address + (high + 1) * size)

    def is_laid_out_as(self, other: "Strided") -> bool:
        is_alike = self.item.bits == other.item.bits and self.shape == other.shape
        return is_alike and self._long_axes() == other._long_axes()


def row_major(item: ItemType, shape: Shape) -> Strided:
    return Strided(item, shape, tuple(prod(shape[axis + 1 :]) for axis in range(len(shape))))


def merged(axes: Iterable[Axis]) -> list[Axis]:
    """Outermost first. It joins axes that step as one would, and leaves at least one."""
    kept: list[Axis] = []
    for size, stride in axes:
        if size > 1 and kept and kept[-1][1] == size * stride:
            kept[-1] = kept[-1][0] * size, stride
        elif size > 1:
            kept.append((size, stride))
    return kept or [(1, 1)]


class Part(NamedTuple):
    """An axis of a shape, or one of the two that it has been split into."""

    axis: int
    size: int
    # The items of the axis from one of its own to the next.
    unit: int = 1


class Arrangement:
    """A shape as `outer` slabs of `length` steps, each with `inner` items side by side.

    The axes take their order in `leader`, so that one array at least is gone through in the order
    of its memory. Lines that lie side by side share their marks, so an axis along which `marks`
    differ is always an outer one.
    """

    def __init__(self, shape: Shape, axis: int, leader: Strides, marks: Strided | None = None):
        self.shape, self.axis, self.length = shape, axis, shape[axis]
        self._mark_strides = [0] * len(shape)
        if marks is not None:
            self._mark_strides[: axis + 1] = marks.broadcast(axis + 1)

        def is_inner(other: int) -> bool:
            if self._mark_strides[other] != 0:
                return False
            if self.length == 1:
                return axis < len(shape) - 1
            return abs(leader[other]) < abs(leader[axis])

        others = [Part(each, size) for each, size in enumerate(shape) if each != axis and size > 1]
        others.sort(key=lambda other: -abs(leader[other.axis]))
        self._arrange(
            [each for each in others if not is_inner(each.axis)],
            [each for each in others if is_inner(each.axis)],
        )

    def _arrange(self, outer: list[Part], inner: list[Part]) -> None:
        self._outer_axes, self._inner_axes = outer, inner
        self.outer, self.inner = (prod(each.size for each in parts) for parts in (outer, inner))
        self.is_by_columns = self.inner > 1
        # The items from one pitch to the next, if there is no padding.
        self.width = self.inner if self.is_by_columns else self.length
        self.shares_marks = not any(self._mark_strides[each.axis] for each in outer)

    def has_same_marks_along(self, axis: int) -> bool:
        return self._mark_strides[axis] == 0

    def with_inner(self, axes: Sequence[int], spacing: int) -> "Arrangement":
        """Only these axes lie side by side, and the last is cut into groups `spacing` apart.

        Each group is wider by the remainder of that division, and so shares lines with the next.
        """
        *whole, split = axes
        count, remainder = divmod(self.shape[split], spacing)
        groups = Part(split, count, spacing)
        others = (x for x in (*self._outer_axes, *self._inner_axes) if x.axis not in whole)
        changed = copy(self)
        changed._arrange(
            [groups if each.axis == split else each for each in others],
            [*(Part(each, self.shape[each]) for each in whole), Part(split, spacing + remainder)],
        )
        return changed

    @property
    def _line(self) -> Part:
        return Part(self.axis, self.length)

    def _along(self, parts: Sequence[Part], strides: Sequence[int]) -> list[Axis]:
        return [(size, strides[axis] * unit) for axis, size, unit in parts]

    def rows_and_row(self, strides: Strides) -> tuple[list[Axis], list[Axis]]:
        """An array's axes from one pitch of the layout to the next, and those within one."""
        above = [*self._outer_axes, self._line] if self.is_by_columns else self._outer_axes
        within = self._inner_axes if self.is_by_columns else [self._line]
        return merged(self._along(above, strides)), merged(self._along(within, strides))

    def pitch_of(self, strides: Strides) -> int | None:
        """None unless the array lies as the layout would with that pitch."""
        rows, row = self.rows_and_row(strides)
        if len(rows) > 1 or row != [(self.width, 1)]:
            return None
        count, pitch = rows[0]
        if count == 1:
            return self.width
        return pitch if pitch >= self.width else None

    def pieces_of(self, strides: Strides) -> Axis | None:
        """How many rows at a time lie as the layout would, and with what pitch.

        Down columns, such a piece has whole slabs.
        """
        rows, row = self.rows_and_row(strides)
        count, pitch = rows[-1]
        if row != [(self.width, 1)]:
            return None
        if pitch >= self.width:
            return count, pitch
        return None if self.is_by_columns else (1, self.width)

    def is_constant_across(self, strides: Strides) -> bool:
        """Whether the lines that lie side by side share an array's items."""
        return self.is_by_columns and not any(strides[each.axis] for each in self._inner_axes)

    def axes_by_slab(self) -> list[int]:
        """All the axes, with the scanned one before those of the lines in a slab."""
        above = self._outer_axes if self.is_by_columns else []
        order = [x.axis for x in (*above, self._line, *(self._inner_axes or self._outer_axes))]
        return order + [axis for axis in range(len(self.shape)) if axis not in order]

    def mark_axes(self) -> list[Axis]:
        """The outer axes of flags or keys, unless all lines share them, and then the line's."""
        outer = [] if self.shares_marks else self._outer_axes
        return self._along([*outer, self._line], self._mark_strides)

    def line_axes(self, strides: Strides, segments: int = 1) -> list[Axis]:
        """Those of an array with an item for each line or segment, as the library numbers them."""
        outer, inner = (self._along(each, strides) for each in (self._outer_axes, self._inner_axes))
        return merged([*outer, (segments, strides[self.axis]), *inner])
