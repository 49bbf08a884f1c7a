"""The derivatives of a traced operator, as more nodes of its graph.

They are worked out forwards, so that a branch which `where` does not take cannot spoil them.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from .._types import BOOL, ItemType, complex_type, real_type, state_type
from .graph import COMPARISONS, LEAVES, Graph, Node


class _Nodes:
    """A graph's nodes, and those that are added to them."""

    def __init__(self, graph: Graph) -> None:
        self.nodes = list(graph.nodes)
        self._numbers: dict[Node, int] = {}

    def add(self, operation: str, item: ItemType, *operands: int) -> "_Value":
        node = Node(operation, item, operands)
        if node not in self._numbers:
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
        return _Value(self, self._numbers[node])


def _operator(name: str) -> tuple[Callable[..., "_Value"], Callable[..., "_Value"]]:
    """With its reflection."""
    return lambda x, y: x.apply(name, y), lambda x, y: x.like(y).apply(name, x)


class _Value:
    def __init__(self, nodes: _Nodes, number: int) -> None:
        self.nodes, self.number, self.item = nodes, number, state_type(nodes.nodes[number].item)

    def like(self, other: "_Value | int") -> "_Value":
        return other if isinstance(other, _Value) else self.nodes.add("constant", self.item, other)

    def apply(self, name: str, *others: "_Value | int") -> "_Value":
        item = BOOL if name in COMPARISONS else self.item
        if name in ("real", "imag", "complex"):
            item = complex_type(item) if name == "complex" else real_type(item)
        return self.nodes.add(name, item, self.number, *(self.like(x).number for x in others))

    def where(self, condition: "_Value", other: "_Value | int") -> "_Value":
        numbers = condition.number, self.number, self.like(other).number
        return self.nodes.add("where", self.item, *numbers)

    def zero_where(self, condition: "_Value") -> "_Value":
        return self.like(0).where(condition, self)

    def __neg__(self) -> "_Value":
        return self.apply("negative")

    __add__, __radd__ = _operator("add")
    __sub__, __rsub__ = _operator("subtract")
    __mul__, __rmul__ = _operator("multiply")
    __truediv__, __rtruediv__ = _operator("divide")


def _is_zero(x: _Value) -> _Value:
    return x.apply("equal", 0)


def _log(x: _Value, number: int) -> _Value:
    return x.like(number).apply("log")


def _bell(x: _Value) -> _Value:
    pi = x.like(-1).apply("arccos")
    return 2 / pi.apply("sqrt") * (-x * x).apply("exp")


def _shares(x: _Value, y: _Value, of_x: _Value) -> tuple[_Value, _Value]:
    """Equal operands share a gradient evenly, as in PyTorch."""
    share = (x.like(1) / 2).where(x.apply("equal", y), of_x)
    return share, 1 - share


def _log_shares(x: _Value, y: _Value) -> list[_Value]:
    # Neither is worked out from the other, which may be nearly 1.
    return [_shares(u, v, 1 / (1 + (v - u).apply("exp")))[0] for u, v in ((x, y), (y, x))]


# From a node's value and its operands, to its slope in each of those.
_SLOPES: dict[str, Callable[..., Sequence[_Value | int]]] = {
    "add": lambda r, x, y: (1, 1),
    "subtract": lambda r, x, y: (1, -1),
    "negative": lambda r, x: (-1,),
    "multiply": lambda r, x, y: (y, x),
    "divide": lambda r, x, y: (1 / y, -r / y),
    "power": lambda r, x, y: (
        (y * x.apply("power", y - 1)).zero_where(_is_zero(y)),
        (r * x.apply("log")).zero_where(_is_zero(x)),
    ),
    "remainder": lambda r, x, y: (1, -x.apply("floor_divide", y)),
    "fmod": lambda r, x, y: (1, -x.apply("trunc_divide", y)),
    "maximum": lambda r, x, y: _shares(x, y, x.like(1).zero_where(x.apply("less", y))),
    "minimum": lambda r, x, y: _shares(x, y, x.like(1).zero_where(y.apply("less", x))),
    "logaddexp": lambda r, x, y: _log_shares(x, y),
    "hypot": lambda r, x, y: (x / r, y / r),
    "arctan2": lambda r, x, y: (y / (x * x + y * y), -x / (x * x + y * y)),
    "copysign": lambda r, x, y: (x.apply("sign") * r.apply("sign"), 0),
    "absolute": lambda r, x: (x.apply("sign"),),
    "sqrt": lambda r, x: (1 / (2 * r),),
    "cbrt": lambda r, x: (1 / (3 * r * r),),
    "exp": lambda r, x: (r,),
    "exp2": lambda r, x: (r * _log(x, 2),),
    "expm1": lambda r, x: (x.apply("exp"),),
    "log": lambda r, x: (1 / x,),
    "log2": lambda r, x: (1 / (x * _log(x, 2)),),
    "log10": lambda r, x: (1 / (x * _log(x, 10)),),
    "log1p": lambda r, x: (1 / (1 + x),),
    "sin": lambda r, x: (x.apply("cos"),),
    "cos": lambda r, x: (-x.apply("sin"),),
    "tan": lambda r, x: (1 + r * r,),
    "arcsin": lambda r, x: (1 / (1 - x * x).apply("sqrt"),),
    "arccos": lambda r, x: (-1 / (1 - x * x).apply("sqrt"),),
    "arctan": lambda r, x: (1 / (1 + x * x),),
    "sinh": lambda r, x: (x.apply("cosh"),),
    "cosh": lambda r, x: (x.apply("sinh"),),
    "tanh": lambda r, x: (1 - r * r,),
    "arcsinh": lambda r, x: (1 / x.apply("hypot", 1),),
    "arccosh": lambda r, x: (1 / (x * x - 1).apply("sqrt"),),
    "arctanh": lambda r, x: (1 / (1 - x * x),),
    "erf": lambda r, x: (_bell(x),),
    "erfc": lambda r, x: (-_bell(x),),
}
_STEPWISE = "floor ceil trunc rint round sign floor_divide trunc_divide bitcast detach".split()


