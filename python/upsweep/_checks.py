"""Checks a call's arguments. It reads no items, so it also serves arrays that are being traced."""

import operator
from itertools import zip_longest
from numbers import Integral, Real
from typing import Any

from ._calls import Array, Marking, Number, Operation, Recurrence, Scan, Shape
from ._libraries import Library, find_library
from ._types import FLOAT32, FLOAT64, ItemType, state_type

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
        library.check_out(out, x)
        written = library.type_of("out", out)
        if dtype is None and written is item and operation in _WIDENING:
            result = item
        if written is not result:
            raise TypeError(f"out holds {written}, but the result's dtype is {result}")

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
    if out is not None and out.shape != (shape := call.result_shape(x.shape)):
        raise ValueError(f"out has shape {tuple(out.shape)}, but the result has {tuple(shape)}")
    return call, marks


def broadcast_shape(first: Shape, second: Shape) -> Shape | None:
    pairs = list(zip_longest(reversed(first), reversed(second), fillvalue=1))
    if any(one != other and one != 1 and other != 1 for one, other in pairs):
        return None
    return tuple(other if one == 1 else one for one, other in reversed(pairs))


def _real_type_of(library: Library, name: str, array: Array) -> ItemType:
    if (item := library.type_of(name, array)).kind == "complex":
        raise TypeError(f"{name} holds {item}, so write the recurrence for associative_scan")
    return item


def _number_or_array(library: Library, name: str, value: object, b: Array) -> Array | Number:
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    return checked_input(library, name, value, "b", b)


def _checked_number(name: str, number: Number, result: ItemType) -> Number:
    state = state_type(result)
    if state.excludes(number):
        raise ValueError(f"{name} is {number}, which is out of range for {state}")
    return float(number) if state.kind == "float" else number


def check_range_on_host(library: Library, name: str, array: Array, state: ItemType) -> bool:
    """Raises if the state cannot hold an item. False if the items are not at hand."""
    if (values := library.if_on_host(array)) is None:
        return False
    if state.excludes(values).any():
        raise ValueError(f"{name} has an item that is out of range for {state}")
    return True


def _is_known_to_fit(library: Library, initial: Array, state: ItemType) -> bool:
    """By its type, or else by its values if they are at hand. It raises if they do not fit."""
    item = library.type_of("initial", initial)
    if state.kind == "float":
        fits = item is not FLOAT64 or state is FLOAT64
    else:
        is_narrower = item.bits < state.bits and (item.kind != "int" or state.kind == "int")
        fits = is_narrower or library.sum_type(item) is state
    return fits or check_range_on_host(library, "initial", initial, state)


def _checked_initial(
    library: Library, call: Recurrence, initial: Array | Number
) -> tuple[Recurrence, Array | Number]:
    if isinstance(initial, Number):
        is_float = isinstance(initial, float)
    else:
        is_float = _real_type_of(library, "initial", initial).kind == "float"
    if is_float and call.result.kind != "float":
        raise TypeError(f"initial is floating-point, but a and b give {call.result}")
    if isinstance(initial, Number):
        return call, _checked_number("initial", initial, call.result)

    given = tuple(initial.shape)
    if broadcast_shape(given, call.state_shape) != call.state_shape:
        raise ValueError(f"initial has shape {given}, but the states have {call.state_shape}")
    if _is_known_to_fit(library, initial, state_type(call.result)):
        return call, initial
    if is_float:
        return call._replace(working=FLOAT64), initial
    item = library.type_of("initial", initial)
    raise TypeError(f"initial holds {item}, which may be out of range, so cast it to {call.result}")


def checked_recurrence(
    library: Library,
    a: Array,
    b: Array,
    axis: object,
    initial: Array,
    reverse: object,
    sequential: object,
) -> tuple[Recurrence, Array | Number, Array | Number | None]:
    """The call, and its `a` and `initial` as arrays of the library or as Python numbers."""
    result = factor_type = _real_type_of(library, "b", b)
    shape = tuple(b.shape)
    a = _number_or_array(library, "a", a, b)
    if not isinstance(a, Number):
        factor_type = _real_type_of(library, "a", a)
        if factor_type is not result:
            result = library.promoted(a, b)
        broadcast = broadcast_shape(tuple(a.shape), shape)
        if broadcast is None:
            raise ValueError(f"a has shape {tuple(a.shape)}, which b's {shape} does not fit")
        shape = broadcast
    if result.kind != "float":
        result = library.default_float() if isinstance(a, float) else library.sum_type(result)

    working = result
    if isinstance(a, Number):
        a = _checked_number("a", a, result)
    elif factor_type.bits > result.bits or (
        factor_type.kind == "float" and factor_type is not result
    ):
        # A 0-d tensor or a weak type of JAX does not widen the result, but 0.999 is 1 in bfloat16.
        working = state_type(result)
    index = checked_axis(axis, "b", len(shape))
    call = Recurrence(shape, index, result, bool(reverse), bool(sequential), working)
    if initial is not None:
        initial = _number_or_array(library, "initial", initial, b)
        call, initial = _checked_initial(library, call, initial)
    return call, a, initial
