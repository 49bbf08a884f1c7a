"""How a call's arrays are split among devices.

All are split alike along the axes that they share, so only the scanned one needs communication.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from math import prod
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental.custom_partitioning import ArrayMapping, SdyShardingRule, custom_partitioning
from jax.sharding import NamedSharding, PartitionSpec

from .._calls import Array, Call, Role, Scan, Shape, items_of, shape_of
from .._derivatives.lines import narrowed
from .carries import AcrossDevices
from .handlers import OneDevice, result_kinds

# The mesh's axes that each of a call's axes is split along.
_Splits = list[tuple[str, ...]]


def _axes_of(role: Role, call: Call, shape: Shape, own: Shape) -> list[int | None]:
    """Which of the call's axes each of an array's is. One that is broadcast is none."""
    axes: list[int | None] = list(range(len(shape)))
    if role == "steps":
        axes = axes[: call.axis + 1]
    elif role == "partials" or (role == "states" and call.marking == "offsets"):
        axes[call.axis] = None
    elif role == "states":
        del axes[call.axis]
    elif role != "items":
        return [None] * len(own)
    pairs = zip(axes[len(axes) - len(own) :], own, strict=True)
    return [axis if axis is not None and size == shape[axis] else None for axis, size in pairs]


class _Axes:
    """`of_inputs` and `of_results` have `_axes_of` for each array that a call takes and gives."""

    def __init__(self, call: Call, operands: Sequence[Any]) -> None:
        self.shape = shape_of(items_of(call, operands))

        def axes(parts: Any, arrays: Sequence[Any]) -> list[list[int | None]]:
            pairs = zip(parts, arrays, strict=True)
            return [
                _axes_of(role, call, self.shape, x.shape) for (_, role), x in pairs if x is not None
            ]

        self.of_inputs = axes(call.operands(), operands)
        self.of_results = axes(call.results(), result_kinds(call, operands))

    def splits(self, mesh: Any, specs: Sequence[Any]) -> _Splits:
        """For each axis, the first even split that any of the inputs and then the results has."""
        splits: _Splits = [()] * len(self.shape)
        for axes, spec in zip(self.of_inputs + self.of_results, specs, strict=False):
            for axis, entry in zip(axes, spec, strict=False):
                names = (entry,) if isinstance(entry, str) else tuple(entry or ())
                if axis is None or splits[axis] or {*names} & {*sum(splits, ())}:
                    continue
                if self.shape[axis] % prod(mesh.shape[name] for name in names) == 0:
                    splits[axis] = names
        return splits

    def rule(self) -> Any:
        spare = count(len(self.shape))

        def mappings(arrays: list[list[int | None]]) -> tuple[Any, ...]:
            names = ([f"axis{next(spare) if x is None else x}" for x in axes] for axes in arrays)
            return tuple(ArrayMapping(*each) for each in names)

        return SdyShardingRule(mappings(self.of_inputs), mappings(self.of_results))


def _shardings(mesh: Any, splits: _Splits, arrays: list[list[int | None]]) -> list[Any]:
    specs = ([None if x is None else splits[x] or None for x in axes] for axes in arrays)
    return [NamedSharding(mesh, PartitionSpec(*each)) for each in specs]


def with_gaps(present: Sequence[bool], arrays: Sequence[Any]) -> list[Any]:
    each = iter(arrays)
    return [next(each) if is_present else None for is_present in present]


def run_partitioned(device: OneDevice, call: Call, operands: Sequence[Any]) -> list[Array]:
    """For a program whose compiler chooses the splits."""
    if 0 in shape_of(items_of(call, operands)):
        return device.run(call, operands)
    if isinstance(call, Scan) and call.include_initial:
        # A line and its result cannot both be split evenly.
        (body,) = run_partitioned(device, call._replace(include_initial=False), operands)
        one_step = jnp.zeros_like(narrowed(body, call.axis, 0, 1))
        parts = [*run_partitioned(device, call.as_exclusive(), (one_step, None)), body]
        return [jnp.concatenate(parts[::-1] if call.reverse else parts, call.axis)]

    axes, present = _Axes(call, operands), [each is not None for each in operands]

    def run(splits: _Splits, *arrays: Array) -> list[Array]:
        scanned = splits[call.axis]
        framework = AcrossDevices(device, scanned, sum(splits, ())) if scanned else device
        return framework.run(call, with_gaps(present, arrays))

    run_whole = partial(run, [()] * len(axes.shape))

    def partition(mesh: Any, inputs: Any, results: Any) -> tuple[Any, ...]:
        if mesh.empty:
            # Without a mesh the splits have no names, so every device does all the work.
            whole = inputs[0].sharding.get_replicated(inputs[0].sharding._device_assignment)
            return mesh, run_whole, [whole] * len(results), (whole,) * len(inputs)
        splits = axes.splits(mesh, [getattr(x.sharding, "spec", ()) for x in (*inputs, *results)])
        of_results, of_inputs = (
            _shardings(mesh, splits, x) for x in (axes.of_results, axes.of_inputs)
        )
        real = [tuple(name for name in each if mesh.shape[name] > 1) for each in splits]
        return mesh, partial(run, real), of_results, tuple(of_inputs)

    partitioned = custom_partitioning(lambda *arrays: run_whole(*arrays))
    partitioned.def_partition(partition, lambda *x: partition(*x)[2], sharding_rule=axes.rule())
    return list(partitioned(*(each for each in operands if each is not None)))


def with_automatic_axes(
    function: Callable[..., list[Array]], call: Call, operands: Sequence[Any]
) -> list[Array]:
    """`function(operands)`, whose results are then split as its operands are.

    Where splits are a part of an array's type, few of JAX's functions take a split axis.
    """
    shardings = [jax.typeof(each).sharding for each in operands if each is not None]
    mesh = next((each.mesh for each in shardings if each.mesh.explicit_axes), None)
    if mesh is None:
        return function(operands)
    axes = _Axes(call, operands)
    splits = axes.splits(mesh, [each.spec for each in shardings])
    wanted = _shardings(mesh, splits, axes.of_results)
    with jax.sharding.use_abstract_mesh(mesh):
        automatic = jax.sharding.auto_axes(function, axes=mesh.explicit_axes, out_sharding=wanted)
        return list(automatic(operands))
