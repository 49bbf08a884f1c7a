"""Which calls the sweep makes: some by name, and the rest drawn from a seed."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod

MIB = 1 << 20
ITEM_BYTES = {
    **{"bool": 1, "uint8": 1, "int8": 1, "int16": 2, "int32": 4, "int64": 8},
    **{"float16": 2, "bfloat16": 2, "float32": 4, "float64": 8, "complex64": 8, "complex128": 16},
}
INTEGRAL = ["bool", "uint8", "int8", "int16", "int32", "int64"]
REAL = ["float16", "bfloat16", "bfloat16", "float32", "float32", "float32", "float64"]
COMPLEX = ["complex64", "complex64", "complex128"]
# These are calls of `associative_scan`.
OWN_OPERATORS = ("pairs", "running argmax", "forward fill")


@dataclass(frozen=True)
class Case:
    function: str
    dtype: str
    shape: tuple[int, ...]
    axis: int
    # The argument `dtype`, if there is one.
    cast: str = ""
    # How the input lies in memory, and likewise `out`, which may also be "in place".
    view: str = "dense"
    out: str = ""
    options: tuple[str, ...] = ()
    marks: str = ""
    mean_segment: int = 1
    # What the `a` of a recurrence is.
    gates: str = ""
    group: str = "random"

    @property
    def result(self) -> str:
        widens = self.function in ("cumsum", "cumprod") and self.out != "in place"
        return self.cast or ("int64" if widens and self.dtype in INTEGRAL else self.dtype)

    @property
    def is_cheap(self) -> bool:
        """Whether its operator is built in, and should take less time than memory does."""
        return self.function not in ("logcumsumexp", *OWN_OPERATORS)

    @property
    def name(self) -> str:
        types = self.dtype if self.result == self.dtype else f"{self.dtype} to {self.result}"
        parts = [
            f"{self.group}/{self.function} {types} {'x'.join(map(str, self.shape))}",
            f"axis {self.axis}",
            self.view * (self.view != "dense"),
            self.gates,
            *self.options,
            self.marks + f" every {self.mean_segment}" * (self.mean_segment > 1),
            self.out and f"out {self.out}",
        ]
        return ", ".join(filter(None, parts))

    def tiny(self) -> "Case":
        return replace(self, shape=tuple(min(size, 12 + size % 11) for size in self.shape))


def _named_cases() -> Iterator[Case]:
    items = 1 << 25
    for dtype in ("bool", "uint8"):
        for width in (3, 101, 1023):
            yield Case("cumsum", dtype, (items // width, width), 0)
    yield Case("cumsum", "uint8", (1 << 17, 1024), 0, "uint8")
    for dtype, cast in (("bool", ""), ("int32", ""), ("bool", "int32"), ("bfloat16", "float32")):
        yield Case("cumsum", dtype, (2 * items,), 0, cast)
    for dtype, cast in (("bool", "int32"), ("bfloat16", "float32")):
        yield Case("cumsum", dtype, (1 << 14, 4096), 1, cast)
    for width in (2, 3, 4, 8):
        yield Case("cumsum", "float32", (items // width, width), 1, options=("include_initial",))
    for shape in ((2 * items,), (1 << 14, 4096)):
        yield Case("logcumsumexp", "float32", shape, len(shape) - 1)
    for marks in ("offsets", "flags", "keys"):
        for mean in (16, 4096):
            yield Case("cumsum", "float32", (2 * items,), 0, marks=marks, mean_segment=mean)
    for marks in ("mostly empty offsets", "offsets of one item"):
        yield Case("cumsum", "float32", (items,), 0, marks=marks)
    for axis in (0, 1):
        transposed = Case("cumsum", "float32", (4097, 8192), axis, view="transposed")
        yield transposed
        yield replace(transposed, out="dense")
        yield replace(transposed, options=("include_initial",))
    for axis in (0, 1, 2):
        yield Case("cumsum", "bfloat16", (16, 2047, 2048), axis, view="second axis from 1")
        yield Case("cumsum", "float32", (16, 2048, 1024), axis, view="half of last axis")
        yield Case("cumsum", "int32", (33, 1000, 1023), axis, out="in place")


# How many kinds of call each has, and its types.
_FUNCTIONS = {
    "cumsum": (36, ["bool", "bool", *INTEGRAL, *REAL, "complex64"]),
    "cumprod": (8, ["bool", "int32", *REAL, *COMPLEX]),
    "cummax": (7, INTEGRAL + REAL),
    "cummin": (5, INTEGRAL + REAL),
    "logcumsumexp": (6, REAL),
    "linear_recurrence": (14, REAL + COMPLEX),
    **dict.fromkeys(OWN_OPERATORS, (2, ["bfloat16", "float32", "float32", "float64"])),
}
_CASTS = {
    "bool": ["int32", "int32", "float32", "uint8"],
    "uint8": ["int32", "uint8"],
    "int8": ["int32", "int8"],
    "int16": ["int32", "int16"],
    "int32": ["int32", "float32"],
    "int64": ["int32"],
    "float16": ["float32"],
    "bfloat16": ["float32"],
    "float32": ["float64", "bfloat16"],
}
# Each needs this many axes.
_VIEWS = {
    "misaligned": 1,
    "last axis stepped": 1,
    "transposed": 2,
    "last axis from 1": 2,
    "half of last axis": 2,
    "first axis stepped": 2,
    "first axis expanded": 2,
    "last axis expanded": 2,
    "channels last": 3,
    "first axes swapped": 3,
    "second axis from 1": 3,
    "cropped": 3,
}
_MARKS = [
    *("offsets", "offsets", "offsets", "mostly empty offsets", "offsets of one item"),
    *("flags", "flags", "flags for each sequence", "keys", "keys"),
]
_GATES = ["whole a", "whole a", "whole a", "a number", "a for each line", "a for each step"]
_SIZES = [
    *(2, 3, 4, 5, 7, 8, 12, 16, 17, 31, 32, 33, 64, 100, 127, 128, 197, 256, 384),
    *(513, 768, 1000, 1023, 1024, 2049, 4096, 10000, 32768, 50257, 1 << 20),
]
# Shapes share a kind, and so mostly a kernel, because a kernel takes seconds to compile.
SHAPES_OF_A_KIND = 3


def _draw_kind(draw: random.Random, function: str) -> Case:
    """All but the sizes."""

    def sometimes(chance: float, choices: list[str]) -> str:
        return draw.choice(choices) if draw.random() < chance else ""

    dtype, rank = draw.choice(_FUNCTIONS[function][1]), draw.choice([1, 2, 2, 2, 3, 3, 3, 4, 4])
    views = [view for view, least in _VIEWS.items() if rank >= least]
    view, marks = sometimes(0.55, views) or "dense", sometimes(0.22, _MARKS)
    cast, out, gates, start = "", "", "", ""
    if function == "linear_recurrence":
        gates, start = draw.choice(_GATES), sometimes(0.4 * (not marks), ["initial"])
    elif function not in OWN_OPERATORS:
        start = sometimes(0.35, ["exclusive"] if marks else ["exclusive", "include_initial"])
    if function == "cumsum":
        cast = sometimes(0.45, _CASTS.get(dtype, [""]))
    if function not in OWN_OPERATORS:
        outs = ["dense", *(each for each in ("transposed", "last axis from 1") if each in views)]
        # Scanned again and again in place, floats would become infinite.
        may_repeat = dtype in INTEGRAL and not cast and not start and "expanded" not in view
        out = sometimes(0.15, outs + ["in place"] * 3 * may_repeat)
    options = tuple(filter(None, (sometimes(0.2, ["reverse"]), start)))
    axis = draw.randrange(rank)
    return Case(function, dtype, (1,) * rank, axis, cast, view, out, options, marks, gates=gates)


def _draw_sizes(draw: random.Random, kind: Case) -> Case:
    read = 0 if "expanded" in kind.view else ITEM_BYTES[kind.dtype]
    item_bytes = read * (1 + (kind.gates == "whole a")) + ITEM_BYTES[kind.result]
    moved = MIB * 2 ** (draw.uniform(6, 9) if draw.random() < 0.93 else draw.uniform(2, 6))
    items = int(moved / item_bytes / (2 if kind.function == "pairs" else 1))
    while prod(shape := draw.choices(_SIZES, k=len(kind.shape) - 1)) > items // 2:
        pass
    rest = items // prod(shape) + 1
    if rest > 64 and draw.random() < 0.4:
        rest += -rest % 64
    shape.insert(draw.randrange(len(kind.shape)), rest)
    has_mean = kind.marks and kind.marks not in ("mostly empty offsets", "offsets of one item")
    mean = min(draw.choice([3, 16, 200, 5000]), shape[kind.axis]) if has_mean else 1
    return replace(kind, shape=tuple(shape), mean_segment=mean)


def all_cases(seed: int = 0) -> list[Case]:
    draw = random.Random(seed)
    functions = [name for name, (count, _) in _FUNCTIONS.items() for _ in range(count)]
    kinds = [_draw_kind(draw, function) for function in functions]
    drawn = [_draw_sizes(draw, kind) for kind in kinds for _ in range(SHAPES_OF_A_KIND)]
    return [*(replace(each, group="named") for each in _named_cases()), *drawn]
