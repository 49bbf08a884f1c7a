"""`upsweep`, the one primitive through which JAX's transforms see any call.

JAX finds gradients by transposing tangents. So a recurrence's tangent is a primitive too, whose
transpose is the one kernel of its backward pass.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax._src.dispatch import prim_requires_devices_during_lowering
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from .._calls import Array, Call, Gradient, Recurrence, Scan
from .._derivatives import cumulative, recurrences
from .._derivatives.batching import can_batch, run_batch
from .._derivatives.lines import Wanted
from .._types import ItemType, state_type
from .framework import JaxFramework, as_arrays, item_of
from .handlers import OneDevice, result_kinds
from .sharding import run_partitioned, with_automatic_axes, with_gaps

_CALL, _TANGENTS = Primitive("upsweep"), Primitive("upsweep_tangents")


def varying_alike(arrays: Sequence[Array | None]) -> list[Array | None]:
    """Under shard_map, each then varies along the mesh axes that any of them does."""

    def axes(array: Array) -> Any:
        return jax.typeof(array).manual_axis_type.varying

    every = frozenset().union(*(axes(each) for each in arrays if each is not None))
    return [
        jax.lax.pcast(each, tuple(every - axes(each)), to="varying")
        if each is not None and every - axes(each)
        else each
        for each in arrays
    ]


def _bind(primitive: Any, operands: Sequence[Array | None], **parameters: Any) -> list[Array]:
    arrays = (each for each in varying_alike(operands) if each is not None)
    present = tuple(each is not None for each in operands)
    return list(primitive.bind(*arrays, present=present, **parameters))


def _cast_if_particular(array: Array, item: ItemType) -> Array:
    """XLA clamps reals that become integers, and how it rounds to 16 bits depends on the device."""
    own = item_of(array)
    may_round_twice = item is not state_type(item) and own.bits >= 32 and own.name != "float32"
    is_particular = may_round_twice or (own.kind == "float" and item.rank == 1)
    return FRAMEWORK.cast(array, item) if is_particular else array


@partial(jax.jit, static_argnums=0, inline=True)
def run(call: Call, operands: Sequence[Array | None]) -> list[Array]:
    return with_automatic_axes(partial(FRAMEWORK.run, call), call, operands)


class _Traceable(JaxFramework):
    def run(self, call: Call, operands: Sequence[Any]) -> list[Array]:
        operands = as_arrays(operands)
        if isinstance(call, Scan):
            operands[0] = _cast_if_particular(operands[0], call.result)
        return _bind(_CALL, operands, call=call)


FRAMEWORK = _Traceable()


def _types_like(avals: Sequence[Any], kinds: Sequence[Any]) -> list[Any]:
    """They are on the inputs' mesh, and vary as those do."""
    model = next((each for each in avals if not each.sharding.mesh.empty), avals[0])
    whole = model.sharding.update(spec=jax.sharding.PartitionSpec())
    return [
        model.update(shape=x.shape, dtype=x.dtype, weak_type=False, sharding=whole) for x in kinds
    ]


def _changes(tangents: Sequence[Any]) -> list[Array | None]:
    return [None if type(x) is ad.Zero or x.dtype == jax.dtypes.float0 else x for x in tangents]


def _or_zeros(tangents: Sequence[Array | None], results: Sequence[Array]) -> list[Any]:
    pairs = zip(tangents, results, strict=True)
    return [ad.Zero(jax.typeof(y).to_tangent_aval()) if dy is None else dy for dy, y in pairs]


def _jvp_of(function: Callable[..., Any], arrays: Sequence[Array], tangents: Sequence[Any]) -> Any:
    changes = {at: each for at, each in enumerate(_changes(tangents)) if each is not None}

    def of_changing(changing: dict[int, Array]) -> Any:
        return function(*(changing.get(*each) for each in enumerate(arrays)))

    return jax.jvp(of_changing, ({at: arrays[at] for at in changes},), (changes,))


