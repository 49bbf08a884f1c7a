"""What `fn` may call, against the library's own functions, and the errors for what it may not."""

import math
import re

import ml_dtypes
import numpy as np
import pytest

import upsweep
from places import BFLOAT16, FLOATS, CuPy, Jax, Torch

# Each is an expression of two arrays `x` and `y`, of the library `xp`.
ON_REALS = [
    *(f"x {operator} y" for operator in "+ - * / // % < <= > >= == !=".split()),
    *(f"0.75 {operator} x" for operator in "- / // % ** < >=".split()),
    *("-x", "+x", "abs(x)", "x ** 2", "x ** -3", "abs(x) ** y", "(x > 0) + y", "x * 0 + 1"),
    *(
        f"xp.{name}(x)"
        for name in "exp exp2 expm1 log log2 log10 log1p sqrt square reciprocal sin cos tan arcsin "
        "arccos arctan sinh cosh tanh arcsinh arccosh arctanh floor ceil trunc isnan isinf "
        "isfinite signbit logical_not".split()
    ),
    *(
        f"xp.{name}(x, y)"
        for name in "maximum minimum fmax fmin fmod logaddexp hypot arctan2 copysign logical_and "
        "logical_or logical_xor".split()
    ),
    "xp.sign(xp.where(x != x, 0.0, x))",
    "xp.where(x > y, x, 0)",
    "xp.where(xp.isnan(x), xp.zeros_like(y), xp.full_like(y, 3) + xp.ones_like(x))",
    "xp.clip(x, -0.5, 2)",
    "x.clip(max=y)",
    "x.round()",
]
ON_INTEGERS = [
    *(f"x {operator} y" for operator in "+ - * & | ^ < ==".split()),
    *(f"x {operator} (y | 1)" for operator in "// % /".split()),
    *("~x", "-x", "abs(x)", "x ** 3", "x << (y & 15)", "x >> (y & 15)", "1 << (x & 7)", "5 - x"),
    *("xp.gcd(x, y)", "xp.lcm(x % 1000, y % 77 - 30)"),
    *("xp.fmod(x, y | 1)", "xp.minimum(x, y)", "xp.sign(x)", "~(x > 0) ^ (y > 0)", "(x > 0) + y"),
]
ON_COMPLEX = [
    *(f"x {operator} y" for operator in "+ - * / == !=".split()),
    *("-x", "abs(x)", "x.real * y.imag", "x.conj() + 2j", "x ** 2", "x ** y", "xp.exp(x)"),
    *("xp.log(x)", "x.real * 1j", "xp.where(abs(x) > abs(y), x, y)"),
]
OF_TORCH = [
    *("x + x.new_zeros(()) + x.new_tensor(2.0)", "xp.ones_like(x, device=x.device)"),
    *("(x > 0).to(x.device, x.dtype)", "(x > 0).type(y.dtype)", "xp.nan_to_num(x, 1.0, 2.0)"),
    *("xp.pow(x, exponent=2)", "xp.isneginf(x)"),
    *("xp.sigmoid(x)", "x.relu()", "xp.rsqrt(x)", "xp.erf(x)", "xp.max(x, y)", "x.min(y)"),
    *("x.clamp(min=0)", "x.clamp_max(1)", "xp.add(x, y, alpha=2)", "xp.addcmul(x, y, y, value=3)"),
    *("xp.div(x, y, rounding_mode='trunc')", "x.where(x > y, y)", "x.masked_fill(y > 0, 4)"),
    *("xp.nn.functional.softplus(x)", "xp.nn.functional.logsigmoid(x)", "xp.nan_to_num(x)"),
    *("(x > y).to(x.dtype)", "(x > y).float()", "x.bfloat16()", "(x > 0).type_as(y)"),
    *("xp.tensor(2.0) / x", "xp.tensor(2.0, device=x.device) - x", "xp.tensor(1.0) < x"),
    "xp.tensor(3.0, dtype=x.dtype, device=x.device).where(x > 0, y)",
]
OF_JAX = [
    *("(x * 100).astype('uint8')", "(x * 1e9).astype('int32')", "x * xp.array([2.0, 3.0])[1]"),
    *("x + xp.arange(4.0).mean()", "xp.logaddexp2(x, y)"),
    *(f"jax.nn.{name}(x)" for name in "sigmoid relu softplus log_sigmoid".split()),
    *("jax.lax.rsqrt(x)", "jax.lax.erf(x)", "jax.lax.select(x > y, x, y)", "jax.lax.round(x)"),
    *("jax.lax.clamp(-x, y, x * x)", "(x > y).astype(x.dtype)", "x.astype('bfloat16')"),
    *("xp.nan_to_num(x)", "xp.cbrt(x)", "jax.jit(xp.add)(x, y)", "jax.checkpoint(xp.sin)(x)"),
    "jax.lax.select_n((x > 0) * 2, x, y, -y)",
]
OF_NUMPY = [
    "xp.logaddexp2(x, y)",
    *("xp.cbrt(x)", "xp.rint(x)", "np.float32(0.5) * x", "np.float64(0.1) < x", "x.astype('f2')"),
    *("(x > y).astype(x.dtype)", "xp.clip(x, a_min=None, a_max=y)", "xp.true_divide(x, y)"),
]


