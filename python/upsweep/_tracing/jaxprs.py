"""Traces `fn` for JAX, which records it as a jaxpr with every type settled."""

import math
from collections.abc import Callable, Sequence
from typing import Any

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


class _Translator:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        # The nodes that are the same for every item, and so may change their shape.
        self.uniform: set[int] = set()

    def capture(self, value: Any, item: ItemType, shape: Shape = ()) -> int:
        if not isinstance(value, jax.Array):
            value = numpy.array(value).astype(state_type(item).name)
        node = self.recorder.capture_array(value, item, shape)
        self.uniform.add(node)
        return node

    def translate(self, closed: Any, inputs: Sequence[int]) -> list[int]:
        jaxpr, constants = getattr(closed, "jaxpr", closed), getattr(closed, "consts", ())
        nodes = dict(zip(jaxpr.invars, inputs, strict=True))
        for variable, value in zip(jaxpr.constvars, constants, strict=True):
            nodes[variable] = self.capture(value, _type_of(variable), variable.aval.shape)

        def node_of(variable: Any) -> int:
            if isinstance(variable, Literal):
                return self.capture(variable.val, _type_of(variable), variable.aval.shape)
            return nodes[variable]

        for equation in jaxpr.eqns:
            operands = list(map(node_of, equation.invars))
            if equation.primitive.name in _CALLS:
                called = equation.params.get("call_jaxpr") or equation.params["jaxpr"]
                results = self.translate(called, operands)
            else:
                results = [self.apply(equation, *operands)]
                if self.uniform.issuperset(operands):
                    self.uniform.update(results)
            nodes.update(zip(equation.outvars, results, strict=True))
        return list(map(node_of, jaxpr.outvars))

    def apply(self, equation: Any, *operands: int) -> int:
        name, recorder, apply = equation.primitive.name, self.recorder, self.recorder.apply
        if name in ("cond", "while"):
            refuse_branch()
        if not operands or len(equation.outvars) != 1:
            refuse(f"calls {name}")
        x, result = operands[0], _type_of(equation.outvars[0])
        item = recorder.type_of(x)

        def number(value: float) -> int:
            return self.capture(value, item)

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
            "convert_element_type": lambda: recorder.cast(x, result),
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
        if name in _UNCHANGING or (name in _RESHAPING and x in self.uniform):
            return x
        if _RENAMED.get(name, name) not in PRIMITIVES:
            refuse(f"calls {name}")
        return apply(_RENAMED.get(name, name), *operands)


def _jaxpr_of(function: Callable[..., Any], recorder: Recorder, shape: Shape) -> Any:
    arrays = [jax.ShapeDtypeStruct(shape, each.name) for each in recorder.states * 2]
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
    nodes = _Translator(recorder).translate(closed, range(len(recorder.nodes)))
    results = []
    for node, variable, state in zip(nodes, closed.jaxpr.outvars, recorder.states, strict=True):
        # A number takes the type of the state that it is returned for.
        is_adapted = variable.aval.weak_type and _type_of(variable).rank <= state.rank
        results.append(recorder.cast(node, state) if is_adapted else node)
    return results
