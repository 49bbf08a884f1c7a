"""Item types, apart from any library's dtypes, and the rules that give a result's type."""

import math
import sys
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, eq=False)
class ItemType:
    name: str
    kind: Literal["bool", "int", "uint", "float"]
    bits: int

    def __str__(self) -> str:
        return self.name

    def excludes(self, values: Any) -> Any:
        """Whether a number, or each item of an array, is outside a type of 32 or 64 bits."""
        if self.kind == "float":
            greatest = sys.float_info.max if self.bits == 64 else float.fromhex("0x1.fffffep127")
            return (abs(values) > greatest) & (abs(values) < math.inf)
        least = -(1 << self.bits - 1) if self.kind == "int" else 0
        return (values < least) | (values >= least + (1 << self.bits))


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
FLOAT64 = TYPES["float64"]


def widened_integer(item: ItemType, default_bits: int) -> ItemType:
    """The type of a sum of bools or integers, by the array API."""
    kind = "uint" if item.kind == "uint" else "int"
    return TYPES[f"{kind}{max(item.bits, default_bits)}"]


def common_type(first: ItemType, second: ItemType) -> ItemType:
    """NumPy's promotion: the narrowest type that holds both, or float64 if there is none."""
    ranks = ("bool", "uint", "int", "float")
    low, high = sorted((first, second), key=lambda item: (ranks.index(item.kind), item.bits))
    if low is high or low.kind == "bool" or low.bits < high.bits:
        return high
    return TYPES.get(f"{high.kind}{2 * low.bits}", FLOAT64)


def state_type(item: ItemType) -> ItemType:
    return FLOAT32 if item.kind == "float" and item.bits == 16 else item
