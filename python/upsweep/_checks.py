"""Checks a call's arguments. It reads no items, so it also serves arrays that are being traced."""

import operator
from numbers import Complex
from typing import Any

from ._calls import Array, Marking, Number, Operation, Scalar, Scan, Shape
from ._libraries import Library, find_library
from ._types import FLOAT32, ItemType

_WIDENING = ("sum", "product")
_MARK_KINDS: dict[Marking, tuple[str, ...]] = {
    "offsets": ("int", "uint"),
    "flags": ("bool", "int", "uint"),
    "keys": ("bool", "int", "uint", "float"),
}


def checked_integer(name: str, value: Any) -> int:
    if not isinstance(value, bool):
        try:
            return operator.index(value)
        except TypeError:
            pass
    raise TypeError(f"{name} must be an integer, not {type(value).__name__}")


def checked_axis(axis: object, name: str, dimensions: int) -> int:
    if dimensions == 0:
        raise ValueError(f"{name} has no axis to scan along")
    if axis is None:
        if dimensions > 1:
            raise ValueError(f"axis must be given, since {name} has {dimensions} dimensions")
        return 0
    index = axis if type(axis) is int else checked_integer("axis", axis)
    if not -dimensions <= index < dimensions:
        raise ValueError(f"axis is {index}, but {name} has {dimensions} dimensions")
    return index % dimensions


def checked_input(
    library: Library, name: str, value: Any, leader_name: str, leader: Array
) -> Array:
    """An input beside the leading one, as an array of its library on its device."""
    if not isinstance(value, library.array_class):
        if not hasattr(value, "__dlpack__"):
            raise TypeError(f"{name} must be an array, not {type(value).__name__}")
        if owner := find_library(value):
            value = owner.readable(name, value)
        try:
            value = library.adopt(name, value)
        except (BufferError, RuntimeError, TypeError, ValueError) as failure:
            message = f"{name} cannot be shared with {leader_name}, an array of {library.title}"
            raise ValueError(f"{message}: {failure}") from failure
    library.require_same_device(name, value, leader_name, leader)
    return library.readable(name, value)


def check_marks(library: Library, marking: Marking, marks: Array, steps: Shape) -> None:
    """`steps` is the shape of the items, up to and including the scanned axis."""
    shape, item = tuple(marks.shape), library.type_of(marking, marks)
    if item.kind not in _MARK_KINDS[marking]:
        wanted = "real numbers" if marking == "keys" else "integers"
        raise TypeError(f"{marking} must hold {wanted}, not {item}")
    if marking != "offsets" and shape != steps[-1:] and shape != steps:
        wanted = f"{steps[-1:]} or {steps}" if len(steps) > 1 else str(steps)
        raise ValueError(f"{marking} has shape {shape}, but needs {wanted}")
    # A traced size may not be known until the call runs.
    is_empty = any(isinstance(size, int) and size == 0 for size in shape)
    if marking == "offsets" and (len(shape) != 1 or is_empty):
        raise ValueError(f"offsets has shape {shape}, but needs one axis and at least one item")


def checked_segments(
    library: Library, leader_name: str, leader: Array, steps: Shape, *candidates: object
) -> tuple[Marking, Array | None]:
    """The candidates are the offsets, flags and keys."""
    given = [each for each in zip(_MARK_KINDS, candidates, strict=True) if each[1] is not None]
    if not given:
        return "", None
    if len(given) > 1:
        raise ValueError(f"{' and '.join(name for name, _ in given)} cannot be given together")
    marking, marks = given[0]
    marks = checked_input(library, marking, marks, leader_name, leader)
    check_marks(library, marking, marks, steps)
    return marking, marks


def require_fit(library: Library, out: Array, result: ItemType, shape: Shape) -> None:
    if (written := library.type_of("out", out)) is not result:
        raise TypeError(f"out holds {written}, but the result's dtype is {result}")
    if out.shape != shape:
        raise ValueError(f"out has shape {tuple(out.shape)}, but the result has {tuple(shape)}")


def _default_result(library: Library, operation: Operation, item: ItemType) -> ItemType:
    """For bools and integers."""
    if operation == "log_sum_exp":
        return library.default_float()
    return library.sum_type(item) if operation in _WIDENING else item


def checked_scan(
    library: Library,
    operation: Operation,
    x: Array,
    axis: object,
    exclusive: object,
    reverse: object,
    include_initial: object,
    dtype: object,
    out: Array | None,
    offsets: object,
    flags: object,
    keys: object,
    sequential: object,
) -> tuple[Scan, Array | None]:
    """The call, and its offsets, flags or keys as an array of the library."""
    item = library.type_of("x", x)
    index = checked_axis(axis, "x", x.ndim)
    if exclusive and include_initial:
        raise ValueError("exclusive and include_initial cannot both be true")

    if dtype is None:
        result = _default_result(library, operation, item) if item.is_integral else item
        if result.bits == 16 and operation in _WIDENING and out is None and library.autocasts(x):
            result = FLOAT32
    else:
        result = library.type_named(dtype)
        if operation == "log_sum_exp" and result.kind != "float":
            raise TypeError(f"dtype must be a floating-point type, not {result}")
        if item.kind == "complex" and result.kind != "complex":
            raise TypeError(f"dtype is {result}, which would drop the imaginary parts of x")
    if result.kind == "complex" and operation not in _WIDENING:
        name = "x holds" if dtype is None else "dtype is"
        raise TypeError(f"{name} {result}, which only cumsum and cumprod take")
    if out is not None:
        library.check_out(out, "x", x)
        if dtype is None and library.type_of("out", out) is item and operation in _WIDENING:
            result = item

    marking, marks = "", None
    if offsets is not None or flags is not None or keys is not None:
        steps = tuple(x.shape[: index + 1])
        marking, marks = checked_segments(library, "x", x, steps, offsets, flags, keys)
        if include_initial:
            raise ValueError(f"include_initial does not go with {marking}, but exclusive does")
    may_round_twice = result.bits == 16 and item.bits >= 32 and result.kind == "float"
    casts_twice = may_round_twice and library.casts_twice(result)
    options = bool(exclusive), bool(reverse), bool(sequential), bool(include_initial)
    # A named tuple's own constructor takes three times as long.
    call = tuple.__new__(Scan, (operation, index, result, *options, marking, casts_twice))
    if out is not None:
        require_fit(library, out, result, call.result_shape(x.shape))
    return call, marks


def check_range_on_host(library: Library, name: str, array: Array, state: ItemType) -> bool:
    """Raises if the state cannot hold an item. False if the items are not at hand."""
    if (values := library.if_on_host(array)) is None:
        return False
    if state.excludes(values).any():
        raise ValueError(f"{name} has an item that is out of range for {state}")
    return True


def checked_number(name: str, number: Any, sample: Number, state: ItemType) -> Scalar:
    """`sample` is what `Library.as_number` gives for it."""
    if state.excludes(sample.real) or state.excludes(sample.imag):
        raise ValueError(f"{name} is {sample}, which is out of range for {state}")
    if not isinstance(number, Complex):
        return Scalar(state, number)
    return Scalar(state, float(sample) if type(sample) is int and not state.is_integral else sample)
