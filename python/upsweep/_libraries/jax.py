"""JAX, whose arrays are immutable and whose stream is XLA's. `jax_programs` runs its calls."""

import struct
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy

from .. import _core
from .._calls import Array, Associative, Number, Recurrence, Scalar, Scan, Shape
from .._tracing import jaxprs
from .._tracing.graph import Recorder
from .._types import ItemType, real_type, state_type, widened_integer
from . import jax_programs
from .base import Library
from .numpy import LIBRARY as NUMPY
from .precompiled import require_valid_offsets


def _platform_of(array: Array) -> str | None:
    """None while the array is being traced."""
    return (
        None if isinstance(array, jax.core.Tracer) else str(min(array.devices(), key=id).platform)
    )


def _default_bits() -> int:
    return 8 * int(jax.dtypes.canonicalize_dtype(int).itemsize)


class Jax(Library):
    title = "JAX"
    array_class = jax.Array

    def name_of(self, dtype: Any) -> str:
        return str(numpy.dtype(dtype).name)

    def type_named(self, dtype: Any) -> ItemType:
        item = super().type_named(dtype)
        if real_type(item).bits > _default_bits():
            raise TypeError(f"dtype is {item}, which JAX has only under jax_enable_x64")
        return item

    def sum_type(self, item: ItemType) -> ItemType:
        return widened_integer(item, _default_bits())

    def default_float(self) -> ItemType:
        return self.type_named(jax.dtypes.canonicalize_dtype(float))

    def promoted(self, a: Array, b: Array) -> ItemType:
        return self.type_named(jnp.result_type(a, b))

    def if_on_host(self, array: Array) -> Array | None:
        return numpy.asarray(array) if _platform_of(array) == "cpu" else None

    def device_of(self, array: Array) -> object:
        is_placed = not isinstance(array, jax.core.Tracer) and array.committed
        return array.devices() if is_placed else None

    def adopt(self, name: str, foreign: Any) -> Array:
        # Without x64, JAX narrows what it takes in, and only on the host can the loss be seen.
        if not isinstance(foreign, numpy.ndarray):
            raise TypeError("only NumPy's can be, so convert it with jax.numpy.from_dlpack")
        # It is a copy, since the program may run after the caller has changed the array.
        with numpy.errstate(over="ignore"):
            narrowed = foreign.astype(jax.dtypes.canonicalize_dtype(foreign.dtype))
        if narrowed.itemsize < foreign.itemsize:
            if name in ("offsets", "flags", "keys"):
                is_lost = not numpy.array_equal(narrowed, foreign, equal_nan=True)
            else:
                is_lost = self.type_of(name, narrowed).excludes(foreign).any()
            if is_lost:
                raise ValueError("its values need 64 bits, which JAX has only under jax_enable_x64")
        return jnp.asarray(narrowed)

    def to_host(self, array: Array) -> Array:
        return numpy.asarray(array)

    def readable(self, name: str, array: Array) -> Array:
        platform = _platform_of(array)
        if platform == "gpu":
            # From within the program it would arrive later, and as a JaxRuntimeError.
            for device in array.sharding.addressable_devices:
                _core.raise_earlier_errors(device.local_hardware_id)
        elif platform not in (None, "cpu"):
            raise ValueError(f"{name} is on a {platform}, which is not a CPU or a CUDA GPU")
        return array

    def check_out(self, out: Any, x: Array) -> None:
        raise TypeError("out cannot be given, since JAX arrays are immutable")

    def _check_offsets_on_host(self, marking: str, marks: Array, length: int) -> None:
        if marking == "offsets" and _platform_of(marks) == "cpu":
            # From within the program it would arrive later, and as a JaxRuntimeError.
            require_valid_offsets(NUMPY, self.to_host(marks), length)

    def scan(self, call: Scan, x: Array, marks: Array | None, out: Array | None) -> Array:
        self._check_offsets_on_host(call.marking, marks, x.shape[call.axis])
        return jax_programs.scan(call, x, marks)

    def recur(
        self, call: Recurrence, a: Array | Number, b: Array, initial: Array | Number | None
    ) -> Array:
        if isinstance(initial, Number):
            initial = numpy.array(initial, state_type(call.result).name)
        if not isinstance(a, Number):
            return jax_programs.recur(call, 0, a, b, initial)
        # Programs are looked up by equality, under which -0.0 is 0.0 and a NaN is never found.
        number = struct.pack("d", a) if isinstance(a, float) else a
        return jax_programs.recur(call, number, None, b, initial)

    def trace(
        self,
        function: Callable[..., Sequence[Any]],
        recorder: Recorder,
        leader: Array,
        shape: Shape,
    ) -> list[int]:
        return jaxprs.trace(function, recorder, shape)

    def associate(
        self, call: Associative, elements: Sequence[Array], others: dict[str, Any]
    ) -> Sequence[Array]:
        self._check_offsets_on_host(call.marking, others[call.marking], call.shape[call.axis])
        # As arrays, numbers need no program of their own.
        arrays = [
            numpy.array(each.value, each.item.name) if isinstance(each, Scalar) else each
            for each in others.values()
        ]
        results: Sequence[Array] = jax_programs.associate(call, elements, arrays)
        return results


LIBRARY = Jax()