def _tangent(name: str, r: _Value, xs: list[_Value], dxs: list[_Value | None]) -> _Value | None:
    """None stands for a zero that no value of the items can change."""
    if name == "custom":
        raise NotImplementedError(
            "fn calls a torch.autograd.Function, whose derivative associative_scan cannot compile, "
            "so write it with detach, as in x + (x.round() - x).detach()"
        )
    if name in _STEPWISE:
        return None
    full = [x.like(0) if dx is None else dx for x, dx in zip(xs, dxs, strict=True)]
    if name in ("cast", "narrow"):
        return r.nodes.add("cast", r.item, full[0].number)
    if name == "where":
        return full[1].where(xs[0], full[2])
    if name in ("real", "imag", "complex"):
        return full[0].apply(name, *full[1:])
    if name == "absolute" and xs[0].item.kind == "complex":
        re, im = (xs[0].apply(part) * full[0].apply(part) for part in ("real", "imag"))
        return ((re + im) / r).zero_where(_is_zero(r))
    terms = [
        # A slope may be infinite where `where` has cut the tangent off.
        (dx * slope).zero_where(_is_zero(dx)) if isinstance(slope, _Value) else dx * slope
        for dx, slope in zip(dxs, _SLOPES[name](r, *xs), strict=True)
        if dx is not None
    ]
    return sum(terms[1:], terms[0])


def _pushed(
    graph: Graph, nodes: _Nodes, seeds: dict[tuple[str, int], _Value]
) -> list[_Value | None]:
    """The tangents of the results, given those of some leaves."""
    tangents: list[_Value | None] = []
    for number, (name, item, operands) in enumerate(graph.nodes):
        if name in LEAVES:
            tangents.append(seeds.get((name, operands[0])))
            continue
        dxs, xs = [tangents[each] for each in operands], [_Value(nodes, each) for each in operands]
        has_none = item.is_integral or not any(dxs)
        tangents.append(None if has_none else _tangent(name, _Value(nodes, number), xs, dxs))
    return [tangents[each] for each in graph.results]


def differentiable(items: Iterable[ItemType]) -> list[int]:
    return [index for index, item in enumerate(items) if not item.is_integral]


def with_tangents(graph: Graph) -> Graph:
    """The operator on dual numbers, which is associative if the operator is.

    The tangents of the `differentiable` states follow the states, and likewise what it captured.
    """
    nodes, seeds = _Nodes(graph), {}
    leaves = ("earlier", graph.states), ("later", graph.states), ("captured", graph.captured)
    for name, items in leaves:
        for place, index in enumerate(differentiable(items), len(items)):
            seeds[name, index] = nodes.add(name, items[index], place)
    pushed, own = _pushed(graph, nodes, seeds), differentiable(graph.states)
    results = [
        (pushed[each] or nodes.add("constant", graph.states[each], 0)).number for each in own
    ]
    return Graph(
        (*graph.states, *(graph.states[each] for each in own)),
        (*graph.captured, *(graph.captured[each] for each in differentiable(graph.captured))),
        tuple(nodes.nodes),
        (*graph.results, *results),
    )


class Part(NamedTuple):
    """A real number, or one part of a complex one, in a state or among the captured values."""

    member: int
    is_imaginary: bool


def parts_of(items: Sequence[ItemType]) -> list[Part]:
    return [
        Part(index, is_imaginary)
        for index in differentiable(items)
        for is_imaginary in (False, True)[: 1 + (items[index].kind == "complex")]
    ]


def jacobian(graph: Graph) -> tuple[tuple[Node, ...], dict[tuple[Part, str, Part], int]]:
    """More nodes, and among them the slope of each part of the result in each part of a leaf.

    A key has the result's part, "earlier", "later" or "captured", and that one's part. Slopes that
    are always zero are left out.
    """
    nodes, slopes = _Nodes(graph), {}
    for name in ("earlier", "later", "captured"):
        items = graph.captured if name == "captured" else graph.states
        for source in parts_of(items):
            seed: Any = nodes.add("constant", items[source.member], 1)
            if source.is_imaginary:
                seed = seed.apply("imag").apply("complex", 1)
            pushed = _pushed(graph, nodes, {(name, source.member): seed})
            for part in parts_of(graph.states):
                if (slope := pushed[part.member]) is not None:
                    if slope.item.kind == "complex":
                        slope = slope.apply("imag" if part.is_imaginary else "real")
                    slopes[part, name, source] = slope.number
    return tuple(nodes.nodes), slopes
