"""Serial scans in NumPy, and random items on which every grouping gives the same result."""

import numpy as np

from places import COMPLEX, FLOATS, NumPy

UFUNCS = {
    "cumsum": np.add,
    "cumprod": np.multiply,
    "cummax": np.maximum,
    "cummin": np.minimum,
    "logcumsumexp": np.logaddexp,
}


def random_items(generator, name, dtype, shape):
    if dtype.kind == "b":
        return generator.random(shape) < generator.choice([0.01, 0.5, 0.99])
    if dtype not in FLOATS:
        limits = np.iinfo(dtype)
        items = generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        return items | 1 if name == "cumprod" else items
    if name == "cumprod":
        items = generator.choice([-1.0, 1.0], shape)
        if items.size:
            np.put(items, generator.integers(items.size, size=6), [2, 2, 2, 0.5, 0.5, 0.5])
        return items.astype(dtype)
    if name == "cumsum":
        return generator.integers(-7, 8, shape).astype(dtype)
    return generator.normal(size=shape).astype(dtype)


def result_type(name, dtype, place=None):
    if dtype in FLOATS + COMPLEX or name in ("cummax", "cummin"):
        return dtype
    return np.dtype("f8") if name == "logcumsumexp" else (place or NumPy()).sum_type(dtype)


def identity(name, dtype):
    if name in ("cumsum", "cumprod"):
        return UFUNCS[name].identity
    if dtype.kind == "b":
        return name == "cummin"
    if dtype in FLOATS:
        return np.inf if name == "cummin" else -np.inf
    return np.iinfo(dtype).max if name == "cummin" else np.iinfo(dtype).min


def scan(name, x, axis=0, *, exclusive=False, reverse=False, include_initial=False, dtype=None):
    result = result_type(name, x.dtype) if dtype is None else dtype
    exact = np.dtype("f8") if result in FLOATS else COMPLEX[1] if result in COMPLEX else result
    lines = np.moveaxis(x.astype(result).astype(exact), axis, 0)
    step = -1 if reverse else 1
    running = np.full((len(lines) + 1, *lines.shape[1:]), identity(name, result), exact)
    running[1:] = UFUNCS[name].accumulate(lines[::step], dtype=exact)
    kept = running if include_initial else running[:-1] if exclusive else running[1:]
    return np.moveaxis(kept[::step], 0, axis).astype(result)


def segmented_scan(name, x, heads, axis=0, **options):
    parts = np.split(x, heads, axis)
    return np.concatenate([scan(name, part, axis, **options) for part in parts], axis)


@np.errstate(all="ignore")
def fold(fn, elems, axis, is_head=False, initial=None, exclusive=False, reverse=False):
    """A plain loop over a tuple of arrays.

    `is_head` broadcasts with them, and marks the lowest item of each segment. `initial` has the
    state that would precede each item if it began one, or is masked where nothing would.
    """
    shape = np.broadcast_shapes(*(each.shape for each in elems))

    def by_step(array):
        return np.moveaxis(np.broadcast_to(array, shape), axis, 0)

    items = [by_step(each) for each in elems]
    edges = np.concatenate([by_step(is_head), by_step(True)[:1]])
    edges[:1] = True
    starts = initial and [by_step(np.ma.getdata(each)) for each in initial]
    has_start = by_step(initial is not None and ~np.ma.getmaskarray(initial[0]))
    results = [np.empty_like(each) for each in items]
    state = [each[0] for each in items] if shape[axis] else None
    has_edges = edges.any(tuple(range(1, edges.ndim))).tolist()
    for t in range(shape[axis])[:: -1 if reverse else 1]:
        begins, item = edges[t + reverse], [each[t] for each in items]
        if starts and has_edges[t + reverse]:
            state = [np.where(begins, new[t], old) for new, old in zip(starts, state, strict=True)]
        through = fn(tuple(state), tuple(item))
        if has_edges[t + reverse]:
            is_alone = begins & ~has_start[t]
            through = [np.where(is_alone, *pair) for pair in zip(item, through, strict=True)]
        through = [np.asarray(x).astype(own.dtype) for x, own in zip(through, item, strict=True)]
        for result, value in zip(results, state if exclusive else through, strict=True):
            result[t] = value
        state = through
    return tuple(np.moveaxis(each, 0, axis) for each in results)


def recurrence(a, b, axis, dtype, initial=None, reverse=False):
    exact = np.dtype("f8") if dtype in FLOATS else dtype
    a, b = (np.moveaxis(each.astype(exact), axis, 0) for each in np.broadcast_arrays(a, b))
    states = np.empty_like(b)
    state = None if initial is None else np.asarray(initial).astype(exact)
    with np.errstate(over="ignore"):
        for t in range(len(b))[:: -1 if reverse else 1]:
            states[t] = state = b[t] if state is None else a[t] * state + b[t]
    return np.moveaxis(states, 0, axis).astype(dtype)


def assert_same(actual, expected, name=""):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype not in FLOATS:
        np.testing.assert_array_equal(actual, expected)
        return
    tolerance = {2: 1e-2, 4: 1e-4, 8: 1e-11}[expected.itemsize] if name == "logcumsumexp" else 0
    np.testing.assert_allclose(actual.astype("f8"), expected.astype("f8"), tolerance, tolerance)
