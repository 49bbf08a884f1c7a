"""A call on one device, as a custom call of XLA's. src/in_xla.hpp has the other side.

XLA allocates the results and the scratch. Its buffers are always row-major.
"""

import ctypes
from collections.abc import Sequence
from math import prod
from typing import Any

import jax
import jax.numpy as jnp
import numpy

from .. import _core
from .._calls import Array, Call, Gradient, Recurrence, Scan, items_of, shape_in_role, shape_of
from .._compiling.launches import planned_on
from .._compiling.programs import program_for
from .._derivatives.recurrences import unfused
from .._descriptions import from_text, to_text
from .._geometry import Strided, row_major
from .._libraries.numpy import LIBRARY as NUMPY
from .framework import JaxFramework, as_arrays, item_of

_CHECKED, _RECORDED = "upsweep", "upsweep_recorded"
jax.ffi.register_ffi_target(_CHECKED, _core.xla_on_cpu, "cpu")
jax.ffi.register_ffi_target(_CHECKED, _core.xla_on_gpu, "CUDA")
jax.ffi.register_ffi_target(_RECORDED, _core.xla_on_gpu_or_record, "CUDA")


def _view(array: Strided, address: int) -> Array:
    size = prod(array.shape) * array.item.bits // 8
    memory: Any = (ctypes.c_char * size).from_address(address) if size else bytearray()
    return numpy.frombuffer(memory, array.item.name).reshape(array.shape)


def run_on_cpu(text: str, addresses: Sequence[int]) -> None:
    (call, *described), each = from_text(text), iter(addresses)
    arrays = [None if own is None else _view(own, next(each)) for own in described]
    count = len(call.operands())
    NUMPY.run_into(call, arrays[:count], arrays[count:])


def plan_for_gpu(text: str, device: int) -> tuple[_core.Launch, bytes]:
    program = program_for(*from_text(text))
    return planned_on(device, program), program.fixed


def result_kinds(call: Call, operands: Sequence[Any]) -> list[jax.ShapeDtypeStruct]:
    shape = shape_of(items_of(call, operands))
    return [
        jax.ShapeDtypeStruct(shape_in_role(role, call, shape, operands[-1]), item.name)
        for item, role in call.results()
    ]


class OneDevice(JaxFramework):
    def __init__(self, is_gpu: bool) -> None:
        self._is_gpu = is_gpu

    def run(self, call: Call, operands: Sequence[Any]) -> list[Array]:
        operands = [None if each is None else jnp.asarray(each) for each in as_arrays(operands)]
        kinds = result_kinds(call, operands)
        if 0 in shape_of(items_of(call, operands)):
            return self._run_without_items(call, operands, kinds)
        if isinstance(call, Gradient) and not self._is_gpu:
            # The package has no loops for it, and a CPU needs no compiler.
            return unfused(self, call, operands)
        described = [
            x if x is None else row_major(item_of(x), x.shape) for x in (*operands, *kinds)
        ]
        target, scratch = _CHECKED, []
        if self._is_gpu:
            size = program_for(call, *described).scratch_bytes
            scratch = [jax.ShapeDtypeStruct((size,), "uint8")]
            # A replay could not raise the bad offsets of an earlier one.
            target = _CHECKED if call.marking == "offsets" else _RECORDED
        custom_call = jax.ffi.ffi_call(target, [*kinds, *scratch])
        arrays = (each for each in operands if each is not None)
        return list(custom_call(*arrays, call=to_text(call, *described))[: len(kinds)])

    def _run_without_items(self, call: Call, operands: Sequence[Any], kinds: Any) -> list[Array]:
        results = [jnp.zeros(each.shape, each.dtype) for each in kinds]
        if isinstance(call, Scan) and results[0].size > 0:
            # An exclusive scan of single items writes the identity, whatever it reads.
            return self.run(call.as_exclusive(), (results[0], None))
        # A state passes through a line that has no steps, and so does its gradient.
        item, role = call.results()[-1]
        if (
            isinstance(call, Recurrence | Gradient)
            and role == "states"
            and operands[-2] is not None
        ):
            results[-1] = jnp.broadcast_to(self.cast(operands[-2], item), kinds[-1].shape)
        return results
