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
    sequential: bool = False,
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
        bool(sequential),
    )


def linear_recurrence(
    a: _torch.Tensor | float,
    b: _torch.Tensor,
    axis: int = -1,
    *,
    initial: _torch.Tensor | float | None = None,
    reverse: bool = False,
    sequential: bool = False,
) -> _torch.Tensor:
    """`upsweep.linear_recurrence`, differentiable in `a`, `b` and `initial`."""
    b = _arguments.tensor("b", b)
    factors = _arguments.number_or_tensor("a", a)
    states = None if initial is None else _arguments.number_or_tensor("initial", initial)
    if _arguments.is_changing(factors):
        b = b if b.is_floating_point() else b.to(_torch.get_default_dtype())
        factors = _arguments.as_state(factors, b)
    if _arguments.is_changing(states):
        states = _arguments.as_state(states, b, factors)
    factor, factors = (None, factors) if isinstance(factors, _torch.Tensor) else (factors, None)
    start, states = (None, states) if isinstance(states, _torch.Tensor) else (states, None)
    return _operators.linear_recurrence(
        factors, b, _arguments.axis(axis), states, bool(reverse), factor, start, bool(sequential)
    )
