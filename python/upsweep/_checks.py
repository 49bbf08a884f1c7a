"""Checks a call's arguments. It reads no items, so it also serves arrays that are being traced."""

import operator
from itertools import zip_longest
from numbers import Integral, Real
from typing import Any

from ._calls import Array, Number, Recurrence, Scan, Shape
from ._core import Marking, Operation
from ._libraries import Library, find_library
from ._types import FLOAT32, FLOAT64, ItemType, state_type

# Reading a member of an enum is slow enough to show in a small call.
_WIDENING = (Operation.sum, Operation.product)
_LOG_SUM_EXP = Operation.log_sum_exp
_UNMARKED = Marking.flags
_MARK_KINDS = {
    Marking.offsets: ("int", "uint"),
    Marking.flags: ("bool", "int", "uint"),
    Marking.keys: ("bool", "int", "uint", "float"),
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


def _checked_input(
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


def check_marks(library: Library, marking: Marking, marks: Array, items: int) -> None:
    name, shape = marking.name, tuple(marks.shape)
    item = library.type_of(name, marks)
    if item.kind not in _MARK_KINDS[marking]:
        raise TypeError(f"{name} must hold integers, not {item}")
    if marking is not Marking.offsets and shape != (items,):
        raise ValueError(f"{name} has shape {shape}, but x has shape {(items,)}")
    # A traced size may not be known until the call runs.
    is_empty = any(isinstance(size, int) and size == 0 for size in shape)
    if marking is Marking.offsets and (len(shape) != 1 or is_empty):
        raise ValueError(f"offsets has shape {shape}, but needs one axis and at least one item")


def _checked_segments(
    library: Library, x: Array, include_initial: bool, *candidates: object
) -> tuple[Marking, Array]:
    given = [each for each in zip(Marking, candidates, strict=True) if each[1] is not None]
    names = " and ".join(marking.name for marking, _ in given)
    if len(given) > 1:
        raise ValueError(f"{names} cannot be given together")
    if x.ndim != 1:
        raise ValueError(f"{names} can only cut an x of one dimension, not {x.ndim}")
    if include_initial:
        raise ValueError(f"include_initial does not go with {names}, but exclusive does")
    marking, marks = given[0]
    marks = _checked_input(library, names, marks, "x", x)
    check_marks(library, marking, marks, x.shape[0])
    return marking, marks


def _default_result(library: Library, operation: Operation, item: ItemType) -> ItemType:
    """For bools and integers."""
    if operation is _LOG_SUM_EXP:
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
        result = item if item.kind == "float" else _default_result(library, operation, item)
        if result.bits == 16 and operation in _WIDENING and out is None and library.autocasts(x):
            result = FLOAT32
    else:
        result = library.type_named(dtype)
        if operation is _LOG_SUM_EXP and result.kind != "float":
            raise TypeError(f"dtype must be a floating-point type, not {result}")
    if out is not None:
        library.check_out(out, x)
        written = library.type_of("out", out)
        if dtype is None and written is item and operation in _WIDENING:
            result = item
        if written is not result:
            raise TypeError(f"out holds {written}, but the result's dtype is {result}")

    marking, marks = _UNMARKED, None
    if offsets is not None or flags is not None or keys is not None:
        marking, marks = _checked_segments(library, x, bool(include_initial), offsets, flags, keys)
    options = bool(exclusive), bool(reverse), bool(sequential), bool(include_initial)
    # A named tuple's own constructor takes three times as long.
    call = tuple.__new__(Scan, (operation, index, result, *options, marking))
    if out is not None and out.shape != (shape := call.result_shape(x.shape)):
        raise ValueError(f"out has shape {tuple(out.shape)}, but the result has {tuple(shape)}")
    return call, marks


def _broadcast_shape(first: Shape, second: Shape) -> Shape | None:
    pairs = list(zip_longest(reversed(first), reversed(second), fillvalue=1))
    if any(one != other and one != 1 and other != 1 for one, other in pairs):
        return None
    return tuple(other if one == 1 else one for one, other in reversed(pairs))


def _number_or_array(library: Library, name: str, value: object, b: Array) -> Array | Number:
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    return _checked_input(library, name, value, "b", b)


def _checked_number(name: str, number: Number, result: ItemType) -> Number:
    state = state_type(result)
    if state.excludes(number):
        raise ValueError(f"{name} is {number}, which is out of range for {state}")
    return float(number) if state.kind == "float" else number


def _is_known_to_fit(library: Library, initial: Array, state: ItemType) -> bool:
    """By its type, or else by its values if they are at hand. It raises if they do not fit."""
    item = library.type_of("initial", initial)
    if state.kind == "float":
        fits = item is not FLOAT64 or state is FLOAT64
    else:
        is_narrower = item.bits < state.bits and (item.kind != "int" or state.kind == "int")
        fits = is_narrower or library.sum_type(item) is state
    if fits or (values := library.if_on_host(initial)) is None:
        return fits
    if state.excludes(values).any():
        raise ValueError(f"initial has an item that is out of range for {state}")
    return True


def _checked_initial(
    library: Library, call: Recurrence, initial: Array | Number
) -> tuple[Recurrence, Array | Number]:
    if isinstance(initial, Number):
        is_float = isinstance(initial, float)
    else:
        is_float = library.type_of("initial", initial).kind == "float"
    if is_float and call.result.kind != "float":
        raise TypeError(f"initial is floating-point, but a and b give {call.result}")
    if isinstance(initial, Number):
        return call, _checked_number("initial", initial, call.result)

    given = tuple(initial.shape)
    if _broadcast_shape(given, call.state_shape) != call.state_shape:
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
    result = factor_type = library.type_of("b", b)
    shape = tuple(b.shape)
    a = _number_or_array(library, "a", a, b)
    if not isinstance(a, Number):
        factor_type = library.type_of("a", a)
        if factor_type is not result:
            result = library.promoted(a, b)
        broadcast = _broadcast_shape(tuple(a.shape), shape)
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
