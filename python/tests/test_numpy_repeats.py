"""A call on NumPy arrays that repeats an earlier one skips its checks, and must lose nothing."""

import numpy
import pytest

import upsweep
from upsweep._libraries.numpy import LIBRARY

RANDOM = numpy.random.default_rng(0)


def whole_numbers(*shape, dtype=numpy.float32):
    return RANDOM.integers(-7, 8, shape).astype(dtype)


def test_a_repeat_takes_the_short_way(monkeypatch):
    upsweep.cumsum(whole_numbers(5, 7, dtype=numpy.int8), 1)
    upsweep.linear_recurrence(1.0, whole_numbers(35))
    monkeypatch.setattr(LIBRARY, "run", None)
    x, b = whole_numbers(5, 7, dtype=numpy.int8), whole_numbers(35)
    numpy.testing.assert_array_equal(upsweep.cumsum(x, 1), x.cumsum(1), strict=True)
    numpy.testing.assert_array_equal(upsweep.linear_recurrence(1.0, b), b.cumsum(), strict=True)


def misaligned(x):
    moved = numpy.zeros(x.nbytes + 1, numpy.uint8)[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    return moved


@pytest.mark.parametrize("axis", [0, 1, numpy.array(1)])
def test_arrays_of_one_shape_are_told_apart(axis):
    views = (
        numpy.copy,
        misaligned,
        numpy.transpose,
        numpy.flipud,
        lambda x: x.astype(">f4"),
        lambda x: x.astype(numpy.int32),
        lambda x: numpy.broadcast_to(x[0], x.shape),
    )
    for view in views * 2:
        x = view(whole_numbers(9, 9))
        numpy.testing.assert_array_equal(upsweep.cumsum(x, axis), x.cumsum(axis), strict=True)


def test_each_recurrence_has_its_own_factors():
    for _ in range(2):
        b = RANDOM.random(20, numpy.float32)
        arrays = b, b[::-1], b[:1], b[0, ...], RANDOM.random(20, numpy.float32)
        for a in (0.5, 0.25, 2, numpy.float32(0.3), numpy.float32(numpy.inf), *arrays):
            expected = b.copy()
            for i, factor in enumerate(numpy.broadcast_to(numpy.float32(a), b.shape)[1:], 1):
                expected[i] += factor * expected[i - 1]
            h = upsweep.linear_recurrence(a, b, sequential=True)
            numpy.testing.assert_array_equal(h, expected, strict=True)


def test_out_is_written_every_time():
    for _ in range(2):
        x, out = whole_numbers(30), numpy.full(30, numpy.nan, numpy.float32)
        expected = x.cumsum()
        for target in (out, x):
            assert upsweep.cumsum(x, out=target) is target
            numpy.testing.assert_array_equal(target, expected)
