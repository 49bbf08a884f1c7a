"""Traces `fn` for NumPy, CuPy and PyTorch, which each let another class take over a function."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn

from .._calls import Array, Scalar
from .._types import BOOL, INT64, ItemType, common_type, complex_type, state_type
from .functions import function_named
from .graph import COMPARISONS, PRIMITIVES, Recorder, refuse, refuse_branch

if TYPE_CHECKING:
    from .._libraries.mutable import MutableLibrary


class Trace:
    """One run of `fn`, under one library's rules of promotion."""

    def __init__(self, library: "MutableLibrary", leader: Array, recorder: Recorder) -> None:
        self.library, self.leader, self.recorder = library, leader, recorder
        self._usual_cuts = ("", library.gradient_cut())

    def stand_ins(self) -> list["Item"]:
        """For `*earlier, *later`."""
        return [Item(self, node) for node in range(2 * len(self.recorder.items))]

    def _type_of(self, value: Any) -> tuple[ItemType, bool]:
        """Its type, and whether that gives way to any other of its rank."""
        if isinstance(value, Item):
            if value.trace.recorder is not self.recorder:
                raise TypeError("fn uses an item that it kept from an earlier call")
            return self.recorder.type_of(value.node), False
        if self.library.has_own_type(value):
            item = self.library.type_of("a value in fn", value)
            return item, self.library.has_weak_scalars and value.ndim == 0
        if (number := self.library.as_number(value)) is None:
            refuse(f"uses a value of type {type(value).__name__}")
        if isinstance(number, int):
            return (BOOL if isinstance(value, bool) else INT64), True
        real = self.library.default_float()
        return (real if isinstance(number, float) else complex_type(real)), True

    def common_type(self, *values: Any) -> ItemType:
        types = list(map(self._type_of, values))
        if len(set(types)) == 1:
            return types[0][0]
        firm = [item for item, is_weak in types if not is_weak] or [item for item, _ in types]
        common = reduce(self.library.common_type, firm)
        for item, _ in types:
            if item.rank > common.rank:
                common = item if common.is_integral else complex_type(common)
        return common

    def node_of(self, value: Any, item: ItemType) -> int:
        """The value, promoted to this type."""
        own, _ = self._type_of(value)
        if isinstance(value, Item):
            node = value.node
        elif self.library.has_own_type(value):
            node = self.recorder.capture_array(self._operand(value, own), own, value.shape)
        else:
            # A number goes straight to the type, so that it is rounded once.
            own = own if item.rank < own.rank else item
            if own.is_integral and own.excludes(self.library.as_number(value)):
                raise ValueError(f"fn uses {value}, which is out of range for {own}")
            node = self.recorder.capture(Scalar(state_type(own), value), own)
        if (cut := self.library.gradient_cut()) not in self._usual_cuts:
            node = self.recorder.apply(cut, node)
        return self.recorder.promote(node, item)

    def _operand(self, value: Any, item: ItemType) -> Array | Scalar:
        if not isinstance(value, self.library.array_class):
            return Scalar(state_type(item), value.item())
        return self.library.captured(value, self.leader)

    def cast(self, value: Any, item: ItemType) -> "Item":
        own = self.common_type(value) if isinstance(value, Item) else item
        return Item(self, self.recorder.cast(self.node_of(value, own), item))

    def apply(self, primitive: str, *values: Any) -> "Item":
        item = self.common_type(*values)
        if item.is_integral and not {"bool", "int"} & {*PRIMITIVES[primitive]}:
            item = self.library.default_float()
        # NumPy compares an integer with any other by its value, where PyTorch would wrap it.
        compares = primitive in COMPARISONS and item.rank == 1 and not self.library.has_weak_scalars
        if compares and any(type(each) is int and item.excludes(each) for each in values):
            item = common_type(item, INT64)
        nodes = [self.node_of(each, item) for each in values]
        return Item(self, self.recorder.apply(primitive, *nodes))

    def where(self, condition: Any, chosen: Any, other: Any) -> "Item":
        item = self.common_type(chosen, other)
        nodes = self.node_of(condition, BOOL), self.node_of(chosen, item), self.node_of(other, item)
        return Item(self, self.recorder.where(*nodes))

    def call(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        return function_named(name, arguments, options)(self, *arguments, **options)

    def results(self, values: Sequence[Any]) -> list[int]:
        """A number takes the type of the array that it is returned for, if that can hold it."""
        nodes = []
        for value, item in zip(values, self.recorder.items, strict=True):
            own, is_weak = self._type_of(value)
            is_adapted = is_weak and (own.rank <= item.rank or own is INT64)
            nodes.append(self.node_of(value, item if is_adapted else own))
        return nodes


def _binary(name: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """An operator, and its reflection."""
    return (
        lambda self, other: self.trace.call(name, self, other),
        lambda self, other: self.trace.call(name, other, self),
    )


def _refusing(what: str) -> Callable[..., NoReturn]:
    return lambda *arguments, **options: refuse(what)


class Item:
    """Stands for one item of an array. To the libraries it looks like an array with no axes."""

    shape, ndim = (), 0
    # For CuPy's `zeros_like` and its kin, which cannot be taken over and so make a real array.
    flags = SimpleNamespace(c_contiguous=True, f_contiguous=True)

    def __init__(self, trace: Trace, node: int) -> None:
        self.trace, self.node = trace, node

    @property
    def dtype(self) -> object:
        return self.trace.library.dtype_for(self.trace.common_type(self))

    @property
    def device(self) -> object:
        return self.trace.leader.device

    @property
    def real(self) -> Any:
        return self.trace.call("real", self)

    @property
    def imag(self) -> Any:
        return self.trace.call("imag", self)

    def where(self, condition: Any, other: Any) -> "Item":
        return self.trace.where(condition, self, other)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        function_named(name)
        return partial(self.trace.call, name, self)

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **options: Any) -> Any:
        import numpy

        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        # A scalar to the left of an operator may have become an array.
        values = (each[()] if isinstance(each, numpy.ndarray) else each for each in arguments)
        return self.trace.call(name, *values, **options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return self.trace.call(function.__name__, *arguments, **options)

    def __cupy_override_elementwise_kernel__(
        self, kernel: Any, *arguments: Any, **options: Any
    ) -> Any:
        name = (
            kernel.name.removeprefix("cupy_").removeprefix("cupyx_scipy_").removeprefix("special_")
        )
        return self.trace.call(name, *arguments, **options)

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        options = options or {}
        items = [each for each in (*arguments, *options.values()) if isinstance(each, Item)]
        if not items:
            refuse(f"calls {function.__name__}")
        if function.__qualname__ == "TensorBase.where":
            return items[0].trace.where(arguments[1], arguments[0], *arguments[2:], **options)
        return items[0].trace.call(
            function.__name__.removeprefix("special_"), *arguments, **options
        )

    def __bool__(self) -> bool:
        refuse_branch()

    def __neg__(self) -> Any:
        return self.trace.call("negative", self)

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return self.trace.call("absolute", self)

    def __invert__(self) -> Any:
        return self.trace.call("invert", self)

    __add__, __radd__ = _binary("add")
    __sub__, __rsub__ = _binary("subtract")
    __mul__, __rmul__ = _binary("multiply")
    __truediv__, __rtruediv__ = _binary("divide")
    __floordiv__, __rfloordiv__ = _binary("floor_divide")
    __mod__, __rmod__ = _binary("remainder")
    __pow__, __rpow__ = _binary("power")
    __and__, __rand__ = _binary("bitwise_and")
    __or__, __ror__ = _binary("bitwise_or")
    __xor__, __rxor__ = _binary("bitwise_xor")
    __lshift__, __rlshift__ = _binary("left_shift")
    __rshift__, __rrshift__ = _binary("right_shift")
    __lt__, __gt__ = _binary("less")
    __le__, __ge__ = _binary("less_equal")
    __eq__, __ne__ = _binary("equal")[0], _binary("not_equal")[0]

    __matmul__ = __rmatmul__ = _refusing("multiplies matrices")
    __getitem__ = __setitem__ = __iter__ = __len__ = _refusing("indexes or unpacks an array")
    __float__ = __int__ = __complex__ = __index__ = _refusing("takes an item as a Python number")
    __array__ = _refusing("builds an array from items")
