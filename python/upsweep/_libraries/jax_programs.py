"""Each call on JAX's arrays as a compiled program.

XLA allocates the results and the scratch, and then lends its buffers and its stream to a callback.
The buffers are always row-major. Only the callback learns whether they are on a GPU.
"""

import struct
from collections.abc import Callable, Sequence
from functools import partial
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


def _run(call: Call, on_cpu: Callable[..., None], *operands: Any) -> list[Array]:
    """Gives an array for each `_Result` among the operands. `on_cpu` takes them all in NumPy."""
    # With jit disabled, nothing has made these JAX's.
    operands = tuple(jnp.asarray(x) if isinstance(x, numpy.ndarray) else x for x in operands)
    wanted = [each for each in operands if isinstance(each, _Result)]
    inputs = [each for each in operands if isinstance(each, jax.Array)]
    kinds = [jax.ShapeDtypeStruct(each.shape, each.item.name) for each in wanted]
    if 0 in wanted[0].shape:
        return [jnp.zeros(each.shape, each.dtype) for each in kinds]
    described = list(map(_described, operands))
    program = program_for(call, *described)
    # The callback outlives the trace, and so must not hold its arrays.
    roles = [jax.Array if isinstance(each, jax.Array) else each for each in operands]

    def callback(context: Any, outputs: Sequence[Any], *buffers: Any) -> None:
        read, written = iter(buffers), iter(outputs)
        device_type, device = outputs[0].__dlpack_device__()

        def each_operand(of_buffer: Callable[[Any], Any]) -> list[Any]:
            sources = (
                read if role is jax.Array else written if isinstance(role, _Result) else None
                for role in roles
            )
            return [
                role if source is None else of_buffer(next(source))
                for role, source in zip(roles, sources, strict=True)
            ]

        def address_of(buffer: Any) -> int:
            return _core.address_of(buffer.__dlpack__(stream=context.stream))

        if device_type == _DLPACK_CPU:
            return on_cpu(*each_operand(numpy.asarray))
        given = [
            each.packed() if isinstance(each, Scalar) else each
            for each in each_operand(address_of)
            if each is not None
        ]
        run, pack, fixed, _ = launch_for(call, device, *described)

        def allocate(size: int) -> int:
            assert size <= outputs[-1].shape[0]
            return address_of(outputs[-1])

        run(pack(*given) + fixed, context.stream, allocate)

    scratch = jax.ShapeDtypeStruct((_core.scratch_bytes(program.state, program.layout),), "uint8")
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
