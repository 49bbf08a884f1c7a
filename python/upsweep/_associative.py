"""Scans with an operator of the caller's own."""

from collections.abc import Callable
from typing import Any, TypeVar

from ._calls import Array, Associative, Scalar, Shape, broadcast_shape, with_length
from ._checks import (
    check_range_on_host,
    checked_axis,
    checked_input,
    checked_number,
    checked_segments,
)
from ._libraries import Library, hand_back, is_in_dynamo, library_of
from ._tracing.graph import Recorder
from ._tracing.structure import leaves_like, on_leaves, rebuilt
from ._types import FLOAT32, FLOAT64, ItemType, rank_of_number

ElemsT = TypeVar("ElemsT")

# The most in one of the library's zips.
_MOST_ARRAYS = 8


def _checked_start(
    library: Library, name: str, value: Any, state: ItemType, shape: Shape, leader: Array
) -> Array | Scalar:
    """One array's part of `initial`, which must broadcast to `shape`."""
    if type(value).__module__ in ("numpy", "ml_dtypes") and not hasattr(value, "__len__"):
        value = value.item()
    if (number := library.as_number(value)) is not None:
        if rank_of_number(number) > max(state.rank, 1):
            raise TypeError(f"{name} is {value}, but its array holds {state}")
        return checked_number(name, value, number, state)
    array = checked_input(library, name, value, "elems", leader)
    if not state.can_take(item := library.type_of(name, array)):
        raise TypeError(f"{name} holds {item}, which may be out of range, so cast it to {state}")
    if item is FLOAT64 and state is FLOAT32:
        check_range_on_host(library, name, array, state)
    if broadcast_shape(tuple(array.shape), shape) != shape:
        raise ValueError(f"{name} has shape {tuple(array.shape)}, but the states have {shape}")
    return array


def scan_structure(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    axis: object,
    initial: Any,
    candidates: tuple[object, object, object],
    exclusive: bool,
    reverse: bool,
    sequential: bool,
    *,
    recorder: Recorder | None = None,
) -> Any:
    """`recorder` has the steps of `fn` so far, where torch.compile has already taken them."""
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

    recorder = recorder or Recorder(results)
    starts: list[Array | Scalar | None] = [None] * len(given)
    if initial is not None:
        segments = (marks.shape[0] - 1,) if marks is not None and marking == "offsets" else ()
        state_shape = with_length(shape, index, *segments)
        given_starts = leaves_like(elems, initial, "initial", "there is")
        for at, ((name, value), state) in enumerate(
            zip(given_starts, recorder.states, strict=True)
        ):
            starts[at] = _checked_start(library, name, value, state, state_shape, leader)
            if exclusive and 0 in getattr(starts[at], "shape", ()) and 0 not in shape:
                raise ValueError(f"{name} is empty, so an exclusive scan has no first result")
        given = given + given_starts

    function = on_leaves(fn, elems)
    nodes = library.trace(function, recorder, leader, shape)
    graph = recorder.finish([name for name, _ in given[: len(elements)]], nodes)
    call = Associative(graph, index, results, exclusive, reverse, sequential, marking)
    operands = *elements, *starts, *(value for _, value in recorder.captured), marks
    scanned = library.associate(call, operands, function)

    for (_, value), adopted in zip(given, operands, strict=False):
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
    scan: Callable[..., Any] = scan_structure
    if is_in_dynamo():
        from ._torch.compiling import scan_structure_in_graph

        scan = scan_structure_in_graph
    options = bool(exclusive), bool(reverse), bool(sequential)
    scanned: ElemsT = scan(fn, elems, axis, initial, (offsets, flags, keys), *options)
    return scanned
