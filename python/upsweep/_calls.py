"""What is left of a call once it has been checked, apart from its arrays.

A call has no sizes, so the same one serves a batch, a shard, or a shape that is not yet known. Its
operands are arrays, `Scalar`s or None, and those that are items broadcast to its shape.
"""

import struct
from collections.abc import Sequence
from functools import cache
from itertools import zip_longest
from typing import Any, Literal, NamedTuple, TypeAlias

from ._tracing.graph import Graph
from ._types import ItemType, state_type

# An array of whichever library the call is for.
Array: TypeAlias = Any
Number: TypeAlias = int | float | complex
Shape: TypeAlias = tuple[int, ...]
Operation: TypeAlias = Literal["sum", "product", "maximum", "minimum", "log_sum_exp"]
# What cuts lines into segments. It is empty where nothing does.
Marking: TypeAlias = Literal["", "offsets", "flags", "keys"]
# What the axes of an operand or a result mean.
#   items     The call's own, counted from the last.
#   states    The same without the scanned axis. With offsets it stays, with an entry a segment.
#   partials  The scanned axis has one entry, or with offsets one for each segment and two more.
#   steps     Those of flags or keys, which end with the scanned axis.
#   offsets   One.
#   value     It has one item.
Role: TypeAlias = Literal["items", "states", "partials", "steps", "offsets", "value"]
# Each operand's name, for errors, and its role.
Operands: TypeAlias = tuple[tuple[str, Role], ...]
Results: TypeAlias = tuple[tuple[ItemType, Role], ...]

# The number of the device whose memory is the host's.
HOST = -1


class Scalar(NamedTuple):
    """A number that reaches a kernel as an argument, and so is no part of its source."""

    item: ItemType
    # While PyTorch compiles, it may be symbolic.
    value: Any

    def packed(self) -> bytes:
        """Each part in 8 bytes."""
        if self.item.is_integral:
            return (int(self.value.real) % (1 << 64)).to_bytes(8, "little")
        if self.item.kind == "float":
            return struct.pack("d", self.value)
        return struct.pack("dd", self.value.real, self.value.imag)


def _marks(marking: Marking) -> tuple[str, Role]:
    return marking, "offsets" if marking == "offsets" else "steps"


@cache
def _several(name: str, count: int, role: Role) -> Operands:
    return tuple((name.format(index), role) for index in range(count))


class Scan(NamedTuple):
    operation: Operation
    axis: int
    result: ItemType
    exclusive: bool
    reverse: bool
    sequential: bool
    include_initial: bool
    marking: Marking
    # Whether the library casts `x` to the result by way of float32.
    casts_twice: bool

    def operands(self) -> Operands:
        return ("x", "items"), _marks(self.marking)

    def results(self) -> Results:
        return ((self.result, "items"),)

    def result_shape(self, shape: Shape) -> Shape:
        return (
            with_length(shape, self.axis, shape[self.axis] + 1) if self.include_initial else shape
        )

    def as_exclusive(self) -> "Scan":
        """The same results, once each line has been given one more item at its far end."""
        return self._replace(exclusive=True, include_initial=False)


class Recurrence(NamedTuple):
    axis: int
    result: ItemType
    reverse: bool
    sequential: bool
    marking: Marking
    # The type to which `b` is cast, and an `a` of integers. It differs from the result only where
    # that would spoil an operand.
    working: ItemType
    has_final: bool

    def operands(self) -> Operands:
        return ("b", "items"), ("a", "items"), ("initial", "states"), _marks(self.marking)

    def results(self) -> Results:
        both: Results = (self.result, "items"), (state_type(self.result), "states")
        return both[: 1 + self.has_final]


class Gradient(NamedTuple):
    """The backward pass of a recurrence, or of a product as one whose `a` is the input.

    `h` is None unless the gradient of `a` is wanted. The results are not yet summed over the axes
    along which an operand was broadcast.
    """

    # These are the forward pass's.
    axis: int
    reverse: bool
    sequential: bool
    marking: Marking
    working: ItemType
    product: Literal["", "inclusive", "exclusive"]

    # The type that it is computed in.
    state: ItemType
    conjugates: bool
    # The type of each result, or None where it is not wanted.
    for_b: ItemType | None
    for_a: ItemType | None
    for_initial: ItemType | None
    # Whether `a` is constant along the scan, so that its gradient is summed on the way.
    sums_a: bool

    def operands(self) -> Operands:
        return (
            ("h", "items"),
            ("a", "items"),
            ("the gradient of h", "items"),
            ("initial", "states"),
            ("the gradient of final", "states"),
            _marks(self.marking),
        )

    def results(self) -> Results:
        # With flags or keys, `initial` has a part of its gradient at each head.
        roles: tuple[Role, ...] = (
            "items",
            "partials" if self.sums_a else "items",
            "items" if self.marking in ("flags", "keys") else "states",
        )
        types = self.for_b, self.for_a, self.for_initial
        return tuple((item, role) for item, role in zip(types, roles, strict=True) if item)


