"""`cumsum` and `linear_recurrence` with gradients, as operators that torch.compile can trace.

Importing this registers `torch.ops.upsweep.cumsum` and `torch.ops.upsweep.linear_recurrence`.
"""

from numbers import Real as _Real

import torch as _torch

from . import _torch_operators

__all__ = ["cumsum", "linear_recurrence"]


def _require_types(axis: object, **tensors: object) -> None:
    """PyTorch would raise a RuntimeError about the operator's schema."""
    if axis is not None and (isinstance(axis, bool) or not hasattr(axis, "__index__")):
        raise TypeError(f"axis must be an integer, not {type(axis).__name__}")
    for name, tensor in tensors.items():
        is_left_out = tensor is None and name not in ("x", "a", "b")
        if not is_left_out and not isinstance(tensor, _torch.Tensor):
            raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")


def cumsum(
    x: _torch.Tensor,
    axis: int | None = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    dtype: _torch.dtype | None = None,
    offsets: _torch.Tensor | None = None,
    flags: _torch.Tensor | None = None,
    keys: _torch.Tensor | None = None,
) -> _torch.Tensor:
    """`upsweep.cumsum` without `out`, differentiable in `x`."""
    _require_types(axis, x=x, offsets=offsets, flags=flags, keys=keys)
    if dtype is not None and not isinstance(dtype, _torch.dtype):
        raise TypeError(f"dtype must be a torch.dtype, not {type(dtype).__name__}")
    return _torch_operators.cumsum(
        x, axis, exclusive, reverse, include_initial, dtype, offsets, flags, keys
    )


def linear_recurrence(
    a: _torch.Tensor | float,
    b: _torch.Tensor,
    axis: int = -1,
    *,
    initial: _torch.Tensor | float | None = None,
    reverse: bool = False,
) -> _torch.Tensor:
    """`upsweep.linear_recurrence`, differentiable in `a`, `b` and `initial`."""
    _require_types(axis, b=b)
    if isinstance(initial, _Real):
        wide = _torch.int64 if isinstance(initial, int) else _torch.float64
        initial = b.new_full((), initial, dtype=wide)
    _require_types(axis, initial=initial)
    if isinstance(a, _Real):
        factor = a if isinstance(a, int) else float(a)
        return _torch_operators.linear_recurrence(None, b, axis, initial, reverse, factor)
    _require_types(axis, a=a)
    return _torch_operators.linear_recurrence(a, b, axis, initial, reverse)
