"""The elementwise functions and methods of NumPy, CuPy and PyTorch, in terms of the primitives.

Each takes the `Trace` and then the library's own arguments.
"""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from .._types import BOOL, TYPES, real_type
from .graph import PRIMITIVES, refuse

if TYPE_CHECKING:
    from .items import Trace

Function = Callable[..., Any]
_LOG_2 = math.log(2)


def _unary(name: str) -> Function:
    return lambda trace, input: trace.apply(name, input)


def _binary(name: str) -> Function:
    return lambda trace, input, other: trace.apply(name, input, other)


def _scaled(name: str) -> Function:
    def function(trace: "Trace", input: Any, other: Any, *, alpha: Any = None) -> Any:
        scaled = other if alpha is None else trace.apply("multiply", alpha, other)
        return trace.apply(name, input, scaled)

    return function


def _logical(name: str) -> Function:
    return lambda trace, a, b: trace.apply(name, trace.cast(a, BOOL), trace.cast(b, BOOL))


def _rounding(name: str) -> Function:
    return lambda trace, x: x if trace.common_type(x).is_integral else trace.apply(name, x)


def _divide(trace: "Trace", input: Any, other: Any, *, rounding_mode: str | None = None) -> Any:
    if rounding_mode not in (None, "floor", "trunc"):
        refuse(f"divides with rounding_mode={rounding_mode!r}")
    return trace.apply(f"{rounding_mode}_divide" if rounding_mode else "divide", input, other)


def _extreme(name: str) -> Function:
    """PyTorch's `max` of two tensors. With an integer it is a reduction, as NumPy's always is."""

    def function(trace: "Trace", input: Any, other: Any) -> Any:
        if not hasattr(other, "ndim"):
            refuse(f"takes the {name} along an axis")
        return trace.apply(name, input, other)

    return function


def _clip(
    trace: "Trace",
    input: Any,
    min: Any = None,
    max: Any = None,
    *,
    a_min: Any = None,
    a_max: Any = None,
    out: None = None,
) -> Any:
    for name, *bounds in ("maximum", min, a_min), ("minimum", max, a_max):
        for bound in bounds:
            input = input if bound is None else trace.apply(name, input, bound)
    return input


