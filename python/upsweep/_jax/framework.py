"""JAX's part in the derivatives that it shares with PyTorch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy

from .._calls import Array, Call, Scalar, Shape
from .._types import TYPES, ItemType, widened_integer


def as_arrays(operands: Sequence[Any]) -> list[Array | None]:
    """As arrays, numbers need no program of their own."""
    return [
        numpy.array(each.value, each.item.name) if isinstance(each, Scalar) else each
        for each in operands
    ]


def item_of(array: Array) -> ItemType:
    return TYPES[array.dtype.name]


class JaxFramework(ABC):
    xp = jnp
    conjugates = False

    @abstractmethod
    def run(self, call: Call, operands: Sequence[Any]) -> list[Array]: ...

    def type_of(self, name: str, array: Array) -> ItemType:
        return item_of(array)

    def sum_type(self, item: ItemType) -> ItemType:
        return widened_integer(item, 8 * jax.dtypes.canonicalize_dtype(int).itemsize)

    def cast(self, array: Array, item: ItemType) -> Array:
        is_dropped = item.kind != "complex" and jnp.iscomplexobj(array)
        return jnp.asarray(jnp.real(array) if is_dropped else array, item.name)

    def full(self, shape: Shape, number: Scalar, beside: Array) -> Array:
        return jnp.full(shape, number.value, number.item.name)

    def roll(self, array: Array, shift: int, axis: int) -> Array:
        return jnp.roll(array, shift, axis)

    def broadcast(self, array: Array, shape: Shape) -> Array:
        return jnp.broadcast_to(array, shape)

    def swap_axes(self, array: Array, first: int, second: int) -> Array:
        return jnp.swapaxes(array, first, second)

    def sum_steps(self, array: Array, axis: int) -> Array:
        return jnp.sum(array, axis)