def _wanted(operands: Sequence[Any]) -> list[Wanted | None]:
    return [
        Wanted(item_of(each.aval), each.aval.shape) if ad.is_undefined_primal(each) else None
        for each in operands
    ]


def _arriving(cotangents: Sequence[Any]) -> tuple[Array, Array | None]:
    """For `h` and the final state."""
    return ad.instantiate_zeros(cotangents[0]), next(iter(_changes(cotangents[1:])), None)


def _without_gaps(present: Sequence[bool], operands: Sequence[Any]) -> list[Any]:
    return [each for each, is_present in zip(operands, present, strict=True) if is_present]


# The call.


def _call_types(*avals: Any, call: Call, present: Sequence[bool]) -> list[Any]:
    return _types_like(avals, result_kinds(call, with_gaps(present, avals)))


def _lower_call(is_gpu: bool, context: Any, *values: Any, call: Call, present: Any) -> Any:
    devices, device = context.module_context.axis_context, OneDevice(is_gpu)
    if hasattr(devices, "manual_axes"):
        is_alone = set(devices.manual_axes) == set(devices.mesh.axis_names)
    else:
        is_alone = getattr(devices, "num_devices", 1) == 1
    run_call = device.run if is_alone else partial(run_partitioned, device)
    lowered = mlir.lower_fun(
        lambda *x: run_call(call, with_gaps(present, x)), multiple_results=True
    )
    return lowered(context, *values)


def _call_jvp(arrays: Any, tangents: Any, *, call: Call, present: Sequence[bool]) -> Any:
    if isinstance(call, Gradient):
        return _jvp_of(
            lambda *x: recurrences.unfused(FRAMEWORK, call, with_gaps(present, x)), arrays, tangents
        )
    results = _CALL.bind(*arrays, call=call, present=present)
    operands, changes = with_gaps(present, arrays), with_gaps(present, _changes(tangents))[:-1]
    found: Sequence[Array | None] = [None] * len(results)
    if call.results()[0][0].is_integral or all(each is None for each in changes):
        pass
    elif isinstance(call, Scan):
        primals = operands[0], results[0], operands[1]
        found = [cumulative.tangent(FRAMEWORK, call, primals, changes[0], _recurrence_tangents)]
    else:
        # `associative.run` has a rule of its own.
        assert isinstance(call, Recurrence)
        backward, types = recurrences.backward_of(FRAMEWORK, call), [x for x, _ in call.results()]
        found = _recurrence_tangents(
            FRAMEWORK, backward, types, (results[0], *operands[1:]), changes
        )
    return results, _or_zeros(found, results)


def _transpose_call(cotangents: Any, *arrays: Any, call: Call, present: Sequence[bool]) -> Any:
    operands = with_gaps(present, arrays)
    wanted, (dy, dfinal) = _wanted(operands), _arriving(cotangents)
    if isinstance(call, Scan) and call.operation == "sum" and wanted[0]:
        found = [cumulative.gradient(FRAMEWORK, call, (None, None, operands[1]), dy, wanted[0])]
    elif isinstance(call, Recurrence) and not wanted[1]:
        backward, primals = (
            recurrences.backward_of(FRAMEWORK, call),
            (None, operands[1], None, operands[3]),
        )
        found = recurrences.gradients(FRAMEWORK, backward, primals, (dy, dfinal), wanted[:3])
    elif isinstance(call, Gradient):
        # It is linear in what arrives, so this is its own gradient at zero.
        zeros = {at: jnp.zeros(x.shape, x.item.name) for at, x in enumerate(wanted) if x}
        _, pull = jax.vjp(
            lambda given: recurrences.unfused(
                FRAMEWORK, call, [given.get(*x) for x in enumerate(operands)]
            ),
            zeros,
        )
        (by_place,) = pull(list(map(ad.instantiate_zeros, cotangents)))
        found = [by_place.get(at) for at in range(len(operands) - 1)]
    else:
        raise NotImplementedError("only sums, and recurrences in b and initial, are linear")
    return _without_gaps(present, [*found, None])


