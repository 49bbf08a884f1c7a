"""Runs calls for the libraries whose arrays can be written."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import chain, repeat
from typing import Any

from .. import _core
from .._calls import (
    HOST,
    Array,
    Call,
    Gradient,
    Number,
    Recurrence,
    Scalar,
    Scan,
    Shape,
    is_array,
    is_same_shape,
    items_of,
    shape_in_role,
    shape_of,
)
from .._compiling.launches import Allocator, launch_for
from .._geometry import Strided, Strides
from .._tracing.graph import Recorder
from .._tracing.items import Trace
from .._types import TYPES, ItemType, common_type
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

    def permuted(self, array: Array, axes: Sequence[int]) -> Array:
        return array.transpose(axes)

    def note_written(self, out: Array) -> None:
        """Comes after a scan into an array of the caller's."""

    def common_type(self, first: ItemType, second: ItemType) -> ItemType:
        return common_type(first, second)

    def has_own_type(self, value: object) -> bool:
        """True of arrays, and of those scalars that the library does not take for numbers."""
        return isinstance(value, self.array_class)

    def gradient_cut(self) -> str:
        """The primitive that stands for what the library now does to gradients, if anything."""
        return ""

    def captured(self, array: Array, leader: Array) -> Array:
        """An array that `fn` uses, as an operand."""
        self.require_same_device("an array in fn", array, "elems", leader)
        return self.readable("an array in fn", array)

    def check_out(self, out: Any, leader_name: str, leader: Array) -> None:
        if not isinstance(out, self.array_class):
            raise TypeError(f"out must be an array of {self.title}, not {type(out).__name__}")
        self.require_same_device("out", out, leader_name, leader)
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

    def trace(
        self,
        function: Callable[..., Sequence[Any]],
        recorder: Recorder,
        leader: Array,
        shape: Shape,
    ) -> list[int]:
        trace = Trace(self, leader, recorder)
        return trace.results(function(*trace.stand_ins()))

    def empty_results(
        self, call: Call, operands: Sequence[Any], out: Array | None = None
    ) -> list[Array]:
        """Items have their axes in the order of the first operand that has the whole shape."""
        if out is None and isinstance(call, Scan) and not call.include_initial:
            return [self.empty_like(operands[0], call.result)]
        items = items_of(call, operands)
        shape = shape_of(items)
        results = [] if out is None else [out]
        for item, role in call.results()[len(results) :]:
            own = shape_in_role(role, call, shape, operands[-1])
            models = (each for each in items if role == "items" and is_same_shape(each.shape, own))
            model = next(models, None)
            results.append(
                self.empty_beside(items[0], item, own)
                if model is None
                else self.empty_like(model, item)
            )
        return results

    def run(self, call: Call, operands: Sequence[Any], out: Array | None = None) -> list[Array]:
        is_direct = out is not None and self._can_write_at_once(call, operands, out)
        results = self.empty_results(call, operands, out if is_direct else None)
        self.run_into(call, operands, results)
        if out is None:
            return results
        if not is_direct:
            out[...] = results[0]
        self.note_written(out)
        return [out, *results[1:]]

    def _can_write_at_once(self, call: Call, operands: Sequence[Any], out: Array) -> bool:
        """Whether no item of an input is overwritten before it has been read."""

        def placed(name: str, array: Array) -> tuple[Strided, range]:
            own = self.describe(name, array)
            return own, own.byte_range(self.checked_address(name, array, own.item))

        target, written = placed("out", out)
        if target.may_repeat_items():
            raise ValueError("out has items that share memory, as a broadcast view does")
        for (name, role), operand in zip(call.operands(), operands, strict=True):
            if is_array(operand):
                source, read = placed(name, operand)
                is_in_place = role == "items" and read == written and source.is_laid_out_as(target)
                if not is_in_place and read.start < written.stop and written.start < read.stop:
                    return False
        return True

    def run_into(self, call: Call, operands: Sequence[Any], results: Sequence[Array]) -> None:
        """A result lies apart from the operands, or is one that has the call's shape."""
        items = operands[:1] if isinstance(call, Scan) else items_of(call, operands)
        device, stream = self.queue_of(call.operands()[0][0], items[0])
        if device == HOST and call.marking == "offsets":
            precompiled.require_valid_offsets(self, operands[-1], shape_of(items)[call.axis])
        if any(0 in each.shape for each in items):
            self._run_without_items(call, operands, results)
            if device != HOST:
                _core.raise_earlier_errors(device)
        elif device == HOST and isinstance(call, Scan):
            precompiled.scan(self, call, operands[0], operands[1], results[0])
        elif device == HOST and isinstance(call, Recurrence):
            precompiled.recur(self, call, operands, results)
        else:
            self.launch(call, device, stream, operands, results)

    def _run_without_items(
        self, call: Call, operands: Sequence[Any], results: Sequence[Array]
    ) -> None:
        if isinstance(call, Scan) and 0 not in results[0].shape:
            # An exclusive scan of single items writes the identity, whatever it reads.
            return self.run_into(call.as_exclusive(), (results[0], None), results)
        # A state passes through a line that has no steps, and so does its gradient.
        passed = operands[-2] if isinstance(call, Recurrence | Gradient) else None
        for (_, role), result in zip(call.results(), results, strict=True):
            self.assign(result, passed if role == "states" else None)

    def assign(self, array: Array, operand: Array | Scalar | None) -> None:
        """None gives zeros."""
        if operand is None or isinstance(operand, Scalar):
            self.fill(array, 0 if operand is None else operand.value)
        else:
            array[...] = operand

    def described(self, operands: Sequence[Any]) -> list[object]:
        """As `launch_for` takes them."""
        return [
            (self.type_of("an array", each), each.shape, self.strides_of(each))
            if is_array(each)
            else each and each.item
            for each in operands
        ]

    def launch(
        self,
        call: Call,
        device: int,
        stream: int,
        operands: Sequence[Any],
        results: Sequence[Array],
    ) -> None:
        """Runs the call's kernel, which is compiled if it is new."""
        given: list[int | bytes] = []
        described: list[object] = []
        names = chain(call.operands(), repeat(("out", "items")))
        for (name, _), operand in zip(names, (*operands, *results), strict=False):
            if operand is None:
                described.append(None)
            elif type(operand) is Scalar:
                described.append(operand.item)
                given.append(operand.packed())
            else:
                item = self.type_of(name, operand)
                described.append((item, operand.shape, self.strides_of(operand)))
                given.append(self.checked_address(name, operand, item))
        run, pack, fixed, needs_scratch = launch_for(call, device, *described)
        run(pack(*given) + fixed, stream, self.allocator(results[0]) if needs_scratch else None)
