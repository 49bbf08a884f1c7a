"""`cumsum` and `linear_recurrence` with gradients, as operators that torch.compile can trace.

Importing this registers `torch.ops.upsweep.cumsum` and `torch.ops.upsweep.linear_recurrence`.
"""

import torch as _torch

from . import _torch_arguments as _arguments
from . import _torch_operators as _operators

__all__ = ["cumsum", "linear_recurrence"]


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
    if dtype is not None and not isinstance(dtype, _torch.dtype):
        raise TypeError(f"dtype must be a torch.dtype, not {type(dtype).__name__}")
    return _operators.cumsum(
        _arguments.tensor("x", x),
        None if axis is None else _arguments.axis(axis),
        bool(exclusive),
        bool(reverse),
        bool(include_initial),
        dtype,
        None if offsets is None else _arguments.tensor("offsets", offsets),
        None if flags is None else _arguments.tensor("flags", flags),
        None if keys is None else _arguments.tensor("keys", keys),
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
    b = _arguments.tensor("b", b)
    factors = _arguments.number_or_tensor("a", a)
    states = None if initial is None else _arguments.number_or_tensor("initial", initial)
    if isinstance(states, (int, float)):
        states = b.new_full(
            (), states, dtype=_torch.int64 if isinstance(states, int) else _torch.float64
        )
    others = b, _arguments.axis(axis), states, bool(reverse)
    if isinstance(factors, _torch.Tensor):
        return _operators.linear_recurrence(factors, *others)
    return _operators.linear_recurrence(None, *others, factors)
