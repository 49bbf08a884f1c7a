"""Calls as JSON, for the programs of PyTorch and JAX, which keep only plain values.

A program that torch.export has saved holds this text. So a class or a field keeps its name, and a
new field needs a default.
"""

import json
from functools import lru_cache
from typing import Any

from ._calls import Associative, AssociativeGradient, Gradient, Recurrence, Scalar, Scan
from ._geometry import Strided
from ._tracing.graph import Graph, Node
from ._types import TYPES, ItemType

_CALLS = Scan, Recurrence, Gradient, Associative, AssociativeGradient
_CLASSES: dict[str, Any] = {each.__name__: each for each in (*_CALLS, Graph, Node, Scalar, Strided)}


def _plain(value: Any) -> Any:
    if isinstance(value, ItemType):
        return {"type": value.name}
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    if hasattr(value, "_fields"):
        fields = {name: _plain(each) for name, each in value._asdict().items()}
        return {type(value).__name__: fields}
    return list(map(_plain, value)) if isinstance(value, tuple | list) else value


def _restored(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_restored, value))
    if isinstance(value, str) and value and not value.isidentifier():
        # Names reach the source of a kernel.
        raise ValueError(f"{value!r} is not a name")
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "type":
        return TYPES[content]
    if kind == "complex":
        return complex(*content)
    return _CLASSES[kind](**{name: _restored(each) for name, each in content.items()})


def to_text(*values: Any) -> str:
    return json.dumps(_plain(values), separators=(",", ":"))


@lru_cache(maxsize=4096)
def from_text(text: str) -> tuple[Any, ...]:
    try:
        return tuple(_restored(json.loads(text)))
    except (AttributeError, KeyError, TypeError, ValueError) as failure:
        message = "the program has a call that this version of upsweep does not know"
        raise ValueError(f"{message}: {failure!r}") from failure
