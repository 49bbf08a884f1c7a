"""The derivatives of an `associative_scan` of JAX's arrays.

JAX itself differentiates `fn`, so any rules of the caller's own hold. The tangents then follow a
linear recurrence, with a matrix of slopes for each step, which JAX knows how to transpose.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_derivatives import SymbolicZero

from .._calls import Array, Associative, Shape, items_of, shape_of
from .._derivatives.associative import lines_of, lines_of_starts, states_met, unrounded
from .._derivatives.lines import Lines
from .._tracing.graph import Recorder, closure, leaves_under
from .._tracing.tangents import Part, differentiable, parts_of
from .._types import ItemType, real_type
from .framework import item_of
from .primitive import FRAMEWORK, varying_alike
from .sharding import with_automatic_axes

# A sparse matrix, by row and column.
_Slopes = dict[tuple[Part, Part], Array]


def _part_of(arrays: Sequence[Array], part: Part) -> Array:
    return arrays[part.member].imag if part.is_imaginary else arrays[part.member].real


def _times(slopes: _Slopes, vector: dict[Part, Array], row: Part) -> Any:
    return sum(slope * vector[of] for (to, of), slope in slopes.items() if to == row)


def _recur(lines: Lines, slopes: _Slopes, vector: dict[Part, Array], reverse: bool) -> Any:
    """`state[t] = slopes[t] @ state[t - 1] + vector[t]`, as a scan of affine maps."""
    links, parts = sorted(closure(slopes)), list(vector)
    item = item_of(vector[parts[0]])
    recorder = Recorder([item] * (len(links) + len(parts)))
    nodes = iter(range(len(recorder.nodes)))
    first, then = ({key: next(nodes) for key in (*links, *parts)} for _ in range(2))

    def product(to: Part, column: Callable[[Part], Any], *start: int) -> int:
        vias = (x for x in parts if (to, x) in then and column(x) in first)
        terms = [*start, *(recorder.apply("multiply", then[to, x], first[column(x)]) for x in vias)]
        while len(terms) > 1:
            terms.append(recorder.apply("add", terms.pop(), terms.pop()))
        return terms[0] if terms else recorder.constant(0, item)

    results = [product(to, lambda via, of=of: (via, of)) for to, of in links]  # type: ignore[misc]
    results += [product(to, lambda via: via, then[to]) for to in parts]
    graph = recorder.finish(["a slope"] * len(results), results)
    call = Associative(
        graph, lines.axis, graph.states, False, reverse, lines.sequential, lines.marking
    )
    elements = [*(slopes.get(each, lines.full(0, item)) for each in links), *vector.values()]
    found = FRAMEWORK.run(call, (*elements, *[None] * len(elements), lines.marks))
    return dict(zip(parts, found[len(links) :], strict=True))


def _solve(lines: Lines, slopes: _Slopes, forcing: dict[Part, Array]) -> dict[Part, Array]:
    """The tangents of parts that depend on each other. The slopes are 0 at heads."""
    if not slopes:
        return forcing
    if len(forcing) == 1:
        ((part, terms),) = forcing.items()
        return {part: lines.recur(item_of(terms), slopes[part, part], terms)[0]}

    def differences(states: dict[Part, Array]) -> dict[Part, Array]:
        before = {part: lines.earlier_or(0, x) for part, x in states.items()}
        return {part: each - _times(slopes, before, part) for part, each in states.items()}

    transposed = {(of, to): lines.later(slope) for (to, of), slope in slopes.items()}
    solved: dict[Part, Array] = jax.lax.custom_linear_solve(
        differences,
        forcing,
        lambda _, vector: _recur(lines, slopes, vector, lines.reverse),
        lambda _, vector: _recur(lines, transposed, vector, not lines.reverse),
    )
    return solved


class _Linearised:
    """`fn` near the states and items that it met, with each complex number as two reals."""

    def __init__(self, call: Associative, jaxpr: Any, constants: Any, operands: Any, results: Any):
        self.call, self.jaxpr, self.constants = call, jaxpr, constants
        self.lines, self.states = lines_of(FRAMEWORK, call, operands), call.graph.states
        self.parts = parts_of(self.states)
        self.real = max(
            (real_type(self.states[x.member]) for x in self.parts), key=lambda x: x.bits
        )
        self.results = unrounded(FRAMEWORK, call, operands, results)
        self.items = self.whole(operands)
        before, self.alone = states_met(self.lines, call, operands, self.results)
        # Nothing of another segment may reach an item's slopes.
        self.before = [jnp.where(self.alone, *x) for x in zip(self.items, before, strict=True)]

    def whole(self, arrays: Sequence[Array]) -> list[Array]:
        pairs = zip(arrays, self.states, strict=False)
        return [jnp.broadcast_to(FRAMEWORK.cast(*each), self.lines.shape) for each in pairs]

    def evaluate(self, before: Any, items: Any, constants: Any) -> dict[Part, Array]:
        inputs = zip(varying_alike([*before, *items]), self.jaxpr.invars, strict=True)
        typed = (FRAMEWORK.cast(each, item_of(variable.aval)) for each, variable in inputs)
        return self.as_parts(jax.core.eval_jaxpr(self.jaxpr, constants, *typed))

    def as_parts(self, arrays: Sequence[Array]) -> dict[Part, Array]:
        whole = self.whole(varying_alike([*arrays, self.results[0]]))
        return {x: FRAMEWORK.cast(_part_of(whole, x), self.real) for x in self.parts}

    def from_parts(self, parts: dict[Part, Array], others: Sequence[Array]) -> list[Array]:
        """`others` has the arrays of integers."""
        arrays = list(others)
        for index in differentiable(self.states):
            own = [each for part, each in parts.items() if part.member == index]
            arrays[index] = jax.lax.complex(*own) if len(own) == 2 else own[0]
            arrays[index] = FRAMEWORK.cast(arrays[index], self.states[index])
        return arrays

    def slopes(self) -> _Slopes:
        """Those in the state before, by reverse mode, which is all that `custom_vjp` allows."""

        def of_state(row: Part, state: dict[Part, Array]) -> Array:
            return self.evaluate(self.from_parts(state, self.before), self.items, self.constants)[
                row
            ]

        found: _Slopes = {}
        graph = self.call.graph
        for row in self.parts:
            leaves = leaves_under(graph.nodes, [graph.results[row.member]])
            result, pull = jax.vjp(partial(of_state, row), self.as_parts(self.before))
            (slopes,) = pull(jnp.ones_like(result))
            found |= {(row, x): slopes[x] for x in self.parts if ("earlier", x.member) in leaves}
        return found

    def forcing(self, of_items: Any, of_constants: Any) -> dict[Part, Array]:
        """What each step adds to the tangents of its state. A change is None where it is zero."""
        primals, changes = [*self.items, *self.constants], [*of_items, *of_constants]
        count, changing = len(self.items), {at: x for at, x in enumerate(changes) if x is not None}

        def stepped(given: dict[int, Array]) -> dict[Part, Array]:
            own = [given.get(*each) for each in enumerate(primals)]
            through, items = (
                self.evaluate(self.before, own[:count], own[count:]),
                self.as_parts(own),
            )
            return {x: jnp.where(self.alone, items[x], through[x]) for x in self.parts}

        found: dict[Part, Array] = jax.jvp(
            stepped, ({at: primals[at] for at in changing},), (changing,)
        )[1]
        return found


def _tangents(near: _Linearised, changes: Sequence[Any], of_constants: Any) -> list[Array]:
    call, lines, parts = near.call, near.lines, near.parts
    of_elements, of_initial, _ = call.split(changes)
    whole = (
        x if x is None else jnp.broadcast_to(FRAMEWORK.cast(x, y), lines.shape)
        for x, y in zip(of_elements, near.states, strict=True)
    )
    forcing, slopes = near.forcing(list(whole), of_constants), near.slopes()

    starts: Any = dict.fromkeys(parts, 0)
    if any(each is not None for each in of_initial):
        spread = lines_of_starts(lines, call).spread
        pairs = zip(of_initial, near.states, strict=True)
        starts = near.as_parts([lines.full(0, y) if x is None else spread(x, y) for x, y in pairs])
        at_heads = {key: jnp.where(lines.heads & ~near.alone, x, 0) for key, x in slopes.items()}
        forcing = {part: each + _times(at_heads, starts, part) for part, each in forcing.items()}

    solved: dict[Part, Array] = {}
    related = closure([*slopes, *((of, to) for to, of in slopes), *((x, x) for x in parts)])
    for group in {tuple(of for of in parts if (to, of) in related): None for to in parts}:
        own = {key: jnp.where(lines.heads, 0, x) for key, x in slopes.items() if key[0] in group}
        solved |= _solve(lines, own, {part: forcing[part] for part in group})
    if call.exclusive:
        solved = {x: lines.earlier_or(starts[x], solved[x]) for x in parts}
    return near.from_parts({part: solved[part] for part in parts}, near.results)


def _jaxpr_of(
    function: Callable[..., Any], operands: Any, types: Sequence[ItemType], shape: Shape
) -> Any:
    model = jax.typeof(varying_alike(operands)[0])
    whole = model.sharding.update(spec=jax.sharding.PartitionSpec())
    avals = [
        model.update(shape=shape, dtype=jnp.dtype(x.name), weak_type=False, sharding=whole)
        for x in types
    ]
    return jax.make_jaxpr(lambda *leaves: function(*leaves))(*avals, *avals)


def _run(call: Associative, function: Callable[..., Any], operands: Sequence[Any]) -> list[Array]:
    shape = shape_of(items_of(call, operands))
    try:
        closed = _jaxpr_of(function, operands, call.graph.states, shape)
    except TypeError:
        # It insists on 16 bits, as the functions of `lax` do beside a 16-bit constant.
        closed = _jaxpr_of(function, operands, call.types, shape)
    jaxpr = closed.jaxpr

    # What the graph has captured comes from the constants, and only those have their tangents used.
    @jax.custom_jvp  # type: ignore[untyped-decorator]
    def scan(operands: Any, constants: Any) -> list[Array]:
        return FRAMEWORK.run(call, operands)

    def jvp(primals: Any, tangents: Any) -> Any:
        results = scan(*primals)
        changes = [[None if type(x) is SymbolicZero else x for x in each] for each in tangents]
        found = _tangents(_Linearised(call, jaxpr, primals[1], primals[0], results), *changes)
        return results, [
            SymbolicZero(jax.typeof(y).to_tangent_aval())
            if item.is_integral
            else FRAMEWORK.cast(dy, item)
            for y, dy, item in zip(results, found, call.types, strict=True)
        ]

    scan.defjvp(jvp, symbolic_zeros=True)
    return list(scan(list(operands), list(closed.consts)))


def run(call: Associative, operands: Sequence[Any], function: Callable[..., Any]) -> list[Array]:
    """`function` is the one that the call's graph was traced from."""
    if not differentiable(call.types) or 0 in shape_of(items_of(call, operands)):
        return with_automatic_axes(
            partial(FRAMEWORK.run, call), call, jax.lax.stop_gradient(operands)
        )
    return with_automatic_axes(partial(_run, call, function), call, operands)
