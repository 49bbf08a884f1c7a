"""What Upsweep needs of an array library."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from numbers import Complex, Integral, Real
from typing import TYPE_CHECKING, Any

from .._calls import Array, Associative, Call, Number, Shape
from .._tracing.graph import Recorder
from .._types import FLOAT16, FLOAT64, TYPES, ItemType, common_type, widened_integer

if TYPE_CHECKING:
    from .._torch.repeats import Repeats


class Library(ABC):
    """`name` is always that of the argument, for an error's message."""

    title: str
    array_class: type
    has_current_stream = False
    repeats: "Repeats | None" = None

    def __init__(self) -> None:
        self._types: dict[Hashable, ItemType] = {}

    def type_of(self, name: str, array: Array) -> ItemType:
        item = self._types.get(array.dtype)
        if item is None:
            item = TYPES.get(self.name_of(array.dtype))
            if item is None:
                raise TypeError(f"{name} holds {array.dtype}, which upsweep does not scan")
            self._types[array.dtype] = item
        return item

    def type_named(self, dtype: Any) -> ItemType:
        """For the argument `dtype`."""
        try:
            return TYPES[self.name_of(dtype)]
        except (KeyError, TypeError, ValueError, SyntaxError):
            raise TypeError(f"dtype is {dtype!r}, which upsweep does not scan") from None

    def require_same_device(self, name: str, array: Array, leader_name: str, leader: Array) -> None:
        device, wanted = self.device_of(array), self.device_of(leader)
        if device is not None and wanted is not None and device != wanted:
            raise ValueError(f"{name} is on {device}, but {leader_name} is on {wanted}")

    def sum_type(self, item: ItemType) -> ItemType:
        """The type of a sum or a product of bools or integers."""
        return widened_integer(item, 64)

    def default_float(self) -> ItemType:
        return FLOAT64

    def promoted(self, a: Array, b: Array) -> ItemType:
        """The type that the library gives to `a * b`."""
        return common_type(self.type_of("a", a), self.type_of("b", b))

    def casts_twice(self, result: ItemType) -> bool:
        """Whether the library's own cast to a 16-bit float rounds to float32 first."""
        return result is not FLOAT16

    def autocasts(self, x: Array) -> bool:
        """Whether the library's own sums and products of this 16-bit `x` would give float32."""
        return False

    def if_on_host(self, array: Array) -> Array | None:
        """The items, if they can be compared now and without waiting for a GPU."""
        return None

    def as_number(self, value: Any) -> Number | None:
        """A Python number for one of any type, or of the same kind for a symbolic one."""
        if not isinstance(value, Complex):
            return None
        if isinstance(value, Integral):
            return int(value)
        return float(value) if isinstance(value, Real) else complex(value)

    def associate(
        self, call: Associative, operands: Sequence[Any], function: Callable[..., Sequence[Any]]
    ) -> list[Array]:
        """As `run`. `function` is what `trace` was given."""
        return self.run(call, operands)

    @abstractmethod
    def name_of(self, dtype: Any) -> str: ...

    @abstractmethod
    def device_of(self, array: Array) -> object:
        """None if the array goes wherever it is needed."""

    @abstractmethod
    def adopt(self, name: str, foreign: Any) -> Array:
        """Another library's array as one of this, whose stream then follows the other's."""

    @abstractmethod
    def to_host(self, array: Array) -> Array:
        """Waits, and gives an array of NumPy or PyTorch in host memory."""

    @abstractmethod
    def readable(self, name: str, array: Array) -> Array:
        """The same items in an array whose memory can be read as it is, or an error."""

    @abstractmethod
    def check_out(self, out: Any, leader_name: str, leader: Array) -> None:
        """Raises unless `out` can take a result, apart from its shape and type."""

    @abstractmethod
    def run(self, call: Call, operands: Sequence[Any], out: Array | None = None) -> list[Array]:
        """The call's results. `out` takes the first."""

    @abstractmethod
    def trace(
        self,
        function: Callable[..., Sequence[Any]],
        recorder: Recorder,
        leader: Array,
        shape: Shape,
    ) -> list[int]:
        """Calls `function(*earlier, *later)` with stand-ins, and gives its results' nodes."""
