"""Item types, apart from any library's dtypes, and the rules that give a result's type."""

import math
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from . import _core

_GREATEST = {
    "float16": 65504.0,
    "bfloat16": float.fromhex("0x1.fep127"),
    "float32": float.fromhex("0x1.fffffep127"),
    "float64": sys.float_info.max,
}
_RANKS = {"bool": 0, "uint": 1, "int": 1, "float": 2, "complex": 3}


@dataclass(frozen=True, eq=False)
class ItemType:
    name: str
    kind: Literal["bool", "int", "uint", "float", "complex"]
    bits: int

    def __str__(self) -> str:
        return self.name

    @cached_property
    def rank(self) -> int:
        """Orders bools, integers, reals and complex numbers."""
        return _RANKS[self.kind]

    @cached_property
    def is_integral(self) -> bool:
        return self.kind in ("bool", "int", "uint")

    @cached_property
    def alignment(self) -> int:
        return self.bits // (16 if self.kind == "complex" else 8)

    @cached_property
    def in_core(self) -> _core.Item:
        return _core.Item("bfloat" if self.name == "bfloat16" else self.kind, self.bits // 8)

    @property
    def greatest(self) -> float:
        """The highest finite value of a real type."""
        return _GREATEST[self.name]

    def excludes(self, values: Any) -> Any:
        """Whether a real number, or each item of an array, is outside a state of this type."""
        if not self.is_integral:
            greatest = real_type(self).greatest
            return (abs(values) > greatest) & (abs(values) < math.inf)
        least = -(1 << self.bits - 1) if self.kind == "int" else 0
        return (values < least) | (values >= least + (2 if self.kind == "bool" else 1 << self.bits))

    def can_take(self, other: "ItemType") -> bool:
        """Whether values of the other type lose nothing here but rounding."""
        if not self.is_integral:
            return self.rank >= other.rank
        return common_type(self, other) is self


TYPES = {
    each.name: each
    for each in (
        ItemType("bool", "bool", 8),
        *(ItemType(f"int{bits}", "int", bits) for bits in (8, 16, 32, 64)),
        *(ItemType(f"uint{bits}", "uint", bits) for bits in (8, 16, 32, 64)),
        *(ItemType(f"float{bits}", "float", bits) for bits in (16, 32, 64)),
        ItemType("bfloat16", "float", 16),
        *(ItemType(f"complex{bits}", "complex", bits) for bits in (64, 128)),
    )
}
BOOL = TYPES["bool"]
INT64 = TYPES["int64"]
FLOAT16 = TYPES["float16"]
FLOAT32 = TYPES["float32"]
FLOAT64 = TYPES["float64"]


def rank_of_number(number: complex) -> int:
    """As `ItemType.rank`, with bools among the integers."""
    return _RANKS["int" if isinstance(number, int) else type(number).__name__]


def widened_integer(item: ItemType, default_bits: int) -> ItemType:
    """The type of a sum of bools or integers, by the array API."""
    kind = "uint" if item.kind == "uint" else "int"
    return TYPES[f"{kind}{max(item.bits, default_bits)}"]


def real_type(item: ItemType) -> ItemType:
    """That of a complex number's parts."""
    return TYPES[f"float{item.bits // 2}"] if item.kind == "complex" else item


def complex_type(real: ItemType) -> ItemType:
    return TYPES[f"complex{2 * max(real.bits, 32)}"]


def common_type(first: ItemType, second: ItemType) -> ItemType:
    """NumPy's promotion: the narrowest type that holds both, or float64 if there is none."""
    if "complex" in (first.kind, second.kind):
        return complex_type(common_type(real_type(first), real_type(second)))
    ranks = ("bool", "uint", "int", "float")
    low, high = sorted((first, second), key=lambda item: (ranks.index(item.kind), item.bits))
    if low is high or low.kind == "bool" or low.bits < high.bits:
        return high
    return TYPES.get(f"{high.kind}{2 * low.bits}", FLOAT64)


def state_type(item: ItemType) -> ItemType:
    return FLOAT32 if item.kind == "float" and item.bits == 16 else item
