"""Runs calls for the libraries whose arrays can be written.

Kernels exist for the common types and strides. For the rest, the library's own assignment casts or
gathers the input into the result's memory, and the scan runs there in place.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from .. import _core
from .._calls import Array, Number, Recurrence, Scan, Shape
from .._core import View
from .._types import TYPES, ItemType, state_type
from .base import Library

# From a number of bytes to the address of device memory, which lasts as long as the allocator.
Allocator = Callable[[int], int]


def run_scan(
    call: Scan, x: View, out: View, marks: View | None, stream: int, allocate: Allocator
) -> bool:
    operation, axis, _, exclusive, reverse, sequential, _, marking = call
    return _core.scan(
        operation, x, out, axis, exclusive, reverse, sequential, marking, marks, stream, allocate
    )


def run_recurrence(
    call: Recurrence,
    a: View | Number,
    b: View,
    h: View,
    initial: View | None,
    stream: int,
    allocate: Allocator,
) -> None:
    if isinstance(a, View):
        _core.recur(a, 0, b, h, initial, call.axis, call.reverse, call.sequential, stream, allocate)
    else:
        factor = float(a) if call.result.kind == "float" else int(a) % (1 << 64)
        _core.recur(
            None, factor, b, h, initial, call.axis, call.reverse, call.sequential, stream, allocate
        )


def _along(axis: int, part: slice) -> tuple[slice, ...]:
    return (*[slice(None)] * axis, part)


class MutableLibrary(Library):
    @abstractmethod
    def stream_of(self, name: str, array: Array) -> int:
        """The library's current stream on the array's device. It raises if there is no kernel."""

    @abstractmethod
    def view(self, array: Array, stream: int) -> View:
        """The array's memory, ready for work on `stream`."""

    @abstractmethod
    def empty_like(self, array: Array, item: ItemType) -> Array:
        """A dense array with its axes in the same order in memory."""

    @abstractmethod
    def empty_beside(self, array: Array, item: ItemType, shape: Shape) -> Array:
        """A row-major array on the same device."""

    def allocator(self, beside: Array, stream: int) -> Allocator:
        """The library's own, so that memory in its cache counts as free and errors are its own."""
        held: list[View] = []

        def allocate(size: int) -> int:
            held.append(self.view(self.empty_beside(beside, TYPES["uint8"], (size,)), stream))
            return held[-1].address()

        return allocate

    def fill(self, array: Array, number: Number) -> None:
        array.fill(number)

    def assign(self, target: Array, source: Array) -> None:
        """Casts and broadcasts an input into `target`."""
        target[...] = source

    def check_out(self, out: Any, x: Array) -> None:
        if not isinstance(out, self.array_class):
            raise TypeError(f"out must be an array of {self.title}, not {type(out).__name__}")
        self.require_same_device("out", out, "x", x)
        if self.readable("out", out) is not out:
            raise ValueError("out must not be misaligned, byte-swapped or lazily negated")

    def checked_view(self, name: str, array: Array, stream: int) -> View:
        """`view`, of an array that is the caller's."""
        try:
            return self.view(array, stream)
        except (BufferError, RuntimeError, ValueError) as failure:
            raise ValueError(f"{name} has no memory that upsweep can use: {failure}") from failure

    def empty_result(self, call: Scan, x: Array) -> Array:
        if call.include_initial:
            return self.empty_beside(x, call.result, call.result_shape(x.shape))
        return self.empty_like(x, call.result)

    def empty_states(self, call: Recurrence, a: Array | Number, b: Array) -> Array:
        for array in (b, a):
            if not isinstance(array, Number) and tuple(array.shape) == call.shape:
                return self.empty_like(array, call.result)
        return self.empty_beside(b, call.result, call.shape)

    def scan(self, call: Scan, x: Array, marks: Array | None, out: Array | None) -> Array:
        stream = self.stream_of("x", x)
        source = self.checked_view("x", x, stream)
        heads = None if marks is None else self.checked_view(call.marking.name, marks, stream)
        if out is not None:
            self.scan_into(call, x, source, heads, out, stream)
            return out
        result = self.empty_result(call, x)
        target = self.view(result, stream)
        if not run_scan(call, source, target, heads, stream, self.allocator(x, stream)):
            self._scan_copy(call, x, result, heads, stream)
        return result

    def scan_into(
        self, call: Scan, x: Array, source: View, heads: View | None, out: Array, stream: int
    ) -> None:
        target = self.checked_view("out", out, stream)
        if target.may_repeat_items():
            raise ValueError("out has items that share memory, as a broadcast view does")
        if run_scan(call, source, target, heads, stream, self.allocator(x, stream)):
            return
        inputs = (source,) if heads is None else (source, heads)
        if target.is_dense() and not any(map(target.may_overlap, inputs)):
            self._scan_copy(call, x, out, heads, stream)
        else:
            apart = self.empty_result(call, x)
            self._scan_copy(call, x, apart, heads, stream)
            out[...] = apart

    def _scan_copy(
        self, call: Scan, x: Array, dense: Array, heads: View | None, stream: int
    ) -> None:
        if call.include_initial:
            # The item left over is the last of its line, so no result depends on it.
            self.assign(dense[_along(call.axis, slice(1, None) if call.reverse else slice(-1))], x)
            call = call.as_exclusive()
        else:
            self.assign(dense, x)
        items = self.view(dense, stream)
        has_run = run_scan(call, items, items, heads, stream, self.allocator(x, stream))
        assert has_run

    def recur(
        self, call: Recurrence, a: Array | Number, b: Array, initial: Array | Number | None
    ) -> Array:
        stream = self.stream_of("b", b)
        h = self.empty_states(call, a, b)
        if 0 in call.shape:
            return h
        if call.working is not call.result:
            h[...] = self.recur(call._replace(result=call.working), a, b, initial)
            return h
        target = self.checked_view("b", h, stream)
        unused = [h]

        def laid_out_as_h(name: str, array: Array) -> View:
            view = self.checked_view(name, array, stream)
            if self.type_of(name, array) is call.result and view.is_laid_out_as(target):
                return view
            room = unused.pop() if unused else self.empty_like(h, call.result)
            self.assign(room, array)
            return self.view(room, stream)

        factors = a if isinstance(a, Number) else laid_out_as_h("a", a)
        first_states = None
        if initial is not None:
            one_step = h[_along(call.axis, slice(1))]
            states = self.empty_like(one_step, state_type(call.result))
            if isinstance(initial, Number):
                self.fill(states, initial)
            else:
                self.assign(states.squeeze(call.axis), initial)
            first_states = self.view(states, stream)
        terms, allocate = laid_out_as_h("b", b), self.allocator(h, stream)
        run_recurrence(call, factors, terms, target, first_states, stream, allocate)
        return h
