"""A call whose scanned axis is split among devices, as each of them runs it.

A shard scans its own steps from nothing, and the shards swap what those come to. Each then knows
the state that reaches it, takes that into its first item, and scans again. Under `sequential` no
shard can work ahead, so the state goes from each to the next in turn.
"""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import lax

from .._calls import (
    Array,
    Associative,
    Call,
    Gradient,
    Recurrence,
    Scan,
    items_of,
    shape_of,
    with_length,
)
from .._derivatives.associative import lines_of_starts
from .._derivatives.lines import Lines, narrowed
from .._derivatives.recurrences import unfused
from .._types import state_type
from .framework import JaxFramework, as_arrays
from .handlers import OneDevice

_OPERATORS = {
    "sum": jnp.add,
    "product": jnp.multiply,
    "maximum": jnp.maximum,
    "minimum": jnp.minimum,
    "log_sum_exp": jnp.logaddexp,
}
# A product that gets this far out stays there.
_PAST_RANGE = 1 << 29


class AcrossDevices(JaxFramework):
    """Its arrays are shards, but for offsets and states, which every device has whole."""

    def __init__(
        self, device: OneDevice, mesh_axes: tuple[str, ...], all_axes: tuple[str, ...]
    ) -> None:
        """The first split the scanned axis, and the second any axis."""
        self.device, self.mesh_axes, self.all_axes = device, mesh_axes, all_axes
        self.count, self.index = lax.axis_size(mesh_axes), lax.axis_index(mesh_axes)

    def passed_on(self, array: Array, shift: int) -> Array:
        """What the shard that is `shift` below this one gives."""
        pairs = [(each, (each + shift) % self.count) for each in range(self.count)]
        return lax.ppermute(array, self.mesh_axes, pairs)

    def roll(self, array: Array, shift: int, axis: int) -> Array:
        low, high = narrowed(array, axis, None, -shift), narrowed(array, axis, -shift, None)
        if shift > 0:
            return jnp.concatenate([self.passed_on(high, shift), low], axis)
        return jnp.concatenate([high, self.passed_on(low, shift)], axis)

    def sum_steps(self, array: Array, axis: int) -> Array:
        return lax.psum(jnp.sum(array, axis), self.mesh_axes)

    def run(self, call: Call, operands: Sequence[Any]) -> list[Array]:
        operands = [None if each is None else jnp.asarray(each) for each in as_arrays(operands)]
        if isinstance(call, Gradient):
            return unfused(self, call, operands)
        kinds: Any = {Scan: _Cumulative, Recurrence: _Recurring, Associative: _Traced}
        shard: _Shard = kinds[type(call)](self, call, operands)
        return shard.results()


def _split(number: Array) -> tuple[Array, Array]:
    """A fraction and a power of two."""
    _, power = jnp.frexp(jnp.maximum(abs(number.real), abs(number.imag)))
    return _scaled(number, -power), power.astype("int32")


