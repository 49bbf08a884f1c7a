"""Brings arguments to the types of an operator's schema, where PyTorch would raise a RuntimeError.

torch.compile traces these, so they keep to what it can follow.
"""

from numbers import Integral, Real

import torch

from ._libraries.torch import refuse_tangent


def axis(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"axis must be an integer, not {type(value).__name__}")
    return _integer("axis", value)


def tensor(name: str, value: object) -> torch.Tensor:
    if not isinstance(value, torch.Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(value).__name__}")
    refuse_tangent(name, value)
    return value


def number_or_tensor(name: str, value: object) -> torch.Tensor | int | float:
    if isinstance(value, Integral):
        return _integer(name, value)
    return float(value) if isinstance(value, Real) else tensor(name, value)


def _integer(name: str, value: Integral) -> int:
    integer = int(value)
    if not -(2**63) <= integer < 2**63:
        raise ValueError(f"{name} is {integer}, which is out of range for int64")
    return integer
