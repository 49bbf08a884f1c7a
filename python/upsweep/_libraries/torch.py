"""PyTorch. _torch has what its autograd and its transforms need."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._calls import HOST, Array, Associative, Call, Gradient, Number, Scalar, Shape
from .._derivatives.recurrences import unfused
from .._geometry import Strides
from .._torch.autograd import Upsweep, is_in_forward_mode, needs_node
from .._torch.repeats import Repeats
from .._types import TYPES, ItemType, common_type, state_type
from .mutable import MutableLibrary

DTYPES = {item: getattr(torch, name) for name, item in TYPES.items()}
_PLAIN_CLASSES = (torch.Tensor, torch.nn.Parameter)
# The mode through which make_fx and torch.export record.
_PROXY = torch._C._TorchDispatchModeKey.PROXY
_SYMBOLIC = {torch.SymInt: 1, torch.SymFloat: 1.0}


def _needs_dispatcher(tensors: Sequence[Array]) -> bool:
    """Whether a transform or a tracer is at work, or a tensor only stands for one."""
    return bool(
        torch._C._are_functorch_transforms_active()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._is_tracing()
        or torch._ops._get_dispatch_mode_pre_dispatch(_PROXY) is not None
        or any(
            type(x) not in _PLAIN_CLASSES or x.is_meta or not torch._C._has_storage(x)
            for x in tensors
        )
    )


def _may_overlap(operand: Any, out: Array) -> bool:
    if not isinstance(operand, torch.Tensor):
        return False
    return (operand if operand._base is None else operand._base) is (
        out if out._base is None else out._base
    )


def needs_unfused(gradient: Array) -> bool:
    """The package has no loops for a `Gradient`, and a CPU must need no compiler."""
    return bool(gradient.is_cpu)


class Torch(MutableLibrary):
    title = "PyTorch"
    array_class = torch.Tensor
    has_current_stream = True
    has_weak_scalars = True
    xp = torch
    conjugates = True
    repeats: Repeats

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
        return array.detach() if array.is_cpu and not _needs_dispatcher([array]) else None

    def as_number(self, value: Any) -> Number | None:
        if isinstance(value, torch.Tensor):
            return None
        return _SYMBOLIC.get(type(value)) or super().as_number(value)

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
        if array.layout is not torch.strided or array.is_nested:
            raise TypeError(f"{name} must be a dense tensor, not a sparse or nested one")
        return array.resolve_neg().resolve_conj() if array.is_neg() or array.is_conj() else array

    def dtype_for(self, item: ItemType) -> object:
        return DTYPES[item]

    def gradient_cut(self) -> str:
        # The forward pass of an autograd.Function runs with both modes off.
        if not torch._C._is_fwd_grad_enabled():
            return "custom"
        return "" if torch.is_grad_enabled() else "detach"

    def captured(self, array: Array, leader: Array) -> Array:
        # PyTorch lets these go beside tensors on any device.
        is_anywhere = array.is_cpu and array.numel() == 1
        return super().captured(array, array if is_anywhere else leader)

    def queue_of(self, name: str, array: Array) -> tuple[int, int]:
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

    def permuted(self, array: Array, axes: Sequence[int]) -> Array:
        return array.permute(axes)

    def note_written(self, out: Array) -> None:
        # Or a backward pass that saved `out` would use the new items unawares.
        torch.autograd.graph.increment_version(out)

    def can_launch(self, tensors: Sequence[Array]) -> bool:
        """Whether a kernel can take them just as they are."""
        return not _needs_dispatcher(tensors) and all(
            x.device == tensors[-1].device and x.numel() > 0 and not x.is_conj() and not x.is_neg()
            for x in tensors
        )

    def compute(self, call: Call, operands: Sequence[Any]) -> list[Array]:
        """For tensors that have memory, with no thought of their gradients."""
        if not isinstance(call, Gradient) or not needs_unfused(operands[2]):
            return super().run(call, self._for_kernel(call, operands))
        pairs = zip(self.empty_results(call, operands), unfused(self, call, operands), strict=True)
        return [x if x.stride() == empty.stride() else empty.copy_(x) for empty, x in pairs]

    def _for_kernel(self, call: Call, operands: Sequence[Any]) -> list[Any]:
        def resolved(name: str, role: str, operand: Any) -> Any:
            if not isinstance(operand, torch.Tensor):
                return operand
            if role == "value" and operand.is_cpu:
                return Scalar(state_type(self.type_of(name, operand)), operand.item())
            return self.readable(name, operand)

        return [resolved(*own, x) for own, x in zip(call.operands(), operands, strict=True)]

    def run(self, call: Call, operands: Sequence[Any], out: Array | None = None) -> list[Array]:
        if call.marking == "keys" and operands[-1].is_floating_point():
            operands = (*operands[:-1], operands[-1].detach())
        tensors = [each for each in (*operands, out) if isinstance(each, torch.Tensor)]
        if isinstance(call, Gradient) and is_in_forward_mode():
            return unfused(self, call, operands)
        if out is not None and torch.is_grad_enabled() and any(x.requires_grad for x in tensors):
            # The backward pass may need what `out` is about to overwrite.
            operands = [x.clone() if _may_overlap(x, out) else x for x in operands]
        if _needs_dispatcher(tensors):
            from .._torch.operator import dispatch

            results = dispatch(call, operands)
        elif needs_node(tensors):
            results = list(Upsweep.apply(self, self.compute, call, *operands))
        else:
            return self.compute(call, operands) if out is None else super().run(call, operands, out)
        return results if out is None else [out.copy_(results[0]), *results[1:]]

    def associate(
        self, call: Associative, operands: Sequence[Any], function: Callable[..., Sequence[Any]]
    ) -> list[Array]:
        if (results := self.repeats.repeat(call, operands)) is None:
            results = self.run(call, operands)
            self.repeats.remember(call, operands, call, operands, results)
        return results

    # As a `Framework`.

    def cast(self, array: Array, item: ItemType) -> Array:
        dtype = DTYPES[item]
        if array.dtype is dtype:
            return array
        return (array if item.kind == "complex" else torch.real(array)).to(dtype)

    def full(self, shape: Shape, number: Scalar, beside: Array) -> Array:
        one = torch.full((), number.value, dtype=DTYPES[number.item], device=beside.device)
        return one.expand(shape)

    def roll(self, array: Array, shift: int, axis: int) -> Array:
        return torch.roll(array, shift, axis)

    def broadcast(self, array: Array, shape: Shape) -> Array:
        return array.expand(shape)

    def swap_axes(self, array: Array, first: int, second: int) -> Array:
        return array.transpose(first, second)

    def sum_steps(self, array: Array, axis: int) -> Array:
        return array.sum(axis)


LIBRARY = Torch()
