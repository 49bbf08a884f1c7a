"""CuPy, whose allocator and current stream are those of the current device."""

from collections.abc import Callable, Sequence
from typing import Any

import cupy
import numpy

from .._calls import Array, Call, Shape
from .._tracing.graph import Recorder, refuse
from .._tracing.items import Item
from .._types import ItemType
from .mutable import MutableLibrary


class CuPy(MutableLibrary):
    title = "CuPy"
    array_class = cupy.ndarray
    has_current_stream = True

    def name_of(self, dtype: Any) -> str:
        return str(cupy.dtype(dtype).name)

    def device_of(self, array: Array) -> object:
        return f"cuda:{array.device.id}"

    def adopt(self, name: str, foreign: Any) -> Array:
        return cupy.from_dlpack(foreign)

    def to_host(self, array: Array) -> Array:
        return array.get()

    def readable(self, name: str, array: Array) -> Array:
        return array

    def dtype_for(self, item: ItemType) -> object:
        return numpy.dtype(item.name)

    def has_own_type(self, value: object) -> bool:
        return isinstance(value, cupy.ndarray | numpy.generic)

    def queue_of(self, name: str, array: Array) -> tuple[int, int]:
        return array.device.id, cupy.cuda.get_current_stream().ptr

    def address_of(self, array: Array) -> int:
        if not array.flags.c_contiguous and any(each % array.itemsize for each in array.strides):
            raise ValueError("its strides are not whole items")
        return int(array.data.ptr)

    def empty_like(self, array: Array, item: ItemType) -> Array:
        return cupy.empty_like(array, item.name)

    def empty_beside(self, array: Array, item: ItemType, shape: Shape) -> Array:
        return cupy.empty(shape, item.name)

    def run(self, call: Call, operands: Sequence[Any], out: Array | None = None) -> list[Array]:
        with operands[0].device:
            return super().run(call, operands, out)

    def trace(
        self,
        function: Callable[..., Sequence[Any]],
        recorder: Recorder,
        leader: Array,
        shape: Shape,
    ) -> list[int]:
        try:
            return super().trace(function, recorder, leader, shape)
        except TypeError as failure:
            # Only CuPy's elementwise functions let another class take over.
            if Item.__name__ in str(failure):
                refuse("calls a function that needs a whole array")
            raise


LIBRARY = CuPy()
