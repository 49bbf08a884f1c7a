"""CuPy, whose allocator and current stream are those of the current device."""

from typing import Any

import cupy

from .._calls import Array, Number, Recurrence, Scan, Shape
from .._core import View
from .._types import ItemType
from .base import LEGACY_STREAM, require_gpu_part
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

    def to_host(self, array: Array) -> object:
        return array.get()

    def readable(self, name: str, array: Array) -> Array:
        return array

    def stream_of(self, name: str, array: Array) -> int:
        require_gpu_part(name)
        return int(cupy.cuda.get_current_stream().ptr) or LEGACY_STREAM

    def view(self, array: Array, stream: int) -> View:
        return View(array.__dlpack__(stream=stream))

    def empty_like(self, array: Array, item: ItemType) -> Array:
        return cupy.empty_like(array, item.name)

    def empty_beside(self, array: Array, item: ItemType, shape: Shape) -> Array:
        return cupy.empty(shape, item.name)

    def assign(self, target: Array, source: Array) -> None:
        if source.dtype == cupy.bool_:
            # CuPy's own cast takes a bool's byte for its value.
            source = source.view(cupy.uint8) != 0
        target[...] = source

    def scan(self, call: Scan, x: Array, marks: Array | None, out: Array | None) -> Array:
        with x.device:
            return super().scan(call, x, marks, out)

    def recur(
        self, call: Recurrence, a: Array | Number, b: Array, initial: Array | Number | None
    ) -> Array:
        with b.device:
            return super().recur(call, a, b, initial)


LIBRARY = CuPy()
