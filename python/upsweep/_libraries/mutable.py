"""Runs calls for the libraries whose arrays can be written."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from .. import _core
from .._calls import HOST, Array, Associative, Call, Number, Recurrence, Scalar, Scan, Shape
from .._compiling.launches import Allocator, launch_for
from .._geometry import Strided, Strides
from .._tracing.graph import Recorder
from .._tracing.items import Item, Trace
from .._types import TYPES, ItemType, common_type, state_type
from . import precompiled
from .base import Library


class MutableLibrary(Library):
    # Whether an array with no axes takes the type of any other of its rank, as a number does.
    has_weak_scalars = False

    @abstractmethod
    def queue_of(self, name: str, array: Array) -> tuple[int, int]:
        """The array's device, and the library's current stream there."""

    @abstractmethod
    def address_of(self, array: Array) -> int: ...

    @abstractmethod
    def dtype_for(self, item: ItemType) -> object: ...

    @abstractmethod
    def empty_like(self, array: Array, item: ItemType) -> Array:
        """A dense array with its axes in the same order in memory."""

    @abstractmethod
    def empty_beside(self, array: Array, item: ItemType, shape: Shape) -> Array:
        """A row-major array on the same device."""

    def strides_of(self, array: Array) -> Strides:
        """In items, from a library that gives them in bytes."""
        size = array.itemsize
        return tuple([stride // size for stride in array.strides])

    def fill(self, array: Array, number: Number) -> None:
        array.fill(number)

    def note_written(self, out: Array) -> None:
        """Comes after a scan into an array of the caller's."""

    def common_type(self, first: ItemType, second: ItemType) -> ItemType:
        return common_type(first, second)

    def has_own_type(self, value: object) -> bool:
        """True of arrays, and of those scalars that the library does not take for numbers."""
        return isinstance(value, self.array_class)

    def captured(self, array: Array, leader: Array) -> Array | Scalar:
        """An array that `fn` uses, as an operand."""
        self.require_same_device("an array in fn", array, "elems", leader)
        return self.readable("an array in fn", array)

    def check_out(self, out: Any, x: Array) -> None:
        if not isinstance(out, self.array_class):
            raise TypeError(f"out must be an array of {self.title}, not {type(out).__name__}")
        self.require_same_device("out", out, "x", x)
        if self.readable("out", out) is not out:
            raise ValueError(
                "out must not be misaligned, byte-swapped, or lazily negated or conjugated"
            )

    def describe(self, name: str, array: Array) -> Strided:
        # A named tuple's own constructor takes three times as long.
        fields = self.type_of(name, array), array.shape, self.strides_of(array)
        return tuple.__new__(Strided, fields)

    def checked_address(self, name: str, array: Array, item: ItemType) -> int:
        try:
            address = self.address_of(array)
            if (address == 0 or address % item.alignment) and 0 not in array.shape:
                raise ValueError("its items are misaligned" if address else "its address is null")
        except (RuntimeError, ValueError) as failure:
            raise ValueError(f"{name} has no memory that upsweep can use: {failure}") from failure
        return address

    def allocator(self, beside: Array) -> Allocator:
        """The library's own, so that memory in its cache counts as free and errors are its own."""
        held = []

        def allocate(size: int) -> int:
            held.append(self.empty_beside(beside, TYPES["uint8"], (size,)))
            return self.address_of(held[-1])

        return allocate

    def launch(self, call: Call, device: int, stream: int, operands: dict[str, Any]) -> None:
        """Runs the call's kernel, which is compiled if it is new. An array comes first."""
        described: list[object] = []
        given: list[int | bytes] = []
        for name, operand in operands.items():
            if operand is None:
                described.append(None)
            elif type(operand) is Scalar:
                described.append(operand.item)
                given.append(operand.packed())
            else:
                item = self.type_of(name, operand)
                given.append(self.checked_address(name, operand, item))
                described.append((item, operand.shape, self.strides_of(operand)))
        run, pack, fixed, needs_scratch = launch_for(call, device, *described)
        allocate = self.allocator(next(iter(operands.values()))) if needs_scratch else None
        run(pack(*given) + fixed, stream, allocate)

    # Cumulative functions.

    def empty_result(self, call: Scan, x: Array) -> Array:
        if call.include_initial:
            return self.empty_beside(x, call.result, call.result_shape(x.shape))
        return self.empty_like(x, call.result)

    def scan(self, call: Scan, x: Array, marks: Array | None, out: Array | None) -> Array:
        device, stream = self.queue_of("x", x)
        if out is None or not self._can_write_at_once(call, x, marks, out):
            result = self.empty_result(call, x)
        else:
            result = out
        self.scan_into(call, device, stream, x, marks, result)
        if out is None:
            return result
        if result is not out:
            out[...] = result
        self.note_written(out)
        return out

    def _can_write_at_once(self, call: Scan, x: Array, marks: Array | None, out: Array) -> bool:
        """Whether no item of an input is overwritten before it has been read."""

        def placed(name: str, array: Array) -> tuple[Strided, range]:
            own = self.describe(name, array)
            return own, own.byte_range(self.checked_address(name, array, own.item))

        source, read = placed("x", x)
        target, written = placed("out", out)
        if target.may_repeat_items():
            raise ValueError("out has items that share memory, as a broadcast view does")
        inputs = [] if read == written and source.is_laid_out_as(target) else [read]
        if marks is not None:
            inputs.append(placed(call.marking, marks)[1])
        return not any(each.start < written.stop and written.start < each.stop for each in inputs)

    def scan_into(
        self, call: Scan, device: int, stream: int, x: Array, marks: Array | None, out: Array
    ) -> None:
        """`out` is `x`, or lies apart from it and from the marks."""
        if device == HOST:
            precompiled.scan(self, call, x, marks, out)
        elif 0 not in x.shape:
            self.launch(call, device, stream, {"x": x, "out": out, call.marking: marks})
        elif call.include_initial:
            # An exclusive scan of single items writes the identity, whatever it reads.
            self.scan_into(call.as_exclusive(), device, stream, out, None, out)
        else:
            _core.raise_earlier_errors(device)

    # Recurrences.

    def _empty_of_shape(self, shape: Shape, item: ItemType, *inputs: Array) -> Array:
        """With its axes in the order of the first input that has the whole shape."""
        for array in inputs:
            if not isinstance(array, Number) and tuple(array.shape) == shape:
                return self.empty_like(array, item)
        return self.empty_beside(inputs[0], item, shape)

    def empty_states(self, call: Recurrence, a: Array | Number, b: Array) -> Array:
        return self._empty_of_shape(call.shape, call.result, b, a)

    def recur(
        self, call: Recurrence, a: Array | Number, b: Array, initial: Array | Number | None
    ) -> Array:
        device, stream = self.queue_of("b", b)
        h = self.empty_states(call, a, b)
        if 0 in call.shape:
            return h
        if device == HOST:
            precompiled.recur(self, call, a, b, initial, h)
            return h
        state = state_type(call.working)
        a, initial = (
            Scalar(state, each) if isinstance(each, Number) else each for each in (a, initial)
        )
        self.launch(call, device, stream, {"b": b, "a": a, "initial": initial, "the result": h})
        return h

    # Traced operators.

    def trace(
        self,
        function: Callable[..., Sequence[Any]],
        recorder: Recorder,
        leader: Array,
        shape: Shape,
    ) -> list[int]:
        trace = Trace(self, leader, recorder)
        return trace.results(function(*(Item(trace, node) for node in range(len(recorder.nodes)))))

    def associate(
        self, call: Associative, elements: Sequence[Array], others: dict[str, Any]
    ) -> Sequence[Array]:
        device, stream = self.queue_of("elems", elements[0])
        results = [self._empty_of_shape(call.shape, item, *elements) for item in call.results]
        if device == HOST and call.marking == "offsets":
            precompiled.require_valid_offsets(self, others["offsets"], call.shape[call.axis])
        if 0 not in call.shape:
            operands = {f"array {index} of elems": each for index, each in enumerate(elements)}
            operands |= {f"result {index}": each for index, each in enumerate(results)}
            self.launch(call, device, stream, operands | others)
        return results
