"""Repeats a call on tensors without working it out again.

PyTorch's own small operations take some 7 microseconds, and checking a call and describing its
arrays takes several times that. Whatever differs from an earlier call goes the long way.
"""

from collections.abc import Callable, Hashable, Sequence
from operator import is_
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, get_default_dtype, is_grad_enabled
from torch._C import _is_torch_function_mode_enabled, _len_torch_dispatch_stack
from torch._C._dynamo.guards import TensorGuards, _empty_strided_cpu, _empty_strided_cuda
from torch.autograd import forward_ad

from .._calls import Call, Scalar
from .._compiling.launches import launch_for
from .._libraries.precompiled import Loop, loop_for
from .autograd import Upsweep, needs_node

if TYPE_CHECKING:
    from .._libraries.torch import Torch

_MOST_KEYS, _MOST_FOR_A_KEY = 4096, 8
_MOST_ITEM_BYTES = 16
_NUMBERS = (int, float, complex, Scalar)


def _place(value: object, among: Sequence[object]) -> int | None:
    return next((index for index, each in enumerate(among) if each is value), None)


def _picked(results: Any, places: Sequence[int | None]) -> list[Tensor | None]:
    return [None if index is None else results[index] for index in places]


class _Repeat:
    """The first result may be one of the tensors, which is then the caller's `out`."""

    def __init__(
        self,
        library: "Torch",
        tensors: Sequence[Tensor],
        call: Call,
        operands: Sequence[Any],
        results: Sequence[Tensor],
        returned: Sequence[Tensor | None],
    ) -> None:
        # It compares types, devices, sizes, strides, and every key that the dispatcher would go by.
        # Those include autocast, the tracers and the transforms.
        self.suits = TensorGuards(
            *tensors, dynamic_dims_sizes=None, dynamic_dims_strides=None
        ).check
        self.library, self.call, self.device = library, call, results[0].get_device()
        self.launch = launch_for(call, self.device, *library.described([*operands, *results]))
        # Each tensor gives way to its number.
        self.operands = [_place(x, tensors) if isinstance(x, Tensor) else x for x in operands]
        self.out = _place(results[0], tensors)
        made = results if self.out is None else results[1:]
        self.made = [(tuple(each.shape), each.stride(), each.dtype) for each in made]
        is_as_made = len(returned) == len(results) and all(map(is_, returned, results))
        self.returned = None if is_as_made else [_place(each, results) for each in returned]

        # The kernel's arguments up to the results that a call makes, with room for the addresses.
        given = [each for each in (*self.operands, self.out) if each is not None]
        self.arguments = [each.packed() if isinstance(each, Scalar) else 0 for each in given]
        arrays = [library.describe("an array", each) for each in tensors]
        self.addressed = [
            (place, index, arrays[index].item.alignment)
            for place, index in enumerate(given)
            if isinstance(index, int)
        ]
        # The distances from `out` at which each other argument would overlap it.
        spans = [each.byte_range(0).stop for each in arrays]
        self.overlaps = [
            (place, range(1 - spans[index], spans[self.out]))
            for place, index, _ in self.addressed
            if self.out is not None and index != self.out
        ]
        # Choosing now spares each call the tests.
        self.run: Callable[[Sequence[Tensor], list[Any]], list[Tensor] | None] = self._compute
        if self.out is not None:
            self.run = self._compute_into_out
        elif needs_node([each for each in operands if isinstance(each, Tensor)]):
            self.run = self._compute_in_node

    def _compute(self, tensors: Sequence[Tensor], arguments: list[Any]) -> list[Tensor]:
        if torch._C._cuda_getDevice() != self.device:
            with torch.cuda.device(self.device):
                return self._compute(tensors, arguments)
        results = []
        for shape, strides, dtype in self.made:
            # Inductor's way to allocate on the current device. It leaves out the dispatcher.
            results.append(result := _empty_strided_cuda(shape, strides, dtype))
            arguments.append(result.data_ptr())
        run, pack, fixed, needs_scratch = self.launch
        run(
            pack(*arguments) + fixed,
            torch._C._cuda_getCurrentRawStream(self.device),
            self.library.allocator(tensors[0]) if needs_scratch else None,
        )
        return results

    def _compute_in_node(self, tensors: Sequence[Tensor], arguments: list[Any]) -> list[Tensor]:
        operands = [tensors[x] if type(x) is int else x for x in self.operands]
        results = Upsweep.apply(
            self.library, lambda *_: self._compute(tensors, arguments), self.call, *operands
        )
        return list(results)

    def _compute_into_out(self, tensors: Any, arguments: list[Any]) -> list[Tensor] | None:
        if any(arguments[place] - arguments[-1] in distances for place, distances in self.overlaps):
            return None
        out, others = tensors[self.out], self._compute(tensors, arguments)
        self.library.note_written(out)
        return [out, *others]


