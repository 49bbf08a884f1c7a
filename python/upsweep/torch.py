"""Registers the operators under `torch.ops.upsweep`, which a saved program needs in order to load.

`cumsum` and `linear_recurrence` are the package's own.
"""

from typing import Any

from . import cumsum, linear_recurrence
from ._torch.operator import REGISTRY as _REGISTRY

__all__ = ["cumsum", "linear_recurrence"]


def _cumsum(x: Any, axis: int | None = None, *options: Any) -> Any:
    names = "exclusive reverse include_initial dtype offsets flags keys sequential".split()
    # The dispatcher leaves out the last arguments if they have their defaults.
    return cumsum(x, axis, **dict(zip(names, options, strict=False)))


def _linear_recurrence(
    a: Any,
    b: Any,
    axis: int = -1,
    initial: Any = None,
    reverse: bool = False,
    factor: Any = None,
    start: Any = None,
    sequential: bool = False,
) -> Any:
    """The numbers `factor` and `start` stand for `a` and `initial` where those are None."""
    a, initial = factor if a is None else a, start if initial is None else initial
    return linear_recurrence(a, b, axis, initial=initial, reverse=reverse, sequential=sequential)


for _schema, _function in {
    "cumsum(Tensor x, int? axis=None, bool exclusive=False, bool reverse=False, "
    "bool include_initial=False, ScalarType? dtype=None, Tensor? offsets=None, Tensor? flags=None, "
    "Tensor? keys=None, bool sequential=False) -> Tensor": _cumsum,
    "linear_recurrence(Tensor? a, Tensor b, int axis=-1, Tensor? initial=None, bool reverse=False, "
    "Scalar? factor=None, Scalar? start=None, bool sequential=False) -> Tensor": _linear_recurrence,
}.items():
    _name = _REGISTRY.define(_schema)
    for _key in ("CompositeImplicitAutograd", "FuncTorchBatchedDecomposition"):
        _REGISTRY.impl(_name, _function, _key)
