"""Each call on JAX's arrays as a compiled program.

XLA allocates the results and the scratch, and then lends its buffers and its stream to a callback.
The buffers are always row-major. Only the callback learns whether they are on a GPU.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import count
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy
from jax.experimental.buffer_callback import buffer_callback

from .. import _core
from .._calls import HOST, Array, Associative, Call, Recurrence, Scalar, Scan, Shape
from .._compiling.launches import launch_for
from .._compiling.programs import program_for
from .._geometry import row_major
from .._types import TYPES, ItemType, state_type
from . import precompiled
from .numpy import LIBRARY as NUMPY

_DLPACK_CPU = 1


class _Result(NamedTuple):
    item: ItemType
    shape: Shape


def _described(operand: Array | _Result | Scalar | None) -> object:
    if operand is None or isinstance(operand, Scalar):
        return operand and operand.item
    item = operand.item if isinstance(operand, _Result) else TYPES[operand.dtype.name]
    return row_major(item, operand.shape)


class _Callback:
    """Runs one call on XLA's buffers. It outlives the trace, and so holds none of its arrays."""

    def __init__(self, call: Call, on_cpu: Callable[..., None], operands: Sequence[Any]) -> None:
        described = list(map(_described, operands))
        program = program_for(call, *described)
        self.scratch_bytes = _core.scratch_bytes(program.state, program.layout)
        self._launch_on = cache(lambda device: launch_for(call, device, *described))
        self._on_cpu = on_cpu
        # Each array or result gives way to its number among the buffers, with the inputs first.
        inputs, results = count(), count(sum(isinstance(each, jax.Array) for each in operands))
        self._operands = [
            next(inputs)
            if isinstance(each, jax.Array)
            else next(results)
            if isinstance(each, _Result)
            else each
            for each in operands
        ]

    def __call__(self, context: Any, outputs: Sequence[Any], *inputs: Any) -> None:
        buffers = *inputs, *outputs
        device_type, device = outputs[0].__dlpack_device__()
        if device_type == _DLPACK_CPU:
            arrays = (
                numpy.asarray(buffers[x]) if isinstance(x, int) else x for x in self._operands
            )
            return self._on_cpu(*arrays)
        stream = context.stream

        def address_of(number: int) -> int:
            return _core.address_of(buffers[number].__dlpack__(stream=stream))

        def allocate(size: int) -> int:
            assert size <= self.scratch_bytes
            return address_of(-1)

        given = [
            address_of(x) if isinstance(x, int) else x.packed()
            for x in self._operands
            if x is not None
        ]
        run, pack, fixed, _ = self._launch_on(device)
        run(pack(*given) + fixed, stream, allocate)


def _run(call: Call, on_cpu: Callable[..., None], *operands: Any) -> list[Array]:
    """Gives an array for each `_Result` among the operands. `on_cpu` takes them all in NumPy."""
    # With jit disabled, nothing has made these JAX's.
    operands = tuple(jnp.asarray(x) if isinstance(x, numpy.ndarray) else x for x in operands)
    inputs = [each for each in operands if isinstance(each, jax.Array)]
    kinds = [jax.ShapeDtypeStruct(x.shape, x.item.name) for x in operands if isinstance(x, _Result)]
    if 0 in kinds[0].shape:
        return [jnp.zeros(each.shape, each.dtype) for each in kinds]
    callback = _Callback(call, on_cpu, operands)
    scratch = jax.ShapeDtypeStruct((callback.scratch_bytes,), "uint8")
    *results, _ = buffer_callback(callback, (*kinds, scratch), vmap_method="sequential")(*inputs)
    # shard_map takes a callback's results to be equal on all devices, which spoils gradients.
    varying = {axis for each in inputs for axis in jax.typeof(each).manual_axis_type.varying}
    varying -= jax.typeof(results[0]).manual_axis_type.varying
    return list(jax.lax.pcast(results, tuple(varying), to="varying")) if varying else results


def _cast_if_particular(array: Array, item: ItemType) -> Array:
    """XLA clamps reals that become integers, and how it rounds to 16 bits depends on the device."""
    own = TYPES[array.dtype.name]
    may_round_twice = item is not state_type(item) and own.bits >= 32 and own.name != "float32"
    is_particular = may_round_twice or (own.kind == "float" and item.rank == 1)
    return array.astype(item.name) if is_particular else array


@partial(jax.jit, static_argnums=0)
def scan(call: Scan, x: Array, marks: Array | None) -> Array:
    result = _Result(call.result, call.result_shape(x.shape))
    x = _cast_if_particular(x, call.result)
    if call.include_initial and x.size == 0:
        x, call = jnp.zeros(result.shape, x.dtype), call.as_exclusive()

    def on_cpu(x: Array, out: Array, marks: Array | None) -> None:
        precompiled.scan(NUMPY, call, x, marks, out)

    return _run(call, on_cpu, x, result, marks)[0]


@partial(jax.jit, static_argnums=(0, 1))
def recur(call: Recurrence, number: int | bytes, a: Array, b: Array, initial: Array) -> Array:
    """`number` serves where `a` is None, and is a float's bytes or an integer."""
    factor = struct.unpack("d", number)[0] if isinstance(number, bytes) else number

    def on_cpu(b: Array, a: Array | Scalar, initial: Array | None, h: Array) -> None:
        precompiled.recur(NUMPY, call, factor if isinstance(a, Scalar) else a, b, initial, h)

    factors = Scalar(state_type(call.working), factor) if a is None else a
    return _run(call, on_cpu, b, factors, initial, _Result(call.result, call.shape))[0]


@partial(jax.jit, static_argnums=0)
def associate(call: Associative, elements: Sequence[Array], others: Sequence[Array]) -> list[Array]:
    def on_cpu(*arrays: Array) -> None:
        if call.marking == "offsets":
            marks = arrays[2 * len(call.results)]
            precompiled.require_valid_offsets(NUMPY, marks, call.shape[call.axis])
        NUMPY.launch(call, HOST, 0, {f"array {index}": each for index, each in enumerate(arrays)})

    return _run(
        call, on_cpu, *elements, *(_Result(each, call.shape) for each in call.results), *others
    )
