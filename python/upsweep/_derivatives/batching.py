"""A call for each item of a batch, as one call with another axis in front."""

from collections.abc import Sequence
from typing import Any

from .._calls import (
    Array,
    Associative,
    Call,
    Gradient,
    Scan,
    is_array,
    items_of,
    shape_of,
)
from .._tracing.graph import as_states
from .._types import BOOL
from .lines import Framework, Lines
from .recurrences import as_partials


def can_batch(call: Call, operands: Sequence[Any], is_batched: Sequence[bool]) -> bool:
    """False where each item of the batch needs a call of its own."""
    roles = [role for _, role in call.operands()]
    if call.marking == "offsets" and is_batched[-1]:
        given = (role for role, each in zip(roles, operands, strict=True) if each is not None)
        return "states" not in (*given, *(role for _, role in call.results()))
    has_values = any(role == "value" for role, flag in zip(roles, is_batched, strict=True) if flag)
    return isinstance(call, Associative) or not has_values


def _flags_for(lines: Lines, offsets: Array) -> Array:
    """The heads of a batch of offsets. Scanning them as those of one line checks them too."""
    xp, item, (count, _), length = lines.xp, lines.index_type, offsets.shape, lines.length
    ends = lines.framework.run(
        Scan("sum", 0, item, False, False, False, False, "", False),
        (lines.full(length, item, (count, 1)), None),
    )[0]
    within = lines.framework.cast(offsets, item) + (ends - length)
    joined = xp.concatenate([within, ends], 1).reshape(-1)
    call = Scan("maximum", 0, BOOL, True, False, False, False, "offsets", False)
    (follows,) = lines.framework.run(call, (lines.full(True, BOOL, (count * length,)), joined))
    return ~follows.reshape((count, *[1] * (lines.axis - 1), length))


def _with_values_as_items(
    lines: Lines, call: Associative, operands: Sequence[Any], is_batched: Sequence[bool]
) -> list[Array]:
    """Values in `fn` that differ across the batch travel along each line as more arrays."""
    elements, initial, captured = call.split(operands)
    moved = [index for index, flag in enumerate(call.split(is_batched)[2]) if flag]
    graph = as_states(call.graph, moved)
    values = [captured[each].reshape((-1, *[1] * (len(lines.shape) - 1))) for each in moved]
    types = graph.states[len(elements) :]
    unused = [None if initial[0] is None else lines.full(0, each) for each in types]
    # The graph no longer reads them, but still has their places.
    kept = [x[0] if index in moved else x for index, x in enumerate(captured)]
    wider = call._replace(graph=graph, types=(*call.types, *types))
    operands = *elements, *values, *initial, *unused, *kept, operands[-1]
    return lines.framework.run(wider, operands)[: len(elements)]


def run_batch(
    framework: Framework, call: Call, operands: Sequence[Any], is_batched: Sequence[bool]
) -> list[Array]:
    """The batched operands have the batch as their first axis, and so have all the results."""
    roles = [role for _, role in call.operands()]
    count = next(each for each, flag in zip(operands, is_batched, strict=True) if flag).shape[0]
    each_one = zip(roles, operands, is_batched, strict=True)
    rank = max(x.ndim - flag for role, x, flag in each_one if role == "items" and is_array(x))
    ranks = {"items": rank, "states": rank - (call.marking != "offsets"), "steps": call.axis + 1}
    operands = [
        x[(slice(None), *[None] * (ranks[role] + 1 - x.ndim))] if flag and role in ranks else x
        for role, x, flag in zip(roles, operands, is_batched, strict=True)
    ]
    if not any(flag for role, flag in zip(roles, is_batched, strict=True) if role == "items"):
        first = next(index for index, each in enumerate(operands) if is_array(each))
        own = tuple(operands[first].shape)
        operands[first] = framework.broadcast(
            operands[first], (count, *[1] * (rank - len(own)), *own)
        )

    call, marks = call._replace(axis=call.axis + 1), operands[-1]
    items = items_of(call, operands)
    lines = Lines(framework, call, shape_of(items), marks, items[0])
    batched = call
    if call.marking == "offsets" and is_batched[-1]:
        batched, operands[-1] = call._replace(marking="flags"), _flags_for(lines, marks)
    if isinstance(batched, Associative) and any(batched.split(is_batched)[2]):
        return _with_values_as_items(lines, batched, operands, is_batched)
    results = framework.run(batched, operands)
    if isinstance(call, Gradient) and call.sums_a and batched is not call:
        lines = Lines(framework, call, lines.shape, marks[0], items[0])
        results[-1] = as_partials(lines, call, results[-1])
    return results
