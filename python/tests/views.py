"""Random views: an array seen through slices, steps, a transpose and broadcasts."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

shapes = st.lists(st.sampled_from([1, 2, 3, 5, 8, 33, 0]), min_size=1, max_size=4).map(tuple)
generators = st.integers(0, 2**32).map(np.random.default_rng)


@dataclass
class Recipe:
    shape: tuple
    base_shape: tuple
    slices: tuple
    axes: tuple

    def view(self, place, base):
        view = place.permute(base[self.slices], self.axes)
        is_whole = tuple(view.shape) == self.shape
        return view if is_whole else place.module.broadcast_to(view, self.shape)


@st.composite
def recipes(draw, place, shape, may_broadcast=True):
    in_memory = draw(st.permutations(range(len(shape))))
    steps = [1, 1, 1, 2, -1, -3] if place.has_negative_strides else [1, 1, 1, 2]
    base_shape, slices = [], []
    for axis in in_memory:
        size = 1 if may_broadcast and draw(st.integers(0, 7)) == 7 else shape[axis]
        step = draw(st.sampled_from(steps))
        before, after = draw(st.sampled_from([(0, 0), (0, 0), (0, 0), (1, 2), (0, 1), (3, 0)]))
        span = size * abs(step)
        base_shape.append(before + span + after)
        if step > 0 or span == 0:
            slices.append(slice(before, before + span, abs(step)))
        else:
            slices.append(slice(before + span - 1, before - 1 if before else None, step))
    return Recipe(shape, tuple(base_shape), tuple(slices), tuple(np.argsort(in_memory).tolist()))


directions = st.sampled_from(
    [
        {"reverse": reverse, **form}
        for reverse in (False, True)
        for form in ({}, {"exclusive": True}, {"include_initial": True})
    ]
)
