"""What `fn` does, with its types settled and its numbers left out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, NoReturn, TypeVar

from .._types import BOOL, ItemType, complex_type, real_type, state_type

T = TypeVar("T")

_BOOLS, _INTEGERS, _REALS, _COMPLEX = ("bool",), ("int", "uint"), ("float",), ("complex",)
# Each primitive, with the kinds of the one type that its operands have. "detach" and "custom" give
# their operand. The first has no derivative, and the second has one that cannot be traced.
PRIMITIVES: dict[str, tuple[str, ...]] = {
    name: kinds
    for kinds, names in {
        _BOOLS + _INTEGERS + _REALS + _COMPLEX: "add multiply equal absolute detach custom",
        _BOOLS + _INTEGERS + _REALS: "less less_equal maximum minimum",
        _BOOLS + _INTEGERS: "bitwise_and bitwise_or bitwise_xor invert",
        _INTEGERS + _REALS + _COMPLEX: "subtract negative power",
        _INTEGERS + _REALS: "floor_divide trunc_divide remainder fmod sign",
        _INTEGERS: "left_shift right_shift gcd lcm",
        _REALS + _COMPLEX: "divide exp log",
        _REALS: "sqrt cbrt exp2 expm1 log2 log10 log1p sin cos tan arcsin arccos arctan arctan2 "
        "sinh cosh tanh arcsinh arccosh arctanh erf erfc hypot copysign floor ceil trunc rint "
        "round logaddexp complex",
        _COMPLEX: "real imag",
    }.items()
    for name in names.split()
}
COMPARISONS = ("equal", "less", "less_equal")
# The operand of one of these is the number of a value. A constant's is a small integer itself.
LEAVES = ("earlier", "later", "captured", "constant")


class Node(NamedTuple):
    operation: str
    item: ItemType
    # Numbers of earlier nodes, except in `LEAVES`.
    operands: tuple[int, ...]


class Graph(NamedTuple):
    states: tuple[ItemType, ...]
    captured: tuple[ItemType, ...]
    nodes: tuple[Node, ...]
    results: tuple[int, ...]


def refuse_branch() -> NoReturn:
    raise TypeError(
        "fn branches on an item, so write where(condition, x, y) in place of `if`, & and | in "
        "place of `and` and `or`, and maximum and minimum in place of max and min"
    ) from None


def refuse(what: str) -> NoReturn:
    raise TypeError(
        f"fn {what}, which associative_scan cannot compile, so write it item by item with "
        "operators, where and the library's other elementwise functions"
    )


class Recorder:
    """Its methods take and give the numbers of nodes.

    A node has the type that the library would give it, but a 16-bit float is held in float32. It is
    rounded only by a cast, or to be compared with a number.
    """

    def __init__(self, items: Sequence[ItemType]) -> None:
        self.items = tuple(items)
        self.states = tuple(map(state_type, items))
        self.nodes = [
            Node(side, item, (index,))
            for side in ("earlier", "later")
            for index, item in enumerate(items)
        ]
        # Numbers and arrays of one item, with their types.
        self.captured: list[tuple[ItemType, object]] = []
        # The nodes that come from those alone.
        self.constants: set[int] = set()

    def type_of(self, node: int) -> ItemType:
        return self.nodes[node].item

    def _add(self, operation: str, item: ItemType, *operands: int) -> int:
        if operation == "captured" or self.constants.issuperset(operands):
            self.constants.add(len(self.nodes))
        self.nodes.append(Node(operation, item, operands))
        return len(self.nodes) - 1

    def capture(self, value: object, item: ItemType) -> int:
        self.captured.append((state_type(item), value))
        return self._add("captured", item, len(self.captured) - 1)

    def constant(self, number: int, item: ItemType) -> int:
        self.nodes.append(Node("constant", item, (number,)))
        return len(self.nodes) - 1

    def capture_array(self, array: object, item: ItemType, shape: Sequence[int]) -> int:
        if any(size != 1 for size in shape):
            raise TypeError(
                f"fn uses an array of shape {tuple(shape)}, but may use only single numbers, so "
                "pass the array in elems"
            )
        return self.capture(array, item)

    def promote(self, node: int, item: ItemType) -> int:
        """As `cast`, without rounding to 16 bits."""
        return node if self.type_of(node) is item else self._add("cast", item, node)

    def cast(self, node: int, item: ItemType) -> int:
        return node if self.type_of(node) is item else self._rounded(self.promote(node, item))

    def _rounded(self, node: int) -> int:
        item = self.type_of(node)
        return node if state_type(item) is item else self._add("narrow", item, node)

    def clamp_to(self, node: int, integer: ItemType) -> int:
        """The cast of a real that gives the nearest integer of that type, or 0 for NaN."""
        return self._add("clamp", integer, node)

    def bitcast(self, node: int, item: ItemType) -> int:
        if self.type_of(node).bits != item.bits:
            refuse(f"takes the bits of {self.type_of(node)} as {item}")
        return self._add("bitcast", item, node)

    def where(self, condition: int, chosen: int, other: int) -> int:
        return self._add("where", self.type_of(chosen), self.cast(condition, BOOL), chosen, other)

    def apply(self, primitive: str, *operands: int) -> int:
        item = self.type_of(operands[0])
        if item.kind not in PRIMITIVES[primitive]:
            refuse(f"applies {primitive} to {item}")
        if primitive in COMPARISONS:
            item = BOOL
            # Or a bfloat16 that was set to -1e4 would not equal it.
            if self.constants.intersection(operands):
                operands = tuple(map(self._rounded, operands))
        elif primitive in ("absolute", "real", "imag"):
            item = real_type(item)
        elif primitive == "complex":
            item = complex_type(item)
        return self._add(primitive, item, *operands)

    def finish(self, names: Sequence[str], results: Sequence[int]) -> Graph:
        """Each array of `elems` has a name, and a node that `fn` returned for it."""
        kept = []
        for name, node, item in zip(names, results, self.items, strict=True):
            if not item.can_take(self.type_of(node)):
                raise TypeError(
                    f"fn returns {self.type_of(node)} for {name}, which holds {item}, so cast "
                    "one to the other's type"
                )
            kept.append(self.promote(node, item))
        captured = tuple(item for item, _ in self.captured)
        return Graph(self.states, captured, tuple(self.nodes), tuple(kept))


def leaves_under(nodes: Sequence[Node], results: Iterable[int]) -> set[tuple[str, int]]:
    """The leaves that these nodes are worked out from, each as its operation and its operand."""
    needed, leaves = set(results), set()
    for number, (name, _, operands) in reversed(list(enumerate(nodes))):
        if number in needed and name in LEAVES:
            leaves.add((name, operands[0]))
        elif number in needed:
            needed.update(operands)
    return leaves


def closure(pairs: Iterable[tuple[T, T]]) -> set[tuple[T, T]]:
    """Where any product of matrices has entries, if each has them only at these pairs."""
    closed = set(pairs)
    while more := {(i, k) for i, j in closed for via, k in closed if via == j} - closed:
        closed |= more
    return closed


def as_states(graph: Graph, moved: Sequence[int]) -> Graph:
    """The same operator with these captured values as more states, which are equal along a line."""
    places = {index: place for place, index in enumerate(moved, len(graph.states))}
    nodes = [
        Node("later", node.item, (places[node.operands[0]],))
        if node.operation == "captured" and node.operands[0] in places
        else node
        for node in graph.nodes
    ]
    items = [graph.captured[each] for each in moved]
    results = range(len(nodes), len(nodes) + len(moved))
    nodes += [Node("later", graph.captured[index], (place,)) for index, place in places.items()]
    return Graph((*graph.states, *items), graph.captured, tuple(nodes), (*graph.results, *results))
