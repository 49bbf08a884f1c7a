"""The derivatives of the cumulative functions."""

from collections.abc import Callable
from typing import Any

from .._calls import Array, Scan, with_length
from .._types import FLOAT16, FLOAT32, ItemType, common_type, state_type
from . import recurrences
from .lines import Framework, Lines, Wanted, narrowed, summed_to


def without_initial(call: Scan, result: Array) -> Array:
    """Leaves out what `include_initial` adds, which depends on no item."""
    if not call.include_initial:
        return result
    return narrowed(result, call.axis, *((None, -1) if call.reverse else (1, None)))


def with_initial(framework: Framework, call: Scan, tangent: Array) -> Array:
    if not call.include_initial:
        return tangent
    lines = Lines(framework, call, tuple(tangent.shape), None, tangent)
    shape = with_length(lines.shape, call.axis, 1)
    parts = [lines.full(0, call.result, shape), tangent]
    return framework.xp.concatenate(parts[::-1] if call.reverse else parts, call.axis)


def _products(framework: Framework, call: Scan, x: Array, y: Array, marks: Array) -> Array:
    """In float16 they may have left the range where their derivatives do not."""
    if call.result is not FLOAT16:
        return y
    wide = call._replace(result=FLOAT32, include_initial=False, casts_twice=False)
    return framework.run(wide, (framework.cast(x, FLOAT16), marks))[0]


class _Selection:
    """A running maximum, minimum or log-sum-exp, each of which weighs the items so far."""

    def __init__(self, framework: Framework, call: Scan, x: Array, y: Array, marks: Array) -> None:
        self.lines = Lines(framework, call, tuple(x.shape), marks, x)
        self.framework, self.call, self.state = framework, call, state_type(call.result)
        self.x, self.y = self.lines.array(framework.cast(x, call.result), self.state), y
        # The weights come from differences, which 16 bits would spoil.
        if call.exclusive or (call.operation == "log_sum_exp" and call.result is not self.state):
            inclusive = call._replace(result=self.state, exclusive=False, include_initial=False)
            (self.y,) = framework.run(inclusive, (self.x, marks))
        self.y = framework.cast(self.y, self.state)

    def _by_record(self, items: Array, item: ItemType, backwards: bool) -> Array:
        """Sums over the results that each record gives. Among equals the latest is the record."""
        lines, last = self.lines, len(self.lines.shape) - 1
        # A flag marks the lowest step of a segment, and needs the scanned axis to be its last.
        flags = self._records
        if lines.reverse:
            flags = lines.later(flags)
        reverse = lines.reverse != backwards
        call = Scan("sum", last, item, False, reverse, lines.sequential, False, "flags", False)
        operands = [self.framework.swap_axes(each, lines.axis, last) for each in (items, flags)]
        return self.framework.swap_axes(self.framework.run(call, operands)[0], last, lines.axis)

    @property
    def _records(self) -> Array:
        return (self.x == self.y) | self.lines.xp.isnan(self.x)

    def _weights(self) -> tuple[Array, Array]:
        """Those of the result before each step, and of its item. An infinity outweighs all else."""
        xp, x, y = self.lines.xp, self.x, self.y
        is_infinite = xp.isinf(y)

        def weight(part: Array, if_infinite: Array) -> Array:
            difference = xp.where(is_infinite, 0, part) - xp.where(is_infinite, 0, y)
            # At a head `part` is of another segment, and its weight has no effect.
            bounded = xp.where(difference > 0, 0, difference)
            return xp.where(
                is_infinite, self.framework.cast(if_infinite, self.state), xp.exp(bounded)
            )

        return weight(self.lines.earlier(y), x != y), weight(x, x == y)

    def tangent(self, dx: Array) -> Array:
        lines, dx = self.lines, self.framework.cast(dx, self.state)
        if self.call.operation == "log_sum_exp":
            kept, taken = self._weights()
            (dy,) = lines.recur(self.state, kept, taken * dx)
        else:
            dy = self._by_record(lines.xp.where(self._records, dx, 0), self.state, False)
        return lines.earlier_or(0, dy) if self.call.exclusive else dy

    def gradient(self, dy: Array, item: ItemType) -> Array:
        lines = self.lines
        if self.call.exclusive:
            dy = lines.later_or(0, dy)
        if self.call.operation != "log_sum_exp":
            return lines.xp.where(self._records, self._by_record(dy, item, True), 0)
        kept, taken = self._weights()
        return taken * lines.recur(item, lines.later(kept), dy, backwards=True)[0]


def tangent(
    framework: Framework,
    call: Scan,
    primals: Any,
    dx: Array,
    of_recurrence: Callable[..., list[Array]] = recurrences.tangents,
) -> Array:
    """The primals are `x`, the result and the marks. A sum needs only the last."""
    x, y, marks = primals
    if call.operation == "sum":
        return framework.run(call, (dx, marks))[0]
    y = without_initial(call, y)
    if call.operation == "product":
        y = _products(framework, call, x, y, marks)
        backward, changes = recurrences.backward_of(framework, call), (None, dx, None)
        (dy,) = of_recurrence(framework, backward, [call.result], (y, x, None, marks), changes)
    else:
        dy = _Selection(framework, call, x, y, marks).tangent(dx)
    return with_initial(framework, call, framework.cast(dy, call.result))


def gradient(framework: Framework, call: Scan, primals: Any, dy: Array, wanted: Wanted) -> Array:
    (x, y, marks), dy = primals, without_initial(call, dy)
    # It needs the range of the input's type, which may exceed the result's.
    wider = common_type(call.result, wanted.item)
    if call.operation == "sum":
        backward = call._replace(
            result=wider, reverse=not call.reverse, include_initial=False, casts_twice=False
        )
        (dx,) = framework.run(backward, (dy, marks))
        return summed_to(framework, dx, wanted)
    y = without_initial(call, y)
    if call.operation == "product":
        y = _products(framework, call, x, y, marks)
        of_product, primals = recurrences.backward_of(framework, call), (y, x, None, marks)
        return recurrences.gradients(
            framework, of_product, primals, (dy, None), (None, wanted, None)
        )[1]
    dx = _Selection(framework, call, x, y, marks).gradient(dy, state_type(wider))
    return summed_to(framework, dx, wanted)
