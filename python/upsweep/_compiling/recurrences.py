"""The jobs of a recurrence and of its gradients. See _kernels/recurrence.hpp and adjoint.hpp."""

from typing import Any

from .._calls import Gradient, Recurrence, Shape
from .._types import ItemType, state_type
from .operators import struct_definition
from .starts import Start, start_or_else, state_writer, take_start
from .writer import Argument, JobWriter, Program, casts, constant, lift, type_name, zipped

_ABSENT = "absent{}"


def _factor_types(a: Argument, working: ItemType, state: ItemType) -> list[ItemType]:
    """Those that `a` is cast to in turn."""
    return [working, state] if a.array.item.is_integral else [state]


def _inputs(writer: JobWriter, state: ItemType, *operands: Argument) -> list[str]:
    """A number is no array, and so sets no pitch."""
    arrays = iter(writer.inputs(*(writer.take_input(x) for x in operands if not x.is_number)))
    return [
        f"repeated<{type_name(state)}>{{{writer.take_value(each, state)}}}"
        if each.is_number
        else next(arrays)
        for each in operands
    ]


def recurrence_program(call: Recurrence, shape: Shape, arguments: list[Any]) -> Program:
    b, a, initial, marks, h, *final = arguments
    writer = JobWriter(call, shape, h, marks, b)
    state = state_type(call.working)
    name, has_marks = type_name(state), call.marking in ("flags", "keys")
    start = take_start(writer, [initial], [state], name) if initial else None
    write_final = state_writer(writer, final[0]) if final else None

    restart, totals, projection = None, _ABSENT, _ABSENT
    if start and call.marking == "offsets":
        restart = "from_nothing_outside(finder)"
        start = start_or_else(writer, start, f"negative_zero<{name}>()")
    elif start and has_marks and not start.is_same_for_all:
        restart, start = f"after_start(by_offset(finder, {start.function}), first_step{{}})", None
    if write_final and has_marks:
        restart, projection = restart or "no_restart{}", f"keeping_final(finder, {write_final})"
    elif write_final:
        totals = f"upsweep::to_index({write_final})"

    accumulator = f"affine_map<{name}>"
    transform = lift(accumulator, _factor_types(a, call.working, state), [call.working, state])
    body, places = "", []
    if restart:
        body = f"  const auto finder = {writer.finder(call.reverse)};\n"
        transform, places = f"restarting({transform}, {restart})", ["places_by(finder)"]
    # `b` comes first, to set the pitch.
    sources = zipped([*places, *_inputs(writer, state, b, a)[::-1]])
    (out,) = writer.outputs(writer.take_output(h))
    init = start.as_init() if start else _ABSENT
    parts = sources, out, "lines", "compose_affine{}", transform, init, totals, projection
    body += writer.job(False, call.reverse, accumulator, *parts)
    return writer.finish(arguments, state.in_core, body)


def _method(call: Gradient, cuts: bool) -> tuple[str, Any]:
    """Its type, and its state as `_core.scratch_bytes` takes it."""
    name, size, part = type_name(call.state), call.state.bits // 8, call.state.alignment
    if call.sequential and call.product != "exclusive":
        return f"adjoint_in_order<{name}>", 4 * size + part
    if not call.sums_a:
        return f"plain_adjoint<{name}>", call.state.in_core
    # A `ranged` has a double for each part, and beside those of a double an exponent.
    ranged_bytes = 8 * (size // part + (part == 8))
    return f"summing_adjoint<{name}, {constant(cuts)}>", 4 * ranged_bytes + 8 * cuts


def _projection(writer: JobWriter, outputs: dict[str, Argument]) -> str:
    """It picks the members of `step_gradients` that have these names."""
    types = [each.array.item for each in outputs.values()]
    members = (f"cast<{type_name(x)}>(all.{name})" for name, x in zip(outputs, types, strict=True))
    writer.definitions += struct_definition("wanted", types) + (
        "template <class Rule>\nstruct picked_gradients {\n  template <class... Items>\n"
        "  UPSWEEP_HOST_DEVICE wanted operator()(const Items&... items) const {\n"
        f"    const auto all = rule.gradients(items...);\n    return {{{', '.join(members)}}};\n"
        "  }\n  Rule rule;\n};\n"
    )
    return "picked_gradients<decltype(rule)>{rule}"


def gradient_program(call: Gradient, shape: Shape, arguments: list[Any]) -> Program:
    h, a, dh, initial, arriving, marks, *results = arguments
    names = [name for name in ("for_b", "for_a", "for_initial") if getattr(call, name)]
    wanted = dict(zip(names, results, strict=True))
    roles = dict(zip(wanted, (role for _, role in call.results()), strict=True))
    outputs = {name: each for name, each in wanted.items() if roles[name] == "items"}
    leader = next(iter(outputs.values()), h if h and h.array.shape == shape else dh)
    writer = JobWriter(call, shape, leader, marks)
    state, name = call.state, type_name(call.state)
    # The library has no totals for flags and keys, so a job that sums must cut its lines itself.
    has_marks = call.marking in ("flags", "keys")
    cuts = has_marks and call.sums_a
    method, state_size = _method(call, cuts)
    body = f"  using method = {method};\n  const auto finder = {writer.finder(not call.reverse)};\n"

    first_state = f"always<{name}>{{cast<{name}>({1 if call.product else 0})}}"
    if initial and h:
        first_state = f"by_offset(finder, {take_start(writer, [initial], [state], name).function})"
    start, late_start = Start(f"always<{name}>{{}}", True), _ABSENT
    if arriving and has_marks and not cuts:
        function = take_start(writer, [arriving], [state], name).function
        late_start = f"at_line_starts(finder, {function})"
    elif arriving:
        start = start_or_else(writer, take_start(writer, [arriving], [state], name), f"{name}{{}}")
    init = start._replace(function=f"starting_from<method>({start.function})").as_init()

    is_exclusive = call.product == "exclusive"
    options = {"conjugates": call.conjugates, "cuts": cuts, "exclusive": is_exclusive}
    chosen = " | ".join(["0", *(f"adjoint_options::{key}" for key in options if options[key])])
    factor_casts = casts(_factor_types(a, call.working, state))
    body += (
        f"  auto rule = adjoint_of<{name}, method, {factor_casts}, {chosen}>"
        f"({first_state}, {late_start});\n"
    )

    previous = f"repeated<{name}>{{}}"
    if h and is_exclusive:
        (previous,) = writer.inputs(writer.take_input(h))
    elif h:
        previous = writer.previous_items(writer.take_input(h), call.reverse)
    places = "upsweep::from_index(finder)" if cuts else "places_by(finder)"
    sources = zipped([places, *_inputs(writer, state, a, dh), previous])

    for_initial = for_a = _ABSENT
    if roles.get("for_initial") == "states":
        for_initial = state_writer(writer, wanted["for_initial"])
    if roles.get("for_a") == "partials":
        partials = writer.at_lines(writer.take_output(wanted["for_a"]), writer.segments)
        for_a = f"write_to({partials})"
    has_totals = len(outputs) < len(wanted)
    totals = f"totals_to<method>({for_initial}, {for_a})" if has_totals else _ABSENT
    targets, projection = "nowhere{}", "nothing{}"
    if outputs:
        targets = writer.member_outputs(*map(writer.take_output, outputs.values()))
        projection = _projection(writer, outputs)

    parts = sources, targets, "lines", "method::op{}", "rule", init, totals, projection
    body += writer.job(True, not call.reverse, "method::accumulator", *parts)
    return writer.finish(arguments, state_size, body, has_heads=not cuts)
