"""The cumulative functions, which differ only in their operator."""

from typing import Protocol, TypeVar

from ._calls import Array, Operation
from ._checks import check_marks, checked_integer, checked_scan
from ._libraries import hand_back, is_in_dynamo, library_of
from ._libraries.precompiled import require_valid_offsets

ArrayT = TypeVar("ArrayT")

_CONTRACT = """

`x` is an array of NumPy, PyTorch, CuPy or JAX, and the result is one of the same library on the
same device. `axis` may be left out if there is only one.

exclusive: leaves each item out of its own result, so a line starts with {identity}.
reverse: runs from the high end.
include_initial: puts {identity} before the results, which makes the axis one longer.
dtype: the result's type, to which `x` is cast first. {promotion}
out: receives the result, and is returned. It may be `x`.
offsets, flags, keys: at most one, to cut the axis into segments that are scanned alone. A segment
    starts at each offset, at each non-zero flag, or wherever the key changes. They are 1-D. Flags
    and keys may also have the shape of `x` up to and including `axis`.
sequential: folds each line strictly in order, so that the result is a plain loop's, bit for bit.
    Speed then comes from the number of lines.
"""
_WIDENS = "By default bools and integers widen to\n    the library's default size."
_KEEPS = "By default it is the type of `x`."
_FLOATS = "By default bools and integers become\n    the library's default float."


class Cumulative(Protocol):
    def __call__(
        self,
        x: ArrayT,
        axis: int | None = None,
        *,
        exclusive: bool = False,
        reverse: bool = False,
        include_initial: bool = False,
        dtype: object = None,
        out: ArrayT | None = None,
        offsets: object = None,
        flags: object = None,
        keys: object = None,
        sequential: bool = False,
    ) -> ArrayT: ...


def _cumulative(
    name: str, operation: Operation, summary: str, identity: str, promotion: str
) -> Cumulative:
    def function(
        x: ArrayT,
        axis: int | None = None,
        *,
        exclusive: bool = False,
        reverse: bool = False,
        include_initial: bool = False,
        dtype: object = None,
        out: ArrayT | None = None,
        offsets: object = None,
        flags: object = None,
        keys: object = None,
        sequential: bool = False,
    ) -> ArrayT:
        if is_in_dynamo():
            from ._torch.compiling import call_in_graph

            order = {"exclusive": exclusive, "reverse": reverse, "sequential": sequential}
            segments = {"offsets": offsets, "flags": flags, "keys": keys}
            shaping = {"include_initial": include_initial, "dtype": dtype, "out": out}
            traced: ArrayT = call_in_graph(name, x, x, axis, **order, **segments, **shaping)
            return traced
        library = library_of("x", x)
        repeats, is_in_place = library.repeats, out is x
        values = x, offsets, flags, keys, None if is_in_place else out
        options = not exclusive, not reverse, not include_initial, not sequential, is_in_place
        arguments = operation, axis, type(axis), dtype, options
        if repeats is not None and (results := repeats.repeat(arguments, values)):
            return results[0]  # type: ignore[no-any-return]
        x = library.readable("x", x)
        call, marks = checked_scan(
            library,
            operation,
            x,
            axis,
            exclusive,
            reverse,
            include_initial,
            dtype,
            out,
            offsets,
            flags,
            keys,
            sequential,
        )
        scanned: list[ArrayT] = library.run(call, (x, marks), out)
        if repeats is not None:
            repeats.remember(arguments, values, call, (x, marks), scanned)
        if marks is not None:
            given = offsets if offsets is not None else flags if flags is not None else keys
            hand_back(library, given, marks)
        return scanned[0]

    function.__name__ = function.__qualname__ = name
    function.__module__ = "upsweep"
    function.__doc__ = summary + _CONTRACT.format(identity=identity, promotion=promotion)
    return function


cumsum = _cumulative("cumsum", "sum", "Running sums.", "0", _WIDENS)
cumprod = _cumulative("cumprod", "product", "Running products.", "1", _WIDENS)
cummax = _cumulative(
    "cummax", "maximum", "Running maxima. NaN propagates.", "the least value", _KEEPS
)
cummin = _cumulative(
    "cummin", "minimum", "Running minima. NaN propagates.", "the greatest value", _KEEPS
)
logcumsumexp = _cumulative(
    "logcumsumexp", "log_sum_exp", "log(cumsum(exp(x))), without overflow.", "-inf", _FLOATS
)


def validate_offsets(offsets: Array, n: int) -> None:
    """Raises ValueError unless the offsets ascend within [0, n].

    It waits for the device. A scan on a GPU does not, so its bad offsets raise in a later call.
    """
    library = library_of("offsets", offsets)
    items = checked_integer("n", n)
    if not 0 <= items < 1 << 63:
        raise ValueError(f"n is {items}, which is not a length")
    check_marks(library, "offsets", offsets, (items,))
    on_host = library.to_host(library.readable("offsets", offsets))
    require_valid_offsets(library_of("offsets", on_host), on_host, items)
