"""The built-in functions on a CPU, whose loops come with the package.

There are loops for the common types and strides. For the rest, the library's own assignment casts
or gathers the input into the result's memory, and the scan runs there in place.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from .. import _core
from .._calls import Array, Call, Recurrence, Scalar, Scan, is_array, with_length
from .._geometry import Arrangement, Axis, Strided
from .._types import ItemType, state_type

if TYPE_CHECKING:
    from .mutable import MutableLibrary

# It takes the address of the result, and then that of each operand that is an array.
Loop = Callable[..., None]


def _along(axis: int, part: slice) -> tuple[slice, ...]:
    return (*[slice(None)] * axis, part)


def _core_layout(lines: Arrangement, pitch: int, out_pitch: int) -> _core.Layout:
    form = "columns" if lines.is_by_columns else "rows"
    return _core.Layout(form, "", lines.outer, lines.length, lines.inner, pitch, out_pitch, 1)


@lru_cache(maxsize=4096)
def _layout(
    axis: int, x: Strided, out: Strided, marks: Strided | None
) -> tuple[_core.Layout, list[Axis]] | None:
    """With the axes of flags or keys. None if no layout describes both arrays."""
    lines = Arrangement(x.shape, axis, out.strides, marks)
    pitch, out_pitch = lines.pitch_of(x.strides), lines.pitch_of(out.strides)
    if pitch is None or out_pitch is None:
        return None
    return _core_layout(lines, pitch, out_pitch), lines.mark_axes()


def _has_loop(operation: str, source: ItemType, result: ItemType) -> bool:
    """Whether one scans from one type to the other, as if the input had been cast first."""
    if source is result:
        return True
    if not source.is_integral or result.rank != 1:
        return False
    return (source.bits == result.bits and source.rank == 1) or (
        operation == "sum" and result.bits == 64
    )


def _marks_in_core(
    library: "MutableLibrary", marking: str, marks: Array, axes: list[Axis]
) -> _core.Marks:
    own = library.describe(marking, marks)
    axes = [(own.shape[0], own.strides[0])] if marking == "offsets" else axes
    address = library.checked_address(marking, marks, own.item)
    return _core.Marks(marking, own.item.in_core, address, axes)


def require_valid_offsets(library: Any, offsets: Array, items: int) -> None:
    _core.validate_offsets(_marks_in_core(library, "offsets", offsets, []), items)


def _try_scan(
    library: "MutableLibrary", call: Scan, x: Array, marks: Array | None, out: Array
) -> bool:
    """False, with nothing written, if no loop takes these types and strides."""
    source, target = library.describe("x", x), library.describe("out", out)
    addresses = (
        library.checked_address("x", x, source.item),
        library.checked_address("out", out, target.item),
    )
    steps = library.describe(call.marking, marks) if call.marking in ("flags", "keys") else None
    found = _layout(call.axis, source, target, steps)
    if found is None or not _has_loop(call.operation, source.item, target.item):
        return False
    layout, axes = found
    heads = None if marks is None else _marks_in_core(library, call.marking, marks, axes)
    types = source.item.in_core, target.item.in_core
    _core.scan(
        layout,
        call.reverse,
        call.sequential,
        call.operation,
        *types,
        *addresses,
        call.exclusive,
        heads,
    )
    return True


def scan(library: "MutableLibrary", call: Scan, x: Array, marks: Array | None, out: Array) -> None:
    """`out` is `x`, or lies apart from it and from the marks."""
    # The items of `out` that `x` is copied to, if it is.
    window: Any = ...
    if call.include_initial:
        lower, upper = _along(call.axis, slice(-1)), _along(call.axis, slice(1, None))
        window, body = (upper, lower) if call.reverse else (lower, upper)
        has_run = _try_scan(library, call, x, None, out[body])
        call = call.as_exclusive()
        if has_run:
            # An exclusive scan of single items writes the identity, whatever it reads.
            first = out[_along(call.axis, slice(-1, None) if call.reverse else slice(1))]
            return scan(library, call, first, None, first)
    elif _try_scan(library, call, x, marks, out):
        return

    # Where an item is left over it is the last of its line, so no result depends on it.
    out[window] = x
    if not _try_scan(library, call, out, marks, out):
        apart = library.empty_beside(out, call.result, out.shape)
        apart[...] = out
        has_run = _try_scan(library, call, apart, marks, apart)
        assert has_run
        out[...] = apart


def _dense_lines(
    library: "MutableLibrary", call: Recurrence, h: Array, marks: Array | None
) -> Arrangement | None:
    """None unless the loops can write to `h`."""
    target = library.describe("out", h)
    steps = library.describe(call.marking, marks) if call.marking in ("flags", "keys") else None
    lines = Arrangement(target.shape, call.axis, target.strides, steps)
    is_dense = lines.pitch_of(target.strides) == lines.width
    return lines if is_dense and target.item is call.working else None


def _empty_states(
    library: "MutableLibrary", call: Recurrence, lines: Arrangement, h: Array, marks: Array
) -> Array:
    """With the shape of a call's states, and in memory as `recurrence_call` has them."""
    has_offsets = call.marking == "offsets"
    shape = with_length(lines.shape, call.axis, marks.shape[0] - 1 if has_offsets else 1)
    order = lines.axes_by_slab()
    room = library.empty_beside(h, state_type(call.working), tuple(shape[each] for each in order))
    states = library.permuted(room, [order.index(axis) for axis in range(len(order))])
    return states if has_offsets else states.squeeze(call.axis)


