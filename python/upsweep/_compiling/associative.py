"""The job of an `associative_scan`."""

from typing import Any

from .._calls import Associative, Shape
from .operators import operator_definitions
from .starts import Start, lift_to, start_or_else, take_start
from .writer import JobWriter, Program, struct_bytes, zipped


def associative_program(call: Associative, shape: Shape, arguments: list[Any]) -> Program:
    states, given = call.graph.states, len(call.operands())
    (elements, initial, captured), results = call.split(arguments[:given]), arguments[given:]
    writer = JobWriter(call, shape, results[0], arguments[given - 1])
    writer.definitions = operator_definitions(call.graph)
    numbers = ", ".join(map(writer.take_value, captured, call.graph.captured))
    start = take_start(writer, initial, states, "state") if initial[0] else None

    body, size = f"  const traced op{{{numbers}}};\n", struct_bytes(states)
    accumulator, operator, lift, places = "state", "op", lift_to("state", states), []
    projection = "absent{}"
    if start and not start.is_same_for_all and call.marking in ("flags", "keys"):
        body += f"  const auto finder = {writer.finder(call.reverse)};\n"
        start_at, start = f"by_offset(finder, {start.function})", None
        lift, places = f"restarting({lift}, after_start({start_at}, op))", ["places_by(finder)"]
        if call.exclusive:
            operator = "with_identity<traced, state>{op, {}}"
            projection = f"start_at_heads({start_at})"
    elif start and call.marking == "offsets" and not call.exclusive:
        accumulator, operator = "maybe<state>", "after_nothing<traced>{op}"
        lift, projection = lift_to(accumulator, states), "state_alone{}"
        start = start_or_else(writer, start, "maybe<state>{{}, true}")
        size += max(each.alignment for each in states)
    elif start and call.marking == "offsets" and not start.is_same_for_all:
        start = Start(f"or_nearest({start.function}, {writer.state_numbers()})", False)

    sources = zipped([*places, *writer.inputs(*map(writer.take_input, elements))])
    targets = writer.member_outputs(*map(writer.take_output, results))
    init = start.as_init() if start else "absent{}"
    parts = sources, targets, "lines", operator, lift, init, "absent{}", projection
    body += writer.job(call.exclusive, call.reverse, accumulator, *parts)
    return writer.finish(arguments, size, body)
