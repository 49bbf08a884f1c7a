"""PyTorch, without gradients. upsweep.torch adds those."""

from typing import Any

import torch
from torch.autograd import forward_ad

from .._calls import HOST, Array, Number, Scalar, Shape
from .._geometry import Strides
from .._types import TYPES, ItemType, common_type, state_type
from .mutable import MutableLibrary
from .torch_repeats import Repeats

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
    has_weak_scalars = True

    def __init__(self) -> None:
        super().__init__()
        self.repeats = Repeats(self)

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

    def common_type(self, first: ItemType, second: ItemType) -> ItemType:
        if first.is_integral != second.is_integral:
            return second if first.is_integral else first
        return common_type(first, second)

    def casts_twice(self, result: ItemType) -> bool:
        return True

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

    def to_host(self, array: Array) -> Array:
        self.queue_of("offsets", array)
        return array.cpu()

    def readable(self, name: str, array: Array) -> Array:
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                f"{name} requires grad, so detach it, or call upsweep.torch, whose cumsum and "
                "linear_recurrence have gradients"
            )
        refuse_tangent(name, array)
        if array.layout is not torch.strided or array.is_nested:
            raise TypeError(f"{name} must be a dense tensor, not a sparse or nested one")
        return array.resolve_neg().resolve_conj() if array.is_neg() or array.is_conj() else array

    def dtype_for(self, item: ItemType) -> object:
        return DTYPES[item]

    def captured(self, array: Array, leader: Array) -> Array | Scalar:
        if not array.is_cpu or array.numel() != 1:
            return super().captured(array, leader)
        # PyTorch lets these go beside tensors on any device.
        array = self.readable("a tensor in fn", array)
        return Scalar(state_type(self.type_of("a tensor in fn", array)), array.item())

    def queue_of(self, name: str, array: Array) -> tuple[int, int]:
        _refuse_tracing()
        if array.is_cuda:
            device = array.get_device()
            # Triton's way. The public one builds an object, which is a fifth of a small call.
            return device, torch._C._cuda_getCurrentRawStream(device)
        if not array.is_cpu:
            raise ValueError(f"{name} is on {array.device}, which is not a CPU or a CUDA GPU")
        return HOST, 0

    def strides_of(self, array: Array) -> Strides:
        strides: Strides = array.stride()
        return strides

    def address_of(self, array: Array) -> int:
        if array.storage_offset() and not array.untyped_storage().data_ptr():
            return 0
        address: int = array.data_ptr()
        return address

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

    def note_written(self, out: Array) -> None:
        # Or a backward pass that saved `out` would use the new items unawares.
        torch.autograd.graph.increment_version(out)


LIBRARY = Torch()