def operands(kind):
    generator = np.random.default_rng(1)
    if kind == "integers":
        pairs = generator.integers(-(2**31), 2**31, (2, 400), "i4")
        pairs[:, :200] %= 19
        pairs[:, :200] -= 9
        return pairs
    pairs = generator.normal(size=(2, 400)) * 3
    if kind == "complex":
        return (pairs + 1j * generator.normal(size=pairs.shape)).astype("c8")
    special = [0.0, -0.0, 1, -1, 0.5, -2.5, np.inf, -np.inf, np.nan]
    pairs[:, :81] = np.reshape(np.meshgrid(special, special), (2, -1))
    return pairs.astype("f4")


def assert_as_in_the_library(place, kind, expressions):
    """Two steps of a scan apply `fn` once. Each expression has a row, so they share a kernel."""
    names = {"xp": place.module, "np": np, "jax": getattr(place, "jax", None)}
    items, rows = operands(kind), np.arange(len(expressions))[:, None]
    results = np.zeros((), "c16" if kind == "complex" else "f8")

    def evaluated(x, y):
        return [eval(each, names, {"x": x, "y": y}) for each in expressions]

    def fn(earlier, later):
        item, own_row, result = later
        for row, value in enumerate(evaluated(earlier[0], item)):
            result = place.module.where(own_row == row, value, result)
        return item, own_row, result

    elems = [*map(place.put, (items[:, None], rows, results))]
    actual = place.get(upsweep.associative_scan(fn, elems, 0, sequential=True)[2])[1]
    with np.errstate(all="ignore"):
        expected = evaluated(*map(place.put, items))
    for expression, own, wanted in zip(expressions, actual, expected, strict=True):
        wanted = place.get(wanted).astype(own.dtype)
        tolerance = 0 if kind == "integers" and "/ (" not in expression else 2e-5
        if "//" in expression or (isinstance(place, CuPy) and re.search("%|clip", expression)):
            # The libraries disagree on these, for infinities and NaN.
            own, wanted = (each[np.isfinite(items).all(0)] for each in (own, wanted))
        np.testing.assert_allclose(own, wanted, tolerance, tolerance / 10, err_msg=expression)


@pytest.mark.parametrize("kind", ["reals", "integers", "complex"])
def test_common_functions(place, kind):
    expressions = {"reals": ON_REALS, "integers": ON_INTEGERS, "complex": ON_COMPLEX}
    assert_as_in_the_library(place, kind, expressions[kind])


def test_functions_of_one_library(place):
    own = OF_TORCH if isinstance(place, Torch) else OF_JAX if isinstance(place, Jax) else OF_NUMPY
    assert_as_in_the_library(place, "reals", own)


