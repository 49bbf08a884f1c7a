"""PyTorch, without gradients. upsweep.torch adds those."""

from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from .._calls import Array, Number, Scan, Shape
from .._core import View
from .._types import TYPES, ItemType
from .base import require_gpu_part
from .mutable import MutableLibrary

DTYPES = {item: getattr(torch, name) for name, item in TYPES.items()}
_PLAIN_CLASSES = (torch.Tensor, torch.nn.Parameter)
# The mode through which make_fx and torch.export record.
_PROXY = torch._C._TorchDispatchModeKey.PROXY


def refuse_tangent(name: str, tensor: Array) -> None:
    """PyTorch would take the result's tangent for zero."""
    if forward_ad._current_level >= 0 and _has_tangent(tensor):
        raise ValueError(f"{name} has a tangent, but upsweep has no forward-mode gradients")


def _unpacks_to_tangent(tensor: Array) -> bool:
    return forward_ad.unpack_dual(tensor).tangent is not None


# torch.compile would ask a stand-in for the tensor, which has lost its tangent.
_has_tangent = torch._disable_dynamo(_unpacks_to_tangent)


def _refuse_tracing() -> None:
    """A trace would hold the allocation of the result, and not the scan."""
    if (
        torch._C._is_tracing()
        or torch._C._get_dispatch_mode(_PROXY) is not None
        or torch._ops._get_dispatch_mode_pre_dispatch(_PROXY) is not None
    ):
        raise RuntimeError("a trace cannot see upsweep's plain functions, so call upsweep.torch")


class Torch(MutableLibrary):
    title = "PyTorch"
    array_class = torch.Tensor
    has_current_stream = True

    def name_of(self, dtype: Any) -> str:
        return str(dtype).removeprefix("torch.")

    def default_float(self) -> ItemType:
        return self.type_named(torch.get_default_dtype())

    def sum_type(self, item: ItemType) -> ItemType:
        return TYPES["int64"]

    def promoted(self, a: Array, b: Array) -> ItemType:
        try:
            return self.type_named(torch.result_type(a, b))
        except RuntimeError as failure:
            raise TypeError(f"a and b have no common type: {failure}") from failure

    def autocasts(self, x: Array) -> bool:
        return bool(x.is_cuda and torch.is_autocast_enabled("cuda"))

    def if_on_host(self, array: Array) -> Array | None:
        # A subclass, such as a fake tensor, may have no items.
        return array if array.is_cpu and type(array) in _PLAIN_CLASSES else None

    def device_of(self, array: Array) -> object:
        return array.device

    def adopt(self, name: str, foreign: Any) -> Array:
        # PyTorch ends the process when it is given a negative stride.
        if any(stride < 0 for stride in getattr(foreign, "strides", None) or ()):
            raise ValueError("a tensor cannot have its negative stride")
        return torch.from_dlpack(foreign)

    def to_host(self, array: Array) -> object:
        self.stream_of("offsets", array)
        return to_dlpack(array.cpu())

    def readable(self, name: str, array: Array) -> Array:
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError(f"{name} requires grad, so call upsweep.torch or detach it")
        refuse_tangent(name, array)
        if array.layout is not torch.strided or array.is_nested:
            raise TypeError(f"{name} must be a dense tensor, not a sparse or nested one")
        return array.resolve_neg() if array.is_neg() else array

    def stream_of(self, name: str, array: Array) -> int:
        _refuse_tracing()
        if array.is_cuda:
            require_gpu_part(name)
            # Triton's way. The public one builds an object, which is a fifth of a small call.
            return int(torch._C._cuda_getCurrentRawStream(array.get_device()))
        if not array.is_cpu:
            raise ValueError(f"{name} is on {array.device}, which is not a CPU or a CUDA GPU")
        return 0

    def view(self, array: Array, stream: int) -> View:
        if array.storage_offset() and not array.untyped_storage().data_ptr() and array.numel():
            raise ValueError("its storage has been freed, or it only stands in for a tensor")
        # The stream is the tensor's own, so `__dlpack__` would spend its 3 us ordering nothing.
        return View(to_dlpack(array))

    def empty_like(self, array: Array, item: ItemType) -> Array:
        dtype = DTYPES[item]
        # PyTorch is slow to parse a keyword.
        return (
            torch.empty_like(array)
            if array.dtype is dtype
            else torch.empty_like(array, dtype=dtype)
        )

    def empty_beside(self, array: Array, item: ItemType, shape: Shape) -> Array:
        return array.new_empty(shape, dtype=DTYPES[item])

    def fill(self, array: Array, number: Number) -> None:
        # Assignment to a single item would copy it from the host, and wait.
        array.fill_(number)

    def scan_into(
        self, call: Scan, x: Array, source: View, heads: View | None, out: Array, stream: int
    ) -> None:
        super().scan_into(call, x, source, heads, out, stream)
        # Or a backward pass that saved `out` would use the new items unawares.
        torch.autograd.graph.increment_version(out)


LIBRARY = Torch()
