"""NumPy, with bfloat16 from ml_dtypes."""

from typing import Any

import numpy

from .._calls import Array, Shape
from .._core import View
from .._types import BFLOAT16, ItemType
from .managed import is_managed, wait_for_gpus
from .mutable import MutableLibrary


def _host_view(array: Array) -> View:
    if array.base is not None and is_managed(array):
        # DLPack would place it on a GPU. The buffer protocol knows only the host.
        array = numpy.asarray(memoryview(array))
    return View(array)


class NumPy(MutableLibrary):
    title = "NumPy"
    array_class = numpy.ndarray

    def name_of(self, dtype: Any) -> str:
        return str(numpy.dtype(dtype).name)

    def device_of(self, array: Array) -> object:
        return "cpu"

    def adopt(self, name: str, foreign: Any) -> Array:
        return numpy.from_dlpack(foreign)

    def if_on_host(self, array: Array) -> Array | None:
        return array

    def to_host(self, array: Array) -> object:
        return array

    def readable(self, name: str, array: Array) -> Array:
        if type(array) is not numpy.ndarray and isinstance(array, numpy.ma.MaskedArray):
            raise TypeError(f"{name} is a masked array, so fill its masked items first")
        if array.base is not None and is_managed(array):
            wait_for_gpus()
        if array.flags.aligned and array.dtype.isnative:
            return array
        return array.astype(array.dtype.newbyteorder("="))

    def check_out(self, out: Any, x: Array) -> None:
        super().check_out(out, x)
        if not out.flags.writeable:
            raise ValueError("out is read-only")

    def stream_of(self, name: str, array: Array) -> int:
        return 0

    def view(self, array: Array, stream: int) -> View:
        if self.type_of("an array", array) is not BFLOAT16:
            return _host_view(array)
        # NumPy exports it only in the guise of another type.
        view = _host_view(array.view(numpy.uint16))
        view.take_as_bfloat16()
        return view

    def empty_like(self, array: Array, item: ItemType) -> Array:
        return numpy.empty_like(array, item.name, subok=False)

    def empty_beside(self, array: Array, item: ItemType, shape: Shape) -> Array:
        return numpy.empty(shape, item.name)


LIBRARY = NumPy()
