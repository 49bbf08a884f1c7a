"""Each kind of call as a job of the library's."""

from itertools import count
from typing import Any

from .._calls import (
    Associative,
    Call,
    Gradient,
    Recurrence,
    Scan,
    Shape,
    shape_of,
)
from .._geometry import Strided
from .._types import FLOAT32, ItemType, state_type
from .associative import associative_program
from .associative_gradient import associative_gradient_program
from .recurrences import gradient_program, recurrence_program
from .writer import Argument, Given, JobWriter, Program, lift, type_name

_OPERATORS = {
    "sum": "plus",
    "product": "multiplies",
    "maximum": "maximum",
    "minimum": "minimum",
    "log_sum_exp": "log_add_exp",
}
_ON_BOOLS = {"sum": "maximum", "product": "minimum"}


def _scan_program(call: Scan, shape: Shape, arguments: list[Any]) -> Program:
    x, marks, out = arguments
    state = state_type(call.result)
    if state.is_integral or call.operation in ("maximum", "minimum"):
        # These are exact in any order, and need no second kernel.
        call = call._replace(sequential=False)
    writer = JobWriter(call, shape, out, marks, x)
    source, target = writer.take_input(x), writer.take_output(out)
    totals = "absent{}"
    if call.include_initial and writer.has_short_dense_rows(source, target):
        # Written apart from the totals, such rows would split nearly every sector.
        arrays = [writer.with_spare_step(source, call.reverse), target.pointer]
        call = call.as_exclusive()
    else:
        if call.include_initial:
            # It is an exclusive scan whose totals go one step past the end.
            def at_step(step: int) -> Given:
                distance = writer.fix("index_t", step * out.array.strides[call.axis])
                return target._replace(pointer=f"({target.pointer} + {distance})")

            totals = writer.at_lines(at_step(0 if call.reverse else shape[call.axis]))
            target, call = at_step(1 if call.reverse else 0), call.as_exclusive()
        arrays = [*writer.inputs(source), *writer.outputs(target)]

    operation = _ON_BOOLS.get(call.operation) if state.kind == "bool" else None
    operator = f"{operation or _OPERATORS[call.operation]}{{}}"
    casts = lift(type_name(state), [*[FLOAT32] * call.casts_twice, call.result, state])
    parts = *arrays, "lines", operator, casts
    job = writer.job(call.exclusive, call.reverse, type_name(state), *parts, "absent{}", totals)
    return writer.finish(arguments, state.in_core, job)


def program_for(call: Call, *described: Any) -> Program:
    """Takes the operands and then the results. The call has items.

    Each is None, the type of a number, or has the fields of a `Strided`.
    """
    places = count()
    arguments = [
        Argument(next(places), Strided(each, (), ()), True)
        if isinstance(each, ItemType)
        else each and Argument(next(places), Strided(each[0], tuple(each[1]), each[2]), False)
        for each in described
    ]
    operands = zip(call.operands(), arguments, strict=False)
    shape = shape_of([each.array for (_, role), each in operands if each and role == "items"])
    if isinstance(call, Scan):
        return _scan_program(call, shape, arguments)
    if isinstance(call, Recurrence):
        return recurrence_program(call, shape, arguments)
    if isinstance(call, Gradient):
        return gradient_program(call, shape, arguments)
    if isinstance(call, Associative):
        return associative_program(call, shape, arguments)
    return associative_gradient_program(call, shape, arguments)
