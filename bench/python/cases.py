"""What the Python package is timed on, and each library's own way to do the same."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import cupy
import jax
import torch
from torch._higher_order_ops import associative_scan

import upsweep

# Takes the case's inputs, as arrays of one library.
Function = Callable[..., Any]

GIB = 1 << 30
TYPES = {
    "i32": "int32",
    "f32": "float32",
    "i64": "int64",
    "f64": "float64",
    "i16": "int16",
    "bf16": "bfloat16",
    "u8": "uint8",
}


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    inputs: Callable[[], list[Any]]
    ours: Function
    # By library.
    peers: dict[str, Function]
    # In JAX, where its peer is missing or rounds.
    answer: Function | None = None
    # Whether JAX compiles it, as it does the peer. Otherwise each call would trace `fn` again.
    is_jitted: bool = False


def random_items(shape: tuple[int, ...], dtype: str) -> list[Any]:
    """Small whole numbers, so that every grouping gives the same sum."""
    return [torch.randint(-7, 8, shape, dtype=torch.int8, device="cuda").to(getattr(torch, dtype))]


def cupy_sums(x: Any, axis: int, dtype: Any = None) -> Any:
    """CuPy scans one line three times as fast when it is given no axis."""
    return cupy.cumsum(x, axis if x.ndim > 1 else None, dtype)


def sums(group: str, name: str, shape: tuple[int, ...], axis: int, dtype: str) -> Case:
    """With the result in the input's type, which is the least work for every library."""
    torch_dtype = getattr(torch, dtype)
    peers: dict[str, Function] = {
        "PyTorch": lambda x: torch.cumsum(x, axis, dtype=torch_dtype),
        "CuPy": lambda x: cupy_sums(x, axis, x.dtype),
        "JAX": lambda x: jax.lax.cumsum(x, axis),
    }

    def in_floats(x: Any) -> Any:
        return jax.lax.cumsum(x.astype("float32"), axis).astype(dtype)

    def ours(x: Any) -> Any:
        return upsweep.cumsum(x, axis, dtype=x.dtype)

    answer = None
    if dtype == "bfloat16":
        answer = in_floats
        # CuPy's scan does not compile for it.
        peers["CuPy"] = lambda x: cupy_sums(x, axis, cupy.float32).astype(x.dtype)
    return Case(group, name, partial(random_items, shape, dtype), ours, peers, answer)


