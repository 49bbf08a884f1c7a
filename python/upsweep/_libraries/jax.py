"""JAX, whose arrays are immutable and whose stream is XLA's.

Each call is a compiled program, in which XLA allocates the result and then lends its buffers and
its stream to a callback. The buffers are always row-major.
"""

from math import prod
from typing import Any

import jax
import jax.numpy as jnp
import numpy
from jax.experimental.buffer_callback import buffer_callback

from .. import _core
from .._calls import Array, Number, Recurrence, Scan
from .._core import Marking, Operation, View
from .._types import ItemType, state_type
from .base import Library, require_gpu_part
from .mutable import run_recurrence, run_scan

_DLPACK_CPU = 1


def _views(context: Any, *buffers: Any) -> tuple[Any, ...]:
    """The stream, and then a view of each buffer that is not None."""
    stream = None if buffers[0].__dlpack_device__()[0] == _DLPACK_CPU else context.stream
    capsules = (None if each is None else each.__dlpack__(stream=stream) for each in buffers)
    return stream or 0, *(None if each is None else View(each) for each in capsules)


def _scan(call: Scan, x: Array, marks: Array | None) -> Array:
    widens = call.operation is Operation.sum and call.result.name in ("int64", "uint64")
    if not widens or jnp.issubdtype(x.dtype, jnp.floating):
        x = x.astype(call.result.name)
    shape = call.result_shape(x.shape)
    is_middle_axis = prod(shape[: call.axis]) > 1 and prod(shape[call.axis + 1 :]) > 1
    if call.include_initial and (is_middle_axis or x.size == 0):
        padding = [(0, 0)] * x.ndim
        padding[call.axis] = (1, 0) if call.reverse else (0, 1)
        x, call = jnp.pad(x, padding), call.as_exclusive()

    def callback(context: Any, *buffers: Any) -> None:
        stream, target, source, heads = _views(context, *buffers)
        has_run = run_scan(call, source, target, heads, stream)
        assert has_run

    result = jax.ShapeDtypeStruct(shape, call.result.name)
    return buffer_callback(callback, result, vmap_method="sequential")(x, marks)


def _recur(call: Recurrence, factor: Number, a: Array, b: Array, initial: Array) -> Array:
    def expanded(array: Array, item: ItemType, shape: tuple[int, ...]) -> Array:
        return None if array is None else jnp.broadcast_to(array, shape).astype(item.name)

    def callback(context: Any, *buffers: Any) -> None:
        stream, h, factors, terms, states = _views(context, *buffers)
        run_recurrence(call, factors or factor, terms, h, states, stream)

    result = jax.ShapeDtypeStruct(call.shape, call.result.name)
    return buffer_callback(callback, result, vmap_method="sequential")(
        expanded(a, call.result, call.shape),
        expanded(b, call.result, call.shape),
        expanded(initial, state_type(call.result), call.state_shape),
    )


_compiled_scan = jax.jit(_scan, static_argnums=0)
_compiled_recur = jax.jit(_recur, static_argnums=(0, 1))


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
        if item.bits > self.integer_bits():
            raise TypeError(f"dtype is {item}, which JAX has only under jax_enable_x64")
        return item

    def integer_bits(self) -> int:
        return 8 * int(jax.dtypes.canonicalize_dtype(int).itemsize)

    def default_float(self) -> ItemType:
        return self.type_named(jax.dtypes.canonicalize_dtype(float))

    def device_of(self, array: Array) -> object:
        is_placed = not isinstance(array, jax.core.Tracer) and array.committed
        return array.devices() if is_placed else None

    def adopt(self, name: str, foreign: Any) -> Array:
        # Without x64, JAX narrows what it takes in, and only on the host can the loss be seen.
        if not isinstance(foreign, numpy.ndarray):
            raise TypeError("only NumPy's can be, so convert it with jax.numpy.from_dlpack")
        narrowed = foreign.astype(jax.dtypes.canonicalize_dtype(foreign.dtype), copy=False)
        if name in Marking.__members__ and not numpy.array_equal(narrowed, foreign, equal_nan=True):
            raise ValueError("its values need 64 bits, which JAX has only under jax_enable_x64")
        return jnp.asarray(narrowed)

    def to_host(self, array: Array) -> object:
        return numpy.asarray(array)

    def readable(self, name: str, array: Array) -> Array:
        platform = _platform_of(array)
        if platform == "gpu":
            require_gpu_part(name)
        elif platform not in (None, "cpu"):
            raise ValueError(f"{name} is on a {platform}, which is not a CPU or a CUDA GPU")
        return array

    def check_out(self, out: Any, x: Array) -> None:
        raise TypeError("out cannot be given, since JAX arrays are immutable")

    def scan(self, call: Scan, x: Array, marks: Array | None, out: Array | None) -> Array:
        if call.marking is Marking.offsets and _platform_of(marks) == "cpu":
            # From within the program it would arrive later, and as a JaxRuntimeError.
            _core.validate_offsets(View(self.to_host(marks)), x.shape[0])
        return _compiled_scan(call, x, marks)

    def recur(
        self, call: Recurrence, a: Array | Number, b: Array, initial: Array | Number | None
    ) -> Array:
        if isinstance(initial, Number):
            initial = numpy.array(initial, state_type(call.result).name)
        factor, factors = (a, None) if isinstance(a, Number) else (0, a)
        return _compiled_recur(call, factor, factors, b, initial)


LIBRARY = Jax()
