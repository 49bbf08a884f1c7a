"""NumPy, with bfloat16 from ml_dtypes."""

from typing import Any

import numpy

from .. import _core
from .._calls import HOST, Array, Shape
from .._types import ItemType
from .managed import is_managed, wait_for_gpus
from .mutable import MutableLibrary
from .numpy_repeats import NumPyRepeats


def _has_split_strides(array: Array) -> bool:
    """A complex member of a record is aligned to half its size."""
    return array.dtype.kind == "c" and any(stride % array.itemsize for stride in array.strides)


class NumPy(MutableLibrary):
    title = "NumPy"
    array_class = numpy.ndarray
    repeats: Any

    def __init__(self) -> None:
        super().__init__()
        self.repeats = NumPyRepeats(self)

    def name_of(self, dtype: Any) -> str:
        return str(numpy.dtype(dtype).name)

    def device_of(self, array: Array) -> object:
        return "cpu"

    def adopt(self, name: str, foreign: Any) -> Array:
        return numpy.from_dlpack(foreign)

    def if_on_host(self, array: Array) -> Array | None:
        return array

    def to_host(self, array: Array) -> Array:
        return array

    def readable(self, name: str, array: Array) -> Array:
        if type(array) is not numpy.ndarray and isinstance(array, numpy.ma.MaskedArray):
            raise TypeError(f"{name} is a masked array, so fill its masked items first")
        if array.base is not None and is_managed(array):
            wait_for_gpus()
        if array.flags.aligned and array.dtype.isnative and not _has_split_strides(array):
            return array
        return array.astype(array.dtype.newbyteorder("="))

    def check_out(self, out: Any, leader_name: str, leader: Array) -> None:
        super().check_out(out, leader_name, leader)
        if not out.flags.writeable:
            raise ValueError("out is read-only")

    def dtype_for(self, item: ItemType) -> object:
        return numpy.dtype(item.name)

    def has_own_type(self, value: object) -> bool:
        return isinstance(value, numpy.ndarray | numpy.generic)

    def queue_of(self, name: str, array: Array) -> tuple[int, int]:
        return HOST, 0

    def address_of(self, array: Array) -> int:
        return _core.address_of_buffer(array)

    def empty_like(self, array: Array, item: ItemType) -> Array:
        return numpy.empty_like(array, item.name, subok=False)

    def empty_beside(self, array: Array, item: ItemType, shape: Shape) -> Array:
        return numpy.empty(shape, item.name)


LIBRARY = NumPy()