def _nan_to_num(
    trace: "Trace", x: Any, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    item = trace.common_type(x)
    if isinstance(nan, bool):
        # It is NumPy's `copy`.
        refuse("gives nan_to_num a bool")
    if item.is_integral:
        return x
    greatest = real_type(item).greatest
    finite = trace.where(x.isposinf(), greatest if posinf is None else posinf, x)
    finite = trace.where(x.isneginf(), -greatest if neginf is None else neginf, finite)
    return trace.where(x != x, nan, finite)


def _to(trace: "Trace", x: Any, *targets: Any, dtype: Any = None, **placement: Any) -> Any:
    """A target is a type, a device or an array. An item stays where it is."""
    for target in (*targets, dtype):
        if isinstance(target, type(x) | trace.library.array_class):
            x = trace.cast(x, trace.common_type(target))
        elif target is not None and str(target) not in (str(x.device), "cpu", "cuda"):
            x = trace.cast(x, trace.library.type_named(target))
    return x


def _full_like(
    trace: "Trace", x: Any, fill_value: Any, dtype: Any = None, *, device: Any = None
) -> Any:
    item = trace.common_type(x) if dtype is None else trace.library.type_named(dtype)
    return trace.cast(fill_value, item)


def _filled_with(number: int) -> Function:
    return lambda trace, x, dtype=None, *, device=None: _full_like(trace, x, number, dtype)


def _new_full(trace: "Trace", x: Any, size: Any, fill_value: Any, *, dtype: Any = None) -> Any:
    if size not in ((), [], 1, (1,), [1]):
        refuse(f"makes an array of shape {size}")
    return _full_like(trace, x, fill_value, dtype)


def _select(trace: "Trace", condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = trace.where(condition, choice, default)
    return default


def _part(name: str) -> Function:
    def function(trace: "Trace", x: Any) -> Any:
        if trace.common_type(x).kind == "complex":
            return trace.apply(name, x)
        return x if name == "real" else _full_like(trace, x, 0)

    return function


def _conjugate(trace: "Trace", x: Any) -> Any:
    is_complex = trace.common_type(x).kind == "complex"
    return trace.apply("complex", x.real, -x.imag) if is_complex else x


def _cast_to(name: str, trace: "Trace", x: Any) -> Any:
    return trace.cast(x, TYPES[name])


_BINARY = (
    "multiply equal less less_equal maximum minimum bitwise_and bitwise_or bitwise_xor gcd lcm "
    "floor_divide remainder fmod left_shift right_shift arctan2 hypot copysign logaddexp complex"
).split()
_FUNCTIONS: dict[str, Function] = {
    **{name: _unary(name) for name in PRIMITIVES},
    **{name: _binary(name) for name in _BINARY},
    **{name: _scaled(name) for name in ("add", "subtract")},
    **{name: _rounding(name) for name in ("floor", "ceil", "trunc", "rint")},
    **{name: _part(name) for name in ("real", "imag")},
    **{f"logical_{name}": _logical(f"bitwise_{name}") for name in ("and", "or", "xor")},
    "logical_not": lambda trace, x: ~trace.cast(x, BOOL),
    "where": lambda trace, condition, input, other: trace.where(condition, input, other),
    "masked_fill": lambda trace, x, mask, value: trace.where(mask, value, x),
    "select": _select,
    "divide": _divide,
    "power": lambda trace, input, exponent: trace.apply("power", input, exponent),
    "max": _extreme("maximum"),
    "min": _extreme("minimum"),
    "clip": _clip,
    "clamp_min": lambda trace, input, min: trace.apply("maximum", input, min),
    "clamp_max": lambda trace, input, max: trace.apply("minimum", input, max),
    "nan_to_num": _nan_to_num,
    "conjugate": _conjugate,
    "addcmul": lambda trace, x, a, b, *, value=None: trace.call(
        "add", x, trace.apply("multiply", a, b), alpha=value
    ),
    "relu": lambda trace, x, inplace=False: trace.apply("maximum", x, 0),
    "greater": lambda trace, a, b: b < a,
    "greater_equal": lambda trace, a, b: b <= a,
    "not_equal": lambda trace, a, b: ~(a == b),
    "fmax": lambda trace, a, b: trace.where((a < b) | (a != a), b, a),
    "fmin": lambda trace, a, b: trace.where((b < a) | (a != a), b, a),
    "rsub": lambda trace, a, b: b - a,
    "lerp": lambda trace, start, end, weight: start + weight * (end - start),
    "square": lambda trace, x: x * x,
    "reciprocal": lambda trace, x: 1 / x,
    "rsqrt": lambda trace, x: 1 / x.sqrt(),
    "sigmoid": lambda trace, x: 1 / (1 + (0.0 - x).exp()),
    "softplus": lambda trace, x: x.logaddexp(0),
    "log_sigmoid": lambda trace, x: -(0.0 - x).logaddexp(0),
    "logaddexp2": lambda trace, a, b: trace.apply("logaddexp", a * _LOG_2, b * _LOG_2) / _LOG_2,
    "isposinf": lambda trace, x: x == math.inf,
    "isneginf": lambda trace, x: x == -math.inf,
    "isnan": lambda trace, x: x != x,
    "isinf": lambda trace, x: (abs(x.real) == math.inf) | (abs(x.imag) == math.inf),
    "isfinite": lambda trace, x: (abs(x.real) < math.inf) & (abs(x.imag) < math.inf),
    "signbit": lambda trace, x: trace.apply("copysign", 1, x) < 0,
    "angle": lambda trace, x: x.imag.arctan2(x.real),
    "positive": lambda trace, x: trace.cast(x, trace.common_type(x)),
    "astype": _to,
    "full_like": _full_like,
    "zeros_like": _filled_with(0),
    "ones_like": _filled_with(1),
    "new_full": _new_full,
    "new_zeros": partial(_new_full, fill_value=0),
    "new_ones": partial(_new_full, fill_value=1),
    **{
        method: partial(_cast_to, name)
        for method, name in {
            "bool": "bool",
            "int": "int32",
            "long": "int64",
            "half": "float16",
            "bfloat16": "bfloat16",
            "float": "float32",
            "double": "float64",
        }.items()
    },
}
_ALIASES = {
    "subtract": "sub",
    "rsub": "__rsub__",
    "multiply": "mul",
    "divide": "div true_divide",
    "floor_divide": "__floordiv__",
    "remainder": "mod",
    "power": "pow",
    "negative": "neg",
    "absolute": "abs fabs",
    "equal": "eq __eq__",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
    "bitwise_and": "__and__",
    "bitwise_or": "__or__",
    "bitwise_xor": "__xor__",
    "invert": "bitwise_not bitwise_invert",
    "left_shift": "bitwise_left_shift __lshift__",
    "right_shift": "bitwise_right_shift __rshift__",
    "rint": "round around",
    "trunc": "fix",
    "clip": "clamp",
    "conjugate": "conj",
    "full_like": "new_tensor",
    "sigmoid": "expit",
    "astype": "to type type_as",
    "positive": "clone copy contiguous",
    **{f"arc{name}": f"a{name}" for name in "sin cos tan tan2 sinh cosh tanh".split()},
}
_FUNCTIONS |= {alias: _FUNCTIONS[name] for name, each in _ALIASES.items() for alias in each.split()}


@cache
def _takes(name: str, count: int, *keywords: str) -> bool:
    try:
        inspect.signature(_FUNCTIONS[name]).bind(*range(count + 1), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def function_named(
    name: str, arguments: Sequence[Any] = (), options: Mapping[str, Any] | None = None
) -> Function:
    """It raises if there is none, or if that does not take the arguments that are given."""
    if name not in _FUNCTIONS:
        refuse(f"calls {name}")
    if options is not None and options.get("out") is not None:
        refuse(f"gives {name} an out")
    if options is not None and not _takes(name, len(arguments), *options):
        refuse(f"calls {name} with {', '.join([f'{len(arguments)} arguments', *options])}")
    return _FUNCTIONS[name]
