"""Each kind of call as a job of the library's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._calls import Associative, Call, Recurrence, Scan
from .._geometry import Strided
from .._types import FLOAT32, ItemType, state_type
from .operators import operator_definitions
from .writer import Given, JobWriter, Operand, Program, constant, lift, type_name, zipped

_OPERATORS = {
    "sum": "plus",
    "product": "multiplies",
    "maximum": "maximum",
    "minimum": "minimum",
    "log_sum_exp": "log_add_exp",
}
_ON_BOOLS = {"sum": "maximum", "product": "minimum"}


def _job(call: Call, accumulator: str, *parts: str) -> str:
    """The parts are the arguments of `job_of`."""
    exclusive = not isinstance(call, Recurrence) and call.exclusive
    options = ", ".join(map(constant, (exclusive, call.reverse, call.sequential)))
    return f"  return job_of<{options}, {accumulator}>({', '.join(parts)});\n"


def _scan(call: Scan, x: Strided, out: Strided, marks: Operand) -> Program:
    writer = JobWriter(x.shape, call.axis, out, call.marking, marks)
    source, target = writer.take_input(x), writer.take_output(out)
    totals = "absent{}"
    if call.include_initial:
        # It is an exclusive scan whose totals go one step past the end.
        def at_step(step: int) -> Given:
            distance = writer.fix("index_t", step * out.strides[call.axis])
            return target._replace(pointer=f"({target.pointer} + {distance})")

        totals = writer.at_lines(at_step(0 if call.reverse else x.shape[call.axis]))
        target, call = at_step(1 if call.reverse else 0), call.as_exclusive()

    state = state_type(call.result)
    if state.is_integral or call.operation in ("maximum", "minimum"):
        # These are exact in any order, and need no second kernel.
        call = call._replace(sequential=False)
    operation = _ON_BOOLS.get(call.operation) if state.kind == "bool" else None
    operator = f"{operation or _OPERATORS[call.operation]}{{}}"
    casts = lift(type_name(state), [*[FLOAT32] * call.casts_twice, call.result, state])
    arrays = *writer.inputs(source), *writer.outputs(target)
    job = _job(call, type_name(state), *arrays, "lines", operator, casts, "absent{}", totals)
    return writer.finish(state.in_core, job, writer.take_heads())


class _Start(NamedTuple):
    """A function from the number of a line to its first state."""

    function: str
    is_same_for_all: bool

    def as_init(self) -> str:
        return f"{self.function}(0)" if self.is_same_for_all else f"for_each_line({self.function})"


def _lift_to(accumulator: str, members: Sequence[ItemType]) -> str:
    return lift(accumulator, *([each] for each in members))


def _take_start(
    writer: JobWriter, initial: Sequence[Strided | ItemType], states: Sequence[ItemType], name: str
) -> _Start:
    """`name` is the type whose members are the states."""
    axis, dimensions = writer.arrangement.axis, len(writer.arrangement.shape)
    arrays, is_same_for_all = [], True
    for operand, state in zip(initial, states, strict=True):
        if isinstance(operand, ItemType) or not operand.shape:
            arrays.append(f"repeated<{type_name(state)}>{{{writer.take_value(operand, state)}}}")
            continue
        is_same_for_all, given = False, writer.take_input(operand)
        if writer.marking != "offsets":
            own = operand.broadcast(dimensions - 1)
            given = given._replace(strides=(*own[:axis], 0, *own[axis:]))
        arrays.append(writer.at_lines(given, max(writer.segments - 2, 1)))
    return _Start(f"read_through({_lift_to(name, states)}, {zipped(arrays)})", is_same_for_all)


def _recurrence(
    call: Recurrence, b: Strided, a: Strided | ItemType, initial: Operand, h: Strided
) -> Program:
    writer = JobWriter(call.shape, call.axis, h, "", None)
    state = state_type(call.working)
    terms = writer.take_input(b)
    if isinstance(a, ItemType):
        factor = f"repeated<{type_name(state)}>{{{writer.take_number(state)}}}"
        arrays, factor_casts = [factor, *writer.inputs(terms)], [state]
    else:
        # `b` comes first, to set the pitch.
        arrays = writer.inputs(terms, writer.take_input(a))[::-1]
        factor_casts = [call.working, state]
    init = "absent{}"
    if initial is not None:
        init = _take_start(writer, [initial], [state], type_name(state)).as_init()
    (out,) = writer.outputs(writer.take_output(h))
    accumulator = f"affine_map<{type_name(state)}>"
    casts = lift(accumulator, factor_casts, [call.working, state])
    job = _job(call, accumulator, zipped(arrays), out, "lines", "compose_affine{}", casts, init)
    return writer.finish(state.in_core, job)


def _struct_bytes(members: Sequence[ItemType]) -> int:
    size = 0
    for member in members:
        size += -size % member.alignment + member.bits // 8
    return size + -size % max(each.alignment for each in members)


def _restarting_job(
    call: Associative, writer: JobWriter, sources: list[Given], targets: list[Given], start: _Start
) -> str:
    """For flags or keys with a state for each line. See initial.hpp."""
    lines = writer.arrangement
    sizes = f"{writer.divisor(lines.length)}, {writer.divisor(lines.inner)}"
    starts = f"states_at_heads<{constant(call.reverse)}>(heads, {start.function}, {sizes})"
    arrays = zipped([writer.at_offsets(each, lines.width) for each in sources])
    items = f"read_through({_lift_to('state', call.graph.states)}, {arrays})"
    out, operator = zipped([writer.at_offsets(each, lines.width) for each in targets]), "op"
    if call.exclusive:
        out, operator = (
            f"restarting_output({starts}, {out})",
            "with_identity<traced, state>{op, {}}",
        )
    source = f"restarting_input({starts}, {items}, op)"
    return _job(call, "state", source, out, "lines", operator, "absent{}", "absent{}")


def _associative(call: Associative, *operands: Any) -> Program:
    count, states = len(call.results), call.graph.states
    elements, results = operands[:count], operands[count : 2 * count]
    marks, *values = operands[2 * count :]
    captured, initial = values[: len(call.graph.captured)], values[len(call.graph.captured) :]

    writer = JobWriter(call.shape, call.axis, results[0], call.marking, marks)
    sources = [writer.take_input(each) for each in elements]
    targets = [writer.take_output(each) for each in results]
    heads = writer.take_heads()
    numbers = ", ".join(map(writer.take_value, captured, call.graph.captured))
    start = _take_start(writer, initial, states, "state") if initial else None
    size, definitions = _struct_bytes(states), operator_definitions(call.graph)

    def finished(job: str, accumulator_bytes: int = size) -> Program:
        body = f"  const traced op{{{numbers}}};\n{job}"
        return writer.finish(accumulator_bytes, body, heads, definitions)

    if start and not start.is_same_for_all and call.marking in ("flags", "keys"):
        return finished(_restarting_job(call, writer, sources, targets, start))
    arrays = zipped(writer.inputs(*sources)), zipped(writer.outputs(*targets)), "lines"
    if start and call.marking == "offsets" and not (start.is_same_for_all and call.exclusive):
        sizes = f"{writer.divisor(writer.segments)}, {writer.divisor(writer.arrangement.inner)}"
        start = _Start(f"enclose<{constant(call.exclusive)}>({start.function}, {sizes})", False)
        if not call.exclusive:
            steps = "after_nothing<traced>{op}", _lift_to("maybe<state>", states), start.as_init()
            job = _job(call, "maybe<state>", *arrays, *steps, "absent{}", "state_alone{}")
            return finished(job, size + max(each.alignment for each in states))
    init = start.as_init() if start else "absent{}"
    return finished(_job(call, "state", *arrays, "op", _lift_to("state", states), init))


def program_for(call: Call, *operands: Any) -> Program:
    """No array is empty, unless it is an `initial` for no segments."""
    if isinstance(call, Scan):
        return _scan(call, *operands)
    if isinstance(call, Recurrence):
        return _recurrence(call, *operands)
    return _associative(call, *operands)
