"""Repeats a plain scan of a GPU tensor without checking it again.

PyTorch's own small scan takes 6 microseconds, and checking a call and describing its arrays would
add nearly as much. Whatever is unusual about a call makes it go the long way, which has the errors.
"""

from collections.abc import Hashable
from typing import Any

import torch
from torch import Tensor, empty_like, is_autocast_enabled
from torch._C import _is_torch_function_mode_enabled, _is_tracing, _len_torch_dispatch_stack
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling

from .._calls import Array, Scan
from .._compiling.launches import launch_for
from .mutable import MutableLibrary

_MOST_KEPT = 4096


def _key(x: Array, arguments: Hashable) -> Hashable | None:
    """All that the checks and the kernel go by, apart from autocast."""
    if (
        is_dynamo_compiling()
        or type(x) is not Tensor
        or x.requires_grad
        or forward_ad._current_level >= 0
        or x.is_neg()
        or _is_tracing()
        or _len_torch_dispatch_stack()
        or _is_torch_function_mode_enabled()
    ):
        return None
    return arguments, x.dtype, x.shape, x.stride(), x.get_device()


class Repeats:
    def __init__(self, library: MutableLibrary) -> None:
        self._library = library
        self._kept: dict[Hashable, tuple[Any, ...]] = {}

    def remember(self, x: Array, arguments: Hashable, call: Scan, result: Array) -> None:
        """For a call with no `out`, marks or `include_initial`, which has just run."""
        if not x.is_cuda or 0 in x.shape or (key := _key(x, arguments)) is None:
            return
        # A complex `x` may be a lazy conjugate, and a float of another type may be from a setting.
        if x.is_complex() or (result.is_floating_point() and result.dtype is not x.dtype):
            return
        if len(self._kept) >= _MOST_KEPT:
            self._kept.clear()
        source, target = self._library.describe("x", x), self._library.describe("out", result)
        launch = launch_for(call, x.get_device(), source, target, None)
        dtype = None if source.item is target.item else result.dtype
        self._kept[key] = x.get_device(), source.item.alignment, dtype, *launch

    def repeat(self, x: Array, arguments: Hashable) -> Array | None:
        """None, with nothing done, unless the same call has been remembered."""
        try:
            if (key := _key(x, arguments)) is None or (kept := self._kept.get(key)) is None:
                return None
            address = self._library.address_of(x)
        except (RuntimeError, TypeError):
            # It has no strides or no memory, or `dtype` is no type at all.
            return None
        device, item_bytes, dtype, run, pack, fixed, needs_scratch = kept
        if address == 0 or address % item_bytes or (item_bytes == 2 and is_autocast_enabled()):
            return None
        result = empty_like(x) if dtype is None else empty_like(x, dtype=dtype)
        allocate = self._library.allocator(x) if needs_scratch else None
        stream = torch._C._cuda_getCurrentRawStream(device)
        run(pack(address, result.data_ptr()) + fixed, stream, allocate)
        return result
