"""The derivatives of an `associative_scan`, from its graph. JAX has its own, in _jax."""

from collections.abc import Sequence
from typing import Any

from .._calls import Array, Associative, AssociativeGradient, is_same_shape, items_of, shape_of
from .._tracing.tangents import differentiable, with_tangents
from .._types import BOOL, state_type
from .lines import Framework, Lines, Wanted, summed_to


def lines_of(framework: Framework, call: Associative, operands: Sequence[Any]) -> Lines:
    shape = shape_of(items_of(call, operands))
    return Lines(framework, call, shape, operands[-1], operands[0])


def lines_of_starts(lines: Lines, call: Associative) -> Lines:
    """Those by which items take their states from `initial`.

    In an exclusive scan, the items outside the offsets belong to the nearest entry.
    """
    if call.marking != "offsets" or not call.exclusive:
        return lines
    # The offsets' own type may be too narrow for the length.
    item = lines.index_type
    edges = lines.full(0, item, (1,)), lines.full(lines.length, item, (1,))
    between = lines.framework.cast(lines.marks[1:-1], item)
    offsets = lines.xp.concatenate([edges[0], between, edges[1]])
    return Lines(lines.framework, call, lines.shape, offsets, offsets)


def states_met(
    lines: Lines, call: Associative, operands: Sequence[Any], results: Sequence[Array]
) -> tuple[list[Array], Array]:
    """The state that each item was combined with, and a mask of the items that met none.

    The results have the types of the states.
    """
    if call.exclusive:
        return list(results), lines.full(False, BOOL)
    _, initial, _ = call.split(operands)
    if initial[0] is None:
        return [lines.earlier(each) for each in results], lines.heads
    starts = map(lines.spread, initial, call.graph.states)
    before = [lines.earlier_or(*pair) for pair in zip(starts, results, strict=True)]
    return before, lines.heads & ~lines.has_state


def unrounded(
    framework: Framework, call: Associative, operands: Sequence[Any], results: Sequence[Array]
) -> Sequence[Array]:
    """The results in the types of the states. Slopes at rounded ones could be far out."""
    if call.types == call.graph.states:
        return results
    return framework.run(call._replace(types=call.graph.states), operands)


def tangents(
    framework: Framework,
    call: Associative,
    operands: Sequence[Any],
    changes: Sequence[Array | None],
) -> list[Array | None]:
    """By one scan of the items beside their changes. An array of integers has none."""
    lines, graph = lines_of(framework, call, operands), call.graph
    dual: list[Any] = []
    groups = zip(call.split(operands), call.split(changes), strict=True)
    for (own, given), items in zip(
        groups, (graph.states, graph.states, graph.captured), strict=True
    ):
        dual += own
        for index in differentiable(items):
            is_zero = given[index] is None and own[index] is not None
            dual.append(lines.full(0, items[index]) if is_zero else given[index])
    changing = differentiable(graph.states)
    types = (*call.types, *(call.types[each] for each in changing))
    found = framework.run(
        call._replace(graph=with_tangents(graph), types=types), (*dual, lines.marks)
    )
    by_result = dict(zip(changing, found[len(call.types) :], strict=True))
    return [by_result.get(index) for index in range(len(call.types))]


def gradients(
    framework: Framework,
    call: Associative,
    operands: Sequence[Any],
    results: Sequence[Array],
    arriving: Sequence[Array | None],
    wanted: Sequence[Wanted | None],
) -> list[Array | None]:
    """`wanted` has an entry for each operand but the marks."""
    lines, count = lines_of(framework, call, operands), len(call.types)
    elements, initial, captured = call.split(operands)
    before, alone = unrounded(framework, call, operands, results), None
    displaces = initial[0] is None
    if not displaces:
        before, alone = states_met(lines, call, operands, before)

    def result_type(index: int, operand: Wanted) -> Any:
        is_whole = is_same_shape(operand.shape, lines.shape)
        return operand.item if index < count and is_whole else state_type(operand.item)

    types = tuple(each and result_type(index, each) for index, each in enumerate(wanted))
    options = call.exclusive, call.reverse, call.sequential, call.marking, displaces, types
    backward = AssociativeGradient(call.graph, call.axis, *options)
    inputs = *elements, *before, *arriving, alone, *captured, lines.marks
    found = iter(framework.run(backward, inputs))
    unsummed = [each and next(found) for each in wanted]
    for index in range(count, 2 * count):
        if item := types[index]:
            unsummed[index] = lines_of_starts(lines, call).collect(unsummed[index], item)
    return [
        each and summed_to(framework, x, each) for x, each in zip(unsummed, wanted, strict=True)
    ]