def one_line() -> Iterator[Case]:
    for name, dtype in TYPES.items():
        yield sums("one line", name, (GIB // getattr(torch, dtype).itemsize,), 0, dtype)

    floats = partial(random_items, (GIB // 4,), "float32")
    backwards: dict[str, Function] = {
        "PyTorch": lambda x: x.flip(0).cumsum(0).flip(0),
        "CuPy": lambda x: x[::-1].cumsum()[::-1],
        "JAX": lambda x: jax.lax.cumsum(x, reverse=True),
    }
    yield Case("one line", "f32 reverse", floats, partial(upsweep.cumsum, reverse=True), backwards)

    def after_zero(library: Any, axis: int | None, x: Any, **device: Any) -> Any:
        out = library.empty(len(x) + 1, dtype=x.dtype, **device)
        out[:1] = 0
        library.cumsum(x, axis, out=out[1:])
        return out

    shifted: dict[str, Function] = {
        "PyTorch": partial(after_zero, torch, 0, device="cuda"),
        "CuPy": partial(after_zero, cupy, None),
        "JAX": partial(jax.numpy.cumulative_sum, include_initial=True),
    }
    ours = partial(upsweep.cumsum, include_initial=True)
    yield Case("one line", "f32 include_initial", floats, ours, shifted)

    widening: dict[str, Function] = {
        "PyTorch": lambda x: torch.cumsum(x, 0),
        "CuPy": cupy.cumsum,
        "JAX": partial(jax.numpy.cumsum, dtype="int64"),
    }
    for name, dtype in (("i32", "int32"), ("bool", "bool")):
        inputs = partial(random_items, (GIB // 8,), dtype)
        yield Case("one line", f"{name} into i64", inputs, upsweep.cumsum, widening)


def rows_and_axes() -> Iterator[Case]:
    widths = (3, 4, 32, 100, 1000, 1023, 4096, 32768, 50257, 1 << 20, 1 << 24)
    matrices = {f"width {width}": (GIB // 4 // width, width) for width in widths}
    matrices |= {"1024 x 4096": (1024, 4096), "64 x 128256": (64, 128256)}
    for name, matrix in matrices.items():
        for item in ("i32", "f32"):
            yield sums("rows", f"{item} {name}", matrix, 1, TYPES[item])
    yield sums("axes", "16384 x 16384", (16384, 16384), 0, "float32")
    yield sums("axes", "2^22 x 64", (1 << 22, 64), 0, "float32")
    yield sums("axes", "2^24 x 3", (1 << 24, 3), 0, "float32")
    yield sums("axes", "8 x 8192 x 2048", (8, 8192, 2048), 1, "float32")


def steps(shape: tuple[int, ...]) -> list[Any]:
    (b,) = random_items(shape, "float32")
    return [1 - 2 * torch.randint_like(b, 2), b]


def compose(earlier: Any, later: Any) -> Any:
    return earlier[0] * later[0], later[0] * earlier[1] + later[1]


def recurrences() -> Iterator[Case]:
    def composed(a: Any, b: Any, axis: int) -> Any:
        return jax.lax.associative_scan(compose, (a, b), axis=axis)[1]

    cube = (8, 2048, 8192)
    for name, shape, axis in (
        ("one line", (GIB // 8,), 0),
        ("last axis", cube, 2),
        ("middle axis", cube, 1),
    ):
        ours = partial(upsweep.linear_recurrence, axis=axis)
        peers: dict[str, Function] = {"JAX": partial(composed, axis=axis)}
        yield Case("recurrence", name, partial(steps, shape), ours, peers)


def own_operators() -> Iterator[Case]:
    """Both arrays of a pair are read and written."""

    def of_torch(axis: int, *pair: Any) -> Any:
        return associative_scan(compose, pair, axis, combine_mode="pointwise")

    def ours(axis: int, *pair: Any) -> Any:
        return upsweep.associative_scan(compose, pair, axis)

    def of_jax(axis: int, *pair: Any) -> Any:
        return jax.lax.associative_scan(compose, pair, axis=axis)

    for name, shape, axis in (("last", (8, 1536, 4096), 2), ("middle", (8, 4096, 1536), 1)):
        peers: dict[str, Function] = {
            "PyTorch": torch.compile(partial(of_torch, axis), dynamic=False),
            "JAX": partial(of_jax, axis),
        }
        inputs, title = partial(steps, shape), f"pairs, {name} axis"
        yield Case("associative_scan", title, inputs, partial(ours, axis), peers, is_jitted=True)


def in_one_pass() -> Iterator[Case]:
    """Casts, broadcasts and segments, with time in the middle."""
    shape = (8, 8192, 2048)

    def widened(x: Any) -> Any:
        return upsweep.cumsum(x, 1, dtype="float32")

    casts: dict[str, Function] = {
        "PyTorch": partial(torch.cumsum, dim=1, dtype=torch.float32),
        "JAX": partial(jax.numpy.cumsum, axis=1, dtype="float32"),
    }
    yield Case("axes", "bf16 into f32", partial(random_items, shape, "bfloat16"), widened, casts)

    def sequences() -> list[Any]:
        return [*random_items(shape, "float32"), torch.arange(0, 8193, 256, device="cuda")]

    def packed(x: Any, offsets: Any) -> Any:
        return upsweep.cumsum(x, 1, offsets=offsets)

    def by_slabs(x: Any, offsets: Any) -> Any:
        return x.reshape(-1, 256, shape[2]).cumsum(1).reshape(shape)

    yield Case("axes", "packed sequences", sequences, packed, {}, by_slabs)

    def gates() -> list[Any]:
        a, b = steps(shape)
        return [a[0, 0].clone(), b]

    def composed(a: Any, b: Any) -> Any:
        return jax.lax.associative_scan(compose, jax.numpy.broadcast_arrays(a, b), axis=1)[1]

    ours = partial(upsweep.linear_recurrence, axis=1)
    yield Case("recurrence", "an a for each channel", gates, ours, {"JAX": composed})


def other_functions() -> Iterator[Case]:
    """On f32 rows of 4096."""
    width = 4096
    floats = partial(random_items, (GIB // 4 // width, width), "float32")

    def signs() -> list[Any]:
        return [1 - 2 * torch.randint_like(floats()[0], 2)]

    for name, of_jax, inputs in (
        ("cumprod", jax.lax.cumprod, signs),
        ("cummax", jax.lax.cummax, floats),
        ("logcumsumexp", jax.lax.cumlogsumexp, floats),
    ):
        peers: dict[str, Function] = {
            "PyTorch": partial(getattr(torch, name), dim=1),
            "JAX": partial(of_jax, axis=1),
        }
        if name == "cumprod":
            peers["CuPy"] = partial(cupy.cumprod, axis=1)
        yield Case("others", name, inputs, partial(getattr(upsweep, name), axis=1), peers)

    def segments(kind: str) -> list[Any]:
        index = torch.arange(GIB // 4, dtype=torch.int32, device="cuda")
        marks = {"offsets": index[::width], "flags": index % width == 0, "keys": index // width}
        return [floats()[0].flatten(), marks[kind].contiguous()]

    def by_rows(x: Any, marks: Any) -> Any:
        return x.reshape(-1, width).cumsum(1).ravel()

    def by_marks(kind: str, x: Any, marks: Any) -> Any:
        return upsweep.cumsum(x, **{kind: marks})

    for kind in ("offsets", "flags", "keys"):
        inputs, ours = partial(segments, kind), partial(by_marks, kind)
        yield Case("others", f"cumsum by {kind}", inputs, ours, {}, by_rows)


def small_calls() -> Iterator[Case]:
    for shape in ((1024,), (8, 512), (65536,), (32, 1024), (4, 16384), (8, 50257)):
        axis = len(shape) - 1
        peers: dict[str, Function] = {
            "PyTorch": partial(torch.cumsum, dim=axis),
            "CuPy": partial(cupy_sums, axis=axis),
            "JAX": partial(jax.lax.cumsum, axis=axis),
        }
        inputs, ours = partial(random_items, shape, "float32"), partial(upsweep.cumsum, axis=axis)
        yield Case("small", " x ".join(map(str, shape)), inputs, ours, peers)


CASES = [
    *one_line(),
    *rows_and_axes(),
    *in_one_pass(),
    *recurrences(),
    *own_operators(),
    *other_functions(),
    *small_calls(),
]
