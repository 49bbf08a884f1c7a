"""The built-in functions on a CPU, whose loops come with the package.

There are loops for the common types and strides. For the rest, the library's own assignment casts
or gathers the input into the result's memory, and the scan runs there in place.
"""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from .. import _core
from .._calls import Array, Number, Recurrence, Scan
from .._geometry import Arrangement, Axis, Strided
from .._types import ItemType, state_type

if TYPE_CHECKING:
    from .mutable import MutableLibrary


def _along(axis: int, part: slice) -> tuple[slice, ...]:
    return (*[slice(None)] * axis, part)


@lru_cache(maxsize=4096)
def _layout(
    axis: int, x: Strided, out: Strided, marks: Strided | None
) -> tuple[_core.Layout, list[Axis]] | None:
    """With the axes of flags or keys. None if no layout describes both arrays."""
    lines = Arrangement(x.shape, axis, out.strides, marks)
    pitch, out_pitch = lines.pitch_of(x.strides), lines.pitch_of(out.strides)
    if pitch is None or out_pitch is None:
        return None
    form = "columns" if lines.is_by_columns else "rows"
    sizes = lines.outer, lines.length, lines.inner
    return _core.Layout(form, "", *sizes, pitch, out_pitch, 1), lines.mark_axes()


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
    if 0 in source.shape:
        return True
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
    if call.marking == "offsets":
        require_valid_offsets(library, marks, x.shape[call.axis])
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


def recur(
    library: "MutableLibrary",
    call: Recurrence,
    a: Array | Number,
    b: Array,
    initial: Array | Number | None,
    h: Array,
) -> None:
    """`h` is dense, and not empty."""
    if call.working is not call.result:
        wider = library.empty_like(h, call.working)
        recur(library, call._replace(result=call.working), a, b, initial, wider)
        h[...] = wider
        return
    target = library.describe("b", h)
    states = library.checked_address("b", h, call.result)
    found = _layout(call.axis, target, target, None)
    assert found is not None
    # The first input that has to be copied goes to `h` itself.
    rooms: list[Array] = []

    def laid_out_as_h(name: str, array: Array) -> int:
        own = library.describe(name, array)
        address = library.checked_address(name, array, own.item)
        if own.item is call.result and own.is_laid_out_as(target):
            return address
        rooms.append(library.empty_like(h, call.result) if rooms else h)
        rooms[-1][...] = array
        return library.address_of(rooms[-1])

    factors, factor = (0, a) if isinstance(a, Number) else (laid_out_as_h("a", a), 0)
    factor = float(factor) if call.result.kind == "float" else int(factor) % (1 << 64)
    first_states = None
    if initial is not None:
        one_step = h[_along(call.axis, slice(1))]
        first_states = library.empty_like(one_step, state_type(call.result))
        if isinstance(initial, Number):
            library.fill(first_states, initial)
        else:
            first_states.squeeze(call.axis)[...] = initial
    starts = 0 if first_states is None else library.address_of(first_states)
    arrays = factors, factor, laid_out_as_h("b", b), states, starts
    _core.recur(found[0], call.reverse, call.sequential, call.result.in_core, *arrays)