class Associative(NamedTuple):
    graph: Graph
    axis: int
    types: tuple[ItemType, ...]
    exclusive: bool
    reverse: bool
    sequential: bool
    marking: Marking

    def operands(self) -> Operands:
        return (
            *_several("array {} of elems", len(self.types), "items"),
            *_several("part {} of initial", len(self.types), "states"),
            *_several("value {} in fn", len(self.graph.captured), "value"),
            _marks(self.marking),
        )

    def results(self) -> Results:
        return tuple((item, "items") for item in self.types)

    def split(self, operands: Sequence[Any]) -> tuple[Sequence[Any], ...]:
        """The elements, the parts of `initial`, and what `fn` captured. The marks are last."""
        count = len(self.types)
        return operands[:count], operands[count : 2 * count], operands[2 * count : -1]


class AssociativeGradient(NamedTuple):
    """The backward pass of an `Associative`, whose other fields it has.

    Its operands `before` are the states that the items met. `alone` marks the items that met none.
    With `displaces` they are instead the results, and each head is alone.
    """

    graph: Graph
    axis: int
    exclusive: bool
    reverse: bool
    sequential: bool
    marking: Marking
    displaces: bool
    # For each operand of the `Associative` but the marks: the type of its gradient, or None. All
    # have the call's shape, and that of `initial` is 0 except at heads.
    wanted: tuple[ItemType | None, ...]

    def operands(self) -> Operands:
        count = len(self.graph.states)
        return (
            *_several("array {} of elems", count, "items"),
            *_several("before {}", count, "items"),
            *_several("the gradient of result {}", count, "items"),
            ("alone", "items"),
            *_several("value {} in fn", len(self.graph.captured), "value"),
            _marks(self.marking),
        )

    def results(self) -> Results:
        return tuple((item, "items") for item in self.wanted if item)


Call: TypeAlias = Scan | Recurrence | Gradient | Associative | AssociativeGradient


def is_array(operand: object) -> bool:
    return operand is not None and type(operand) is not Scalar


def with_length(shape: Shape, axis: int, *length: int) -> Shape:
    """Without a length it drops the axis."""
    return (*shape[:axis], *length, *shape[axis + 1 :])


def is_one(size: Any) -> bool:
    """A symbolic size never broadcasts, and may not be known until the call runs."""
    return type(size) is int and size == 1


def is_same_shape(first: Shape, second: Shape) -> bool:
    if {*map(type, first), *map(type, second)} == {int}:
        return first == second
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(is_one(x) == is_one(y) and x == y for x, y in pairs)


def broadcast_shape(first: Shape, second: Shape) -> Shape | None:
    if not second or is_same_shape(first, second):
        return first
    pairs = list(zip_longest(reversed(first), reversed(second), fillvalue=1))
    if any(not is_one(one) and not is_one(other) and one != other for one, other in pairs):
        return None
    return tuple(other if is_one(one) else one for one, other in reversed(pairs))


def items_of(call: Call, operands: Sequence[Any]) -> list[Array]:
    """The arrays that give the call its shape."""
    pairs = zip(call.operands(), operands, strict=True)
    return [operand for (_, role), operand in pairs if role == "items" and is_array(operand)]


def shape_of(items: Sequence[Array]) -> Shape:
    shape: Shape | None = tuple(items[0].shape)
    for array in items[1:]:
        shape = None if shape is None else broadcast_shape(shape, tuple(array.shape))
    if shape is None:
        raise ValueError(f"the shapes {[tuple(each.shape) for each in items]} do not broadcast")
    return shape


def shape_in_role(role: Role, call: Call, shape: Shape, marks: Array | None) -> Shape:
    """That of a result, given the call's shape and its last operand."""
    if role == "items":
        return call.result_shape(shape) if isinstance(call, Scan) else shape
    if marks is None or call.marking != "offsets":
        return with_length(shape, call.axis, *[1] * (role == "partials"))
    return with_length(shape, call.axis, marks.shape[0] + (1 if role == "partials" else -1))
