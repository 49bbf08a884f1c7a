"""Traces `fn` for JAX, which records it as a jaxpr with every type settled."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy
from jax.extend.core import Literal

from .._calls import Shape
from .._types import TYPES, ItemType, state_type
from .graph import PRIMITIVES, Recorder, refuse, refuse_branch

_RENAMED = {
    "add_any": "add",
    "sub": "subtract",
    "mul": "multiply",
    "rem": "fmod",
    "neg": "negative",
    "abs": "absolute",
    "max": "maximum",
    "min": "minimum",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "not": "invert",
    "eq": "equal",
    "lt": "less",
    "le": "less_equal",
    "shift_left": "left_shift",
    **{f"a{name}": f"arc{name}" for name in "sin cos tan tan2 sinh cosh tanh".split()},
}
_UNCHANGING = ("copy", "stop_gradient", "pvary", "name", "sharding_constraint")
_RESHAPING = ("broadcast_in_dim", "reshape", "squeeze")
_CALLS = (
    "jit",
    "pjit",
    "closed_call",
    "custom_jvp_call",
    "custom_vjp_call",
    "remat2",
    "checkpoint",
)


def _type_of(variable: Any) -> ItemType:
    if (item := TYPES.get(str(variable.aval.dtype))) is None:
        refuse(f"uses {variable.aval.dtype}")
    return item


class _Known(NamedTuple):
    """A value that depends on no item. JAX itself works out whatever comes of those alone."""

    value: Any
    item: ItemType


def _known(value: Any, variable: Any) -> _Known:
    item = _type_of(variable)
    return _Known(value if isinstance(value, jax.Array) else numpy.array(value, item.name), item)


def _is_jax_gcd(equation: Any) -> bool:
    """Its loop tests the whole array."""
    if equation.params.get("name") != "gcd":
        return False
    return str(equation.params["jaxpr"].jaxpr.debug_info.func_filename).startswith(jax.__path__[0])


class _Translator:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

    def node_of(self, value: int | _Known) -> int:
        if isinstance(value, int):
            return value
        return self.recorder.capture_array(value.value, value.item, value.value.shape)

    def translate(self, closed: Any, inputs: Sequence[int | _Known]) -> list[int | _Known]:
        jaxpr, constants = getattr(closed, "jaxpr", closed), getattr(closed, "consts", ())
        values = dict(zip(jaxpr.invars, inputs, strict=True))
        values.update(zip(jaxpr.constvars, map(_known, constants, jaxpr.constvars), strict=True))

        def value_of(variable: Any) -> int | _Known:
            is_literal = isinstance(variable, Literal)
            return _known(variable.val, variable) if is_literal else values[variable]

        for equation in jaxpr.eqns:
            results = self.evaluate(equation, list(map(value_of, equation.invars)))
            values.update(zip(equation.outvars, results, strict=True))
        return list(map(value_of, jaxpr.outvars))

    def evaluate(self, equation: Any, operands: list[int | _Known]) -> Sequence[int | _Known]:
        primitive, parameters = equation.primitive, equation.params
        if _is_jax_gcd(equation):
            result = _type_of(equation.outvars[0])
            nodes = (self.recorder.cast(self.node_of(each), result) for each in operands)
            return [self.recorder.apply("gcd", *nodes)]
        if primitive.name in _UNCHANGING:
            return operands
        if primitive.name in _CALLS:
            return self.translate(parameters.get("call_jaxpr") or parameters["jaxpr"], operands)
        known = [each.value for each in operands if isinstance(each, _Known)]
        # A number is not spread over the items' shape, as `zeros_like` would have it.
        spreads = primitive.name == "broadcast_in_dim" and equation.invars[0].aval.size == 1
        if len(known) < len(operands) or spreads:
            return [self.apply(equation, *map(self.node_of, operands))]
        results = primitive.bind(*known, **parameters)
        return list(
            map(_known, results if primitive.multiple_results else [results], equation.outvars)
        )

    def apply(self, equation: Any, *operands: int) -> int:
        name, recorder, apply = equation.primitive.name, self.recorder, self.recorder.apply
        if name == "cond":
            refuse_branch()
        if len(equation.outvars) != 1:
            refuse(f"calls {name}")
        x, result = operands[0], _type_of(equation.outvars[0])
        item = recorder.type_of(x)

        def number(value: float) -> int:
            return recorder.capture(numpy.array(value, state_type(item).name), item)

        def shifted_as(kind: str) -> int:
            own = (recorder.cast(each, TYPES[f"{kind}{item.bits}"]) for each in operands)
            return recorder.cast(apply("right_shift", *own), item)

        def selected() -> int:
            chosen = operands[1]
            for index, case in enumerate(operands[2:], 1):
                chosen = recorder.where(apply("equal", x, number(index)), case, chosen)
            return chosen

        def logistic() -> int:
            return apply(
                "divide", number(1), apply("add", number(1), apply("exp", apply("negative", x)))
            )

        rewritten: dict[str, Callable[[], int]] = {
            "convert_element_type": lambda: (
                recorder.clamp_to if item.kind == "float" and result.rank == 1 else recorder.cast
            )(x, result),
            "bitcast_convert_type": lambda: recorder.bitcast(x, result),
            "select_n": lambda: (
                recorder.where(x, operands[2], operands[1]) if item.kind == "bool" else selected()
            ),
            "div": lambda: apply("trunc_divide" if item.is_integral else "divide", *operands),
            "pow": lambda: apply("power", x, recorder.cast(operands[1], item)),
            "integer_pow": lambda: apply("power", x, number(equation.params["y"])),
            "square": lambda: apply("multiply", x, x),
            "rsqrt": lambda: apply("divide", number(1), apply("sqrt", x)),
            "logistic": logistic,
            "ne": lambda: apply("invert", apply("equal", *operands)),
            "gt": lambda: apply("less", operands[1], x),
            "ge": lambda: apply("less_equal", operands[1], x),
            "clamp": lambda: apply("minimum", apply("maximum", operands[1], x), operands[2]),
            "round": lambda: apply("rint" if equation.params["rounding_method"] else "round", x),
            "is_finite": lambda: apply("less", apply("absolute", x), number(math.inf)),
            "conj": lambda: apply("complex", apply("real", x), apply("negative", apply("imag", x))),
            "shift_right_arithmetic": lambda: shifted_as("int"),
            "shift_right_logical": lambda: shifted_as("uint"),
        }
        if name in rewritten:
            return rewritten[name]()
        if name in _RESHAPING and x in recorder.constants:
            return x
        if _RENAMED.get(name, name) not in PRIMITIVES:
            refuse(f"calls {name}")
        return apply(_RENAMED.get(name, name), *operands)


def _jaxpr_of(function: Callable[..., Any], recorder: Recorder, shape: Shape) -> Any:
    arrays = [jax.ShapeDtypeStruct(shape, each.name) for each in recorder.items * 2]
    return jax.make_jaxpr(function)(*arrays)


def _refuse_use_of_values(function: Callable[..., Any], recorder: Recorder) -> None:
    """JAX tells these from other errors only for arrays with no axes."""
    try:
        _jaxpr_of(function, recorder, ())
    except jax.errors.TracerBoolConversionError:
        refuse_branch()
    except (jax.errors.ConcretizationTypeError, jax.errors.TracerArrayConversionError):
        refuse("takes an item as a Python number or a NumPy array")
    except (TypeError, ValueError, IndexError):
        pass


def trace(function: Callable[..., Sequence[Any]], recorder: Recorder, shape: Shape) -> list[int]:
    """`function` must be new for each call, or JAX would reuse a trace with stale numbers.

    The items have their true shape, so that whatever is not elementwise shows as such.
    """
    try:
        closed = _jaxpr_of(function, recorder, shape)
    except (TypeError, ValueError):
        _refuse_use_of_values(function, recorder)
        raise
    translator = _Translator(recorder)
    nodes = map(translator.node_of, translator.translate(closed, range(len(recorder.nodes))))
    results = []
    for node, variable, item in zip(nodes, closed.jaxpr.outvars, recorder.items, strict=True):
        # A number takes the type of the array that it is returned for.
        is_adapted = variable.aval.weak_type and _type_of(variable).rank <= item.rank
        results.append(recorder.promote(node, item) if is_adapted else node)
    return results
