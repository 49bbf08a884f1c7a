"""JAX, whose arrays are immutable and whose stream is XLA's. _jax runs its calls."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy

from .. import _core
from .._calls import Array, Associative, Call, Shape, items_of, shape_of
from .._jax import associative, primitive
from .._jax.framework import as_arrays
from .._tracing import jaxprs
from .._tracing.graph import Recorder
from .._types import BOOL, ItemType, real_type
from .base import Library
from .numpy import LIBRARY as NUMPY
from .precompiled import require_valid_offsets


def _platform_of(array: Array) -> str | None:
    """None while the array is being traced."""
    return (
        None if isinstance(array, jax.core.Tracer) else str(min(array.devices(), key=id).platform)
    )


class Jax(Library):
    title = "JAX"
    array_class = jax.Array

    def name_of(self, dtype: Any) -> str:
        return str(numpy.dtype(dtype).name)

    def type_named(self, dtype: Any) -> ItemType:
        item = super().type_named(dtype)
        if real_type(item).bits > self.sum_type(BOOL).bits:
            raise TypeError(f"dtype is {item}, which JAX has only under jax_enable_x64")
        return item

    def sum_type(self, item: ItemType) -> ItemType:
        return primitive.FRAMEWORK.sum_type(item)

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

    def check_out(self, out: Any, leader_name: str, leader: Array) -> None:
        raise TypeError("out cannot be given, since JAX arrays are immutable")

    def _arrays_for(self, call: Call, operands: Sequence[Any]) -> list[Array | None]:
        marks = operands[-1]
        if call.marking == "offsets" and _platform_of(marks) == "cpu":
            # From within the program it would arrive later, and as a JaxRuntimeError.
            length = shape_of(items_of(call, operands))[call.axis]
            require_valid_offsets(NUMPY, self.to_host(marks), length)
        return as_arrays(operands)

    def run(self, call: Call, operands: Sequence[Any], out: Array | None = None) -> list[Array]:
        results: list[Array] = primitive.run(call, self._arrays_for(call, operands))
        return results

    def associate(
        self, call: Associative, operands: Sequence[Any], function: Callable[..., Sequence[Any]]
    ) -> list[Array]:
        if not any(isinstance(each, jax.core.Tracer) for each in operands):
            return self.run(call, operands)
        return associative.run(call, self._arrays_for(call, operands), function)

    def trace(
        self,
        function: Callable[..., Sequence[Any]],
        recorder: Recorder,
        leader: Array,
        shape: Shape,
    ) -> list[int]:
        return jaxprs.trace(function, recorder, shape)


LIBRARY = Jax()
