"""Repeats a plain call on GPU tensors without checking it again.

PyTorch's own small operations take 6 microseconds, and checking a call and describing its arrays
would add more. Whatever is unusual about a call makes it go the long way, which has the errors.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, empty_like, is_autocast_enabled, is_grad_enabled
from torch._C import (
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad
from torch.nn import Parameter

from .._calls import Array, Call, Scalar, Scan
from .._compiling.launches import launch_for

if TYPE_CHECKING:
    from .torch import Torch

_MOST_KEPT = 4096


def _key(arguments: Hashable, arrays: Sequence[Any]) -> Hashable | None:
    """All that the checks and the kernel go by, apart from autocast."""
    if (
        forward_ad._current_level >= 0
        or _are_functorch_transforms_active()
        or _is_tracing()
        or _len_torch_dispatch_stack()
        or _is_torch_function_mode_enabled()
    ):
        return None
    key = [arguments]
    for x in arrays:
        if type(x) is not Tensor and type(x) is not Parameter:
            return None
        if (x.requires_grad and is_grad_enabled()) or x.is_neg() or x.is_conj():
            return None
        key += x.dtype, x.shape, x.stride(), x.get_device()
    return tuple(key)


def _maker(result: Tensor, first: Tensor) -> Callable[[Tensor], Tensor]:
    """It makes another such result, given another such first operand."""
    if result.shape != first.shape or result.stride() != first.stride():
        shape, strides, dtype, device = result.shape, result.stride(), result.dtype, result.device
        return lambda _: torch.empty_strided(shape, strides, dtype=dtype, device=device)
    # PyTorch is slow to parse a keyword.
    return empty_like if result.dtype is first.dtype else partial(empty_like, dtype=result.dtype)


class Repeats:
    """The arrays of a call are its first operands, and the rest are None."""

    def __init__(self, library: "Torch") -> None:
        self._library = library
        self._kept: dict[Hashable, tuple[Any, ...]] = {}

    def remember(
        self, arguments: Hashable, call: Call, operands: Sequence[Any], results: Sequence[Array]
    ) -> None:
        """For a call with no `out`, which has just run."""
        arrays, result = [each for each in operands if each is not None], results[0]
        if not result.is_cuda or any(type(x) is Scalar for x in arrays):
            return
        if (key := _key(arguments, arrays)) is None or 0 in result.shape:
            return
        # A float of another type than the first operand's may be from a setting.
        if (
            isinstance(call, Scan)
            and result.is_floating_point()
            and result.dtype != arrays[0].dtype
        ):
            return
        if len(self._kept) >= _MOST_KEPT:
            self._kept.clear()
        device, library = result.get_device(), self._library
        launch = launch_for(call, device, *library.described([*operands, *results]))
        alignments = [library.type_of("an array", each).alignment for each in arrays]
        may_autocast = isinstance(call, Scan) and alignments[0] == 2
        makers = [_maker(each, arrays[0]) for each in results]
        self._kept[key] = device, alignments, may_autocast, makers, *launch

    def repeat(self, arguments: Hashable, *arrays: Any) -> list[Array] | None:
        """None, with nothing done, unless the same call has been remembered."""
        try:
            if (key := _key(arguments, arrays)) is None or (kept := self._kept.get(key)) is None:
                return None
            addresses = list(map(self._library.address_of, arrays))
        except (RuntimeError, TypeError):
            # It has no strides or no memory, or `dtype` is no type at all.
            return None
        device, alignments, may_autocast, makers, run, pack, fixed, needs_scratch = kept
        if may_autocast and is_autocast_enabled():
            return None
        for address, alignment in zip(addresses, alignments, strict=False):
            if address == 0 or address % alignment:
                return None
        first, results = arrays[0], []
        for make in makers:
            results.append(result := make(first))
            addresses.append(result.data_ptr())
        allocate = self._library.allocator(first) if needs_scratch else None
        run(pack(*addresses) + fixed, torch._C._cuda_getCurrentRawStream(device), allocate)
        return results
