"""Brings arguments to the types of an operator's schema, where PyTorch would raise a RuntimeError.

torch.compile traces these, so they keep to what it can follow.
"""

from numbers import Integral, Real

import torch
from torch.fx.experimental.symbolic_shapes import has_static_value


def axis(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"axis must be an integer, not {type(value).__name__}")
    return _integer("axis", value)


def tensor(name: str, value: object) -> torch.Tensor:
    if not isinstance(value, torch.Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(value).__name__}")
    return value


def number_or_tensor(name: str, value: object) -> torch.Tensor | int | float:
    if isinstance(value, Integral):
        return _integer(name, value)
    return float(value) if isinstance(value, Real) else tensor(name, value)


def is_changing(value: object) -> bool:
    """Whether it is a float that torch.compile keeps as a variable.

    An operator's floats are fixed in the graph, so such a one has to reach it as a tensor.
    """
    return isinstance(value, float) and not has_static_value(value)


def as_state(number: object, b: torch.Tensor, a: object = None) -> torch.Tensor:
    """A 0-d tensor that is as precise as the state of a recurrence over `a` and `b`."""
    is_double = b.dtype is torch.float64 or not b.is_floating_point()
    is_double = is_double or (isinstance(a, torch.Tensor) and a.dtype is torch.float64)
    # The number stays a variable in a product, and would not in `full`.
    return b.new_ones((), dtype=torch.float64 if is_double else torch.float32) * number


def _integer(name: str, value: Integral) -> int:
    integer = int(value)
    if not -(2**63) <= integer < 2**63:
        raise ValueError(f"{name} is {integer}, which is out of range for int64")
    return integer