def _scaled(number: Array, power: Array) -> Array:
    if not jnp.iscomplexobj(number):
        # In two halves, since 2^power itself may be out of range.
        return jnp.ldexp(jnp.ldexp(number, power // 2), power - power // 2)
    return lax.complex(_scaled(number.real, power), _scaled(number.imag, power))


def _wide_product(factors: Array, axis: int) -> tuple[Array, Array]:
    """As `_split` gives it, since a shard's own product may leave the range where no state does."""

    def times(first: Any, second: Any) -> tuple[Array, Array]:
        fraction, power = _split(first[0] * second[0])
        return fraction, jnp.clip(first[1] + second[1] + power, -_PAST_RANGE, _PAST_RANGE)

    one = jnp.ones((), factors.dtype), jnp.zeros((), "int32")
    return tuple(jnp.expand_dims(x, axis) for x in lax.reduce(_split(factors), one, times, (axis,)))


class _Shard:
    """`items` has the arrays that a state is taken into, and then any others."""

    def __init__(self, devices: AcrossDevices, call: Any, operands: Sequence[Any]) -> None:
        self.devices, self.device, self.call = devices, devices.device, call
        self.operands, self.axis = operands, call.axis
        self.shape, marks = shape_of(items_of(call, operands)), operands[-1]
        self.length, self.onward = self.shape[call.axis], -1 if call.reverse else 1
        own_marks = self._own_offsets(marks) if call.marking == "offsets" else marks
        self.lines = Lines(self.device, call, self.shape, own_marks, operands[0])
        self.lowest = self._lowest_steps(marks)
        self.heads = devices.roll(self.lowest, -1, self.axis) if call.reverse else self.lowest

    def _own_offsets(self, offsets: Array) -> Array:
        """Bad ones stay bad, so that they are reported."""
        offsets = offsets.astype(int)
        is_bad = (offsets < lax.cummax(offsets)) | (offsets > self.length * self.devices.count)
        own = jnp.clip(offsets - self.devices.index * self.length, 0, self.length)
        return jnp.where(is_bad | (offsets < 0), -1, own)

    def _lowest_steps(self, marks: Array) -> Array:
        """A mask of those that are the lowest of a segment, or of the whole line."""
        lines, steps = self.lines, jnp.arange(self.length)
        if self.call.marking == "offsets":
            is_first_marked = (marks.astype(int) == self.devices.index * self.length).any()
            within = lines.ends if lines.reverse else lines.heads
            lowest = jnp.where(lines.along_axis(steps) == 0, is_first_marked, within)
        elif self.call.marking == "keys":
            lowest = lines.along_axis(marks != self.devices.roll(marks, 1, marks.ndim - 1))
        else:
            lowest = lines.along_axis(steps < 0 if marks is None else marks != 0)
        return lowest | lines.along_axis((steps == 0) & (self.devices.index == 0))

    def whole(self, array: Array, item: Any) -> Array:
        return jnp.broadcast_to(self.device.cast(array, item), self.shape)

    def first(self, array: Array) -> Array:
        return narrowed(array, self.axis, *((-1, None) if self.call.reverse else (0, 1)))

    def last(self, array: Array) -> Array:
        return narrowed(array, self.axis, *((0, 1) if self.call.reverse else (-1, None)))

    def gathered(self, array: Array) -> Array:
        """Each shard's one step, as the steps of a line."""
        return lax.all_gather(array, self.devices.mesh_axes, axis=self.axis, tiled=True)

    def own_carry(self, states: Array) -> Array:
        """Given the state after each shard."""
        before = (self.devices.index - self.onward) % self.devices.count
        return lax.dynamic_slice_in_dim(states, before, 1, self.axis)

    def marked(self, lowest: Array | None, **changes: Any) -> tuple[Any, Array | None]:
        """The call and its marks, for this mask or the shard's own."""
        if lowest is None and not self.call.marking:
            return self.call._replace(**changes), None
        mask = self.lowest if lowest is None else lowest
        return self.call._replace(marking="flags", **changes), mask.reshape(
            mask.shape[: self.axis + 1]
        )

    def scan(self, items: Sequence[Array], lowest: Array | None = None) -> list[Array]:
        """The inclusive states, from nothing."""
        raise NotImplementedError

    def step(self, states: Sequence[Array], items: Sequence[Array]) -> list[Array]:
        """Item by item, the state after one more step."""
        raise NotImplementedError

    def after(self, mask: Array, states: Sequence[Array], items: Sequence[Array]) -> list[Array]:
        """The items, of which those in the mask have taken in their states."""
        stepped = self.step(states, items)
        taken = (jnp.where(mask, new, old) for new, old in zip(stepped, items, strict=False))
        return [*taken, *items[len(stepped) :]]

    def scan_from(self, carry: Sequence[Array], items: Sequence[Array]) -> list[Array]:
        firsts = self.after(~self.first(self.heads), carry, list(map(self.first, items)))
        place = self.length - 1 if self.call.reverse else 0
        changed = zip(items[: len(carry)], firsts, strict=False)
        own = [lax.dynamic_update_slice_in_dim(*each, place, self.axis) for each in changed]
        return self.scan([*own, *items[len(carry) :]])

    def carry(self, items: Sequence[Array], tails: Sequence[Array]) -> list[Array]:
        """The state that reaches this shard, given what each one's steps come to."""
        has_head = self.gathered(self.heads.any(self.axis, keepdims=True))
        lowest = jnp.roll(has_head, 1, self.axis) if self.call.reverse else has_head
        return list(map(self.own_carry, self.scan(list(map(self.gathered, tails)), lowest)))

    def affine_carry(self, factors: Array, tail: Array, adds_tail: bool) -> Array:
        """The same where a shard multiplies the state by its factors."""
        factors = jnp.broadcast_to(factors, with_length(factors.shape, self.axis, self.length))
        is_exact = not jnp.issubdtype(factors.dtype, jnp.inexact)
        if is_exact:
            scale: tuple[Array, ...] = (factors.prod(self.axis, factors.dtype, keepdims=True),)
        else:
            scale = _wide_product(factors, self.axis)

        def through(state: Array, shard: Any) -> tuple[Array, Array]:
            has_head, own, fraction, *power = shard
            kept = state * fraction if is_exact else _scaled(state * fraction, power[0])
            state = jnp.where(has_head, own, kept + own if adds_tail else kept)
            return state, state

        own = self.heads.any(self.axis, keepdims=True), tail, *scale
        shards = [jnp.moveaxis(self.gathered(each), self.axis, 0) for each in own]
        _, states = lax.scan(through, shards[1][0], shards, reverse=self.call.reverse)
        return self.own_carry(jnp.moveaxis(states, 0, self.axis))

    def relayed_carry(self, items: Sequence[Array], tails: Sequence[Array]) -> list[Array]:
        """The same as `carry`, from shards that take turns."""

        def passed_on(arrays: Any) -> list[Array]:
            return [self.devices.passed_on(each, self.onward) for each in arrays]

        def relay(_: int, carry: list[Array]) -> list[Array]:
            return passed_on(map(self.last, self.scan_from(carry, items)))

        return list(lax.fori_loop(2, self.devices.count, relay, passed_on(tails)))

    def in_range(self, carry: Array, items: Sequence[Array], tails: Sequence[Array]) -> list[Array]:
        """A shard that starts from nothing may meet an infinity or NaN that a loop would not."""
        is_spoilt = lax.pmax((~jnp.isfinite(carry)).any().astype("int32"), self.devices.all_axes)
        return list(lax.cond(is_spoilt, lambda: self.relayed_carry(items, tails), lambda: [carry]))

    def states(self, items: Sequence[Array]) -> list[Array]:
        tails = list(map(self.last, self.scan(items)))
        find = self.relayed_carry if self.call.sequential else self.carry
        return self.scan_from(find(items, tails), items)

    def exclusive(self, starts: Sequence[Array], states: Sequence[Array]) -> list[Array]:
        shifted = (self.devices.roll(each, self.onward, self.axis) for each in states)
        return [jnp.where(self.heads, *each) for each in zip(starts, shifted, strict=True)]

    def results(self) -> list[Array]:
        raise NotImplementedError


class _Cumulative(_Shard):
    def scan(self, items: Sequence[Array], lowest: Array | None = None) -> list[Array]:
        # The shards' own totals are added in order, so that a sum never steps down between two.
        order = self.call.sequential or lowest is not None
        state = state_type(self.call.result)
        call, flags = self.marked(lowest, result=state, exclusive=False, sequential=order)
        return self.device.run(call, (items[0], flags))

    def step(self, states: Sequence[Array], items: Sequence[Array]) -> list[Array]:
        return [_OPERATORS[self.call.operation](states[0], items[0])]

    def carry(self, items: Sequence[Array], tails: Sequence[Array]) -> list[Array]:
        if self.call.operation != "product":
            return super().carry(items, tails)
        return self.in_range(self.affine_carry(items[0], tails[0], adds_tail=False), items, tails)

    def states(self, items: Sequence[Array]) -> list[Array]:
        if self.call.operation == "product" or self.call.sequential:
            return super().states(items)
        # These need no second scan.
        own = self.scan(items)
        has_met_head = lax.cummax(self.heads.astype("int8"), self.axis, self.call.reverse)
        return self.after(has_met_head == 0, self.carry(items, [self.last(own[0])]), own)

    def results(self) -> list[Array]:
        result = self.call.result
        states = self.states(
            [self.whole(self.device.cast(self.operands[0], result), state_type(result))]
        )
        if self.call.exclusive:
            alone = self.call._replace(result=state_type(result), marking="")
            states = self.exclusive(self.device.run(alone, (self.first(states[0]), None)), states)
        return [self.device.cast(states[0], result)]


class _Recurring(_Shard):
    """Its items are `b` and `a`."""

    def _changes(self) -> dict[str, Any]:
        state = state_type(self.call.working)
        return {"result": state, "working": state, "has_final": False}

    def scan(self, items: Sequence[Array], lowest: Array | None = None) -> list[Array]:
        call, flags = self.marked(lowest, **self._changes())
        return self.device.run(call, (*items, None, flags))

    def step(self, states: Sequence[Array], items: Sequence[Array]) -> list[Array]:
        # XLA would fuse the product with the sum.
        call = self.call._replace(axis=0, marking="", **self._changes())
        return [self.device.run(call, (items[0][None], items[1], states[0], None))[0][0]]

    def carry(self, items: Sequence[Array], tails: Sequence[Array]) -> list[Array]:
        return self.in_range(self.affine_carry(items[1], tails[0], adds_tail=True), items, tails)

    def _final(self, h: Array, initial: Array | None) -> Array:
        devices, state = self.devices, state_type(self.call.working)
        if self.call.marking != "offsets":
            is_last = devices.index == (0 if self.call.reverse else devices.count - 1)
            return devices.sum_steps(jnp.where(is_last, self.last(h), 0), self.axis)
        ends = devices.roll(self.heads, -self.onward, self.axis)
        final = lax.psum(self.lines.collect(jnp.where(ends, h, 0), state), devices.mesh_axes)
        if initial is None:
            return final
        whole = Lines(self.device, self.call, self.shape, self.operands[-1], h)
        return final + whole.only_if_empty(initial, state)

    def results(self) -> list[Array]:
        (b, a, initial, _), cast = self.operands, self.device.cast
        working, state = self.call.working, state_type(self.call.working)
        a = a if jnp.issubdtype(a.dtype, jnp.inexact) else cast(a, working)
        items = [
            self.whole(cast(b, working), state),
            cast(a, state)[(None,) * (len(self.shape) - a.ndim)],
        ]
        if initial is not None:
            starts = [self.lines.spread(initial, state)]
            items = self.after(self.heads & self.lines.has_state, starts, items)
        (h,) = self.states(items)
        found = [h, self._final(h, initial)] if self.call.has_final else [h]
        return [cast(x, item) for x, (item, _) in zip(found, self.call.results(), strict=True)]


class _Traced(_Shard):
    def _run(self, call: Associative, items: Any, initial: Any, flags: Array | None) -> list[Array]:
        captured = self.call.split(self.operands)[2]
        call = call._replace(types=call.graph.states, exclusive=False)
        return self.device.run(call, (*items, *initial, *captured, flags))

    def scan(self, items: Sequence[Array], lowest: Array | None = None) -> list[Array]:
        call, flags = self.marked(lowest)
        return self._run(call, items, [None] * len(items), flags)

    def step(self, states: Sequence[Array], items: Sequence[Array]) -> list[Array]:
        call = self.call._replace(axis=0, marking="")
        return [each[0] for each in self._run(call, [x[None] for x in items], states, None)]

    def results(self) -> list[Array]:
        (elements, initial, _), types = self.call.split(self.operands), self.call.graph.states
        items = list(map(self.whole, elements, types))
        if initial[0] is not None:
            lines = lines_of_starts(self.lines, self.call)
            starts = list(map(lines.spread, initial, types))
            items = self.after(self.heads & lines.has_state, starts, items)
        states = self.states(items)
        if self.call.exclusive:
            states = self.exclusive(starts, states)
        return list(map(self.device.cast, states, self.call.types))
