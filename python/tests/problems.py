"""Seeded calls of every function with every option, each beside a plain loop in float64."""

import functools
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import reference
import upsweep

CUMULATIVE = ["cumsum", "cumprod", "cummax", "cummin", "logcumsumexp"]
MARKINGS = ["", "offsets", "flags", "keys"]


@dataclass
class Problem:
    name: str
    axis: int
    # The arrays that have derivatives, and the marks by the name of their argument.
    inputs: list
    marks: dict
    # `call(xp, marks, *inputs)` and `loop(*inputs)` each give a tuple of arrays.
    call: Callable
    loop: Callable


class Segments:
    """Random marks, and what they mean for each item."""

    def __init__(self, generator, marking, shape, axis, mean_length):
        self.shape, self.axis, self.marking = shape, axis, marking
        length, below = shape[axis], [1] * (len(shape) - axis - 1)
        self.marks, self.is_head = {}, np.zeros((length, *below), bool)
        self.state_shape = (*shape[:axis], *shape[axis + 1 :])
        if marking == "offsets":
            cuts = generator.integers(0, length + 1, 2 + length // mean_length)
            self.offsets = np.sort([*cuts, cuts[0], *[0, length][: generator.integers(3)]])
            self.marks = {"offsets": self.offsets}
            self.is_head = np.isin(np.arange(length), self.offsets).reshape(-1, *below)
            self.state_shape = (*shape[:axis], len(self.offsets) - 1, *shape[axis + 1 :])
        elif marking:
            steps = shape[: axis + 1] if generator.random() < 0.5 else (length,)
            flags = generator.random(steps) < 1 / mean_length
            self.marks = {marking: flags if marking == "flags" else flags.cumsum(-1)}
            self.is_head = flags.reshape(*steps, *below)

    def starts(self, initial, takes_nearest=False):
        """The state for each item's segment, masked where there is none."""
        states = np.broadcast_to(initial, self.state_shape)
        if self.marking != "offsets":
            return np.broadcast_to(np.expand_dims(states, self.axis), self.shape)
        numbers = np.searchsorted(self.offsets, np.arange(self.shape[self.axis]), "right") - 1
        nearest = numbers.clip(0, len(self.offsets) - 2)
        is_outside = (numbers != nearest).reshape(self.is_head.shape) & (not takes_nearest)
        return np.ma.array(
            states.take(nearest, self.axis), mask=is_outside | np.zeros(self.shape, bool)
        )

    def final(self, h, initial, reverse):
        if self.marking != "offsets":
            return h.take(0 if reverse else -1, self.axis)
        lasts = self.offsets[:-1] if reverse else self.offsets[1:] - 1
        is_empty = (np.diff(self.offsets) == 0).reshape(-1, *self.is_head.shape[1:])
        return np.where(is_empty, initial, h.take(lasts, self.axis, mode="clip"))


class Maker:
    """Gates are near 1, so that a state lasts through many tiles."""

    def __init__(self, seed, shape, axis, marking=None, **fixed):
        self.choices, self.generator = (
            random.Random(str(seed)),
            np.random.default_rng(abs(hash(seed))),
        )
        self.shape, self.axis, self.fixed, self.chosen = shape, axis, fixed, {}
        self.marking = self.choices.choice(MARKINGS) if marking is None else marking
        mean_length = max(shape[axis] // self.choices.choice([2, 5, 40]), 2)
        self.segments = Segments(self.generator, self.marking, shape, axis, mean_length)
        self.options = {"reverse": self.choose("reverse"), "sequential": self.rarely("sequential")}

    def choose(self, name, *choices):
        choice = self.choices.choice(choices or (False, True))
        self.chosen[name] = self.fixed.get(name, choice)
        return self.chosen[name]

    def rarely(self, name):
        return self.choose(name, False, False, False, True)

    def normal(self, shape, is_complex=False):
        parts = self.generator.normal(size=(2, *shape))
        return np.asarray(parts[0] + 1j * parts[1] if is_complex else parts[0])

    def gates(self, shape, is_complex=False):
        return np.asarray(np.exp(self.normal(shape, is_complex) / max(self.shape[self.axis], 3)))

    def broadcast_shape(self, name):
        form = self.choose(name, "whole", "whole", "channel", "step", "one")
        if form == "channel":
            return tuple(1 if axis in (0, self.axis) else n for axis, n in enumerate(self.shape))
        if form == "step":
            return tuple(n if axis <= self.axis else 1 for axis, n in enumerate(self.shape))
        return self.shape if form == "whole" else ()

    def state_shape(self):
        return self.segments.state_shape[self.choose("dropped", 0, 0, 1, 9) :]

    def problem(self, kind, inputs, call, loop):
        name = f"{kind} of {self.shape} along {self.axis} by {self.marking!r}, {self.chosen}"
        return Problem(name, self.axis, inputs, self.segments.marks, call, loop)

    def fold(self, fn, elems, initial, exclusive=False):
        starts = initial and [self.segments.starts(each, exclusive) for each in initial]
        whole = [np.broadcast_to(each, self.shape) for each in elems]
        reverse = self.options["reverse"]
        return reference.fold(
            fn, whole, self.axis, self.segments.is_head, starts, exclusive, reverse
        )

    def linear_recurrence(self):
        is_complex, has_final = self.rarely("complex"), self.choose("final")
        a = self.gates(self.broadcast_shape("a"), is_complex and self.choose("complex a"))
        inputs = [a, self.normal(self.shape, is_complex)]
        if self.choose("initial"):
            inputs.append(self.normal(self.state_shape(), is_complex))

        def call(xp, marks, a, b, initial=None):
            options = {"initial": initial, "return_final": has_final, **marks, **self.options}
            found = upsweep.linear_recurrence(a, b, self.axis, **options)
            return found if has_final else (found,)

        def loop(a, b, initial=None):
            starts = None if initial is None else (1, initial)
            h = self.fold(lambda x, y: (y[0], y[0] * x[1] + y[1]), (a, b), starts)[1]
            first = 0 if initial is None else initial
            return (h, self.segments.final(h, first, self.options["reverse"]))[: 1 + has_final]

        return self.problem("linear_recurrence", inputs, call, loop)

    def cumulative(self, name):
        is_complex = name in ("cumsum", "cumprod") and self.rarely("complex")
        x = (self.gates if name == "cumprod" else self.normal)(self.shape, is_complex)
        if name == "cumprod" and self.choose("zeros"):
            np.put(x, self.generator.integers(x.size, size=4), 0)
        form = self.choose(
            "form", "", "exclusive", "exclusive" if self.marking else "include_initial"
        )
        options = {**self.options, **({form: True} if form else {})}
        identity = reference.identity(name, np.dtype("f8"))

        def finite(xp, y):
            """An infinite identity has no differences."""
            return xp.where(xp.isinf(y), 0, y)

        def call(xp, marks, x):
            return (finite(xp, getattr(upsweep, name)(x, self.axis, **marks, **options)),)

        def loop(x):
            if form == "include_initial":
                reverse = options["reverse"]
                return (
                    finite(np, reference.scan(name, x, self.axis, reverse=reverse, **{form: True})),
                )
            step = reference.UFUNCS[name]
            (y,) = self.fold(
                lambda u, v: (step(u[0], v[0]),), [x], form and [identity] or None, bool(form)
            )
            return (finite(np, y),)

        return self.problem(name, [x], call, loop)

    def associative_scan(self):
        kind = self.choose("operator", *OPERATORS)
        fn, make_inputs = OPERATORS[kind]
        elems, exclusive = make_inputs(self), self.rarely("exclusive")
        count, has_initial = len(elems), exclusive or self.choose("initial")
        shape = self.state_shape()
        initial = [self.gates(shape, np.iscomplexobj(x)) for x in elems] if has_initial else []

        def call(xp, marks, weight, *arrays):
            options = {"initial": arrays[count:] or None, "exclusive": exclusive, **self.options}
            own = functools.partial(fn, xp, weight)
            return upsweep.associative_scan(own, arrays[:count], self.axis, **marks, **options)

        def loop(weight, *arrays):
            own = functools.partial(fn, np, weight)
            return self.fold(own, arrays[:count], arrays[count:] or None, exclusive)

        return self.problem("associative_scan", [np.array(0.7), *elems, *initial], call, loop)


def _compose(xp, weight, x, y):
    return x[0] * y[0], y[0] * x[1] + y[1]


def _soft_maximum(xp, weight, x, y):
    """With a temperature that `fn` captures."""
    return (xp.logaddexp(x[0] * weight, y[0] * weight) / weight,)


def _attend(xp, weight, x, y):
    """A running softmax: the highest score, the sum of weights, and the weighted sum."""
    top = xp.maximum(x[0], y[0])
    old, new = xp.exp(x[0] - top), xp.exp(y[0] - top)
    return top, old * x[1] + new * y[1], old * x[2] + new * y[2]


def _multiply_matrices(xp, weight, x, y):
    (a, b, c, d), (e, f, g, h) = x, y
    return e * a + f * c, e * b + f * d, g * a + h * c, g * b + h * d


def _near_identity(m):
    return [m.gates(m.shape) - offset for offset in (0, 1, 1, 0)]


OPERATORS = {
    "pairs": (_compose, lambda m: [m.gates(m.broadcast_shape("a")), m.normal(m.shape)]),
    "complex pairs": (_compose, lambda m: [m.gates(m.shape, True), m.normal(m.shape, True)]),
    "soft maximum": (_soft_maximum, lambda m: [m.normal(m.shape)]),
    "attention": (_attend, lambda m: [m.normal(m.shape), m.gates(m.shape), m.normal(m.shape)]),
    "matrices": (_multiply_matrices, _near_identity),
}


def problem(kind, seed, shape=None, axis=None, **fixed):
    """`fixed` settles any of the choices by name."""
    if shape is None:
        choices = random.Random(seed)
        shape = tuple(choices.choice([1, 2, 3, 8]) for _ in range(choices.choice([1, 2, 3, 3])))
        axis = choices.randrange(len(shape))
        shape = (*shape[:axis], choices.choice([1, 2, 12, 12, 36]), *shape[axis + 1 :])
    maker = Maker(seed, shape, axis, **fixed)
    return maker.cumulative(kind) if kind in CUMULATIVE else getattr(maker, kind)()


def random_like(generator, arrays):
    parts = (generator.normal(size=(2, *each.shape)) for each in arrays)
    return [
        np.asarray(p[0] + 1j * p[1] if x.dtype.kind == "c" else p[0])
        for p, x in zip(parts, arrays, strict=True)
    ]


def loops_tangents(problem, changes):
    """By central differences, with steps too small to reorder the items of a maximum."""
    step = 1e-7
    ahead, behind = (
        problem.loop(*(x + sign * step * dx for x, dx in zip(problem.inputs, changes, strict=True)))
        for sign in (1, -1)
    )
    return [(high - low) / (2 * step) for high, low in zip(ahead, behind, strict=True)]


def assert_close(actual, expected, tolerance, name):
    for found, wanted in zip(actual, expected, strict=True):
        assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype), name
        scale = max(np.abs(wanted).max(initial=0), 1)
        np.testing.assert_allclose(found, wanted, 0, tolerance * scale, err_msg=name)


def inner(first, second):
    return sum(np.vdot(x, y).real for x, y in zip(first, second, strict=True))


def check(place, problem, put=None, has_tangents=True):
    """The results, each input's gradient, and the tangents."""
    put, generator = put or place.put, np.random.default_rng(0)
    marks = {name: put(each) for name, each in problem.marks.items()}
    inputs, expected = [put(each) for each in problem.inputs], problem.loop(*problem.inputs)

    def function(*arrays):
        return problem.call(place.module, marks, *arrays)

    if not hasattr(place, "vjp"):
        return assert_close(map(place.get, function(*inputs)), expected, 1e-11, problem.name)
    arriving, changes = random_like(generator, expected), random_like(generator, problem.inputs)
    results, gradients = place.vjp(function, inputs, [put(each) for each in arriving])
    assert_close(results, expected, 1e-11, problem.name)
    total = [0] * len(expected)
    for index, gradient in enumerate(gradients):
        tangents = loops_tangents(problem, [dx * (at == index) for at, dx in enumerate(changes)])
        total = [x + y for x, y in zip(total, tangents, strict=True)]
        error = abs(inner([gradient], [changes[index]]) - inner(arriving, tangents))
        assert error <= 1e-5 * (1 + inner(tangents, tangents) ** 0.5), (index, problem.name)
    if has_tangents:
        found = place.jvp(function, inputs, [put(each) for each in changes])
        assert_close(found, total, 1e-5, problem.name)
