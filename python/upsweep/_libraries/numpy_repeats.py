"""Repeats a call on NumPy arrays without working it out again.

Checking a call and describing its arrays takes as long as a sum of 30,000 items. Whatever differs
from an earlier call goes the long way.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

from numpy import empty_like, floating, ndarray

from .._calls import Array, Call
from .._core import address_of_buffer
from .mutable import MutableLibrary
from .precompiled import Loop, loop_for

_MOST_KEYS = 4096


def _split(arguments: Hashable, values: Sequence[Any]) -> tuple[Hashable, list[Array]]:
    """A key, and the arrays. The key is None if the call cannot be repeated."""
    key, arrays = [arguments], []
    for value in values:
        if value is None:
            key.append(None)
        elif type(value) is ndarray:
            arrays.append(value)
            key.append((value.dtype, value.shape, value.strides))
        elif type(value) in (int, float):
            # Or 1 would pass for 1.0, and 0.0 for -0.0.
            key.append(repr(value))
        elif isinstance(value, floating):
            key.append((value.dtype, value.tobytes()))
        else:
            return None, []
    return tuple(key), arrays


class NumPyRepeats:
    """Work is named by `arguments`, and by `values` that are arrays, numbers or None."""

    def __init__(self, library: MutableLibrary) -> None:
        self._library = library
        # Each loop, with its result's type and the alignment that it needs.
        self._kept: dict[Hashable, tuple[Loop, Any, int]] = {}

    def repeat(self, arguments: Hashable, values: Sequence[Any]) -> list[Array] | None:
        """None, with nothing done, unless the same work has been remembered."""
        key, arrays = _split(arguments, values)
        try:
            kept = self._kept.get(key)
        except TypeError:
            # `axis` is an array, or `dtype` is no type at all.
            return None
        if kept is None:
            return None
        loop, dtype, alignment = kept
        addresses = []
        for array in arrays:
            # A view may be of memory that a GPU is still writing.
            if array.base is not None:
                self._library.readable("an array", array)
            addresses.append(address := address_of_buffer(array))
            if address % alignment:
                return None
        result = empty_like(arrays[0], dtype)
        loop(address_of_buffer(result), *addresses)
        return [result]

    def remember(
        self,
        arguments: Hashable,
        values: Sequence[Any],
        call: Call,
        operands: Sequence[Any],
        results: Sequence[Array],
    ) -> None:
        """For work that has just made this one call."""
        key, arrays = _split(arguments, values)
        used = [id(each) for each in operands if isinstance(each, ndarray)]
        # A repeat reads just the arrays that it is given, and makes its own result.
        if key is None or used != [*map(id, arrays)] or id(results[0]) in used:
            return
        if (loop := loop_for(self._library, call, operands, results)) is None:
            return
        if len(self._kept) >= _MOST_KEYS:
            self._kept.clear()
        alignment = self._library.type_of("an array", arrays[0]).alignment
        with suppress(TypeError):
            self._kept[key] = loop, results[0].dtype, alignment
