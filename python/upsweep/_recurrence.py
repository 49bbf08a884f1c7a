"""First-order linear recurrences."""

from typing import Any, Literal, overload

from ._calls import Array, Recurrence, Scalar, Shape, broadcast_shape, shape_in_role
from ._checks import (
    check_range_on_host,
    checked_axis,
    checked_input,
    checked_number,
    checked_segments,
    require_fit,
)
from ._cumulative import ArrayT
from ._libraries import Library, hand_back, is_in_dynamo, library_of
from ._types import (
    FLOAT64,
    ItemType,
    common_type,
    complex_type,
    rank_of_number,
    real_type,
    state_type,
)

_KINDS = ("", "", "floating-point", "complex")


def _promoted_with_number(library: Library, rank: int, of_b: ItemType) -> ItemType:
    if rank <= of_b.rank or rank == 1:
        return of_b
    real = library.default_float() if of_b.is_integral else of_b
    return real if rank == 2 else complex_type(real)


def _checked_types(
    library: Library, a: Array, b: Array, rank_of_a: int | None, dtype: object
) -> tuple[ItemType, ItemType]:
    """The result's, and the one that the call works in. `rank_of_a` is None for an array."""
    of_a = of_b = library.type_of("b", b)
    if rank_of_a is None:
        of_a = library.type_of("a", a)
        natural = of_b if of_a is of_b else library.promoted(a, b)
    else:
        natural = _promoted_with_number(library, rank_of_a, of_b)
    if dtype is None:
        result = library.sum_type(natural) if natural.is_integral else natural
        # A 0-d tensor or a weak type of JAX does not widen the result, but 0.999 is 1 in bfloat16.
        is_spoilt = of_a is not result and (of_a.bits > result.bits or not of_a.is_integral)
        return result, state_type(result) if is_spoilt else result
    result = library.type_named(dtype)
    if result.rank < max(natural.rank, 1):
        raise TypeError(f"dtype is {result}, which cannot hold the states of {natural}")
    if result.is_integral:
        return result, result if result.bits >= 32 else library.sum_type(result)
    return result, result if of_a is of_b is result else state_type(result)


def _is_known_to_fit(library: Library, initial: Array, state: ItemType) -> bool:
    """By its type, or else by its values if they are at hand. It raises if they do not fit."""
    item = library.type_of("initial", initial)
    if state.is_integral:
        is_narrower = item.bits < state.bits and (item.kind != "int" or state.kind == "int")
        fits = is_narrower or item is state or library.sum_type(item) is state
    else:
        fits = real_type(item) is not FLOAT64 or real_type(state) is FLOAT64
    return fits or check_range_on_host(library, "initial", initial, state)


def _checked_initial(
    library: Library, call: Recurrence, given: object, b: Array, state_shape: Shape
) -> tuple[Recurrence, Array | Scalar]:
    state, number = state_type(call.result), library.as_number(given)
    if number is None:
        initial = checked_input(library, "initial", given, "b", b)
        item = library.type_of("initial", initial)
    rank = item.rank if number is None else rank_of_number(number)
    if rank > state.rank:
        raise TypeError(f"initial is {_KINDS[rank]}, but a and b give {call.result}")
    if number is not None:
        return call, checked_number("initial", given, number, state)

    if broadcast_shape(tuple(initial.shape), state_shape) != state_shape:
        own = tuple(initial.shape)
        raise ValueError(f"initial has shape {own}, but the states have {state_shape}")
    if _is_known_to_fit(library, initial, state):
        return call, initial
    if state.is_integral:
        raise TypeError(f"initial holds {item}, which may be out of range, so cast it to {state}")
    return call._replace(working=common_type(state, FLOAT64)), initial


