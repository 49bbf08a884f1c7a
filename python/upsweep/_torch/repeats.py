"""Repeats a call on GPU tensors without working it out again.

PyTorch's own small operations take some 7 microseconds, and checking a call and describing its
arrays takes several times that. Whatever differs from an earlier call goes the long way.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce
from operator import itemgetter, or_
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, empty_like, get_default_dtype, is_grad_enabled
from torch._C import _is_torch_function_mode_enabled
from torch._C._dynamo.guards import TensorGuards
from torch.autograd import forward_ad

from .._calls import Call, Scalar
from .._compiling.launches import launch_for
from .autograd import Upsweep, needs_node

if TYPE_CHECKING:
    from .._libraries.torch import Torch

_MOST_KEYS, _MOST_FOR_A_KEY = 4096, 8
_NUMBERS = (int, float, complex, Scalar)


def _maker(result: Tensor, tensors: Sequence[Tensor]) -> tuple[Callable[[Tensor], Tensor], int]:
    """It makes another such result from the tensor that has this number."""
    shape, strides, dtype, device = result.shape, result.stride(), result.dtype, result.device
    for index, model in enumerate(tensors):
        if (model.shape, model.stride(), model.device) == (shape, strides, device):
            # PyTorch is slow to parse a keyword.
            return empty_like if model.dtype is dtype else partial(empty_like, dtype=dtype), index
    return lambda _: torch.empty_strided(shape, strides, dtype=dtype, device=device), 0


def _place(value: object, among: Sequence[object]) -> int | None:
    return next((index for index, each in enumerate(among) if each is value), None)


class _Repeat:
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
        self.makers = [_maker(each, tensors) for each in results]
        self.has_node = needs_node([each for each in operands if isinstance(each, Tensor)])
        self.alignment = max(library.type_of("an array", each).alignment for each in tensors)
        # Each tensor gives way to its number.
        self.operands = [_place(x, tensors) if isinstance(x, Tensor) else x for x in operands]
        self.returned = [_place(each, results) for each in returned]

        # A kernel's arguments come from the tensors' addresses, the results', and the numbers.
        self.numbers = [each.packed() for each in operands if isinstance(each, Scalar)]
        later = iter(
            range(len(tensors) + len(results), len(tensors) + len(results) + len(operands))
        )
        given = [x if isinstance(x, int) else next(later) for x in self.operands if x is not None]
        self.pick = itemgetter(*given, *range(len(tensors), len(tensors) + len(results)))

    def _compute(self, tensors: Sequence[Tensor], addresses: list[Any], *_: object) -> list[Tensor]:
        results = []
        for make, index in self.makers:
            results.append(result := make(tensors[index]))
            addresses.append(result.data_ptr())
        run, pack, fixed, needs_scratch = self.launch
        run(
            pack(*self.pick(addresses + self.numbers)) + fixed,
            torch._C._cuda_getCurrentRawStream(self.device),
            self.library.allocator(result) if needs_scratch else None,
        )
        return results

    def run(self, tensors: Sequence[Tensor]) -> list[Tensor | None] | None:
        addresses = list(map(self.library.address_of, tensors))
        if 0 in addresses or reduce(or_, addresses) % self.alignment:
            return None
        if self.has_node:
            operands = (tensors[x] if type(x) is int else x for x in self.operands)
            compute = partial(self._compute, tensors, addresses)
            results = Upsweep.apply(self.library, compute, self.call, *operands)
        else:
            results = self._compute(tensors, addresses)
        return [None if index is None else results[index] for index in self.returned]


def _split(arguments: Hashable, values: Sequence[Any]) -> tuple[Hashable, list[Tensor]]:
    """A key, and the tensors. There are none if the call cannot be repeated."""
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
    is_unusual = forward_ad._current_level >= 0 or _is_torch_function_mode_enabled()
    return tuple(key), [] if is_unusual else tensors


class Repeats:
    """Work is named by `arguments`, and by `values` that are tensors, numbers or None."""

    def __init__(self, library: "Torch") -> None:
        self._library = library
        self._kept: dict[Hashable, tuple[_Repeat, ...]] = {}

    def repeat(self, arguments: Hashable, *values: Any) -> list[Any] | None:
        """None, with nothing done, unless the same work has been remembered."""
        key, tensors = _split(arguments, values)
        try:
            candidates = self._kept.get(key, ()) if tensors else ()
        except TypeError:
            # A size is symbolic, or `dtype` is no type at all.
            return None
        for each in candidates:
            if each.suits(*tensors):
                return each.run(tensors)
        return None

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
        if not results[0].is_cuda:
            return
        key, tensors = _split(arguments, values)
        if not tensors or not self._library.can_launch([*tensors, *results]):
            return
        is_whole = all(x is None or _place(x, results) is not None for x in returned)
        are_given = all(_place(x, tensors) is not None for x in operands if isinstance(x, Tensor))
        if not is_whole or not are_given or len(set(map(id, tensors))) < len(tensors):
            return
        if len(self._kept) >= _MOST_KEYS:
            self._kept.clear()
        others = (x for x in self._kept.get(key, ()) if not x.suits(*tensors))
        repeat = _Repeat(self._library, tensors, call, operands, results, returned)
        self._kept[key] = (repeat, *others)[:_MOST_FOR_A_KEY]
