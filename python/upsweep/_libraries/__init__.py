"""The array libraries. None is imported unless the caller has passed one of its arrays."""

import sys
from contextlib import suppress
from importlib import import_module

from .._calls import Scalar
from .base import Library

__all__ = ["Library", "find_library", "hand_back", "is_in_dynamo", "library_of"]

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


def is_in_dynamo() -> bool:
    """Whether torch.compile is reading the caller's code, rather than running it."""
    torch = sys.modules.get("torch")
    return torch is not None and torch.compiler.is_dynamo_compiling()


def hand_back(library: Library, given: object, adopted: object) -> None:
    """Makes the stream of the library that lent an input follow the scan that reads it.

    That library would else write the memory too soon, as when it reuses a temporary's.
    """
    if given is adopted or not library.has_current_stream or isinstance(adopted, Scalar):
        return
    owner = find_library(given)
    if owner is not None and owner is not library and owner.has_current_stream:
        # PyTorch refuses a per-thread default stream, which CUDA itself orders with PyTorch's.
        with suppress(BufferError):
            owner.adopt("an input", adopted)
