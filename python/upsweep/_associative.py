"""Scans with an operator of the caller's own."""

import sys
from collections.abc import Callable
from numbers import Complex, Integral, Real
from typing import Any, TypeVar

from ._calls import Array, Associative, Scalar, Shape
from ._checks import (
    broadcast_shape,
    check_range_on_host,
    checked_axis,
    checked_input,
    checked_segments,
)
from ._libraries import Library, hand_back, library_of
from ._tracing.graph import Recorder
from ._tracing.structure import leaves_like, rebuilt
from ._types import FLOAT32, FLOAT64, ItemType

ElemsT = TypeVar("ElemsT")

# The most in one of the library's zips.
_MOST_ARRAYS = 8


def _checked_start(
    library: Library, name: str, value: Any, state: ItemType, shape: Shape, leader: Array
) -> Array | Scalar:
    """One array's part of `initial`, which must broadcast to `shape`."""
    if type(value).__module__ in ("numpy", "ml_dtypes") and not hasattr(value, "__len__"):
        value = value.item()
    if isinstance(value, Complex):
        rank = 0 if isinstance(value, Integral) else 2 if isinstance(value, Real) else 3
        if rank > state.rank:
            raise TypeError(f"{name} is {value}, but its array holds {state}")
        if state.excludes(value.real) or state.excludes(value.imag):
            raise ValueError(f"{name} is {value}, which is out of range for {state}")
        number: Any = value
        return Scalar(state, number)
    array = checked_input(library, name, value, "elems", leader)
    if not state.can_take(item := library.type_of(name, array)):
        raise TypeError(f"{name} holds {item}, which may be out of range, so cast it to {state}")
    if item is FLOAT64 and state is FLOAT32:
        check_range_on_host(library, name, array, state)
    if broadcast_shape(tuple(array.shape), shape) != shape:
        raise ValueError(f"{name} has shape {tuple(array.shape)}, but the states have {shape}")
    return array


def _scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    axis: object,
    initial: Any,
    candidates: tuple[object, object, object],
    exclusive: bool,
    reverse: bool,
    sequential: bool,
) -> Any:
    if not callable(fn):
        raise TypeError(f"fn must be a function, not {type(fn).__name__}")
    if exclusive and initial is None:
        raise ValueError("exclusive needs initial, which is each line's first result")
    given = leaves_like(elems, elems, "elems", "")
    if not 1 <= len(given) <= _MOST_ARRAYS:
        raise ValueError(f"elems has {len(given)} arrays, but may have 1 to {_MOST_ARRAYS}")
    # NumPy's arrays may go beside those of any other library.
    first, leader = min(given, key=lambda each: library_of(*each).title == "NumPy")
    library = library_of(first, leader)
    elements = [checked_input(library, *each, first, leader) for each in given]
    shape: Shape = ()
    for (name, _), array in zip(given, elements, strict=True):
        if (wider := broadcast_shape(tuple(array.shape), shape)) is None:
            raise ValueError(f"{name} has shape {tuple(array.shape)}, which {shape} does not fit")
        shape = wider
    index = checked_axis(axis, "elems", len(shape))
    results = tuple(
        library.type_of(name, each) for (name, _), each in zip(given, elements, strict=True)
    )
    marking, marks = checked_segments(library, "elems", leader, shape[: index + 1], *candidates)

    recorder = Recorder(results)
    starts, given_starts = {}, []
    if initial is not None:
        segments = (marks.shape[0] - 1,) if marks is not None and marking == "offsets" else ()
        state_shape = (*shape[:index], *segments, *shape[index + 1 :])
        given_starts = leaves_like(elems, initial, "initial", "there is")
        for (name, value), state in zip(given_starts, recorder.states, strict=True):
            starts[name] = start = _checked_start(library, name, value, state, state_shape, leader)
            if exclusive and 0 not in shape and 0 in getattr(start, "shape", ()):
                raise ValueError(f"{name} is empty, so an exclusive scan has no first result")

    def on_leaves(*leaves: Any) -> list[Any]:
        each = iter(leaves)
        returned = fn(rebuilt(elems, each), rebuilt(elems, each))
        named = leaves_like(elems, returned, "elems", "fn returns")
        for name, leaf in named:
            if leaf is None:
                raise TypeError(f"fn returns None for {name}, so return a value for each array")
        return [leaf for _, leaf in named]

    nodes = library.trace(on_leaves, recorder, leader, shape)
    graph = recorder.finish([name for name, _ in given], nodes)
    call = Associative(graph, shape, index, results, exclusive, reverse, sequential, marking)
    captured = {f"value {at} in fn": value for at, (_, value) in enumerate(recorder.captured)}
    scanned = library.associate(call, elements, {marking: marks, **captured, **starts})

    lent = [value for _, value in (*given, *given_starts)], [*elements, *starts.values()]
    for value, adopted in zip(*lent, strict=True):
        hand_back(library, value, adopted)
    hand_back(library, next((each for each in candidates if each is not None), None), marks)
    return rebuilt(elems, iter(scanned))


def associative_scan(
    fn: Callable[[Any, Any], Any],
    elems: ElemsT,
    axis: int | None = None,
    *,
    reverse: bool = False,
    exclusive: bool = False,
    initial: object = None,
    offsets: object = None,
    flags: object = None,
    keys: object = None,
    sequential: bool = False,
) -> ElemsT:
    """The running results of `fn(earlier, later)` along an axis, which must be associative.

    `elems` is an array of NumPy, PyTorch, CuPy or JAX, or a tuple, list or dict of up to eight that
    broadcast together. `fn` takes and returns that structure, and works item by item with operators
    and the library's elementwise functions. It is traced at each call, and compiled when it is new.
    The result has the structure and types of `elems`. 16-bit floats accumulate in float32.

    reverse: runs from the high end, so `earlier` has the higher indices.
    exclusive: leaves each item out of its own result. It needs `initial`.
    initial: what precedes each line and segment, in the structure of `elems`. Each part is a number
        or an array that broadcasts to the result's shape without `axis`. With offsets, `axis` stays
        and has an entry for each pair of neighbouring offsets.
    offsets, flags, keys: at most one, to cut the axis into segments, as for `cumsum`.
    sequential: folds each line strictly in order, so `fn` need not be associative.
    """
    scan = _scan
    if (torch := sys.modules.get("torch")) is not None and torch.compiler.is_dynamo_compiling():
        # It would fix the numbers that `fn` captures.
        scan = torch.compiler.disable(_scan)
    options = bool(exclusive), bool(reverse), bool(sequential)
    scanned: ElemsT = scan(fn, elems, axis, initial, (offsets, flags, keys), *options)
    return scanned
