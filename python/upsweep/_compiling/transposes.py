"""The arrangement of a job whose input and result are dense along different axes.

A warp moves 32 consecutive items of the layout at once, and a GPU moves memory in sectors. In the
order of the result, each item of the input would take a sector of its own. With only a few lines
side by side, a warp covers a small rectangle instead, which has short runs of both arrays.
"""

from math import log2

from .._calls import Call, Scan, Shape
from .._geometry import Arrangement, Strided

_WARP_LANES, _SECTOR_BYTES, _CACHE_LINE_BYTES = 32, 32, 128
# The sides of the rectangle. Short runs cost more to write than to read.
_RUN_OF_RESULT, _RUN_OF_INPUT = 8, 4
# A warp reads this many at little more cost than one.
_FEW_CACHE_LINES = 8
# With offsets a block takes one slab, so it needs this many items to have enough to do.
_LEAST_SLAB_ITEMS = 2048


def _densest(array: Strided, shape: Shape) -> tuple[float, int]:
    """The least step in bytes, and its axis. A broadcast takes no step."""
    steps = (abs(each) * array.item.bits // 8 for each in array.broadcast(len(shape)))
    return min((step or float("inf"), axis) for axis, step in enumerate(steps))


def _cache_lines_of_first_warp(lines: Arrangement, array: Strided) -> int:
    rows, row = lines.rows_and_row(array.broadcast(len(lines.shape)))
    places = [0]
    for size, stride in reversed([*rows, *row]):
        indices = range(min(size, _WARP_LANES // len(places) + 1))
        places = [index * abs(stride) + x for index in indices for x in places][:_WARP_LANES]
    return len({each * array.item.bits // 8 // _CACHE_LINE_BYTES for each in places})


def _spacing(size: int, run: int, may_overlap: bool) -> int | None:
    """For `Arrangement.with_inner`, so that groups have about `run` lines and few in common."""

    def cost(spacing: int) -> float:
        width = spacing + size % spacing
        return width / spacing * (4 + abs(log2(width / run)))

    near = range(max(run // 2, 2), min(2 * run, size) + 1)
    return min((each for each in near if may_overlap or size % each == 0), key=cost, default=None)


def arranged_for_both(
    call: Call, lines: Arrangement, source: Strided, result: Strided
) -> Arrangement:
    """`lines` goes in the order of the result, and is kept unless that scatters the input."""
    (step, read), (_, written) = _densest(source, lines.shape), _densest(result, lines.shape)
    axes = [each for each in (read, written) if each != lines.axis]
    if (
        read == written
        or step >= _SECTOR_BYTES
        or call.sequential
        or not all(map(lines.has_same_marks_along, axes))
        or _cache_lines_of_first_warp(lines, source) <= _FEW_CACHE_LINES
    ):
        return lines
    size, run = lines.shape[axes[-1]], _RUN_OF_INPUT if written == lines.axis else _RUN_OF_RESULT
    # A line that two groups share is scanned twice, to the same bits. A recurrence could not do
    # that, since its result may take the place of `a`.
    if (spacing := _spacing(size, min(run, size), isinstance(call, Scan))) is None:
        return lines
    split = lines.with_inner(axes, spacing)
    is_too_small = call.marking == "offsets" and split.length * split.inner < _LEAST_SLAB_ITEMS
    return lines if is_too_small else split