def _batch_call(arrays: Any, axes: Any, *, call: Call, present: Sequence[bool]) -> Any:
    moved = [
        x if at is None else jnp.moveaxis(x, at, 0) for x, at in zip(arrays, axes, strict=True)
    ]
    operands = with_gaps(present, moved)
    is_batched = [each is not None for each in with_gaps(present, axes)]
    if can_batch(call, operands, is_batched):
        results = run_batch(FRAMEWORK, call, operands, is_batched)
    else:
        results = jax.lax.map(
            lambda own: FRAMEWORK.run(call, [own.get(*each) for each in enumerate(operands)]),
            {at: operands[at] for at, flag in enumerate(is_batched) if flag},
        )
    return results, [0] * len(results)


# A recurrence's tangents. The operands are the primals and the changes of `recurrences.tangents`.


def _recurrence_tangents(
    framework: Any, call: Gradient, results: Sequence[ItemType], primals: Any, changes: Any
) -> list[Array]:
    if changes[1] is None:
        # It is just another recurrence, and the backward pass need not keep `h`.
        return recurrences.tangents(framework, call, results, primals, changes)
    return _bind(_TANGENTS, [*primals, *changes], call=call, results=tuple(results))


def _tangents(*arrays: Array, call: Gradient, results: Any, present: Sequence[bool]) -> list[Array]:
    operands = with_gaps(present, arrays)
    return recurrences.tangents(FRAMEWORK, call, results, operands[:4], operands[4:])


def _tangent_types(*avals: Any, call: Gradient, results: Any, present: Sequence[bool]) -> list[Any]:
    forward = Recurrence(
        call.axis, results[0], False, False, call.marking, call.state, len(results) > 1
    )
    return _types_like(avals, result_kinds(forward, with_gaps(present, avals)[:4]))


def _transpose_tangents(
    cotangents: Any, *arrays: Any, call: Gradient, results: Any, present: Any
) -> Any:
    operands = with_gaps(present, arrays)
    wanted = _wanted(operands[4:])
    found = recurrences.gradients(FRAMEWORK, call, operands[:4], _arriving(cotangents), wanted)
    return _without_gaps(present, [None] * 4 + found)


def _batch_tangents(arrays: Any, axes: Any, **parameters: Any) -> Any:
    results = jax.vmap(partial(_tangents, **parameters), tuple(axes))(*arrays)
    return results, [0] * len(results)


@partial(jax.jit, static_argnums=(0, 1))
def _compiled(primitive: Any, parameters: tuple[Any, ...], *arrays: Array) -> Any:
    return primitive.bind(*arrays, **dict(parameters))


def _run_now(primitive: Any, *arrays: Array, **parameters: Any) -> Any:
    with jax.disable_jit(False):
        return _compiled(primitive, tuple(parameters.items()), *arrays)


for _primitive in (_CALL, _TANGENTS):
    _primitive.multiple_results = True
    _primitive.def_impl(partial(_run_now, _primitive))
    # `custom_partitioning` needs them, and JAX would not look for it within a lowering.
    prim_requires_devices_during_lowering.add(_primitive)

_CALL.def_abstract_eval(_call_types)
mlir.register_lowering(_CALL, partial(_lower_call, False), platform="cpu")
mlir.register_lowering(_CALL, partial(_lower_call, True), platform="cuda")
ad.primitive_jvps[_CALL] = _call_jvp
ad.primitive_transposes[_CALL] = _transpose_call
batching.primitive_batchers[_CALL] = _batch_call

_TANGENTS.def_abstract_eval(_tangent_types)
mlir.register_lowering(_TANGENTS, mlir.lower_fun(_tangents, multiple_results=True))
ad.primitive_jvps[_TANGENTS] = lambda x, dx, **given: _jvp_of(partial(_tangents, **given), x, dx)
ad.primitive_transposes[_TANGENTS] = _transpose_tangents
batching.primitive_batchers[_TANGENTS] = _batch_tangents
