"""Any byte but 0 is a true bool. Pillow's masks, for one, hold 255."""

import numpy as np
import pytest

import upsweep


def bools_of(place, raw):
    """The bytes as they are, which a library's own copy might not leave them."""
    raw = np.asarray(raw, "u1")
    if not place.is_mutable:
        return place.put(raw.view(bool))
    return place.put(raw).view(place.dtype(bool))


def random_bytes(n):
    random = np.random.default_rng(1)
    return random.integers(0, 256, n, "u1") * (random.random(n) < 0.9999).astype("u1")


def test_known_answers(place):
    assert place.get(upsweep.cumsum(bools_of(place, [255, 0, 255, 2]))).tolist() == [1, 1, 2, 3]
    assert place.get(upsweep.cummin(bools_of(place, [16] * 3))).view("u1").tolist() == [1, 1, 1]
    counts = upsweep.cumsum(place.put([1, 1, 1]), keys=bools_of(place, [1, 2, 255]))
    assert place.get(counts).tolist() == [1, 2, 3]


@pytest.mark.parametrize("dtype", [None, "?", "i1", "u1", "u4", "i4", "i8", "f4"])
@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummax", "cummin"])
def test_every_function_and_cast(place, name, dtype):
    raw = random_bytes(70_000)
    options = {} if dtype is None else {"dtype": place.dtype(np.dtype(dtype))}
    for extra in ({}, {"reverse": True, "include_initial": True}):
        scan = getattr(upsweep, name)
        actual = place.get(scan(bools_of(place, raw), **options, **extra))
        expected = place.get(scan(place.put(raw != 0), **options, **extra))
        assert actual.tobytes() == expected.tobytes()


def test_recurrences(place):
    raw = random_bytes(600).reshape(3, 200) // 128 * 77
    odd, plain = bools_of(place, raw), place.put(raw != 0)
    actual = upsweep.linear_recurrence(odd, odd, initial=odd[:, 0])
    expected = upsweep.linear_recurrence(plain, plain, initial=plain[:, 0])
    assert place.get(actual).tolist() == place.get(expected).tolist()
    assert place.get(actual).max() <= 201
