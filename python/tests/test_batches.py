"""`vmap` of calls and of their gradients, in PyTorch and JAX, against a call for each item."""

import itertools

import numpy as np
import pytest

import problems
import upsweep
from places import Jax


def transforms_of(place):
    return place.jax if isinstance(place, Jax) else place.module.func


def assert_maps(place, function, batches, is_batched):
    """An input that is not batched is the first of its batch."""
    axes = tuple(
        each.ndim - 1 if flag else None for each, flag in zip(batches, is_batched, strict=True)
    )
    given = (
        place.put(each[0] if axis is None else np.moveaxis(each, 0, axis))
        for each, axis in zip(batches, axes, strict=True)
    )
    mapped = transforms_of(place).vmap(function, axes)
    if isinstance(place, Jax):
        mapped, function = place.jax.jit(mapped), place.jax.jit(function)
    found = [place.get(each) for each in mapped(*given)]
    for item in range(len(batches[0])):
        own = (place.put(each[item * flag]) for each, flag in zip(batches, is_batched, strict=True))
        wanted = map(place.get, function(*own))
        problems.assert_close([each[item] for each in found], wanted, 1e-12, str(is_batched))


def with_gradients(place, function, count):
    """Its results, and then the gradients of its first arguments."""

    def loss(*arrays):
        return sum((each * each).sum() for each in function(*arrays))

    gradients = transforms_of(place).grad(loss, tuple(range(count)))
    return lambda *arrays: (*function(*arrays), *gradients(*arrays))


MARKS = {
    "offsets": np.array([[0, 2, 7], [1, 1, 6], [3, 4, 5]]),
    "flags": np.random.default_rng(0).random((3, 7)) < 0.4,
}


@pytest.mark.parametrize("has_states", [False, True])
@pytest.mark.parametrize("marking", MARKS)
def test_recurrences(training_place, marking, has_states):
    generator = np.random.default_rng(1)
    shapes = [(4,), (2, 7, 4), (2, 4) if marking == "offsets" else (4,)]
    batches = [*(generator.random((3, *each)) for each in shapes), MARKS[marking]]

    def function(a, b, initial, marks):
        if not has_states:
            return (upsweep.linear_recurrence(a, b, 1, **{marking: marks}),)
        return upsweep.linear_recurrence(
            a, b, 1, initial=initial, return_final=True, **{marking: marks}
        )

    choices = [(1, 1, 1, 1), (0, 0, 0, 1), (1, 0, 0, 0), (0, 0, has_states, not has_states)]
    for is_batched in training_place.sample(choices, 1, marking):
        assert_maps(
            training_place, with_gradients(training_place, function, 3), batches, is_batched
        )


@pytest.mark.parametrize("name", problems.CUMULATIVE)
def test_cumulative_functions(torch_place, name):
    def function(x, offsets):
        return (getattr(upsweep, name)(x, 0, offsets=offsets, reverse=True),)

    batches = [np.random.default_rng(2).random((3, 7, 2)), MARKS["offsets"]]
    for is_batched in torch_place.sample([*itertools.product((1, 0), repeat=2)][:3], 1, name):
        assert_maps(torch_place, with_gradients(torch_place, function, 1), batches, is_batched)


def test_a_value_in_fn(training_place):
    def function(weight, x):
        return (upsweep.associative_scan(lambda a, b: a * b * weight, x, 0, initial=2.0),)

    batches = [np.array([0.5, 1, 2]), np.random.default_rng(3).random((3, 7, 2))]
    assert_maps(training_place, with_gradients(training_place, function, 2), batches, (1, 0))


def test_bad_offsets_in_a_batch_are_reported(training_place):
    if training_place.on_gpu:
        pytest.skip("a GPU reports them in a later call")
    mapped = transforms_of(training_place).vmap(lambda x, at: upsweep.cumsum(x, offsets=at))
    with pytest.raises(Exception, match=r"offsets\[\d\] is"):
        training_place.get(mapped(*map(training_place.put, (np.ones((2, 4)), [[0, 5], [0, 4]]))))
