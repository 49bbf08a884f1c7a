"""Item types, apart from any library's dtypes, and the rules that give a result's type."""

import math
import sys
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, eq=False)
class ItemType:
    name: str
    kind: Literal["bool", "int", "uint", "float"]
    bits: int

    def __str__(self) -> str:
        return self.name

    def holds(self, number: int | float) -> bool:
        """Whether a number is in the range of a type of 32 or 64 bits."""
        if self.kind == "float":
            greatest = sys.float_info.max if self.bits == 64 else float.fromhex("0x1.fffffep127")
            return not greatest < abs(number) < math.inf
        least = -(1 << self.bits - 1) if self.kind == "int" else 0
        return 0 <= number - least < 1 << self.bits


TYPES = {
    each.name: each
    for each in (
        ItemType("bool", "bool", 8),
        *(ItemType(f"int{bits}", "int", bits) for bits in (8, 16, 32, 64)),
        *(ItemType(f"uint{bits}", "uint", bits) for bits in (8, 16, 32, 64)),
        *(ItemType(f"float{bits}", "float", bits) for bits in (16, 32, 64)),
        ItemType("bfloat16", "float", 16),
    )
}
BFLOAT16 = TYPES["bfloat16"]
FLOAT32 = TYPES["float32"]


def widened_integer(item: ItemType, default_bits: int) -> ItemType:
    """The type of a sum of bools or integers, by the array API."""
    kind = "uint" if item.kind == "uint" else "int"
    return TYPES[f"{kind}{max(item.bits, default_bits)}"]


def common_type(first: ItemType, second: ItemType) -> ItemType:
    """A float over an integer and a signed integer over an unsigned one, and then the wider."""
    if first is not second and first.kind == second.kind == "float" and first.bits == second.bits:
        return FLOAT32
    ranks = ("bool", "uint", "int", "float")
    return max(first, second, key=lambda item: (ranks.index(item.kind), item.bits))


def state_type(item: ItemType) -> ItemType:
    return FLOAT32 if item.kind == "float" and item.bits == 16 else item