class _HostRepeat:
    """For a CPU. The tensors are just the operands, and the one result needs no gradient."""

    returned = None

    def __init__(self, loop: Loop, tensors: Sequence[Tensor], result: Tensor) -> None:
        self.suits = TensorGuards(
            *tensors, dynamic_dims_sizes=None, dynamic_dims_strides=None
        ).check
        self.arguments = [0] * len(tensors)
        self.addressed = [(index, index, x.element_size()) for index, x in enumerate(tensors)]
        self.loop, self.made = loop, (tuple(result.shape), result.stride(), result.dtype)

    def run(self, tensors: Sequence[Tensor], arguments: list[Any]) -> list[Tensor]:
        result = _empty_strided_cpu(*self.made)
        self.loop(result.data_ptr(), *arguments)
        return [result]


def _split(arguments: Hashable, values: Sequence[Any]) -> tuple[Hashable, list[Tensor]]:
    """A key, and the tensors. There are none if the call cannot be repeated."""
    # Within an operator, the guards cannot see a tracer's mode.
    is_traced = _is_torch_function_mode_enabled() or _len_torch_dispatch_stack()
    if forward_ad._current_level >= 0 or is_traced:
        return None, []
    key, tensors = [arguments, is_grad_enabled(), get_default_dtype()], []
    for value in values:
        if value is None:
            key.append(None)
        elif isinstance(value, Tensor):
            tensors.append(value)
            key.append(value.numel())
        elif type(value) in _NUMBERS:
            # Or 1 would pass for 1.0, and 0.0 for -0.0.
            key.append(repr(value))
        else:
            return None, []
    return tuple(key), tensors


class Repeats:
    """Work is named by `arguments`, and by `values` that are distinct tensors, numbers or None."""

    def __init__(self, library: "Torch") -> None:
        self._library = library
        self._kept: dict[Hashable, tuple[_Repeat | _HostRepeat, ...]] = {}

    def repeat(self, arguments: Hashable, values: Sequence[Any]) -> list[Any] | None:
        """None, with nothing done, unless the same work has been remembered."""
        key, tensors = _split(arguments, values)
        try:
            candidates = self._kept.get(key, ())
        except TypeError:
            # A size is symbolic, or `dtype` is no type at all.
            return None
        for kept in candidates:
            if kept.suits(*tensors):
                break
        else:
            return None
        given = kept.arguments.copy()
        for place, index, alignment in kept.addressed:
            tensor = tensors[index]
            given[place] = address = tensor.data_ptr()
            # A tensor whose storage has been freed has its offset for an address.
            if address % alignment or address <= _MOST_ITEM_BYTES * tensor.storage_offset():
                return None
        results = kept.run(tensors, given)
        return results if kept.returned is None else _picked(results, kept.returned)

    def remember(
        self,
        arguments: Hashable,
        values: Sequence[Any],
        call: Call,
        operands: Sequence[Any],
        results: Sequence[Tensor],
        returned: Sequence[Tensor | None] | None = None,
    ) -> None:
        """For work that has just made this one call. It gave `returned`, or else the results."""
        returned = results if returned is None else returned
        if not (results[0].is_cuda or (results[0].is_cpu and returned is results)):
            return
        key, tensors = _split(arguments, values)
        if not tensors or not self._library.can_launch([*tensors, *results]):
            return
        is_whole = all(x is None or _place(x, results) is not None for x in returned)
        are_given = all(_place(x, tensors) is not None for x in operands if isinstance(x, Tensor))
        if not is_whole or not are_given or len(set(map(id, tensors))) < len(tensors):
            return
        # Autograd has `out` written by a copy.
        if _place(results[0], tensors) is not None and needs_node(tensors):
            return
        if len(self._kept) >= _MOST_KEYS:
            self._kept.clear()
        others = self._kept.get(key, ())
        if any(each.suits(*tensors) for each in others):
            return
        repeat: _Repeat | _HostRepeat
        if results[0].is_cuda:
            repeat = _Repeat(self._library, tensors, call, operands, results, returned)
        else:
            if needs_node(tensors) or _place(results[0], tensors) is not None:
                return
            if (loop := loop_for(self._library, call, operands, results)) is None:
                return
            repeat = _HostRepeat(loop, tensors, results[0])
        self._kept[key] = (repeat, *others)[:_MOST_FOR_A_KEY]