def test_integer_division_never_traps(kernel_place):
    lowest = np.iinfo("i4").min
    x = kernel_place.put(np.array([[lowest, 7], [-1, 0]], "i4"))
    results = upsweep.associative_scan(lambda a, b: (a[0] // b[0], a[1] % b[1]), (x, x), 0)
    assert [each[1].tolist() for each in results] == [[lowest, 0], [0, 0]]


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
def test_a_half_equals_the_number_that_it_was_set_to(place, dtype):
    xp, lowest = place.module, float(ml_dtypes.finfo(dtype).min)
    x = place.put(np.array([-999.9, 1, -999.9, lowest, 2, np.inf], dtype))

    def fill(earlier, later):
        least = float((xp if isinstance(place, Torch) else ml_dtypes).finfo(later.dtype).min)
        return xp.where((later == -999.9) | (later == least), earlier, later.clip(max=9))

    filled = upsweep.associative_scan(fill, x, initial=5, sequential=True)
    assert place.get(filled).tolist() == [5, 1, 1, 1, 2, 9]


def test_halves_are_not_rounded_between_operations(place):
    x = place.put(np.ones(4096, BFLOAT16))
    sums = upsweep.associative_scan(lambda a, b: place.module.copysign(a * 2 + b - a, b), x)
    assert place.get(sums)[-1] == 4096


def test_numpy_compares_integers_by_their_values():
    x = np.array([1, 255, 3], "u1")
    chosen = upsweep.associative_scan(lambda a, b: np.select([b == -1, b < 256], [a, b]), x)
    assert chosen.tolist() == [1, 255, 3]


def test_a_number_may_be_returned(place):
    elems = place.put(np.ones(2, "i1")), place.put(np.ones(2, "f4"))
    results = upsweep.associative_scan(lambda x, y: (-3, 0.5), elems)
    assert [each.tolist() for each in results] == [[1, -3], [1, 0.5]]


REFUSED = [
    ("x if x > y else y", "branches on an item, so write where"),
    ("max(x, y)", "branches on an item, so write where"),
    ("(x > 0) and (y > 0)", "branches on an item, so write where"),
    ("(x, y)", "returns a sequence of 2 for elems, which is one value, so give it the structure"),
    ("None", "returns None for elems"),
    ("math.exp(x)", "takes an item as a Python number"),
    ("x @ y", "item by item"),
    ("x[::-1]", "item by item"),
    ("x + y.sum(-1)", "item by item"),
    ("x + xp.cumsum(y, 0)", "item by item"),
    ("x + xp.max(y, 0)", "item by item"),
    ("x + y.T", "item by item"),
    ("x + y.reshape(-1).reshape(3, 3)", "item by item"),
    ("x * row", r"uses an array of shape \(.*3,?\), .* pass the array in elems"),
    ("x * 1j", "returns complex.* for elems, which holds float32, so cast"),
]


@pytest.mark.parametrize(("expression", "message"), REFUSED)
def test_what_is_refused(place, expression, message):
    names = {"xp": place.module, "math": math, "row": place.put(np.ones(3, "f4"))}
    with pytest.raises(TypeError, match=f"^fn .*{message}"):
        upsweep.associative_scan(
            lambda x, y: eval(expression, names, {"x": x, "y": y}),
            place.put(np.ones((3, 3), "f4")),
            0,
        )


def test_integers_do_not_narrow_unseen(place):
    narrow, wide = place.put(np.ones(2, "i4")), place.put(np.ones(2, "i8"))
    with pytest.raises(TypeError, match=r"^fn returns float\d+ for elems, which holds int32"):
        upsweep.associative_scan(lambda x, y: (x + y) / 2, narrow)
    with pytest.raises(TypeError, match=r"^fn returns int64 for elems\[0\], which holds int32"):
        upsweep.associative_scan(lambda x, y: (x[0] + y[1], y[1]), (narrow, wide))
    if place.is_mutable:
        with pytest.raises(ValueError, match="^fn uses 4294967296, which is out of range"):
            upsweep.associative_scan(lambda x, y: x + 2**32, narrow)


def test_writing_and_keeping_items_is_refused():
    x, kept = np.ones(3), []
    with pytest.raises(TypeError, match="^fn gives add an out"):
        upsweep.associative_scan(lambda a, b: kept.append(a) or np.add(a, b, out=a), x)
    with pytest.raises(TypeError, match="^fn calls add with 2 arguments, where"):
        upsweep.associative_scan(lambda a, b: np.add(a, b, where=a > 0), x)
    with pytest.raises(TypeError, match="^fn uses an item that it kept"):
        upsweep.associative_scan(lambda a, b: a + kept[0], x)
    with pytest.raises(TypeError, match="^fn uses a value of type str"):
        upsweep.associative_scan(lambda a, b: a + "1", x)
