"""The derivatives of recurrences and products. _kernels/adjoint.hpp has the formulas."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from .._calls import (
    Array,
    Gradient,
    Recurrence,
    Scalar,
    Scan,
    is_array,
    is_one,
    is_same_shape,
    items_of,
    shape_in_role,
    shape_of,
    with_length,
)
from .._types import ItemType, common_type, state_type
from .lines import Framework, Lines, Wanted, summed_to


def backward_of(framework: Framework, call: Recurrence | Scan) -> Gradient:
    """With no result yet wanted. A `Scan` is a product."""
    options = call.axis, call.reverse, call.sequential, call.marking
    if isinstance(call, Recurrence):
        working, product = call.working, ""
    else:
        working, product = call.result, "exclusive" if call.exclusive else "inclusive"
    rest = state_type(working), framework.conjugates, None, None, None, False
    return Gradient(*options, working, product, *rest)  # type: ignore[arg-type]


def _factors(lines: Lines, call: Gradient, a: Array | Scalar) -> Array | Scalar:
    """Integers are rounded as they were in the forward pass."""
    is_integral = is_array(a) and lines.framework.type_of("a", a).is_integral
    return lines.array(a, call.working) if is_integral else a


def _previous(lines: Lines, call: Gradient, h: Array, initial: Array | Scalar | None) -> Array:
    """The state that each `a` multiplied."""
    h = lines.array(h, call.state)
    if call.product == "exclusive":
        return h
    first = int(bool(call.product)) if initial is None else lines.spread(initial, call.state)
    return lines.earlier_or(first, h)


def _product_of_nonzeros(xp: Any, x: Array, y: Array) -> Array:
    """`x * y`, but 0 where either is 0. States that the loss does not use may have overflowed."""
    return xp.where((y == 0) & ~xp.isfinite(x), 0, x) * xp.where((x == 0) & ~xp.isfinite(y), 0, y)


def tangents(
    framework: Framework,
    call: Gradient,
    results: Sequence[ItemType],
    primals: Sequence[Any],
    changes: Sequence[Array | None],
) -> list[Array]:
    """Those of `h`, and of the final state if `results` has two types.

    The primals are `h`, `a`, `initial` and the marks. The changes are those of `b`, `a` and
    `initial`.
    """
    (h, a, initial, marks), (db, da, dinitial) = primals, changes
    lines = Lines(framework, call, tuple(h.shape), marks, h)
    forcing = db
    if da is not None:
        forcing = lines.array(da, call.state) * _previous(lines, call, h, initial)
        forcing = forcing if db is None else forcing + lines.array(db, call.state)
    elif db is None:
        forcing = lines.full(0, call.state)
    options = call.reverse, call.sequential, call.marking, call.state, len(results) > 1
    operands = (
        framework.broadcast(forcing, lines.shape),
        _factors(lines, call, a),
        dinitial,
        marks,
    )
    found = framework.run(Recurrence(call.axis, results[0], *options), operands)
    if call.product == "exclusive":
        return [lines.earlier_or(0, found[0])]
    return found


def unfused(framework: Framework, call: Gradient, operands: Sequence[Any]) -> list[Array]:
    """The call's results, from steps that have derivatives and that run anywhere."""
    h, a, dh, initial, dfinal, marks = operands
    shape, state = shape_of(items_of(call, operands)), call.state
    lines, xp = Lines(framework, call, shape, marks, dh), framework.xp

    def conjugated(array: Array) -> Array:
        return xp.conj(array) if call.conjugates and state.kind == "complex" else array

    a = conjugated(lines.array(_factors(lines, call, a), state))
    dh = framework.broadcast(lines.array(dh, state), shape)
    if dfinal is not None:
        dh = dh + xp.where(lines.finals, lines.spread(dfinal, state), 0)
    if call.product == "exclusive":
        g = lines.later_or(0, lines.recur(state, a, dh, backwards=True)[0])
    else:
        (g,) = lines.recur(state, lines.later(a), dh, backwards=True)

    found = [g] if call.for_b else []
    if call.for_a:
        for_a = _product_of_nonzeros(xp, g, conjugated(_previous(lines, call, h, initial)))
        found.append(as_partials(lines, call, for_a) if call.sums_a else for_a)
    if call.for_initial:
        for_initial = xp.where(lines.heads, a * g, 0)
        if call.marking not in ("flags", "keys"):
            for_initial = lines.collect(for_initial, state)
            if dfinal is not None:
                for_initial = for_initial + lines.only_if_empty(dfinal, state)
        found.append(for_initial)
    return [framework.cast(x, item) for x, (item, _) in zip(found, call.results(), strict=True)]


def as_partials(lines: Lines, call: Gradient, terms: Array) -> Array:
    """An array in that role, with the same sum along each line."""
    total = lines.framework.sum_steps(terms, call.axis).reshape(
        with_length(lines.shape, call.axis, 1)
    )
    entries = shape_in_role("partials", call, lines.shape, lines.marks)[call.axis]
    rest = lines.full(0, call.state, with_length(lines.shape, call.axis, entries - 1))
    return lines.xp.concatenate([total, rest], call.axis)


def gradients(
    framework: Framework,
    call: Gradient,
    primals: Sequence[Any],
    arriving: Sequence[Array | None],
    wanted: Sequence[Wanted | None],
) -> list[Array | None]:
    """Those of `b`, `a` and `initial`, given those of `h` and the final state.

    The primals are as for `tangents`, but `h` is needed only for the gradient of `a`.
    """
    (h, a, initial, marks), (dh, dfinal), (of_b, of_a, of_initial) = primals, arriving, wanted
    assert dh is not None
    shape, axis = tuple(dh.shape), call.axis
    # Each input's gradient needs the range of that input's type, which may exceed the result's.
    state = reduce(common_type, [state_type(each.item) for each in wanted if each], call.state)

    def result_type(operand: Wanted | None) -> ItemType | None:
        """A gradient that is yet to be summed keeps its precision."""
        is_whole = operand and is_same_shape(operand.shape, shape)
        return operand and (operand.item if is_whole else state)

    steps_of_a = of_a and (*[1] * len(shape), *of_a.shape)[axis - len(shape)]
    call = call._replace(
        state=state,
        for_b=result_type(of_b),
        for_a=result_type(of_a),
        for_initial=of_initial and state,
        sums_a=is_one(steps_of_a) and not is_one(shape[axis]),
    )
    operands = (h, a, dh, initial) if of_a else (None, a, dh, None)
    found = iter(framework.run(call, (*operands, dfinal, marks)))
    unsummed = [each and next(found) for each in wanted]
    if of_initial and call.marking in ("flags", "keys"):
        lines = Lines(framework, call, shape, marks, dh)
        unsummed[2] = lines.collect(unsummed[2], state)
        if dfinal is not None:
            unsummed[2] = unsummed[2] + lines.only_if_empty(dfinal, state)
    return [
        each and summed_to(framework, x, each) for x, each in zip(unsummed, wanted, strict=True)
    ]
