"""The array libraries. None is imported unless the caller has passed one of its arrays."""

import sys
from importlib import import_module

from .base import Library

__all__ = ["Library", "find_library", "library_of"]

_ARRAY_CLASSES = {"numpy": "ndarray", "torch": "Tensor", "cupy": "ndarray", "jax": "Array"}
_by_class: dict[type, Library] = {}


def find_library(array: object) -> Library | None:
    for module, array_class in _ARRAY_CLASSES.items():
        if isinstance(array, getattr(sys.modules.get(module), array_class, ())):
            library: Library = import_module(f".{module}", __name__).LIBRARY
            _by_class[type(array)] = library
            return library
    return None


def library_of(name: str, array: object) -> Library:
    library = _by_class.get(type(array)) or find_library(array)
    if library is None:
        raise TypeError(
            f"{name} must be an array of NumPy, PyTorch, CuPy or JAX, not {type(array).__name__}"
        )
    return library