def _factor_of(library: "MutableLibrary", call: Recurrence, a: Array | Scalar) -> Any:
    """The number for the loops that take one, or None if `a` must be an array."""
    item = a.item if isinstance(a, Scalar) else library.type_of("a", a)
    is_one = isinstance(a, Scalar) or (a.ndim == 0 and item is state_type(call.working))
    if not is_one or item.kind == "complex":
        return None
    number = a.value if isinstance(a, Scalar) else a.item()
    return float(number) if item.kind == "float" else int(number) % (1 << 64)


def recur(
    library: "MutableLibrary", call: Recurrence, operands: Sequence[Any], results: Sequence[Array]
) -> None:
    (b, a, initial, marks), h = operands, results[0]
    if (lines := _dense_lines(library, call, h, marks)) is None:
        apart = library.empty_like(h, call.working)
        if _dense_lines(library, call, apart, marks) is None:
            apart = library.empty_beside(h, call.working, h.shape)
        recur(library, call, operands, [apart, *results[1:]])
        h[...] = apart
        return
    target = library.describe("out", h)
    address = library.checked_address("out", h, target.item)

    def address_of(name: str, array: Array) -> int:
        return library.checked_address(name, array, library.type_of(name, array))

    # The first input that has to be copied goes to `h` itself, unless that is an input.
    is_input = address in [address_of(*x) for x in (("a", a), ("b", b)) if is_array(x[1])]
    rooms = [h] if is_input else []

    def laid_out_as_h(name: str, operand: Array | Scalar) -> int:
        if is_array(operand):
            own = library.describe(name, operand)
            if own.item is target.item and own.is_laid_out_as(target):
                return address_of(name, operand)
        rooms.append(library.empty_like(h, target.item) if rooms else h)
        library.assign(rooms[-1], operand)
        return library.address_of(rooms[-1])

    def staged_states(is_needed: bool) -> Array | None:
        """They begin as `initial`, which is the final state of an empty segment."""
        if not is_needed:
            return None
        library.assign(states := _empty_states(library, call, lines, h, marks), initial)
        return states

    factor = _factor_of(library, call, a)
    factors = laid_out_as_h("a", a) if factor is None else 0
    first, final = staged_states(initial is not None), staged_states(call.has_final)
    _core.recur(
        _core_layout(lines, lines.width, lines.width),
        call.reverse,
        call.sequential,
        target.item.in_core,
        factors,
        0 if factor is None else factor,
        laid_out_as_h("b", b),
        address,
        0 if first is None else library.address_of(first),
        0 if final is None else library.address_of(final),
        None if marks is None else _marks_in_core(library, call.marking, marks, lines.mark_axes()),
    )
    if final is not None:
        results[1][...] = final


def _scan_loop(library: "MutableLibrary", call: Scan, x: Array, out: Array) -> Loop | None:
    source, target = library.describe("x", x), library.describe("out", out)
    found = None if call.include_initial else _layout(call.axis, source, target, None)
    if found is None or not _has_loop(call.operation, source.item, target.item):
        return None
    types = source.item.in_core, target.item.in_core
    run = partial(_core.scan, found[0], call.reverse, call.sequential, call.operation, *types)
    exclusive = call.exclusive
    return lambda out, x: run(x, out, exclusive, None)


def _recurrence_loop(
    library: "MutableLibrary", call: Recurrence, operands: Sequence[Any], h: Array
) -> Loop | None:
    b, a, initial, _ = operands
    if initial is not None or (lines := _dense_lines(library, call, h, None)) is None:
        return None
    target = library.describe("out", h)
    arrays = [library.describe("an array", each) for each in (b, a) if is_array(each)]
    factor = 0 if is_array(a) else _factor_of(library, call, a)
    if factor is None or not all(
        x.item is target.item and x.is_laid_out_as(target) for x in arrays
    ):
        return None
    layout = _core_layout(lines, lines.width, lines.width)
    run = partial(_core.recur, layout, call.reverse, call.sequential, target.item.in_core)
    return lambda h, b, a=0: run(a, factor, b, h, 0, 0, None)


def loop_for(
    library: "MutableLibrary", call: Call, operands: Sequence[Any], results: Sequence[Array]
) -> Loop | None:
    """Runs the call on other arrays of the same types, shapes and strides.

    None if the call has marks or states, or if any array would have to be copied.
    """
    if call.marking or len(results) > 1 or 0 in results[0].shape:
        return None
    if isinstance(call, Scan):
        return _scan_loop(library, call, operands[0], results[0])
    if isinstance(call, Recurrence):
        return _recurrence_loop(library, call, operands, results[0])
    return None