def _checked_call(
    library: Library,
    a: object,
    b: Array,
    axis: object,
    initial: object,
    candidates: tuple[object, object, object],
    dtype: object,
    out: Array | None,
    reverse: bool,
    return_final: bool,
    sequential: bool,
) -> tuple[Recurrence, tuple[Any, ...]]:
    """With its operands."""
    shape = tuple(b.shape)
    if (number := library.as_number(a)) is None:
        factors = checked_input(library, "a", a, "b", b)
        result, working = _checked_types(library, factors, b, None, dtype)
        if (wider := broadcast_shape(tuple(factors.shape), shape)) is None:
            raise ValueError(f"a has shape {tuple(factors.shape)}, which b's {shape} does not fit")
        shape = wider
    else:
        result, working = _checked_types(library, a, b, rank_of_number(number), dtype)
        factors = checked_number("a", a, number, state_type(working))
    index = checked_axis(axis, "b", len(shape))
    marking, marks = checked_segments(library, "b", b, shape[: index + 1], *candidates)
    call = Recurrence(index, result, reverse, sequential, marking, working, return_final)
    if initial is not None:
        state_shape = shape_in_role("states", call, shape, marks)
        call, initial = _checked_initial(library, call, initial, b, state_shape)
    if out is not None:
        library.check_out(out, "b", b)
        require_fit(library, out, result, shape)
    return call, (b, factors, initial, marks)


@overload
def linear_recurrence(
    a: object,
    b: ArrayT,
    axis: int = -1,
    *,
    initial: object = None,
    reverse: bool = False,
    offsets: object = None,
    flags: object = None,
    keys: object = None,
    dtype: object = None,
    out: ArrayT | None = None,
    return_final: Literal[False] = False,
    sequential: bool = False,
) -> ArrayT: ...


@overload
def linear_recurrence(
    a: object,
    b: ArrayT,
    axis: int = -1,
    *,
    initial: object = None,
    reverse: bool = False,
    offsets: object = None,
    flags: object = None,
    keys: object = None,
    dtype: object = None,
    out: ArrayT | None = None,
    return_final: Literal[True],
    sequential: bool = False,
) -> tuple[ArrayT, ArrayT]: ...


def linear_recurrence(
    a: object,
    b: Any,
    axis: int = -1,
    *,
    initial: object = None,
    reverse: bool = False,
    offsets: object = None,
    flags: object = None,
    keys: object = None,
    dtype: object = None,
    out: Any = None,
    return_final: bool = False,
    sequential: bool = False,
) -> Any:
    """`h[t] = a[t] * h[t - 1] + b[t]` along an axis.

    `b` is an array of NumPy, PyTorch, CuPy or JAX, and `a` is a number or an array that broadcasts
    with it. float16 and bfloat16 keep a float32 state.

    initial: the state before each line and segment, as a number or an array that broadcasts to the
        result's shape without `axis`. With offsets, `axis` stays and has an entry for each pair of
        neighbouring offsets. Without it a line starts at its first `b`, whatever its first `a`.
    reverse: takes `h[t + 1]` in place of `h[t - 1]`.
    offsets, flags, keys: at most one, to cut the axis into segments, as for `cumsum`.
    dtype: the result's type. `a` and `b` are cast to that of its state. By default it is the type
        that their library gives to `a * b`, with integers widened as by `cumsum`.
    out: receives the result, and is returned. It may be `a` or `b`.
    return_final: returns `(h, final)`. `final` has the state's type and the shape of a whole
        `initial`, and is what to give as `initial` to go on.
    sequential: takes the steps strictly in order, and rounds each product and then each sum. The
        result is then a plain loop's, bit for bit. Speed comes from the number of lines.
    """
    if is_in_dynamo():
        from ._torch.compiling import call_in_graph

        states = {"initial": initial, "return_final": return_final, "dtype": dtype, "out": out}
        segments = {"offsets": offsets, "flags": flags, "keys": keys}
        order = {"reverse": reverse, "sequential": sequential}
        return call_in_graph("linear_recurrence", b, a, b, axis, **states, **segments, **order)
    library = library_of("b", b)
    repeats, replaced = library.repeats, "b" if out is b else "a" if out is a else ""
    arguments = axis, type(axis), dtype, not reverse, not return_final, not sequential, replaced
    values = b, a, initial, offsets, flags, keys, None if replaced else out
    results = repeats and repeats.repeat(arguments, values)
    if not results:
        b, candidates = library.readable("b", b), (offsets, flags, keys)
        options = bool(reverse), bool(return_final), bool(sequential)
        call, operands = _checked_call(
            library, a, b, axis, initial, candidates, dtype, out, *options
        )
        results = library.run(call, operands, out)
        if repeats is not None:
            repeats.remember(arguments, values, call, operands, results)
        marks = next((each for each in candidates if each is not None), None)
        for given, adopted in zip((a, initial, marks), operands[1:], strict=True):
            hand_back(library, given, adopted)
    return tuple(results) if return_final else results[0]
